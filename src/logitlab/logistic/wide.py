"""Penalised fits with more terms than rows, by handing Newton's method a smaller problem."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy

from logitlab.arrays import Floats, Ints
from logitlab.blocks import Blocks, in_parallel
from logitlab.logistic.curvature import MOST_PULL
from logitlab.logistic.design import Design, DesignRows, centred
from logitlab.logistic.newton import EXACT, MOST_STEPS, Newton, Solution
from logitlab.logistic.objective import Objective


def is_wide(objective: Objective) -> bool:
    design = objective.design
    many = design.terms > max(1.5 * design.rows, 40)
    return many and not design.levels and not objective.bounded.any()


def alike(objective: Objective) -> list[Ints]:
    """The fits, in groups that have the same terms and factors."""
    groups: dict[bytes, list[int]] = {}
    for fit, (free, factor) in enumerate(zip(objective.free, objective.factor, strict=True)):
        groups.setdefault(free.tobytes() + factor.tobytes(), []).append(fit)
    return list(map(np.array, groups.values()))


@dataclass(frozen=True)
class RowSpace:
    """A ridge fit lies in the span of the rows, and its penalty is the same after a rotation."""

    objective: Objective
    terms: int  # of the objective that was rotated
    free: Ints
    root: Floats  # of the free terms' factors
    reflectors: tuple[Floats, Floats]  # the rotation, as LAPACK's QR leaves it

    @staticmethod
    def of(objective: Objective) -> RowSpace:
        """For fits that are `alike`. The rows that none of them has are left out."""
        design, (free,) = objective.design, objective.free[0, 1:].nonzero()
        root, used = np.sqrt(objective.factor[0, 1 + free]), objective.share.sum(axis=0) > 0
        blocks = list(design.blocks.each())
        x = np.hstack([block.x[1 + free].compress(used[block.segment], axis=1) for block in blocks])
        label, weight, segment = (
            np.concatenate([getattr(block, name)[used[block.segment]] for block in blocks])
            for name in ("label", "weight", "segment")
        )
        x /= root[:, None]
        reflectors, rotated = scipy.linalg.qr(x, True, mode="raw", check_finite=False)
        center = np.zeros(len(rotated))
        rows = Blocks.of([DesignRows(centred(rotated, center), label, weight, segment)])
        smaller = Objective.of(Design(rows, center, design.totals, len(label)), objective.lam)
        smaller = replace(
            smaller.fits([0] * len(objective)),
            lam=objective.lam,
            share=objective.share,
            size=objective.size,
        )
        return RowSpace(smaller, design.terms, free, root, reflectors)

    def enter(self, theta: Floats) -> Floats:
        turned = self._rotate(theta[..., 1 + self.free] * self.root, "T")
        return np.concatenate([theta[..., :1], turned[..., : self.objective.design.terms]], -1)

    def leave(self, theta: Floats) -> Floats:
        padded = np.zeros((*theta.shape[:-1], len(self.free)))
        padded[..., : theta.shape[-1] - 1] = theta[..., 1:]
        whole = np.zeros((*theta.shape[:-1], 1 + self.terms))
        whole[..., 0], whole[..., 1 + self.free] = (
            theta[..., 0],
            self._rotate(padded, "N") / self.root,
        )
        return whole

    def _rotate(self, vectors: Floats, transpose: str) -> Floats:
        (matrix, scales), columns = self.reflectors, vectors.reshape(-1, len(self.free)).T
        room = 64 * columns.shape[1] + 4160
        turned = scipy.linalg.lapack.dormqr(
            "L", transpose, matrix[:, : len(scales)], scales, columns, room
        )[0]
        return np.asarray(turned.T.reshape(vectors.shape))


class WideNewton:
    """`Newton.solve`, without a Hessian over all the terms."""

    def __init__(self) -> None:
        self._gradient: Floats | None = None

    def solve(
        self,
        objective: Objective,
        start: Floats,
        tolerance: float = EXACT,
        most_steps: int = MOST_STEPS,
    ) -> Solution:
        theta = start * objective.free[:, None]
        if not objective.is_smooth:
            return self._on_working_set(objective, theta, tolerance, most_steps)

        def solve_alike(fits: Ints) -> Solution:
            space = RowSpace.of(objective.fits(fits))
            rotated, start = space.objective, space.enter(theta[fits])
            solution = Newton(rotated).solve(rotated, start, tolerance, most_steps)
            return replace(solution, theta=space.leave(solution.theta))

        groups = alike(objective)
        return joined(groups, in_parallel(solve_alike, groups))

    def _on_working_set(
        self, objective: Objective, theta: Floats, tolerance: float, most_steps: int
    ) -> Solution:
        """Solve for the terms in use and the likeliest newcomers, until no other term wants in."""
        working = np.asarray(theta.any(axis=(0, 1)) | ~objective.kinks)
        # The last solution's gradient is enough to guess from. Each answer is checked with its own.
        gradient = objective.evaluate(theta)[1] if self._gradient is None else self._gradient
        pull = _pull(objective, gradient) * ~working
        while True:
            (likely,) = (pull > 0.9).nonzero()
            working[likely[np.argsort(-pull[likely])[: max(20, working.sum() // 2)]]] = True
            (columns,) = working.nonzero()
            smaller = objective.only(columns)
            solution = Newton(smaller).solve(smaller, theta[..., columns], tolerance, most_steps)
            theta[..., columns] = solution.theta
            _, self._gradient = objective.evaluate(theta)
            pull = _pull(objective, self._gradient) * ~working
            if pull.max() <= MOST_PULL:
                return replace(solution, theta=theta)


def joined(groups: list[Ints], solutions: Sequence[Solution]) -> Solution:
    """The solutions of `groups` of fits, in the fits' order."""
    order = np.concatenate(groups).argsort()
    theta = np.concatenate([solution.theta for solution in solutions])[order]
    converged = np.concatenate([solution.converged for solution in solutions])[order]
    return Solution(theta, converged, solutions[0].history)


def _pull(objective: Objective, gradient: Floats) -> Floats:
    """Each column's largest gradient in any fit, in units of the L1 penalty."""
    return np.asarray(
        (np.abs(gradient) / objective.l1.max(axis=-1, keepdims=True)).max(axis=(0, 1))
    )


def solver_for(objective: Objective) -> Newton | WideNewton:
    """Newton's Hessians are only as large as each fit's free terms."""
    are_many = objective.free.sum(axis=1).max() > 1.5 * objective.design.rows
    return WideNewton() if are_many and is_wide(objective) else Newton(objective)
