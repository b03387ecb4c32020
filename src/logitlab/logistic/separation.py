"""Fits without a penalty, which have no finite optimum if the terms separate the classes.

Each verdict rests on a proof that takes one pass over the rows:

- complete: some coefficients put every row on its own side;
- quasi-complete: some direction raises a row's margin and lowers none;
- none: a Newton step moves no margin by as much as 1/2. The residuals that it predicts are then
  positive weights under which the signed rows cancel, so by Stiemke's lemma no such direction
  exists.
"""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from logitlab.arrays import Bools, Floats, Ints
from logitlab.logistic import loss
from logitlab.logistic.curvature import Curvature
from logitlab.logistic.design import DesignRows
from logitlab.logistic.newton import (
    EXACT,
    SCORING,
    Newton,
    Solution,
    first_guess,
    line_search,
    without_shift,
)
from logitlab.logistic.objective import Objective, inner, row_weights
from logitlab.logistic.wide import RowSpace, is_wide

# Where there is no optimum, the fit is the ridge fit at this λ on standardised terms.
GUARD_LAMBDA = 1e-6
# A term is aliased when the earlier ones leave less than this share of its variance.
ALIASED = 1e-10

Kind = Literal["none", "quasi-complete", "complete", "unknown"]


@dataclass(frozen=True)
class Unpenalised:
    """The fits at λ = 0, and whether each has a finite optimum."""

    solution: Solution
    kinds: list[Kind]
    direction: Floats  # where separated: one along which the loss falls without end


def guard_of(objective: Objective) -> Objective:
    variance = objective.design.variance
    factor = np.tile(np.r_[0.0, np.where(variance > 0, variance, 1.0)], (len(objective), 1))
    return replace(objective.at(GUARD_LAMBDA), l1_ratio=0 * objective.l1_ratio, factor=factor)


def fit_unpenalised(objective: Objective, tolerance: float = EXACT) -> Unpenalised:
    """The maximum-likelihood fit, with aliased terms at 0; or, where there is none, the guard's."""
    guard = guard_of(objective)
    if not is_wide(guard):
        return _fit(guard, tolerance)
    space = RowSpace.of(guard)
    result = _fit(space.objective, tolerance)
    solution = replace(result.solution, theta=space.leave(result.solution.theta))
    return Unpenalised(solution, result.kinds, space.leave(result.direction))


def _fit(guard: Objective, tolerance: float) -> Unpenalised:
    guarded = Newton(guard).solve(guard, first_guess(guard), tolerance)
    theta, direction = guarded.theta.copy(), guarded.theta.copy()
    lowest, _ = _margin_range(guard, theta)
    kinds: list[Kind] = ["complete" if margin > 0 else "unknown" for margin in lowest]
    (fits,) = (lowest <= 0).nonzero()
    if len(fits) and guard.design.coupled:
        plain, start = _without_aliases(guard.at(0.0).fits(fits), theta[fits])
        proven, direction[fits] = _prove(plain, start)
        for fit, kind in zip(fits, proven, strict=True):
            kinds[fit] = kind
        (finite,) = (np.array(proven) == "none").nonzero()
        if len(finite):
            exact = Newton(plain.fits(finite)).solve(plain.fits(finite), start[finite], tolerance)
            theta[fits[finite]], guarded.converged[fits[finite]] = exact.theta, exact.converged
            guarded.history.extend(exact.history if kinds[0] == "none" else [])
    return Unpenalised(replace(guarded, theta=theta), kinds, direction)


def _prove(plain: Objective, theta: Floats) -> tuple[list[Kind], Floats]:
    """Take exact Newton steps, in place, until one of the three proofs holds for each fit."""
    kinds: list[Kind] = ["unknown"] * len(plain)
    todo, step = np.ones(len(plain), bool), np.zeros_like(theta)
    value, gradient = plain.evaluate(theta)
    for _ in range(40):
        (fits,) = todo.nonzero()
        curvature = Curvature(plain.fits(fits), plain.bends(theta[fits], fits, plain.free[fits]))
        curvature.factor(plain.fits(fits))
        step[fits] = without_shift(-curvature.solve(gradient[fits], todo[fits]), plain)
        both = plain.fits(np.tile(fits, 2))
        lowest, highest = _margin_range(both, np.concatenate([step[fits], theta[fits]]))
        for at, fit in enumerate(fits.tolist()):
            if lowest[len(fits) + at] > 0:
                kinds[fit], step[fit] = "complete", theta[fit]
            elif max(-lowest[at], highest[at]) < 0.5:
                kinds[fit] = "none"
            elif lowest[at] > -1e-6 * min(highest[at], 100.0):
                kinds[fit] = "complete" if lowest[at] > 1e-3 else "quasi-complete"
            todo[fit] = kinds[fit] == "unknown"
        if not todo.any():
            break
        line_search(plain, theta, value, gradient, step, -inner(gradient, step), todo)
    return kinds, step


@dataclass(frozen=True)
class _Least:
    """Adds up to the minimum."""

    values: Floats

    def __add__(self, other: _Least) -> _Least:
        return _Least(np.minimum(self.values, other.values))


def _margin_range(objective: Objective, theta: Floats) -> tuple[Floats, Floats]:
    """Each fit's lowest and highest margin on its own rows."""
    share = objective.share

    def of_block(block: DesignRows) -> _Least:
        ends = []
        for raw, weight in zip(block.raw(theta), row_weights(share, block), strict=True):
            margins = loss.margins(raw, block.label).compress(weight > 0, axis=1)
            ends.append([margins.min(initial=np.inf), -margins.max(initial=-np.inf)])
        return _Least(np.array(ends))

    lowest, highest = objective.design.blocks.sum(of_block).values.T
    return lowest, -highest


def grams(objective: Objective) -> Floats:
    share = objective.share
    return objective.design.blocks.sum(lambda block: loss.grams(block.x, row_weights(share, block)))


def independent(gram: Floats, free: Bools) -> Bools:
    """The free columns that are no linear combination of earlier ones, by Cholesky's steps."""
    kept, lower = free.copy(), np.zeros_like(gram)
    for column in free.nonzero()[0]:
        rest = gram[column:, column] - lower[column:, :column] @ lower[column, :column]
        kept[column] = rest[0] > ALIASED * gram[column, column]
        if kept[column]:
            lower[column:, column] = rest / np.sqrt(rest[0])
    return kept


def restated(theta: Floats, gram: Floats, kept: Bools) -> Floats:
    """The same predictions from the `kept` columns, of which the others are combinations."""
    return np.asarray(np.linalg.solve(gram[kept][:, kept], gram[kept] @ theta.T).T)


def _without_aliases(plain: Objective, theta: Floats) -> tuple[Objective, Floats]:
    free, start = plain.free.copy(), np.zeros_like(theta)
    for fit, gram in enumerate(grams(plain)):
        kept = free[fit] = independent(gram, free[fit])
        start[fit][:, kept] = restated(theta[fit], gram, kept)
    return replace(plain, free=free), start


def separating_terms(objective: Objective, result: Unpenalised, owner: Ints) -> Ints:
    """Terms that are enough to separate the first fit's classes, the most important first.

    `owner` numbers each term's column: a column's terms are named together, or not at all.
    """
    pull = np.linalg.norm(result.direction[0, :, 1:], axis=0) * np.sqrt(objective.design.variance)
    order = np.argsort(-pull, kind="stable")[: np.count_nonzero(pull > 1e-4 * pull.max())]
    if result.kinds[0] != "complete" or objective.design.outputs > 1:
        return order
    columns = list(dict.fromkeys(owner[order]))

    def separates(count: int) -> bool:
        (terms,) = (np.isin(owner, columns[:count]) & objective.free[0, 1:]).nonzero()
        fewer = objective.fits([0]).only(np.r_[0, 1 + terms])
        return fit_unpenalised(fewer, SCORING).kinds[0] == "complete"

    too_few, enough = 0, len(columns)
    while enough - too_few > 1:
        count = min(2 * too_few + 1, (too_few + enough) // 2)
        too_few, enough = (too_few, count) if separates(count) else (count, enough)
    return order[np.isin(owner[order], columns[:enough])]
