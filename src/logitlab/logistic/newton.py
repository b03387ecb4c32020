"""Newton's method with a line search, for many fits at once.

A Hessian costs many gradients, so it is kept, from step to step and from one objective to the
next, and L-BFGS corrects for its age. The stopping rule is the Newton decrement, which ignores the
columns' units.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from logitlab.arrays import Bools, Floats
from logitlab.logistic.bends import Bend
from logitlab.logistic.curvature import Curvature, violations
from logitlab.logistic.objective import Objective, inner
from logitlab.logistic.renewal import Renewal

# How far above its minimum J may be left, as a share of J. `SCORING` is for fits that are only
# scored or ranked.
EXACT, SCORING = 1e-19, 3e-11
MOST_STEPS = 500
MEMORY = 8


@dataclass(frozen=True)
class Solution:
    """Where a solver ended, for each fit."""

    theta: Floats
    converged: Bools
    history: list[float]  # the first fit's J at each step


class Newton:
    """Minimises a series of objectives that differ only in λ and in having fewer terms free."""

    def __init__(self, objective: Objective, known: Sequence[Bend] = ()) -> None:
        """`known` are Hessians that the caller has at hand."""
        self._renewal = Renewal(objective, known)
        self._leftover = np.ones(len(objective))  # the share of the decrement that a step leaves

    def solve(
        self,
        objective: Objective,
        start: Floats,
        tolerance: float = EXACT,
        most_steps: int = MOST_STEPS,
    ) -> Solution:
        descent, renewal = _Descent(objective, start), self._renewal
        curvature = renewal.begin(objective, descent.theta)
        for _ in range(most_steps):
            step = descent.next_step(curvature)
            descent.finish(step, self._left_after(step, descent) <= tolerance)
            if not descent.todo.any():
                break
            renewal.charge_slow(step.progress * descent.todo)
            if (renewed := renewal.renew_due(objective, descent.theta, descent.todo)).any():
                descent.memory.forget(renewed)
                step = descent.next_step(curvature)
            renewal.charge_overshot(descent.advance(step) < 1)
        return Solution(descent.theta, ~descent.todo, descent.history)

    def _left_after(self, step: _Step, descent: _Descent) -> Floats:
        """As a share of J. The last step is taken unchecked, and leaves about what the steps
        before it left."""
        has_stepped = descent.todo & (descent.promised < np.inf)
        np.maximum(step.progress, self._leftover / 2, out=self._leftover, where=has_stepped)
        return np.asarray(step.share * (self._leftover + 0.01))

    def without(self, objective: Objective, theta: Floats) -> Floats:
        """Where the quadratic model puts the last minimum, `theta`, once fewer terms are free."""
        start, curvature = theta * objective.free[:, None], self._renewal.curvature
        if curvature is None or not objective.is_smooth:
            return start
        return self.pushed(objective, start, curvature.times(theta - start))

    def pushed(self, objective: Objective, theta: Floats, pull: Floats) -> Floats:
        """`theta` after the Newton step that a gradient of `-pull` calls for. It costs no pass."""
        curvature = self._renewal.curvature
        assert curvature
        curvature.factor(objective)
        step = curvature.solve(pull, np.ones(len(objective), bool))
        return without_shift(theta + step, objective)


class _Step(NamedTuple):
    """One for each fit."""

    way: Floats
    decrement: Floats  # the fall in J that its slope promises
    share: Floats  # that, as a share of J
    progress: Floats  # and as a share of the last step's


class _Descent:
    """Where each fit stands on its way to one objective's minimum."""

    def __init__(self, objective: Objective, start: Floats) -> None:
        self.objective, self.theta = objective, start * objective.free[:, None]
        self.value, self.gradient = objective.evaluate(self.theta)
        self.todo = np.ones(len(objective), bool)
        self.promised = np.full(len(objective), np.inf)  # the last step's decrement
        self.memory, self.history = _Memory(), [float(self.value[0])]
        self._stalls = np.zeros(len(objective))

    def next_step(self, curvature: Curvature) -> _Step:
        direction = _smooth_direction if self.objective.is_smooth else _kinked_direction
        way, decrement = direction(curvature, self)
        progress = np.minimum(decrement / self.promised, 1.0)
        return _Step(way, decrement, decrement / (self.value + 1e-6), progress)

    def finish(self, step: _Step, is_near: Bools) -> None:
        """Take the last step of the fits that are near enough, or at the floor that rounding
        sets."""
        self._stalls += (step.progress == 1) & (step.share < 1e-14)
        done = self.todo & (is_near | (self._stalls > 2))
        np.add(self.theta, step.way, out=self.theta, where=done[:, None, None])
        self.todo &= ~done

    def advance(self, step: _Step) -> Floats:
        """Gives the fraction of the step that each fit took, and 1 for those that are done."""
        before = self.gradient.copy()
        length = line_search(
            self.objective,
            self.theta,
            self.value,
            self.gradient,
            step.way,
            step.decrement,
            self.todo,
        )
        self.memory.add(length[:, None, None] * step.way, self.gradient - before)
        self.promised = np.maximum(step.decrement, 1e-300)
        if self.todo[0]:
            self.history.append(float(self.value[0]))
        return np.where(self.todo, length, 1.0)


def first_guess(objective: Objective) -> Floats:
    """The null model; or, to save passes over a large table, the fit to its sample."""
    if not objective.design.outline:
        return objective.null_model()
    sample = objective.in_outline
    # Standing for so many rows, the sample's flukes would be fitted with next to no penalty.
    sample = sample.at(np.maximum(sample.lam, 1.0) * objective.design.rows / sample.design.rows)
    return Newton(sample).solve(sample, sample.null_model(), 1e-6).theta


def _smooth_direction(curvature: Curvature, descent: _Descent) -> tuple[Floats, Floats]:
    """The step of each unfinished fit, and the fall in J that its slope promises."""
    pulls, direction = descent.memory.before_solve(descent.gradient)
    step = -descent.memory.after_solve(curvature.solve(direction, descent.todo), pulls)
    return without_shift(step, descent.objective), -inner(descent.gradient, step)


def _kinked_direction(curvature: Curvature, descent: _Descent) -> tuple[Floats, Floats]:
    """The same for a lasso, or bounds. While no coefficient enters or leaves, they are smooth."""
    objective, theta, gradient = descent.objective, descent.theta, descent.gradient
    memory, todo = descent.memory, descent.todo
    signs, kinks = np.sign(theta), objective.kinks
    slope = gradient + objective.l1 * signs
    pulls, direction = memory.before_solve(slope)
    step = curvature.solve(direction, todo)
    unfactored = (step == 0) & (slope != 0) & ((signs != 0) | ~kinks)
    step = without_shift(-memory.after_solve(step, pulls), objective)
    crossing = np.sign(theta + step) != signs
    entering = violations(theta, gradient, objective.l1, objective.bounded)
    if (fits := todo & (((crossing | entering) & kinks) | unfactored).any(axis=(1, 2))).any():
        sparse = curvature.sparse_step(objective, theta, gradient, fits)
        step[fits] = without_shift(sparse, objective)[fits]
        memory.forget(fits)
    # Not as a difference of two norms, whose rounding would swamp the last steps.
    after = theta + step
    turned = np.abs(after) - signs * after
    return step, -inner(slope, step) - (objective.l1 * turned).sum(axis=(1, 2))


def without_shift(theta: Floats, objective: Objective) -> Floats:
    """Remove, in place, a shift that all classes share: the softmax cannot see it."""
    if theta.shape[1] > 1:
        shiftable = theta if objective.is_smooth else theta[..., :1]
        shiftable -= shiftable.mean(axis=1, keepdims=True)
    return theta


def line_search(
    objective: Objective,
    theta: Floats,
    value: Floats,
    gradient: Floats,
    step: Floats,
    decrement: Floats,
    todo: Bools,
) -> Floats:
    """Move the fits in `todo`, in place, as far along `step` as lowers J. Gives the fractions."""
    length = todo.astype(float)
    (fits,) = todo.nonzero()
    for _ in range(50):
        trial = theta[fits] + length[fits, None, None] * step[fits]
        trial_value, trial_gradient = objective.evaluate(trial, fits)
        rounding = 1e-14 * (value[fits] + 0.1)
        fell = trial_value <= value[fits] - 1e-4 * length[fits] * decrement[fits] + rounding
        moved = fits[fell]
        theta[moved], value[moved] = trial[fell], trial_value[fell]
        gradient[moved] = trial_gradient[fell]
        if not len(fits := fits[~fell]):
            break
        length[fits] *= 0.3
    length[fits] = 0.0
    return length


class _Memory:
    """The L-BFGS recursion, split around the solve with the kept Hessian."""

    def __init__(self) -> None:
        self._pairs: list[tuple[Floats, Floats, Floats]] = []

    def add(self, step: Floats, change: Floats) -> None:
        bend = inner(step, change)
        inverse = 1.0 / np.where(bend > 1e-200, bend, np.inf)
        self._pairs = [*self._pairs[1 - MEMORY :], (step, change, inverse)]

    def forget(self, fits: Bools) -> None:
        for _, _, inverse in self._pairs:
            inverse[fits] = 0.0

    def before_solve(self, direction: Floats) -> tuple[list[Floats], Floats]:
        pulls: list[Floats] = []
        for step, change, inverse in reversed(self._pairs):
            pulls.insert(0, inverse * inner(step, direction))
            direction = direction - pulls[0][:, None, None] * change
        return pulls, direction

    def after_solve(self, direction: Floats, pulls: list[Floats]) -> Floats:
        for (step, change, inverse), pull in zip(self._pairs, pulls, strict=True):
            direction += (pull - inverse * inner(change, direction))[:, None, None] * step
        return direction
