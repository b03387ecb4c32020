"""Penalised fits with more terms than rows, by handing Newton's method a smaller problem."""

from dataclasses import dataclass, replace

import numpy as np
import scipy

from logitlab.arrays import Floats
from logitlab.logistic.curvature import MOST_PULL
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

    def __init__(self) -> None:
        self._gradient: Floats | None = None

    def solve(self, objective: Objective, start: Floats, tolerance: float = EXACT) -> Solution:
        theta = start * objective.free[:, None]
        if objective.l1_ratio:
            return self._on_working_set(objective, theta, tolerance)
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

    def pushed(self, objective: Objective, theta: Floats, pull: Floats) -> Floats:
        return theta

    def _on_working_set(self, objective: Objective, theta: Floats, tolerance: float) -> Solution:
        """Solve for the terms in use and the likeliest newcomers, until no other term wants in."""
        working = np.asarray(theta.any(axis=(0, 1)))
        working[0] = True
        # The last solution's gradient is enough to guess from. Each answer is checked with its own.
        gradient = objective.evaluate(theta)[1] if self._gradient is None else self._gradient
        pull = _pull(objective, gradient) * ~working
        while True:
            (likely,) = (pull > 0.9).nonzero()
            working[likely[np.argsort(-pull[likely])[: max(20, working.sum() // 2)]]] = True
            (columns,) = working.nonzero()
            smaller = objective.only(columns)
            solution = Newton(smaller).solve(smaller, theta[..., columns], tolerance)
            theta[..., columns] = solution.theta
            _, self._gradient = objective.evaluate(theta)
            pull = _pull(objective, self._gradient) * ~working
            if pull.max() <= MOST_PULL:
                return replace(solution, theta=theta)


def _pull(objective: Objective, gradient: Floats) -> Floats:
    """Each column's largest gradient in any fit, in units of the L1 penalty."""
    return np.asarray((np.abs(gradient) / objective.l1[..., 1:2]).max(axis=(0, 1)))


def solver_for(objective: Objective) -> Newton | WideNewton:
    return WideNewton() if is_wide(objective) else Newton(objective)
