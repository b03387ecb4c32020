"""How much a score has changed, and whether chance explains that."""

from collections.abc import Sequence
from typing import Literal, cast

import numpy as np
from msgspec import Struct

from logitlab.arrays import Floats, Ints
from logitlab.logistic.inference import Z_95
from logitlab.scoring import intervals
from logitlab.scoring.intervals import Interval
from logitlab.scoring.scores import LOWER_IS_BETTER, Scored, known_mean, standard_error

Verdict = Literal["better", "worse", "indistinguishable", "not_comparable"]
SCORES = ("log_loss", "roc_auc", "accuracy", "brier")
DECISIONS = ("recall", "precision")
# Learned effects follow the luck of a table further than lines do, and all folds share that luck.
LEARNING = 1.1
# Test rows that differ from the folds by so many standard errors are of another kind, as later
# rows can be.
CONFLICT = 3.0
# "No real difference" rules out a change of this share of a loss, or this much of another score.
SLIGHT_SHARE, SLIGHT = 0.02, 0.01


class Pair(Struct, frozen=True):
    """One score of both models."""

    base: float | None
    other: float | None
    difference: Interval | None = None  # other − base, where both are of the same rows


class Evidence(Struct, frozen=True):
    """The change in the score that decides."""

    change: Interval  # other − base
    fold_rows: int  # the cross-validated rows that were weighed beside the test rows
    is_precise: bool  # whether the interval rules out all but a slight change


def paired(
    base: Scored, other: Scored, rows: Ints, seed: int, names: Sequence[str] = SCORES + DECISIONS
) -> dict[str, Pair]:
    """Recall and precision are of the positive class, or the mean over three or more."""

    def one(name: str, values: Floats) -> Floats:
        if name not in DECISIONS:
            return values
        return values[..., 1] if other.classes == 2 else known_mean(np.moveaxis(values, -1, 0))

    groups = 0 if other.group is None else len(np.unique(other.group))
    share = intervals.sampled_share(len(rows), groups)
    sampled = intervals.is_sampled(rows, other.group, share, seed)
    moves = intervals.deviations([base[sampled], other[sampled]], names, len(rows), seed)
    tallies, pairs = (base.tally(), other.tally()), {}
    for name in names:
        before, after = (float(one(name, tally.score(name))) for tally in tallies)
        change = intervals.difference(after - before, one(name, moves[name]))
        pairs[name] = Pair(before, after, None if np.isnan(change.low) else change)
    return pairs


def over_folds(
    changes: Floats, fold_rows: int, test: Interval, test_rows: int, is_learned: bool
) -> Interval:
    """The mean of the folds' changes. A few folds show their own spread poorly, so it is taken to
    be at least what the test rows' spread implies."""
    error = max(float(standard_error(changes)), _error(test) * np.sqrt(test_rows / fold_rows))
    return _around(float(known_mean(changes)), error * (LEARNING if is_learned else 1.0))


def weighed(name: str, test: Pair, test_rows: int, cv: Interval | None, fold_rows: int) -> Evidence:
    """Each row counts once, whether it was held out in the test or in a fold."""
    change = test.difference
    assert change
    if cv and abs(change.value - cv.value) <= CONFLICT * np.hypot(_error(change), _error(cv)):
        share = test_rows / (test_rows + fold_rows)
        error = np.hypot(share * _error(change), (1 - share) * _error(cv))
        change = _around(share * change.value + (1 - share) * cv.value, error)
    else:
        fold_rows = 0
    slight = SLIGHT_SHARE * (test.base or 0.0) if name in LOWER_IS_BETTER else SLIGHT
    return Evidence(change, fold_rows, max(-change.low, change.high) <= slight)


def judged(name: str, evidence: Evidence, test: Pair, least: float) -> Verdict:
    """The test rows must lean the same way, since the folds may have served to choose a model."""
    change = evidence.change
    if not test.difference or test.difference.value * change.value <= 0:
        return "indistinguishable"
    return cast(Verdict, intervals.judge(change if name in LOWER_IS_BETTER else -change, least))


def _error(interval: Interval) -> float:
    return (interval.high - interval.low) / (2 * Z_95)


def _around(value: float, error: float) -> Interval:
    return Interval(value, float(value - Z_95 * error), float(value + Z_95 * error))
