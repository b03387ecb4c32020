"""When a solver's kept Hessians are renewed, and from which rows.

A Hessian costs many gradients. So each slow step is charged to it as a debt, and it is renewed once
the debt has reached its price. A rough Hessian is tried before each fit gets its own: that of a
large table's sample, or one for all the folds.
"""

from collections.abc import Sequence

import numpy as np

from logitlab.arrays import Bools, Floats
from logitlab.logistic.bends import Around, Bend
from logitlab.logistic.curvature import Curvature
from logitlab.logistic.objective import Objective

# A Hessian of so many coefficients costs about as much as one pass for a gradient.
COEFFICIENTS_PER_PASS = 30
# From this price on, a few more steps cost less than a Hessian for each fold.
DEAR = 6
MOST_SEGMENTS = 25
# A step is slow if it leaves more than this share of the last one's decrement. A Hessian at another
# fit's coefficients does little better than the second, however new it is.
SLOW, SLOW_IF_THRIFTY = 1e-3, 0.3


class Renewal:
    """The Hessians of one solver, over a series of objectives."""

    def __init__(self, objective: Objective, known: Sequence[Bend]) -> None:
        design = objective.design
        self.curvature = Curvature(objective, known) if known else None
        coefficients = design.dense * (design.outputs if design.coupled else 1)
        self._price = 1 + coefficients / COEFFICIENTS_PER_PASS  # in passes
        self._is_thrifty = (
            self._price > DEAR
            and design.rows > 4 * coefficients
            and len(design.totals) <= MOST_SEGMENTS
        )
        # No new Hessian would mend what a diagonal misses of many levels.
        self._price += 10 * bool(design.levels)
        self._debt = np.zeros(len(objective))
        self._rough_tries = 0

    def begin(self, objective: Objective, theta: Floats) -> Curvature:
        """Ready for the first step on a new objective."""
        is_first = self.curvature is None and not objective.design.outline
        if self._is_thrifty:
            self._rough_tries = 3 if len(objective) > 1 else 0
        else:
            self._rough_tries = 0 if is_first else 1
        everyone = np.ones(len(objective), bool)
        curvature = self.curvature or self._renew(objective, theta, everyone, rough=True)
        if objective.is_smooth:
            curvature.factor(objective)
        elif objective.l2.any():  # a pure lasso's factor does not depend on λ
            curvature.drop_factors(everyone)
        return curvature

    def charge_slow(self, progress: Floats) -> None:
        self._debt += progress > (SLOW_IF_THRIFTY if self._is_shared else SLOW)

    def charge_overshot(self, fits: Bools) -> None:
        self._debt[fits] += 1 if self._is_shared else self._price / 2

    @property
    def _is_shared(self) -> bool:
        """Whether the next Hessians would be taken at one fit's coefficients for all."""
        return self._is_thrifty and self._rough_tries > 0

    def renew_due(self, objective: Objective, theta: Floats, todo: Bools) -> Bools:
        """Gives the fits whose debt called for it."""
        rough = self._rough_tries > 0
        # One Hessian for all is cheaper; but so is each fit's gradient, in a pass for all.
        price = self._price / (max(len(objective) / 2, 1) if self._is_shared else 1)
        if (due := todo & (self._debt >= price)).any():
            if self._is_shared:
                due = objective.lam == objective.lam[due.argmax()]
            curvature = self._renew(objective, theta, due, rough)
            self._rough_tries -= 1
            if objective.is_smooth:
                curvature.factor(objective)
        return np.asarray(due)

    def _renew(self, objective: Objective, theta: Floats, due: Bools, rough: bool) -> Curvature:
        design, (owners,) = objective.design, due.nonzero()
        source = objective.in_outline if rough else objective
        if rough and self._is_thrifty:
            (used,) = objective.free[owners, : design.dense].any(axis=0).nonzero()
            around = Around(source.design, theta[owners[0]], used)
            if self.curvature is None and objective.around:
                around = objective.around
            bends = around.bends(objective.share[owners] * design.totals.sum(axis=1))
        elif rough and design.tall and not design.outline:
            due, lender = np.ones(len(objective), bool), owners[:1]
            bends = source.bends(theta[lender], lender, objective.free.any(axis=0, keepdims=True))
        else:
            bends = source.bends(theta[owners], owners, objective.free[owners])
        if self.curvature is None:
            self.curvature = Curvature(objective, bends)
        else:
            self.curvature.renew(bends, due)
        self._debt[due] = 0
        return self.curvature
