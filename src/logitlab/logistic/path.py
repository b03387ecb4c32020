"""Fits at one λ, and along a path of them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from math import log, prod

import numpy as np

from logitlab.arrays import Floats, significant
from logitlab.blocks import in_parallel
from logitlab.logistic.newton import EXACT, MOST_STEPS, SCORING, Newton, Solution, first_guess
from logitlab.logistic.objective import Objective
from logitlab.logistic.separation import fit_unpenalised
from logitlab.logistic.wide import RowSpace, WideNewton, alike, is_wide, joined, solver_for

# On a large table, so many stretches of a path advance in each pass.
STRETCHES = (5, 4, 3, 2, 1)
# A sketch solves at steps of at most so much in log λ, and interpolates through so many of them.
SKETCH_STEP, SKETCH_POINTS = 1.05, 6


def fit(
    objective: Objective,
    tolerance: float = EXACT,
    start: Floats | None = None,
    most_steps: int = MOST_STEPS,
) -> Solution:
    """The minimum of each fit. Either all of them have λ = 0, or none."""
    if not objective.lam.any():
        return fit_unpenalised(objective, tolerance).solution
    start = first_guess(objective) if start is None else start
    return solver_for(objective).solve(objective, start, tolerance, most_steps)


def path(
    objective: Objective,
    lambdas: Sequence[float],
    tolerance: float = SCORING,
    start: Floats | None = None,
) -> Iterator[Solution]:
    """The fits at each of `lambdas`, each started from a guess made of the last few. They are in
    order, and a 0 comes last."""
    penalised = np.array([lam for lam in lambdas if lam > 0])
    if is_wide(objective) and objective.is_smooth:
        groups = alike(objective)
        paths = in_parallel(
            lambda fits: _rotated(objective.fits(fits), penalised, tolerance), groups
        )
        yield from (joined(groups, solutions) for solutions in zip(*paths, strict=True))
    elif objective.design.held and not objective.design.outline:
        yield from _descend(objective, penalised, tolerance, start)
    else:
        yield from _in_stretches(objective, penalised, tolerance, start)
    if len(penalised) < len(lambdas):
        yield fit(objective.at(0.0), tolerance)


def sketched_path(
    objective: Objective, lambdas: Floats, tolerance: float, start: Floats | None
) -> Iterator[Solution]:
    """As `path`, for falling `lambdas` above 0. A ridge fit is so smooth in log λ that most of a
    fine path can be interpolated, to about a millionth of J."""
    places = np.log(lambdas)
    count = max(int(np.ceil(np.ptp(places) / SKETCH_STEP)) + 1, SKETCH_POINTS)
    if count >= len(lambdas) or not objective.is_smooth:
        yield from path(objective, lambdas.tolist(), tolerance, start)
        return
    knots = np.linspace(places[-1], places[0], count)
    solved = list(path(objective, np.exp(knots).tolist(), tolerance, start))
    thetas = np.array([solution.theta for solution in solved])
    converged = np.logical_and.reduce([solution.converged for solution in solved])
    for place in places:
        near = np.abs(knots - place).argsort(kind="stable")[:SKETCH_POINTS]
        weights = _weights_at_zero((knots[near] - place).tolist())
        yield Solution(np.tensordot(weights, thetas[near], 1), converged, [])


def _weights_at_zero(places: list[float]) -> Floats:
    """What the value at each of `places` adds to the polynomial through them all, at 0."""
    return np.array([prod(b / (b - a) for b in places if b != a) for a in places])


def _rotated(objective: Objective, lambdas: Floats, tolerance: float) -> list[Solution]:
    space = RowSpace.of(objective)
    solutions = list(_descend(space.objective, lambdas, tolerance))
    if not solutions:
        return []
    thetas = space.leave(np.array([solution.theta for solution in solutions]))
    return [
        replace(solution, theta=theta) for solution, theta in zip(solutions, thetas, strict=True)
    ]


def _in_stretches(
    objective: Objective, lambdas: Floats, tolerance: float, start: Floats | None
) -> Iterator[Solution]:
    count, fits = next(count for count in STRETCHES if not len(lambdas) % count), len(objective)
    side_by_side = objective.fits(np.tile(np.arange(fits), count))
    steps = lambdas.reshape(count, -1).T.repeat(fits, axis=1)
    start = None if start is None else np.tile(start, (count, 1, 1))
    solutions = list(_descend(side_by_side, steps, tolerance, start))
    for stretch in np.arange(count * fits).reshape(count, fits):
        for step in solutions:
            yield Solution(step.theta[stretch], step.converged[stretch], [])


def _descend(
    objective: Objective, steps: Floats, tolerance: float, start: Floats | None = None
) -> Iterator[Solution]:
    """Each of `steps` is a λ, or one for each fit."""
    solver = solver_for(objective)
    # More points follow the curve better, but magnify the errors that a shared Hessian leaves.
    is_loose = not objective.is_smooth or tolerance > SCORING
    points = 2 if is_loose else 4 if objective.design.tall else 5
    known: list[tuple[float, Floats]] = []
    for lam in steps:
        here = objective.at(lam)
        if known or start is None:
            start = _guess(solver, here, known) if known else first_guess(here)
        solution = solver.solve(here, start, tolerance)
        known = [*known[1 - points :], (float(here.lam[0]), solution.theta)]
        yield solution


def _guess(
    solver: Newton | WideNewton, objective: Objective, known: list[tuple[float, Floats]]
) -> Floats:
    """A polynomial in log λ through the last fits, while they are close and evenly spaced."""
    ratios, last = [lam / objective.lam[0].item() for lam, _ in known], known[-1][1]
    places = list(map(log, ratios))
    gaps = [abs(a - b) for a, b in pairwise([*places, 0.0])]
    if max(gaps) > min(1.2, 1.5 * min(gaps)):
        return last
    weights = _weights_at_zero(places)
    thetas = np.array([theta.ravel() for _, theta in known])
    guess: Floats = (weights @ thetas).reshape(last.shape)
    if not (objective.is_smooth and isinstance(solver, Newton)):
        return np.asarray(guess * ((guess * last > 0) | ~objective.kinks))
    # At each known fit, the loss's gradient is minus the penalty's. So it can be extrapolated too.
    downhill = ((weights * ratios) @ thetas).reshape(last.shape)
    return solver.pushed(objective, guess, objective.l2 * (downhill - guess))


def lambda_range(objective: Objective) -> tuple[float, float]:
    """From next to no penalty to next to no model. No label has a part in it."""
    variance = objective.design.variance
    spread = variance[variance > 0] if variance.any() else np.ones(1)
    rows, widest = float(objective.design.totals.sum()), float(spread.max())
    low, high = 1e-3 * min(5 * widest, 1.0), rows * float(spread.mean()) * max(10, len(spread))
    if l1_ratio := float(objective.l1_ratio.max()):
        # No gradient at the null model can exceed half the term's standard deviation.
        low, high = 10 * low, min(high, rows * widest**0.5 / 2 / l1_ratio)
    return low, max(high, 100 * low)


def lambda_grid(ends: Sequence[float], length: int) -> Floats:
    """Falling, and rounded so that the values read well and are the same on every machine."""
    return np.unique([significant(lam, 4) for lam in np.geomspace(min(ends), max(ends), length)])[
        ::-1
    ]
