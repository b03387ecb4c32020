"""What has changed since training: the columns, the scores and the labels."""

from collections import Counter
from itertools import pairwise

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from logitlab.analysis.new_rows import NewRows
from logitlab.analysis.subgroups import bin_names
from logitlab.analysis.watching import SURELY_COMMON, risks
from logitlab.arrays import Floats
from logitlab.dataset.batch import Batch
from logitlab.features.axes import YEAR
from logitlab.logistic.loss import sigmoid
from logitlab.model import Model
from logitlab.model.strangers import ordinary_range
from logitlab.scoring.drift import Bins, Drift
from logitlab.tables.column import Column
from logitlab.tables.words import FEWEST_SHARING, Words, merged

# The chance of a false alarm, for each of four looks: the columns together, the scores, the
# classes' shares, and the ranking.
FALSE_ALARMS = 0.01
# What is real must also matter: the usual bar for the index, and a fifth more or less in the odds
# of a class.
LEAST_PSI, LEAST_ODDS_RATIO = 0.1, 1.2
MOST_NEW_LEVELS, NEW_LEVEL_SHARE = 3, 0.01
# Dates move on by themselves, but not so far: these are in the wrong century.
FAR_DATES = 25 * YEAR
FAR_BELOW, FAR_ABOVE, SCORE = "(far below)", "(far above)", "(score)"


class Watched(Struct, frozen=True):
    """The rows' shares of some bins, at training and now."""

    name: str
    bins: list[str]
    drift: Drift
    has_drifted: bool = False
    # Levels that the training rows had at most in the share that `drift` gives them.
    new_levels: tuple[str, ...] = ()
    is_date: bool = False

    @property
    def far(self) -> float:
        """The share of the rows that lie far outside the training range."""
        is_far = [name in (FAR_BELOW, FAR_ABOVE) for name in self.bins]
        return float(self.drift.after @ is_far)

    @property
    def most_grown(self) -> int:
        """The bin with the largest part in the index, among those that grew."""
        before, after = self.drift.before + 1e-4, self.drift.after + 1e-4
        return int(np.argmax((after - before) * np.abs(np.log(after / before))))


class Move(Struct, frozen=True):
    """How a column's part of the log odds has changed since training."""

    column: str
    log_odds: float  # of its mean
    towards: str  # the class that those are of
    spread: float  # of its standard deviation

    @property
    def size(self) -> float:
        return float(np.hypot(self.log_odds, self.spread))


class Changes(Struct, frozen=True):
    """A part is empty or None where the model keeps no counts for it, or the rows have no
    labels."""

    columns: list[Watched]  # those that have drifted first, and then by their index
    score: Watched | None
    labels: Watched | None
    moves: list[Move]  # the largest first


def changes_in(model: Model, rows: NewRows) -> Changes:
    training, worth = model.training, rows.worth * float(rows.totals.sum())
    columns = [column for column in model.columns if column.name in training.bins]
    bins = [_with_far_ends(training.bins[column.name], column) for column in columns]

    def of_batch(batch: Batch) -> tuple[list[Floats], list[Counter[str]], Floats, Floats]:
        cells, weight = [batch.frame[column.name] for column in columns], batch.weight
        raw, sums = model.typical[:, None].repeat(len(batch), axis=1), []
        for contribution in model.contributions(batch.frame):
            raw += contribution
            sums.append([contribution @ weight, contribution**2 @ weight])
        return (
            [binned.count(values, weight) for binned, values in zip(bins, cells, strict=True)],
            [_unnamed(binned, values, weight) for binned, values in zip(bins, cells, strict=True)],
            (training.score_bins or Bins((), ())).count(risks(raw), weight),
            np.array(sums, float),
        )

    counts, unnamed, scores, moments = rows.batches.sum(of_batch)
    watched = [
        _judged(_of_column(column, training.bins[column.name], seen, levels, worth), len(columns))
        for column, seen, levels in zip(columns, counts, unnamed, strict=True)
    ]
    return Changes(
        sorted(watched, key=lambda column: (not column.has_drifted, -column.drift.beyond_chance)),
        _of_scores(model, scores, worth),
        _of_labels(model, rows),
        _moves(model, moments / rows.totals.sum()),
    )


def _judged(watched: Watched, among: int = 1) -> Watched:
    is_real = watched.drift.p_value < FALSE_ALARMS / among
    return replace(watched, has_drifted=is_real and watched.drift.beyond_chance > LEAST_PSI)


def _far_ends(column: Column) -> tuple[float, float] | None:
    if column.span and column.kind == "date":
        return column.span[0] - FAR_DATES, column.span[1] + FAR_DATES
    return column.span and ordinary_range(column)


def _with_far_ends(bins: Bins, column: Column) -> Bins:
    """A change of units need not move a row out of the last range, so two more lie beyond."""
    ends = _far_ends(column)
    return Bins((), (ends[0], *(bins.edges or ()), ends[1])) if ends else bins


def _unnamed(bins: Bins, values: Floats | Words, weight: Floats) -> Counter[str]:
    """The weights of the common spellings that have no bin of their own."""
    if not isinstance(values, Words):
        return Counter()
    is_other = bins.places(values) == len(bins.levels)
    codes = values.codes[is_other]
    rows, totals = np.bincount(codes), np.bincount(codes, weight[is_other])
    (common,) = ((rows >= FEWEST_SHARING) & (totals >= NEW_LEVEL_SHARE * weight.sum())).nonzero()
    return Counter({values.spellings[code]: round(totals[code]) for code in common.tolist()})


def _of_column(
    column: Column, bins: Bins, counts: Floats, unnamed: Counter[str], worth: float
) -> Watched:
    names, before, after = bin_names(bins, column), list(map(float, bins.rows)), counts.tolist()
    if _far_ends(column):
        names = [FAR_BELOW, *names[:-1], FAR_ABOVE, names[-1]]
        before = [0.0, *before[:-1], 0.0, before[-1]]
    # A level without a bin was rarer in training than any with one.
    most_rows = min(bins.rows[:-2], default=SURELY_COMMON)
    least_now = min(most_rows, bins.rows[-2]) / sum(bins.rows) * counts.sum()
    commonest = list(merged(unnamed, bins.exact).items())[:MOST_NEW_LEVELS]
    new_levels = {level: rows for level, rows in commonest if rows > least_now}
    for level, rows in new_levels.items():
        names.insert(-2, level)
        for side, taken in ((before, most_rows), (after, rows)):
            side[-2:-1] = [min(taken, side[-2]), max(side[-2] - taken, 0.0)]
    drift = Drift.of(np.array(before), np.array(after), (bins.worth or sum(bins.rows), worth))
    return Watched(
        column.name, names, drift, new_levels=tuple(new_levels), is_date=column.kind == "date"
    )


def _of_scores(model: Model, counts: Floats, worth: float) -> Watched | None:
    if not (bins := model.training.score_bins):
        return None
    ends = [f"{risk:.3g}" for risk in (0, *sigmoid(np.array(bins.edges or [], float)), 1)]
    names = model.classes if len(model.classes) > 2 else list(map(" to ".join, pairwise(ends)))
    drift = Drift.of(np.array(bins.rows[:-1]), counts[:-1], (bins.worth or sum(bins.rows), worth))
    return _judged(Watched(SCORE, names, drift))


def _of_labels(model: Model, rows: NewRows) -> Watched | None:
    training, after = model.training, rows.totals[1:]
    # Format 1 kept the classes' rows, but not their weights.
    if not after.any() or (training.roles.weight and not training.class_shares):
        return None
    before = np.array(
        training.class_shares or [training.class_rows[name] for name in model.classes]
    )
    worth = rows.worth * float(after.sum())
    drift = Drift.of(before, after, (training.worth or training.rows, worth))
    old, new = drift.before * (1 - drift.after), drift.after * (1 - drift.before)
    matters = bool((np.maximum(old, new) > LEAST_ODDS_RATIO * np.minimum(old, new)).any())
    return Watched(model.target, model.classes, drift, matters and drift.p_value < FALSE_ALARMS)


def _moves(model: Model, moments: Floats) -> list[Move]:
    """`moments` (effects, 2, outputs) has the means of their log odds, and of the squares. Effects
    are centred on the training rows. The columns of a pair share its move equally."""
    means = {column.name: np.zeros(len(model.intercept)) for column in model.columns}
    spreads = dict.fromkeys(means, 0.0)
    for effect, (mean, square) in zip(model.effects, moments, strict=True):
        spread = float(np.sqrt(max((square - mean**2).mean(), 0.0)))
        growth = 0.0 if effect.importance is None else spread - effect.importance
        for axis in effect.axes:
            means[axis.column] += mean / len(effect.axes)
            spreads[axis.column] += growth / len(effect.axes)
    moves = []
    for name, mean in means.items():
        output = int(np.abs(mean).argmax())
        towards = model.classes[output if len(mean) > 1 else 1]
        moves.append(Move(name, float(mean[output]), towards, spreads[name]))
    return sorted(moves, key=lambda move: -move.size)
