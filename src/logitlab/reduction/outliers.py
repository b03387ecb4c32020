"""Rows far out in the plane of the first two components, and the components without them."""

from dataclasses import dataclass, replace

import numpy as np

from logitlab.arrays import Bools, Floats
from logitlab.logistic.design import Block, Design
from logitlab.reduction.pca import Components, by_svd


@dataclass(frozen=True)
class Outliers:
    limit: float
    count: int
    without: Components | None


def distance(components: Components, block: Block) -> Floats:
    """Mahalanobis distance from the centre, in that plane."""
    count = min(2, components.rank)
    scores = components.project(block.x[1:], count)
    return np.asarray(np.sqrt((1 / components.variance[:count]) @ scores**2))


def find_outliers(
    design: Design, components: Components, limit: float | None, standardised: Bools
) -> Outliers:
    # A normal row lies beyond d with chance exp(−d²/2), so one table in twenty has a row past this.
    beyond = limit or float(np.sqrt(2 * np.log(20 * design.rows)))
    count = design.blocks.sum(
        lambda block: int(np.count_nonzero(distance(components, block) > beyond))
    )
    if not 0 < count < design.rows - 2:
        return Outliers(beyond, count, None)
    rest = design.blocks.map(
        lambda b: replace(b, weight=b.weight * (distance(components, b) <= beyond))
    )
    return Outliers(beyond, count, by_svd(rest, standardised))
