"""Newton steps from Hessians that may be old, or another fit's.

The gradient is always exact, so an inexact Hessian costs steps but never accuracy.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

from logitlab.arrays import Bools, Floats, Ints
from logitlab.logistic.objective import Objective

# Relative to the diagonal, so that collinear columns factor whatever their units.
DAMPING = 1e-13


@dataclass(frozen=True)
class Factor:
    """The Cholesky factor of a penalised Hessian, over the coefficients that may move."""

    moving: Ints
    lower: Floats

    @staticmethod
    def of(hessian: Floats, l2: Floats, moving: Ints, damping: float = DAMPING) -> "Factor":
        whole = len(moving) == len(hessian)
        matrix = hessian.copy() if whole else hessian.take(moving, 0).take(moving, 1)
        diagonal = matrix.reshape(-1)[:: len(moving) + 1]
        diagonal += l2[moving]
        diagonal *= 1.0 + damping
        diagonal[diagonal == 0] = 1.0
        lower, failed = scipy.linalg.lapack.dpotrf(
            matrix.T, lower=True, clean=False, overwrite_a=True
        )
        if failed and damping < 1:
            return Factor.of(hessian, l2, moving, damping * 1e3)
        return Factor(moving, lower)

    def solve(self, vector: Floats) -> Floats:
        if len(self.moving) == len(vector):
            return self._substitute(vector)
        solution = np.zeros(len(vector))
        if len(self.moving):
            solution[self.moving] = self._substitute(vector[self.moving])
        return solution

    def _substitute(self, vector: Floats) -> Floats:
        # For one vector, this is several times as fast as LAPACK's own solve.
        half = scipy.linalg.blas.dtrsv(self.lower, vector, lower=True)
        solution: Floats = scipy.linalg.blas.dtrsv(
            self.lower, half, lower=True, trans=True, overwrite_x=True
        )
        return solution


class Curvature:
    """One fit's Hessian, shaped (blocks, size, size), and its factors."""

    def __init__(self, hessian: Floats) -> None:
        self.hessian = hessian
        self.factors: list[Factor] = []
        self._factored_for = (0.0, b"")

    def _blocked(self, coefficients: NDArray[Any], outputs: int) -> NDArray[Any]:
        if len(coefficients) < outputs:
            coefficients = coefficients.repeat(outputs, axis=0)
        return coefficients.reshape(len(self.hessian), -1)

    def factor(self, objective: Objective, fit: int) -> None:
        """For the fit's λ and free terms. A large factor is costly, and serves a nearby λ too."""
        lam, free = float(objective.lam[fit]), objective.free[fit, None]
        before, free_before = self._factored_for
        slack = 4 if self.hessian.shape[-1] > 200 else 1
        if free.tobytes() == free_before and lam / slack <= before <= lam * slack:
            return
        outputs = objective.design.outputs
        l2 = self._blocked(objective.l2[fit], outputs)[0]
        (moving,) = self._blocked(free, outputs)[0].nonzero()
        self.factors = [Factor.of(block, l2, moving) for block in self.hessian]
        self._factored_for = (lam, free.tobytes())

    def solve(self, vector: Floats) -> Floats:
        """For coefficients that are flattened over the outputs."""
        if len(self.factors) == 1:
            return self.factors[0].solve(vector)
        rows = zip(self.factors, vector.reshape(len(self.factors), -1), strict=True)
        return np.concatenate([each.solve(row) for each, row in rows])

    def times(self, vector: Floats) -> Floats:
        return np.asarray(self.hessian @ vector.reshape(len(self.hessian), -1, 1)).ravel()

    def sparse_step(
        self, objective: Objective, fit: int, theta: Floats, gradient: Floats
    ) -> Floats:
        """The step to the minimum of the quadratic model with the L1 penalty."""
        l1, l2, start, slope = (
            self._blocked(each, len(theta))
            for each in (objective.l1[fit], objective.l2[fit], theta, gradient)
        )
        solved = [
            _active_set(*each) for each in zip(self.hessian, l1, l2, start, slope, strict=True)
        ]
        self.factors = [factor for _, factor in solved]
        points: Floats = np.reshape([point for point, _ in solved], theta.shape)
        return np.asarray(points - theta)


def _active_set(
    hessian: Floats, l1: Floats, l2: Floats, start: Floats, gradient: Floats
) -> tuple[Floats, Factor]:
    """Fix the signs and solve; drop what would cross zero; admit what pulls harder than `l1`."""
    point, slope, signs = start.copy(), gradient, np.sign(start)
    allowed, unpenalised = (gradient != 0) | (start != 0), l1 == 0
    entering = violations(point, slope, l1)
    for _ in range(20 + 4 * len(start)):
        signs[entering] = -np.sign(slope[entering])
        factor = Factor.of(hessian, l2, ((signs != 0) | unpenalised).nonzero()[0])
        step = -factor.solve(slope + l1 * signs)
        (crossing,) = (((point + step) * signs < 0) & ~unpenalised).nonzero()
        if len(crossing):
            reach = -point[crossing] / step[crossing]
            leaving = crossing[reach == reach.min()]
            point += reach.min() * step
            point[leaving] = signs[leaving] = 0.0
        else:
            point += step
        slope = gradient + hessian @ (point - start) + l2 * (point - start)
        entering = violations(point, slope, l1) & allowed & (not len(crossing))
        if not len(crossing) and not entering.any():
            break
    return point, factor


def violations(theta: Floats, gradient: Floats, l1: Floats) -> Bools:
    """Coefficients at zero that the optimality conditions do not let stay there."""
    return np.asarray((theta == 0) & (np.abs(gradient) > l1 * (1 + 1e-9)))
