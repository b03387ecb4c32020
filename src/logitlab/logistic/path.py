"""Fits at one λ, and along a path of them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from math import log, prod

import numpy as np

from logitlab.arrays import Floats
from logitlab.logistic.newton import EXACT, SCORING, Newton, Solution
from logitlab.logistic.objective import Objective
from logitlab.logistic.separation import fit_unpenalised
from logitlab.logistic.wide import RowSpace, WideNewton, is_wide, solver_for


def fit(objective: Objective, tolerance: float = EXACT, start: Floats | None = None) -> Solution:
    """The minimum of each fit. Either all of them have λ = 0, or none."""
    if not objective.lam.any():
        return fit_unpenalised(objective, tolerance).solution
    start = objective.null_model() if start is None else start
    return solver_for(objective).solve(objective, start, tolerance)


def path(objective: Objective, lambdas: Sequence[float]) -> Iterator[Solution]:
    """The fits at each of the falling `lambdas`, each started from a guess made of the last few."""
    if is_wide(objective) and not objective.l1_ratio:
        space = RowSpace.of(objective)
        rotated = path(space.objective, (penalised := [lam for lam in lambdas if lam > 0]))
        yield from (replace(each, theta=space.leave(each.theta)) for each in rotated)
        if len(penalised) < len(lambdas):
            yield fit(objective.at(0.0), SCORING)
        return
    solver = solver_for(objective)
    # More points follow the curve better, but magnify the errors that a shared Hessian leaves.
    points = 2 if objective.l1_ratio else 4 if objective.design.tall else 5
    known: list[tuple[float, Floats]] = []
    for lam in lambdas:
        if lam == 0:
            yield fit(objective.at(0.0), SCORING)
            continue
        here = objective.at(lam)
        start = _guess(solver, here, known) if known else objective.null_model()
        solution = solver.solve(here, start, SCORING)
        known = [*known[1 - points :], (lam, solution.theta)]
        yield solution


def _guess(
    solver: Newton | WideNewton, objective: Objective, known: list[tuple[float, Floats]]
) -> Floats:
    """A polynomial in log λ through the last fits, while they are close and evenly spaced."""
    ratios, last = [lam / objective.lam[0].item() for lam, _ in known], known[-1][1]
    places = list(map(log, ratios))
    gaps = [a - b for a, b in pairwise([*places, 0.0])]
    if max(gaps) > min(1.2, 1.5 * min(gaps)):
        return last
    weights = np.array([prod(b / (b - a) for b in places if b != a) for a in places])
    thetas = np.array([theta.ravel() for _, theta in known])
    guess: Floats = (weights @ thetas).reshape(last.shape)
    if objective.l1_ratio:
        guess[..., 1:] *= guess[..., 1:] * last[..., 1:] > 0
        return guess
    # At each known fit, the loss's gradient is minus the penalty's. So it can be extrapolated too.
    downhill = ((weights * ratios) @ thetas).reshape(last.shape)
    return solver.pushed(objective, guess, objective.l2 * (downhill - guess))


def lambda_grid(objective: Objective, length: int, ends: Sequence[float] | None = None) -> Floats:
    """Falling λ, from next to no model to next to no penalty. No label has a part in it."""
    variance = objective.design.variance
    spread = variance[variance > 0] if variance.any() else np.ones(1)
    rows, widest = float(objective.design.totals.sum()), float(spread.max())
    low, high = 1e-3 * min(5 * widest, 1.0), rows * float(spread.mean()) * max(10, len(spread))
    if objective.l1_ratio:
        # No gradient at the null model can exceed half the term's standard deviation.
        low, high = 10 * low, min(high, rows * widest**0.5 / 2 / objective.l1_ratio)
    low, high = sorted(ends or (low, max(high, 100 * low)))
    # Rounded, so that the values read well and are the same on every machine.
    return np.unique([float(f"{lam:.4g}") for lam in np.geomspace(low, high, length)])[::-1]
