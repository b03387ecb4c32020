"""Rows far out in the plane of the first two components, and the components without them."""

from dataclasses import replace
from itertools import chain

import numpy as np
from msgspec import Struct

from logitlab.arrays import Floats
from logitlab.blocks import Blocks
from logitlab.dataset.batch import Batch
from logitlab.features.mapping import Mapping
from logitlab.logistic.design import Design, DesignRows
from logitlab.reduction.pca import Components, by_svd

LEADERS = 5


class Outliers(Struct, frozen=True):
    """How many rows lie beyond the `limit`, in standard deviations."""

    limit: float
    count: int
    leaders: list[str]  # the farthest, by their ids or their numbers
    without: Components | None


def distance(components: Components, block: DesignRows) -> Floats:
    """Mahalanobis distance from the centre, in that plane."""
    count = min(2, components.rank)
    scores = components.project(block.x[1:], count)
    return np.asarray(np.sqrt((1 / components.variance[:count]) @ scores**2))


def row_names(batch: Batch, id_column: str | None) -> list[str]:
    return (
        batch.words(id_column).strings()
        if id_column
        else [f"row {row + 1}" for row in batch.row.tolist()]
    )


def find_outliers(
    batches: Blocks[Batch],
    mapping: Mapping,
    design: Design,
    components: Components,
    limit: float | None,
    id_column: str | None,
) -> Outliers:
    # A normal row lies beyond d with chance exp(−d²/2), so one table in twenty has a row past this.
    beyond = limit or float(np.sqrt(2 * np.log(20 * design.rows)))

    def farthest(batch: Batch) -> tuple[int, list[tuple[float, str]]]:
        far = np.concatenate([distance(components, run) for run in mapping.design_rows(batch)])
        count = int(np.count_nonzero(far > beyond))
        top = np.argsort(-far, kind="stable")[: min(count, LEADERS)]
        return count, list(zip(far[top].tolist(), row_names(batch[top], id_column), strict=True))

    counts, named = zip(*batches.map(farthest).each(), strict=True)
    ranked = sorted(chain.from_iterable(named), key=lambda row: -row[0])
    leaders = [name for _, name in ranked[:LEADERS]]
    if not 0 < sum(counts) < design.rows - 2:
        return Outliers(beyond, sum(counts), leaders, None)
    rest = design.blocks.map(
        lambda b: replace(b, weight=b.weight * (distance(components, b) <= beyond))
    )
    return Outliers(beyond, sum(counts), leaders, by_svd(rest, mapping.standardised))
