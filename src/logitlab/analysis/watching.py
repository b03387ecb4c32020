"""The coarse counts that a model keeps of its training rows, so that drift can be seen later."""

import numpy as np
from msgspec.structs import replace

from logitlab.analysis.subgroups import bins_of
from logitlab.arrays import Floats
from logitlab.dataset.batch import Batch
from logitlab.features.knots import Spread
from logitlab.model import Model
from logitlab.scoring.drift import Bins, independent_rows
from logitlab.tables.column import Column
from logitlab.tables.words import Words

MOST_WATCHED, RANGES, LEVELS, ROWS_PER_RANGE = 1000, 10, 30, 10
# Among many rare levels, those with the most rows were only lucky, and would seem to shrink.
FEW_LEVELS, SURELY_COMMON = 12, 20
# Beyond this ratio of the honest log loss to that on its own rows, a model scores those rows more
# boldly than it will score new ones.
OVERFIT = 1.1


def with_bins(model: Model, sample: Batch, unseen: Batch | None) -> Model:
    """With counts of its columns in `sample`, and of its scores in `unseen`, if that has rows."""
    by_importance = dict.fromkeys(axis.column for effect in model.effects for axis in effect.axes)
    watched, worth = set(list(by_importance)[:MOST_WATCHED]), _worth(model, sample)

    def counted(column: Column) -> Bins:
        cells = sample.frame[column.name]
        return replace(_bins(column, cells).counted(cells, sample.weight), worth=worth)

    bins = {column.name: counted(column) for column in model.columns if column.name in watched}
    score_bins = _score_bins(model, unseen) if unseen else None
    training = replace(model.training, bins=bins, score_bins=score_bins, worth=worth)
    return replace(model, training=training)


def risks(raw: Floats) -> Floats:
    """One number for each row: the log odds, or with several classes the likeliest one's place."""
    return np.asarray(raw[0].round(5) if len(raw) == 1 else raw.argmax(axis=0) * 1.0)


def _score_bins(model: Model, rows: Batch) -> Bins:
    scores, classes = risks(model.raw(rows.frame, len(rows))), len(model.classes)
    edges = _edges(scores) if classes == 2 else tuple(at + 0.5 for at in range(classes - 1))
    return replace(Bins((), edges).counted(scores, rows.weight), worth=_worth(model, rows))


def _bins(column: Column, cells: Floats | Words) -> Bins:
    """A date moves on by itself, so it has one range."""
    if not isinstance(cells, Words):
        return Bins((), () if column.kind == "date" else _edges(cells))
    rows = np.array(list(cells.counts().values()))
    most = LEVELS if len(rows) <= FEW_LEVELS else min(LEVELS, int((rows >= SURELY_COMMON).sum()))
    return bins_of(column, cells, RANGES, most)


def _edges(numbers: Floats) -> tuple[float, ...]:
    """At quantiles. A value that most rows have takes one range, and leaves the rest to the
    others."""
    spread = Spread.of(numbers, np.ones(len(numbers)))
    mass = spread.mass
    if len(mass) <= RANGES:
        mass, ranges = np.ones_like(mass), len(mass)
    else:
        for _ in range(5):
            mass = np.minimum(mass, mass.sum() / RANGES)
        ranges = int(np.clip(mass.sum() // ROWS_PER_RANGE, 2, RANGES))
    return Spread(spread.values, mass, spread.rows).edges(ranges)


def _worth(model: Model, rows: Batch) -> int | None:
    """None if each counted row is an independent one."""
    total, counts_cases = float(rows.weight.sum()), model.training.weight_kind != "survey"
    groups = 0 if rows.group is None else len(np.unique(rows.group))
    worth = independent_rows(total, float(rows.weight @ rows.weight), groups, counts_cases)
    return None if worth == total else round(worth)
