"""Newton steps from Hessians that may be old, or another fit's.

The gradient is always exact, so an inexact Hessian costs steps but never accuracy.
"""

from typing import Any, NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray

from logitlab.arrays import Bools, Floats, Ints
from logitlab.logistic.objective import Objective

# Relative to the diagonal, so that collinear columns factor whatever their units.
DAMPING = 1e-13
# A coefficient stays at zero while its gradient is at most this multiple of the L1 penalty.
MOST_PULL = 1 + 1e-9


class Factor(NamedTuple):
    """The Cholesky factor of a penalised Hessian, over the coefficients that may move."""

    moving: Ints
    lower: Floats

    @staticmethod
    def of(hessian: Floats, diagonal: Floats, moving: Ints) -> "Factor":
        """`diagonal` stands in for the Hessian's own."""
        whole = len(moving) == len(hessian)
        for damping in (1.0, 1 + 1e-10, 1 + 1e-7, 1 + 1e-4, 1.1, 100.0):
            matrix = hessian.copy() if whole else hessian.take(moving, 0).take(moving, 1)
            matrix.ravel()[:: len(moving) + 1] = diagonal[moving] * damping
            lower, failed = scipy.linalg.lapack.dpotrf(matrix.T, 1, 0, 1)  # lower, in place
            if not failed:
                break
        return Factor(moving, lower)

    def solve(self, vector: Floats, out: Floats) -> None:
        moving, lower = self
        if len(lower):
            # For one large vector, this is twice as fast as LAPACK's own solve.
            substitute = scipy.linalg.blas.dtrsv  # matrix, vector, stride, offset, lower, transpose
            half = substitute(lower, vector[moving], 1, 0, 1)
            out[moving] = substitute(lower, half, 1, 0, 1, 1)


class Curvature:
    """The fits' Hessians, and their factors.

    Methods take coefficients shaped like `theta`, and a mask of the fits to work on. They work on
    systems of equations: one for each fit or, where the outputs are not coupled, for each output.
    """

    def __init__(self, hessians: Floats, fits: int) -> None:
        """`hessians` is (fits, blocks, size, size), or has one Hessian for all the fits."""
        self._blocks = hessians.shape[1]
        self._hessians = np.empty((fits * self._blocks, *hessians.shape[2:]))
        self._factors: dict[int, Factor] = {}
        self._factored_for = (0.0, b"")
        self.renew(hessians, np.ones(fits, bool))

    def renew(self, hessians: Floats, fits: Bools) -> None:
        self._hessians.reshape(len(fits), *hessians.shape[1:])[fits] = hessians
        self._shared = len(hessians) == self._blocks == 1 and fits.all()
        self.drop_factors(fits)

    def drop_factors(self, fits: Bools) -> None:
        for system in self._systems(fits):
            self._factors.pop(system, None)

    def factor(self, objective: Objective) -> None:
        """For each fit's λ and free terms. A large factor is costly, and serves a nearby λ too."""
        lam, free = float(objective.lam[0]), objective.free.tobytes()  # all fits' λ move together
        (before, free_before), slack = self._factored_for, 4 if self._size > 200 else 1
        if free != free_before or not lam / slack <= before <= lam * slack:
            self._factored_for, self._factors = (lam, free), {}
        if missing := [each for each in range(len(self._hessians)) if each not in self._factors]:
            outputs = objective.design.outputs
            moving = self._flat(objective.free[:, None], outputs)
            self._factor(self._flat(objective.l2, outputs), moving, missing)

    def solve(self, vectors: Floats, fits: Bools) -> Floats:
        """0 for a fit without a factor."""
        return self._solve(self._flat(vectors), self._systems(fits)).reshape(vectors.shape)

    def times(self, vectors: Floats) -> Floats:
        return np.asarray(self._hessians @ self._flat(vectors)[..., None]).reshape(vectors.shape)

    def sparse_step(
        self, objective: Objective, theta: Floats, gradient: Floats, fits: Bools
    ) -> Floats:
        """The step to the minimum of the quadratic model with the L1 penalty.

        Fix the signs and solve; drop what would cross zero; admit what pulls harder than `l1`.
        """
        l1, l2, start, gradient = (
            self._flat(each, theta.shape[1])
            for each in (objective.l1, objective.l2, theta, gradient)
        )
        point, slope, signs = start.copy(), gradient.copy(), np.sign(start)
        allowed, unpenalised = (gradient != 0) | (start != 0), l1 == 0
        entering, systems = violations(point, slope, l1), self._systems(fits)
        for _ in range(20 + 4 * self._size):
            signs[entering] = -np.sign(slope[entering])
            signs[unpenalised] = 0.0
            self._factor(l2, (signs != 0) | unpenalised, systems)
            back = self._solve(slope + l1 * signs, systems)
            crossing = (point - back) * signs < 0
            reach = np.divide(point, back, out=np.ones(point.shape), where=crossing)
            length = reach.min(axis=1, keepdims=True)
            point -= length * back
            leaving = crossing & (reach == length)
            point[leaving] = signs[leaving] = 0.0
            moved = point - start
            for system in systems:
                slope[system] = gradient[system] + self._hessians[system] @ moved[system]
                slope[system] += l2[system] * moved[system]
            entering = violations(point, slope, l1) & allowed & ~crossing.any(axis=1)[:, None]
            unsettled = (crossing | entering).any(axis=1)
            if not (systems := [system for system in systems if unsettled[system]]):
                break
        return np.asarray(moved.reshape(theta.shape))

    @property
    def _size(self) -> int:
        return int(self._hessians.shape[-1])

    def _systems(self, fits: Bools) -> list[int]:
        systems: list[int] = fits.repeat(self._blocks).nonzero()[0].tolist()
        return systems

    def _flat(self, coefficients: NDArray[Any], outputs: int = 1) -> NDArray[Any]:
        if coefficients.shape[1] < outputs:
            coefficients = coefficients.repeat(outputs, axis=1)
        return coefficients.reshape(len(self._hessians), -1)

    def _factor(self, l2: Floats, moving: Bools, systems: list[int]) -> None:
        diagonals = (self._hessians.diagonal(0, 1, 2) + l2) * (1.0 + DAMPING)
        diagonals[diagonals == 0] = 1.0
        made: dict[object, Factor] = {}
        for system in systems:
            diagonal, free = diagonals[system], moving[system]
            key = (diagonal.tobytes(), free.tobytes()) if self._shared else system
            if key not in made:
                made[key] = Factor.of(self._hessians[system], diagonal, free.nonzero()[0])
            self._factors[system] = made[key]

    def _solve(self, vectors: Floats, systems: list[int]) -> Floats:
        solutions = np.zeros(vectors.shape)
        for system in systems:
            if factor := self._factors.get(system):
                factor.solve(vectors[system], solutions[system])
        return solutions


def violations(theta: Floats, gradient: Floats, l1: Floats) -> Bools:
    """Coefficients at zero that the optimality conditions do not let stay there."""
    return np.asarray((theta == 0) & (np.abs(gradient) > l1 * MOST_PULL))
