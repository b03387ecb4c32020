"""Many fits' scores on a design, each on the rows that it is held to, in one pass."""

from collections import UserList
from collections.abc import Callable

import numpy as np

from logitlab.arrays import Bools, Floats, Ints
from logitlab.logistic import loss
from logitlab.logistic.design import Design, DesignRows
from logitlab.scoring.ranking import MOST_EXACT_ROWS, Ranking, aucs
from logitlab.scoring.scores import (
    Scored,
    Tally,
    known_mean,
    macro_auc,
    positives,
    predicted,
    rankings,
)


def _held_sums[T](design: Design, held: Bools, measure: Callable[[int, DesignRows], T]) -> list[T]:
    """For each row of `held`, the total of `measure` over the rows in its segments."""

    def of_block(block: DesignRows) -> list[T]:
        return [
            measure(fit, block.where(segments[block.segment])) for fit, segments in enumerate(held)
        ]

    return design.blocks.sum(of_block)


def tallies(design: Design, theta: Floats, held: Bools, thresholds: Floats) -> list[Tally]:
    """Each fit of `theta` (fits, outputs, columns), on its own row of `held` (fits, segments)."""
    rounded = design.rows > MOST_EXACT_ROWS

    def of_block(block: DesignRows) -> list[Tally]:
        sums = []
        for fit, (raw, segments) in enumerate(zip(block.raw(theta), held, strict=True)):
            (rows,) = segments[block.segment].nonzero()
            raw = raw.take(rows, axis=1)
            scored = Scored(
                raw, predicted(raw, thresholds[fit]), block.label[rows], block.weight[rows]
            )
            sums.append(scored.tally(around=theta[fit, :, 0] if rounded else None))
        return sums

    return design.blocks.sum(of_block)


def held_out_scores(design: Design, theta: Floats, held: Bools, score: str) -> Floats:
    """`accuracy`, `log_loss` or `roc_auc` of `theta` (fits, variants, outputs, columns), for each
    fit and variant. The variants, such as the λ of a path, share the fit's rows."""
    if score == "roc_auc":
        is_exact = design.rows <= MOST_EXACT_ROWS
        return (_exact_aucs if is_exact else _rounded_aucs)(design, theta, held)

    def total(fit: int, block: DesignRows) -> Floats:
        raw = block.raw(theta[fit])
        by_row = (
            predicted(raw) == block.label
            if score == "accuracy"
            else loss.loss_and_slope(raw, block.label)[0]
        )
        return np.asarray(by_row @ block.weight)

    weight = held @ design.totals.sum(axis=1)
    return np.asarray(_held_sums(design, held, total) / np.where(weight, weight, np.nan)[:, None])


def _exact_aucs(design: Design, theta: Floats, held: Bools) -> Floats:
    def scored(fit: int, block: DesignRows) -> _Pieces:
        return _Pieces([(loss.log_odds(block.raw(theta[fit])), block.label, block.weight)])

    def of_fit(pieces: _Pieces) -> Floats:
        scores, label, weight = (np.concatenate(part, -1) for part in zip(*pieces, strict=True))
        by_output = zip(scores.swapaxes(0, 1), positives(design.outputs, label), strict=True)
        return known_mean(np.array([aucs(score, hit, weight) for score, hit in by_output]))

    return np.array(list(map(of_fit, _held_sums(design, held, scored))))


class _Pieces(UserList[tuple[Floats, Ints, Floats]]):
    """Adds up by joining, where a plain list would add item by item."""


def _rounded_aucs(design: Design, theta: Floats, held: Bools) -> Floats:
    def ranked(fit: int, block: DesignRows) -> list[list[Ranking]]:
        return [
            rankings(raw, block.label, block.weight, variant[:, 0])
            for raw, variant in zip(block.raw(theta[fit]), theta[fit], strict=True)
        ]

    return np.array([list(map(macro_auc, fit)) for fit in _held_sums(design, held, ranked)])
