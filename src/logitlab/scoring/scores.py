"""Every score, from sums over rows. Folds, test rows and resamplings all go through `Tally`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import add
from typing import Any

import numpy as np
from msgspec import Struct

from logitlab.arrays import Bools, Floats, Hashes, Ints
from logitlab.logistic import loss
from logitlab.scoring.ranking import Ranking

OVERALL = ("accuracy", "log_loss", "roc_auc", "brier")
PER_CLASS = ("precision", "recall", "f1")
LOWER_IS_BETTER = ("log_loss", "brier")


class Scores(Struct, frozen=True):
    """Of one model on one set of rows."""

    accuracy: float
    log_loss: float
    roc_auc: float  # with more classes, the mean of each against the rest
    brier: float
    precision: Floats  # one for each class
    recall: Floats
    f1: Floats

    @staticmethod
    def of(score: Callable[[str], Floats]) -> Scores:
        accuracy, log_loss, roc_auc, brier = (float(score(name)) for name in OVERALL)
        precision, recall, f1 = map(score, PER_CLASS)
        return Scores(accuracy, log_loss, roc_auc, brier, np.nan_to_num(precision), recall, f1)

    @staticmethod
    def mean(folds: Sequence[Scores]) -> Scores:
        return Scores.of(lambda name: known_mean(np.array([getattr(fold, name) for fold in folds])))


def brief(scores: Scores | None) -> dict[str, float | None]:
    return {name: getattr(scores, name, None) for name in ("accuracy", "log_loss", "roc_auc")}


def known_mean(values: Floats) -> Floats:
    """Over the first axis. A fold that lacks a class has no AUC, and is passed over."""
    known = np.count_nonzero(~np.isnan(values), axis=0)
    return np.asarray(np.nansum(values, axis=0) / np.where(known, known, np.nan))


def standard_error(values: Floats) -> Floats:
    """Of `known_mean`."""
    known = np.count_nonzero(~np.isnan(values), axis=0)
    variance = known_mean((values - known_mean(values)) ** 2)
    return np.asarray(np.sqrt(variance / np.maximum(known - 1, 1)))


def predicted(raw: Floats, thresholds: Floats | None = None) -> Ints:
    """With one output, its threshold is the least probability of the positive class. With more,
    the class with the highest probability over its threshold wins."""
    if raw.shape[-2] == 1:
        least = 0.5 if thresholds is None else thresholds[0]
        return (loss.sigmoid(raw[..., 0, :]) >= least).astype(int)
    handicap = 0.0 if thresholds is None else np.log(thresholds / thresholds.max())[:, None]
    return np.asarray((raw - handicap).argmax(axis=-2))


def positives(outputs: int, label: Ints) -> Bools:
    """(outputs, rows): whether the row is of the class that the output speaks for."""
    return np.asarray(label == (np.arange(outputs)[:, None] if outputs > 1 else [[1]]))


def rankings(
    raw: Floats, label: Ints, weight: Floats, around: Floats | None = None
) -> list[Ranking]:
    """One for each output. With `around`, typical linear predictions (outputs,), they are
    rounded."""
    origins = [None] * len(raw) if around is None else loss.log_odds(around[:, None])[:, 0]
    sides = zip(loss.log_odds(raw), positives(len(raw), label), origins, strict=True)
    return [Ranking.of(score, hit, weight, origin) for score, hit, origin in sides]


def macro_auc(by_output: Sequence[Ranking]) -> Floats:
    return (
        by_output[0].auc
        if len(by_output) == 1
        else known_mean(np.array([ranking.auc for ranking in by_output]))
    )


@dataclass(frozen=True)
class Scored:
    """Rows with a model's predictions for them."""

    raw: Floats  # (outputs, rows)
    called: Ints
    label: Ints
    weight: Floats
    group: Hashes | None = None

    def __len__(self) -> int:
        return len(self.label)

    def __getitem__(self, rows: Ints | Bools | slice) -> Scored:
        group = None if self.group is None else self.group[rows]
        return Scored(
            self.raw[:, rows], self.called[rows], self.label[rows], self.weight[rows], group
        )

    @staticmethod
    def joined(pieces: Sequence[Scored]) -> Scored:
        def whole(name: str) -> Any:
            return np.concatenate([getattr(piece, name) for piece in pieces], axis=-1)

        group = None if pieces[0].group is None else whole("group")
        return Scored(whole("raw"), whole("called"), whole("label"), whole("weight"), group)

    @property
    def classes(self) -> int:
        return max(len(self.raw), 2)

    @cached_property
    def measures(self) -> Floats:
        """(2 + 3 × classes, rows): the log loss and the Brier score; then, for each class, whether
        the row is of it, is called it, and both."""
        losses, miss = loss.loss_and_slope(self.raw.copy(), self.label)
        actual, called = (
            side == np.arange(self.classes)[:, None] for side in (self.label, self.called)
        )
        return np.vstack([losses, np.square(miss).sum(axis=0), actual, called, actual & called])

    def tally(
        self, weight: Floats | None = None, around: Floats | None = None, ranked: bool = True
    ) -> Tally:
        """Under the rows' own weights, or under `weight` (resamplings, rows)."""
        weight = self.weight if weight is None else weight
        ordered = rankings(self.raw, self.label, weight, around) if ranked else []
        return Tally(weight @ self.measures.T, ordered)

    def confusion(self) -> Floats:
        """(actual, called)."""
        cells = np.bincount(self.label * self.classes + self.called, self.weight, self.classes**2)
        return cells.reshape(self.classes, self.classes) * 1.0


@dataclass(frozen=True)
class Tally:
    """Sums over rows, from which every score of one model follows."""

    sums: Floats  # (..., measures): see `Scored.measures`
    rankings: list[Ranking]

    def __add__(self, other: Tally) -> Tally:
        return Tally(
            self.sums + other.sums, list(map(add, self.rankings, other.rankings, strict=True))
        )

    @property
    def pooled(self) -> Ranking:
        """Every class against the rest, together."""
        return reduce(add, self.rankings)

    def score(self, name: str) -> Floats:
        """NaN where no row gives it a meaning."""
        if name == "roc_auc":
            return macro_auc(self.rankings)
        actual, called, right = np.split(self.sums[..., 2:], 3, axis=-1)
        total = actual.sum(axis=-1)
        part, whole = {
            "log_loss": (self.sums[..., 0], total),
            "brier": (self.sums[..., 1], total),
            "accuracy": (right.sum(axis=-1), total),
            "precision": (right, called),
            "recall": (right, actual),
            "f1": (2 * right, actual + called),
        }[name]
        return np.asarray(part / np.where(whole > 0, whole, np.nan))

    def scores(self) -> Scores:
        return Scores.of(self.score)
