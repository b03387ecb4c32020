"""Bootstrap intervals for scores, and for the differences between models on the same rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
import scipy
from msgspec import Struct

from logitlab.arrays import Floats, Hashes, Ints
from logitlab.evaluation.ranking import auc, tie_starts
from logitlab.evaluation.scores import known_mean, positives, predicted
from logitlab.logistic import loss
from logitlab.logistic.inference import Z_95

REPLICATES = 1000
# More rows than this are sampled, and the spread is scaled to the whole.
MOST_ROWS = 10_000


class Interval(Struct, frozen=True):
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Rows:
    label: Ints
    weight: Floats
    group: Hashes | None = None


class Scorer:
    """One model's scores, under any weights (replicates, rows) of the same rows."""

    def __init__(self, raw: Floats, threshold: float | Floats, label: Ints) -> None:
        classes = np.arange(max(len(raw), 2))[:, None]
        self.predicted = predicted(raw, threshold)
        self._actual, self._called = label == classes, self.predicted == classes
        losses, miss = loss.loss_and_slope(raw.copy(), label)
        self._per_row = {
            "log_loss": losses,
            "accuracy": 1.0 * (self.predicted == label),
            "brier": np.square(miss).sum(axis=0),
        }
        self._ranked = []
        for score, hit in zip(loss.log_odds(raw), positives(len(raw), label), strict=True):
            order = score.argsort()
            self._ranked.append((order, hit[order], tie_starts(score[order])))

    def __call__(self, name: str, weights: Floats) -> Floats:
        """(replicates,), or (replicates, classes) for precision, recall and F1."""
        if name in self._per_row:
            return np.asarray(weights @ self._per_row[name] / weights.sum(axis=1))
        if name == "roc_auc":
            return known_mean(np.array([_auc(weights, *each) for each in self._ranked]))
        right = weights @ (self._actual & self._called).T
        among = {"precision": self._called, "recall": self._actual}.get(name)
        total = (
            weights @ (among if among is not None else (self._called * 1.0 + self._actual) / 2).T
        )
        return np.asarray(right / np.where(total > 0, total, np.nan))


def _auc(weights: Floats, order: Ints, hit: Floats, starts: Ints) -> Floats:
    ranked = weights.take(order, axis=1)
    positive = ranked * hit
    sides = (positive, ranked - positive)
    if len(starts) < len(order):
        sides = np.add.reduceat(sides[0], starts, axis=1), np.add.reduceat(sides[1], starts, axis=1)
    return auc(*sides)


def deviations(
    scorers: Sequence[Scorer], names: Sequence[str], rows: Rows, population: int, seed: int
) -> dict[str, Floats]:
    """By score: how far each model's value moves in each resampling, (models, replicates, ...).

    `rows` are a sample of `population` rows. All models see the same resamplings.
    """
    random = np.random.default_rng(seed)
    index = None if rows.group is None else np.unique(rows.group, return_inverse=True)[1]
    units = len(rows.label) if index is None else int(index.max()) + 1
    shrink = float(np.sqrt(units / population))
    if index is not None:
        # A sample of the rows still has most groups. Few groups widen the interval, as t does.
        student = scipy.special.stdtrit(units - 1, 0.975) / Z_95
        shrink = student * np.sqrt(units / (units - 1)) if units > 1 else np.nan
    batches: dict[str, list[Floats]] = {name: [] for name in names}
    for batch in np.array_split(range(REPLICATES), min(1 + len(rows.label) // 100, REPLICATES)):
        drawn = (
            random.integers(units, size=(len(batch), units))
            + units * np.arange(len(batch))[:, None]
        )
        counts = np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape)
        weights = (counts if index is None else counts[:, index]) * rows.weight
        for name in names:
            batches[name].append(np.array([scorer(name, weights) for scorer in scorers]))
    return {
        name: (np.concatenate(found, axis=1) - [s(name, rows.weight[None]) for s in scorers])
        * shrink
        for name, found in batches.items()
    }


def interval(value: float, moves: Floats, adjusted: bool = True) -> Interval:
    """The 95% percentile interval; `adjusted`, for a score, corrects for skew as BCa does."""
    moves = moves[~np.isnan(moves)]
    if not len(moves) or np.isnan(value):
        return Interval(value, np.nan, np.nan)
    # For a score that is nearly a mean, BCa's acceleration and bias both equal a sixth of the skew.
    spread = moves.std()
    skew = np.mean((moves - moves.mean()) ** 3) / spread**3 if adjusted and spread > 1e-12 else 0.0
    bend = float(np.clip(skew / 6, -0.2, 0.2))
    levels = [NormalDist().cdf(bend + (bend + z) / (1 - bend * (bend + z))) for z in (-Z_95, Z_95)]
    low, high = value + np.quantile(moves, levels)
    return Interval(value, float(max(low, 0.0) if adjusted else low), float(high))


def share_interval(value: float, moves: Floats, trials: int) -> Interval:
    """For a score between 0 and 1. Resampling cannot show a mistake that no row made, so a perfect
    score gets the exact binomial bound for `trials` successes in a row."""
    found, bound = interval(value, moves), 0.025 ** (1 / max(trials, 1))
    if np.isnan(found.low):
        return found
    low, high = np.clip([found.low, found.high], 0.0, 1.0)
    if value == 1:
        low = bound
    if value == 0:
        high = 1 - bound
    return Interval(value, float(low), float(high))


def difference(value: float, moves: Floats, base: int = 0, other: int = 1) -> Interval:
    """`other` minus `base`. Under no difference the skew is only noise, so it is not adjusted."""
    return interval(value, moves[other] - moves[base], adjusted=False)


def judge(change_in_loss: Interval, least: float) -> str:
    if change_in_loss.high < 0 and change_in_loss.value < -least:
        return "better"
    if change_in_loss.low > 0 and change_in_loss.value > least:
        return "worse"
    return "indistinguishable"
