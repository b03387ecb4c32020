"""Scores of positive and negative rows, in a form that adds up over blocks."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from logitlab.arrays import Bools, Floats, Ints
from logitlab.logistic.loss import sigmoid

# On more rows than this, scores are rounded to eight bits and counted, so memory stays bounded.
MOST_EXACT_ROWS = 500_000


@dataclass(frozen=True)
class Ranking:
    pieces: tuple[Floats, ...]  # each (3, rows): log odds, positive weight, negative weight
    rounded: bool

    @staticmethod
    def of(
        score: Floats, positive: Bools, weight: Floats, around: float | None = None
    ) -> "Ranking":
        """With `around`, keep only the leading bits of each score's distance from it."""
        if around is not None:
            bits = (score - around).astype(np.float32).view(np.uint32)
            score = ((bits + 0x8000) & 0xFFFF0000).view(np.float32).astype(float) + around
        hits = weight * positive
        return Ranking((np.array([score, hits, weight - hits]),), around is not None)

    def __add__(self, other: "Ranking") -> "Ranking":
        both = Ranking(self.pieces + other.pieces, self.rounded)
        crowded = self.rounded and sum(piece.shape[1] for piece in both.pieces) > 8192
        return Ranking((both.steps,), True) if crowded else both

    @cached_property
    def steps(self) -> Floats:
        """(3, distinct scores), rising."""
        rows: Floats = np.concatenate(self.pieces, axis=1)
        rows = np.asarray(rows.take(rows[0].argsort(), axis=1))
        if len(starts := tie_starts(rows[0])) == rows.shape[1]:
            return rows
        return np.vstack([rows[0, starts], np.add.reduceat(rows[1:], starts, axis=1)])

    @property
    def auc(self) -> float:
        return float(auc(self.steps[1], self.steps[2]))

    def cuts(self) -> tuple[Floats, Floats, Floats]:
        """Falling thresholds between the scores, and the true and false positives of each."""
        score, positive, negative = self.steps[:, ::-1]
        edges = np.r_[1.0, sigmoid(score), 0.0]
        return (
            (edges[:-1] + edges[1:]) / 2,
            np.r_[0, positive.cumsum()],
            np.r_[0, negative.cumsum()],
        )


def aucs(scores: Floats, positive: Floats, negative: Floats) -> Floats:
    """The AUC of each of `scores` (variants, rows), given the rows' weights on either side."""
    order = scores.argsort(axis=1)
    rising = scores.ravel().take(order + scores.shape[1] * np.arange(len(scores))[:, None])
    positive, negative = positive.take(order), negative.take(order)
    for variant in (rising[:, 1:] == rising[:, :-1]).any(axis=1).nonzero()[0]:
        starts = tie_starts(rising[variant])
        for weights in (positive[variant], negative[variant]):
            merged = np.add.reduceat(weights, starts)
            weights[: len(starts)], weights[len(starts) :] = merged, 0.0
    return auc(positive, negative)


def tie_starts(rising: Floats) -> Ints:
    new = np.ones(len(rising), bool)
    np.not_equal(rising[1:], rising[:-1], out=new[1:])
    return new.nonzero()[0]


def auc(positive: Floats, negative: Floats) -> Floats:
    """From weights at rising, distinct scores (the last axis). NaN without both classes."""
    pairs = positive.sum(axis=-1) * negative.sum(axis=-1)
    won = np.vecdot(positive, negative.cumsum(axis=-1) - negative / 2)
    return np.asarray(won / np.where(pairs > 0, pairs, np.nan))
