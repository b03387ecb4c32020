"""Newton's method with a line search, for many fits at once.

A Hessian costs many gradients, so it is kept, from step to step and from one objective to the
next, and L-BFGS corrects for its age. It is renewed once the slow steps have cost as much as a new
one. The stopping rule is the Newton decrement, which ignores the columns' units.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from logitlab.arrays import Bools, Floats, Ints
from logitlab.logistic.curvature import Curvature, violations
from logitlab.logistic.objective import Objective, inner

# How far above its minimum J may be left, as a share of J. `SCORING` is for fits that are only
# scored or ranked.
EXACT, SCORING = 1e-19, 3e-11
MOST_STEPS = 500
MEMORY = 8


@dataclass(frozen=True)
class Solution:
    theta: Floats
    converged: Bools
    history: list[float]  # the first fit's J at each step


class Newton:
    """Minimises a series of objectives that differ only in λ and in which terms are free."""

    def __init__(self, objective: Objective) -> None:
        design = objective.design
        size = design.outputs * (1 + design.terms)
        self.curvatures: list[Curvature] = []
        self._price = 1 + (size if objective.coupled else design.terms) / 30
        self._debt = np.zeros(len(objective))
        self._leftover = np.ones(len(objective))
        self._alike = design.rows > 20 * size

    def solve(self, objective: Objective, start: Floats, tolerance: float = EXACT) -> Solution:
        theta = start * objective.free[:, None]
        value, gradient = objective.evaluate(theta)
        todo = np.ones(len(objective), bool)
        self._may_share = self._alike
        if not self.curvatures:
            self._renew(objective, theta, todo.nonzero()[0])
        self._factor(objective, range(len(objective)))
        memory, stalls = _Memory(), np.zeros(len(objective))
        history, promised = [float(value[0])], np.full(len(objective), np.inf)
        for _ in range(MOST_STEPS):
            step, decrement = self._step(objective, theta, gradient, memory, todo)
            # The last step is taken unchecked, and leaves what the steps before it left.
            seen = np.minimum(decrement / promised, 1.0)
            np.maximum(
                seen, self._leftover / 2, out=self._leftover, where=todo & (promised < np.inf)
            )
            share = decrement / (value + 1e-6)
            stalls += (seen == 1) & (share < 1e-14)  # at the floor that rounding sets
            done = todo & ((share * (self._leftover + 0.01) <= tolerance) | (stalls > 2))
            theta[done] += step[done]
            todo &= ~done
            if not todo.any():
                break
            self._debt += todo & (seen > 1e-3)
            if len(due := (todo & (self._debt >= self._price)).nonzero()[0]):
                self._renew(objective, theta, due)
                self._factor(objective, todo.nonzero()[0].tolist())
                memory.forget(due)
                step, decrement = self._step(objective, theta, gradient, memory, todo)
            before = gradient.copy()
            length = line_search(objective, theta, value, gradient, step, decrement, todo)
            self._debt[todo & (length < 1)] += self._price / 2
            memory.add(length[:, None, None] * step, gradient - before)
            promised = np.maximum(decrement, 1e-300)
            if todo[0]:
                history.append(float(value[0]))
        return Solution(theta, ~todo, history)

    def without(self, objective: Objective, theta: Floats) -> Floats:
        """Where the quadratic model puts the last minimum, `theta`, once fewer terms are free."""
        start = theta * objective.free[:, None]
        if not objective.l1_ratio:
            for fit, curvature in enumerate(self.curvatures):
                curvature.factor(objective, fit)
                start[fit] += curvature.solve(curvature.times(theta[fit] - start[fit])).reshape(
                    theta.shape[1:]
                )
        return balanced(start, objective)

    def _renew(self, objective: Objective, theta: Floats, fits: Ints) -> None:
        # Folds of a tall table have nearly one Hessian. If sharing fails them, they get their own.
        owners = fits[:1] if self._may_share else fits
        if self._may_share:
            fits = np.arange(len(objective))
        hessians = objective.hessians(theta[owners], owners)
        renewed = {fit: Curvature(hessians[at % len(owners)]) for at, fit in enumerate(fits)}
        self.curvatures = [
            renewed.get(fit) or self.curvatures[fit] for fit in range(len(objective))
        ]
        self._debt[fits] = 0
        self._may_share = False

    def _factor(self, objective: Objective, fits: Iterable[int]) -> None:
        for fit in fits:
            if not objective.l1_ratio:
                self.curvatures[fit].factor(objective, fit)
            elif objective.l1_ratio < 1:  # a pure lasso's factor does not depend on λ
                self.curvatures[fit].factors = []

    def _step(
        self, objective: Objective, theta: Floats, gradient: Floats, memory: "_Memory", todo: Bools
    ) -> tuple[Floats, Floats]:
        """The step of each fit in `todo`, and the fall in J that its slope promises."""
        sparse, fits = objective.l1_ratio > 0, todo.nonzero()[0].tolist()
        slope = gradient + objective.l1 * np.sign(theta) if sparse else gradient
        pulls, direction = memory.before_solve(slope)
        flat, solved = direction.reshape(len(theta), -1), np.zeros((len(theta), theta[0].size))
        for fit in fits:
            if self.curvatures[fit].factors:
                solved[fit] = self.curvatures[fit].solve(flat[fit])
        step = solved.reshape(theta.shape)
        unfactored = step == 0
        step = balanced(-memory.after_solve(step, pulls), objective)
        if not sparse:
            return step, -inner(gradient, step)
        # While no coefficient enters or leaves, the lasso is as smooth as the ridge.
        signs = np.sign(theta)
        crossing = ((np.sign(theta + step) != signs) | (unfactored & (signs != 0))) & (
            objective.l1 > 0
        )
        changing = (crossing | violations(theta, gradient, objective.l1)).any(axis=(1, 2))
        for fit in fits:
            curvature = self.curvatures[fit]
            if changing[fit] or not curvature.factors:
                step[fit] = curvature.sparse_step(objective, fit, theta[fit], gradient[fit])
                memory.forget(fit)
        step = balanced(step, objective)
        # Not as a difference of two norms, whose rounding would swamp the last steps.
        after = theta + step
        turned = np.abs(after) - signs * after
        return step, -inner(slope, step) - (objective.l1 * turned).sum(axis=(1, 2))


def balanced(theta: Floats, objective: Objective) -> Floats:
    """Remove, in place, a shift that all classes share: the softmax cannot see it."""
    if theta.shape[1] > 1:
        shiftable = theta[..., :1] if objective.l1_ratio else theta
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

    def forget(self, fits: Ints | int) -> None:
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
