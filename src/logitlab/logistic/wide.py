"""Penalised fits with more terms than rows, by handing Newton's method a smaller problem."""

from dataclasses import dataclass, replace

import numpy as np
import scipy

from logitlab.arrays import Floats
from logitlab.logistic.curvature import violations
from logitlab.logistic.newton import EXACT, Newton, Solution
from logitlab.logistic.objective import Objective


def is_wide(objective: Objective) -> bool:
    return bool(objective.design.terms > max(1.5 * objective.design.rows, 40))


@dataclass(frozen=True)
class RowSpace:
    """A ridge fit lies in the span of the rows, and its penalty is the same after a rotation."""

    objective: Objective
    basis: Floats  # (terms, rows), orthonormal once multiplied by `root`
    root: Floats

    @staticmethod
    def of(objective: Objective) -> "RowSpace":
        """For fits that all have the same free terms."""
        (free,) = objective.free[0, 1:].nonzero()
        root = np.sqrt(objective.factor[1:])[:, None]
        used = objective.share.sum(axis=(0, 2)) > 0
        own = objective.design.blocks.map(lambda b: b.x[1 + free].compress(used[b.part], axis=1))
        rows = np.hstack(list(own.each()))
        basis = np.zeros((objective.design.terms, min(rows.shape)))
        basis[free] = (
            scipy.linalg.qr(rows / root[free], mode="economic", check_finite=False)[0] / root[free]
        )
        size = basis.shape[1]
        rotated = replace(
            objective,
            design=objective.design.transformed(lambda x: basis.T @ x),
            free=np.ones((len(objective), 1 + size), bool),
            factor=np.r_[0.0, np.ones(size)],
        )
        return RowSpace(rotated, basis, root)

    def enter(self, theta: Floats) -> Floats:
        return np.concatenate([theta[..., :1], theta[..., 1:] @ (self.basis * self.root**2)], -1)

    def leave(self, theta: Floats) -> Floats:
        return np.concatenate([theta[..., :1], theta[..., 1:] @ self.basis.T], -1)


class WideNewton:
    """`Newton`'s interface, without a Hessian over all the terms."""

    def solve(self, objective: Objective, start: Floats, tolerance: float = EXACT) -> Solution:
        theta = start * objective.free[:, None]
        if objective.l1_ratio:
            return _on_working_set(objective, theta, tolerance)
        converged, history = np.zeros(len(objective), bool), []
        for free in {mask.tobytes(): mask for mask in objective.free}.values():
            (fits,) = (objective.free == free).all(axis=1).nonzero()
            space = RowSpace.of(objective.fits(fits))
            rotated = space.objective
            solution = Newton(rotated).solve(rotated, space.enter(theta[fits]), tolerance)
            theta[fits], converged[fits] = space.leave(solution.theta), solution.converged
            history.append(solution.history)
        return Solution(theta, converged, history[0])

    def without(self, objective: Objective, theta: Floats) -> Floats:
        return theta


def _on_working_set(objective: Objective, theta: Floats, tolerance: float) -> Solution:
    """Solve for the terms in use and the likeliest newcomers, until no other term wants in."""
    solution: Solution | None = None
    working = np.asarray(theta.any(axis=(0, 1)))
    working[0] = True
    while True:
        _, gradient = objective.evaluate(theta)
        wanting = violations(theta, gradient, objective.l1).any(axis=(0, 1)) & ~working
        if solution and not wanting.any():
            return replace(solution, theta=theta)
        pull = (np.abs(gradient[..., 1:]) / objective.l1[..., 1:]).max(axis=(0, 1)) * ~working[1:]
        likeliest = np.argsort(-pull)[: max(20, working.sum() // 2)]
        working[1 + likeliest[pull[likeliest] > 0.9]] = True
        (columns,) = working.nonzero()
        smaller = objective.only(columns)
        solution = Newton(smaller).solve(smaller, theta[..., columns], tolerance)
        theta[..., columns] = solution.theta


def solver_for(objective: Objective) -> Newton | WideNewton:
    return WideNewton() if is_wide(objective) else Newton(objective)
