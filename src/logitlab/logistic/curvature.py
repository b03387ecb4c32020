"""Newton steps from Hessians that may be old, or another fit's.

The gradient is always exact, so an inexact Hessian costs steps but never accuracy.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy

from logitlab.arrays import Bools, Floats, Ints
from logitlab.logistic.bends import Bend
from logitlab.logistic.objective import Objective, places_of

# Relative to the diagonal, so that collinear columns factor whatever their units.
DAMPING = 1e-13
# A coefficient stays at zero while its gradient is at most this multiple of the L1 penalty.
MOST_PULL = 1 + 1e-9


class System(NamedTuple):
    """A block of a Hessian, and where its coefficients stand among the fit's, flattened."""

    places: Ints
    hessian: Floats


class Factor(NamedTuple):
    """The Cholesky factor of a penalised Hessian, over the coefficients that may move."""

    places: Ints
    lower: Floats

    @staticmethod
    def of(system: System, l2: Floats, moving: Bools) -> Factor:
        """`l2` and `moving` are for all the fit's coefficients, flattened."""
        places, hessian = system
        (used,) = moving[places].nonzero()
        diagonal = (hessian.diagonal() + l2[places])[used] * (1.0 + DAMPING)
        diagonal[diagonal == 0] = 1.0
        for damping in (1.0, 1 + 1e-10, 1 + 1e-7, 1 + 1e-4, 1.1, 100.0):
            matrix = (
                hessian.copy() if len(used) == len(places) else hessian.take(used, 0).take(used, 1)
            )
            matrix.ravel()[:: len(used) + 1] = diagonal * damping
            lower, failed = scipy.linalg.lapack.dpotrf(matrix.T, 1, 0, 1)  # lower, in place
            if not failed:
                break
        return Factor(places[used], lower)

    def solve(self, vector: Floats, out: Floats) -> None:
        places, lower = self
        if len(lower):
            # For one large vector, this is twice as fast as LAPACK's used solve.
            substitute = scipy.linalg.blas.dtrsv  # matrix, vector, stride, offset, lower, transpose
            half = substitute(lower, vector[places], 1, 0, 1)
            out[places] = substitute(lower, half, 1, 0, 1, 1)


class Curvature:
    """The fits' Hessians, and their factors.

    Methods take coefficients shaped like `theta`, and a mask of the fits to work on.
    """

    def __init__(self, objective: Objective, bends: Sequence[Bend]) -> None:
        """`bends` has a Hessian for each fit, or one for all."""
        design = objective.design
        self._shape, self._dense = (design.outputs, 1 + design.terms), design.dense
        self._systems: list[list[System]] = [[]] * len(objective)
        self._levels = np.zeros((len(objective), design.outputs, design.levels))
        self._level_steps = self._levels.copy()
        self._factors: dict[int, list[Factor]] = {}
        self._factored_for = (0.0, b"")
        self.renew(bends, np.ones(len(objective), bool))

    def renew(self, bends: Sequence[Bend], fits: Bools) -> None:
        outputs, columns = self._shape
        systems = []
        for bend in bends:
            places = places_of(bend.columns, outputs, columns).reshape(len(bend.blocks), -1)
            systems.append(list(map(System, places, bend.blocks, strict=True)))
        for turn, fit in enumerate(fits.nonzero()[0].tolist()):
            self._systems[fit] = systems[turn % len(bends)]
            self._levels[fit] = bends[turn % len(bends)].levels
        self.drop_factors(fits)

    def drop_factors(self, fits: Bools) -> None:
        for fit in fits.nonzero()[0].tolist():
            self._factors.pop(fit, None)

    def factor(self, objective: Objective) -> None:
        """For each fit's λ and free terms. A large factor is costly, and serves a nearby λ too."""
        lam, free = float(objective.lam[0]), objective.free.tobytes()  # all fits' λ move together
        before, free_before = self._factored_for
        size = len(self._systems[0][0].places)
        slack = 1 if size <= 200 else 1.5 if size**2 < 30 * objective.design.rows else 4
        if free != free_before or not lam / slack <= before <= lam * slack:
            self._factored_for, self._factors = (lam, free), {}
        if missing := [fit for fit in range(len(objective)) if fit not in self._factors]:
            self._factor(self._flat(objective.l2), self._flat(objective.free[:, None]), missing)

    def solve(self, vectors: Floats, fits: Bools) -> Floats:
        """0 for a fit without a factor."""
        return self._solve(self._flat(vectors), fits.nonzero()[0].tolist()).reshape(vectors.shape)

    def times(self, vectors: Floats) -> Floats:
        flat = self._flat(vectors)
        return np.array([self._times(fit, vector) for fit, vector in enumerate(flat)]).reshape(
            vectors.shape
        )

    def sparse_step(
        self, objective: Objective, theta: Floats, gradient: Floats, fits: Bools
    ) -> Floats:
        """The step to the minimum of the quadratic model, with the L1 penalty and the bounds.

        Fix the signs and solve; drop what would cross zero; admit what pulls harder than `l1`.
        """
        l1, l2, start, gradient = map(self._flat, (objective.l1, objective.l2, theta, gradient))
        kinks, bounded = (
            np.tile(mask, theta.shape[1]) for mask in (objective.kinks, objective.bounded)
        )
        free = self._flat(objective.free[:, None])
        point, slope, signs = start.copy(), gradient.copy(), np.sign(start) * kinks
        entering, todo = violations(point, slope, l1, bounded) & kinks, fits.nonzero()[0].tolist()
        for _ in range(20 + 4 * start.shape[1]):
            signs[entering] = -np.sign(slope[entering])
            self._factor(l2, ((signs != 0) | ~kinks) & free, todo)
            back = self._solve(slope + l1 * signs, todo)
            crossing = (point - back) * signs < 0
            reach = np.divide(point, back, out=np.ones(point.shape), where=crossing)
            length = reach.min(axis=1, keepdims=True)
            point -= length * back
            leaving = crossing & (reach == length)
            point[leaving] = signs[leaving] = 0.0
            moved = point - start
            for fit in todo:
                slope[fit] = gradient[fit] + self._times(fit, moved[fit]) + l2[fit] * moved[fit]
            entering = violations(point, slope, l1, bounded) & kinks & free
            entering &= ~crossing.any(axis=1)[:, None]
            unsettled = (crossing | entering).any(axis=1)
            if not (todo := [fit for fit in todo if unsettled[fit]]):
                break
        return np.asarray(moved.reshape(theta.shape))

    def _flat(self, coefficients: np.ndarray) -> np.ndarray:
        """(fits, outputs × columns), also of what all outputs share."""
        if coefficients.shape[1] < self._shape[0]:
            coefficients = coefficients.repeat(self._shape[0], axis=1)
        return coefficients.reshape(len(coefficients), -1)

    def _of_levels(self, flat: np.ndarray) -> np.ndarray:
        return flat.reshape(*flat.shape[:-1], *self._shape)[..., self._dense :]

    def _factor(self, l2: Floats, moving: Bools, fits: list[int]) -> None:
        made: dict[object, list[Factor]] = {}
        for fit in fits:
            systems = self._systems[fit]
            if (same := (id(systems), l2[fit].tobytes(), moving[fit].tobytes())) not in made:
                made[same] = [Factor.of(system, l2[fit], moving[fit]) for system in systems]
            self._factors[fit] = made[same]
        if self._levels.size:
            bend = self._levels[fits] + self._of_levels(l2[fits]) + 1e-300
            self._level_steps[fits] = self._of_levels(moving[fits]) / bend

    def _solve(self, vectors: Floats, fits: list[int]) -> Floats:
        solutions = np.zeros(vectors.shape)
        for fit in fits:
            for factor in self._factors.get(fit, ()):
                factor.solve(vectors[fit], solutions[fit])
        if self._levels.size:
            self._of_levels(solutions)[fits] = (self._of_levels(vectors) * self._level_steps)[fits]
        return solutions

    def _times(self, fit: int, vector: Floats) -> Floats:
        product = np.zeros(len(vector))
        for places, hessian in self._systems[fit]:
            product[places] = hessian @ vector[places]
        if self._levels.size:
            self._of_levels(product)[:] = self._of_levels(vector) * self._levels[fit]
        return product


def violations(theta: Floats, gradient: Floats, l1: Floats, bounded: Bools) -> Bools:
    """Coefficients at zero that the optimality conditions do not let stay there."""
    pull = np.where(bounded, -gradient, np.abs(gradient))
    return np.asarray((theta == 0) & (pull > l1 * MOST_PULL))
