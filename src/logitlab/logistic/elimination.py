"""Recursive elimination: refit, and drop the terms with the smallest coefficients."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from logitlab.arrays import Bools, Floats
from logitlab.logistic.newton import SCORING
from logitlab.logistic.objective import Objective
from logitlab.logistic.separation import fit_unpenalised
from logitlab.logistic.wide import solver_for


def eliminate(objective: Objective, sizes: Sequence[int]) -> Iterator[tuple[Floats, Bools]]:
    """Each fit's coefficients and kept terms (fits, terms) at each of the falling `sizes`."""
    shape = objective.null_model().shape
    columns = np.arange(shape[-1])
    solver, theta = solver_for(objective), objective.null_model()
    for turn, size in enumerate(sizes):
        if turn:
            objective = replace(objective, free=_largest(theta, objective.free, size))
            theta = solver.without(objective, theta) if objective.lam.any() else theta
        used = np.flatnonzero(objective.free.any(axis=0))
        if len(used) < 0.7 * len(columns) and len(columns) > 16:
            objective, theta, columns = objective.only(used), theta[..., used], columns[used]
            solver = solver_for(objective)
        if objective.lam.any():
            theta = solver.solve(objective, theta, SCORING).theta
        else:
            alone = (objective.fits([fit]) for fit in range(len(objective)))
            theta = np.concatenate([fit_unpenalised(each).solution.theta for each in alone])
        whole, kept = np.zeros(shape), np.zeros((shape[0], shape[-1]), bool)
        whole[..., columns], kept[:, columns] = theta, objective.free
        yield whole, kept[:, 1:]


def _largest(theta: Floats, free: Bools, size: int) -> Bools:
    weight = np.where(free, (theta**2).sum(axis=1), -1.0)
    weight[:, 0] = np.inf
    # Rounded, so that twins part by their order, and not by the noise of the last bits.
    order = np.argsort(weight.astype(np.float32), axis=1, kind="stable")
    kept = np.zeros_like(free)
    np.put_along_axis(kept, order[:, -1 - size :], True, axis=1)
    return kept
