"""Scores of positive and negative rows, in a form that adds up over blocks."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from logitlab.arrays import Bools, Floats
from logitlab.logistic.loss import sigmoid

# On more rows than this, scores are rounded to eight bits and counted, so memory stays bounded.
MOST_EXACT_ROWS = 500_000
# Alike rows can differ by this much, since a matrix product sums its last rows in another order.
LAST_BITS = 1e-13


class Steps(NamedTuple):
    """Log odds (rows,), and the weight on either side at each (..., rows)."""

    score: Floats
    positive: Floats
    negative: Floats


@dataclass(frozen=True)
class Ranking:
    """How a model orders rows. Weights may have a leading axis, one for each resampling."""

    pieces: tuple[Steps, ...]
    rounded: bool

    @staticmethod
    def of(score: Floats, positive: Bools, weight: Floats, around: float | None = None) -> Ranking:
        """With `around`, keep only the leading bits of each score's distance from it."""
        if around is not None:
            bits = ((score - around).astype(np.float32).view(np.uint32) + 0x8000) >> 16
            by_bits, all_rows = (
                np.bincount(bits, side) * 1.0 for side in (weight * positive, weight)
            )
            (filled,) = all_rows.nonzero()
            score = (filled.astype(np.uint32) << 16).view(np.float32).astype(float) + around
            return Ranking((Steps(score, by_bits[filled], (all_rows - by_bits)[filled]),), True)
        hits = weight * positive
        return Ranking((Steps(score, hits, weight - hits),), False)

    def __add__(self, other: Ranking) -> Ranking:
        both = Ranking(self.pieces + other.pieces, self.rounded)
        crowded = self.rounded and sum(len(piece.score) for piece in both.pieces) > 8192
        return Ranking((both.steps,), True) if crowded else both

    @cached_property
    def steps(self) -> Steps:
        """At distinct, rising scores."""
        first, *more = self.pieces
        score, *sides = (
            (np.concatenate(parts, -1) for parts in zip(*self.pieces, strict=True))
            if more
            else first
        )
        order = score.argsort()
        score, sides = score.take(order), [side.take(order, axis=-1) for side in sides]
        if (tied := score[1:] <= score[:-1] + LAST_BITS).any():
            (starts,) = np.r_[True, ~tied].nonzero()
            score, sides = score[starts], [np.add.reduceat(side, starts, -1) for side in sides]
        return Steps(score, *sides)

    @property
    def auc(self) -> Floats:
        """NaN without both classes."""
        return _auc(self.steps.positive, self.steps.negative)

    def placements(self, score: Floats, positive: Bools) -> Floats:
        """For each of its own rows, the share of the other side that it is rightly ordered against.
        Their mean on either side is the AUC."""
        steps, at = self.steps, self.steps.score.searchsorted(score, "right") - 1
        below, above = (
            (side.cumsum() - side / 2)[at] / (side.sum() or 1.0)
            for side in (steps.negative, steps.positive)
        )
        return np.where(positive, below, 1 - above)

    def cuts(self) -> tuple[Floats, Floats, Floats]:
        """Falling thresholds between the scores, and the true and false positives of each."""
        score, positive, negative = (rising[::-1] for rising in self.steps)
        edges = np.r_[1.0, sigmoid(score), 0.0]
        return (
            (edges[:-1] + edges[1:]) / 2,
            np.r_[0, positive.cumsum()],
            np.r_[0, negative.cumsum()],
        )


def aucs(scores: Floats, positive: Bools, weight: Floats) -> Floats:
    """The AUC of each of many `scores` (variants, rows), all sorted in one call."""
    order = scores.argsort(axis=1)
    rising, hits = np.take_along_axis(scores, order, axis=1), weight * positive
    areas = _auc(hits.take(order), (weight - hits).take(order))
    for tied in (rising[:, 1:] == rising[:, :-1]).any(axis=1).nonzero()[0]:
        areas[tied] = Ranking.of(scores[tied], positive, weight).auc
    return areas


def _auc(positive: Floats, negative: Floats) -> Floats:
    """From the weights at distinct, rising scores."""
    won = np.vecdot(positive, negative.cumsum(axis=-1) - negative / 2)
    pairs = positive.sum(axis=-1) * negative.sum(axis=-1)
    return np.asarray(won / np.where(pairs > 0, pairs, np.nan))
