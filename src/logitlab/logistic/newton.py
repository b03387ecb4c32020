"""Newton's method with a line search, for many fits at once.

A Hessian costs many gradients, so it is kept, from step to step and from one objective to the
next, and L-BFGS corrects for its age. It is renewed once the slow steps have cost as much as a new
one. The stopping rule is the Newton decrement, which ignores the columns' units.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from logitlab.arrays import Bools, Floats
from logitlab.logistic.curvature import Curvature, violations
from logitlab.logistic.objective import Bend, Objective, inner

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
        design = objective.design
        self._curvature = Curvature(objective, known) if known else None
        # In passes. No new Hessian would mend what a diagonal misses of many levels.
        self._price = 1 + design.dense * (design.outputs if objective.coupled else 1) / 30
        self._price += 10 * bool(design.levels)
        self._debt = np.zeros(len(objective))
        self._leftover = np.ones(len(objective))

    def solve(
        self,
        objective: Objective,
        start: Floats,
        tolerance: float = EXACT,
        most_steps: int = MOST_STEPS,
    ) -> Solution:
        theta = start * objective.free[:, None]
        value, gradient = objective.evaluate(theta)
        todo = np.ones(len(objective), bool)
        # A rough Hessian comes first. If that fails a fit, it gets its own.
        may_be_rough = self._curvature is not None or objective.design.outline is not None
        curvature = self._curvature or self._renew(objective, theta, todo, rough=True)
        if objective.is_smooth:
            curvature.factor(objective)
        elif objective.l2.any():  # a pure lasso's factor does not depend on λ
            curvature.drop_factors(todo)
        memory, stalls = _Memory(), np.zeros(len(objective))
        history, promised = [float(value[0])], np.full(len(objective), np.inf)
        for _ in range(most_steps):
            step, decrement = _step(curvature, objective, theta, gradient, memory, todo)
            progress = np.minimum(decrement / promised, 1.0)
            share = decrement / (value + 1e-6)
            stalls += (progress == 1) & (share < 1e-14)  # at the floor that rounding sets
            left = self._left_by_step(share, progress, todo & (promised < np.inf))
            done = todo & ((left <= tolerance) | (stalls > 2))
            np.add(theta, step, out=theta, where=done[:, None, None])
            todo &= ~done
            if not todo.any():
                break
            self._debt += todo & (progress > 1e-3)
            if (due := todo & (self._debt >= self._price)).any():
                self._renew(objective, theta, due, may_be_rough)
                may_be_rough = False
                if objective.is_smooth:
                    curvature.factor(objective)
                memory.forget(due)
                step, decrement = _step(curvature, objective, theta, gradient, memory, todo)
            before = gradient.copy()
            length = line_search(objective, theta, value, gradient, step, decrement, todo)
            self._debt[todo & (length < 1)] += self._price / 2
            memory.add(length[:, None, None] * step, gradient - before)
            promised = np.maximum(decrement, 1e-300)
            if todo[0]:
                history.append(float(value[0]))
        return Solution(theta, ~todo, history)

    def _left_by_step(self, share: Floats, progress: Floats, stepped: Bools) -> Floats:
        """The last step is taken unchecked, and leaves what the steps before it left."""
        np.maximum(progress, self._leftover / 2, out=self._leftover, where=stepped)
        return np.asarray(share * (self._leftover + 0.01))

    def without(self, objective: Objective, theta: Floats) -> Floats:
        """Where the quadratic model puts the last minimum, `theta`, once fewer terms are free."""
        start = theta * objective.free[:, None]
        if self._curvature is None or not objective.is_smooth:
            return start
        return self.pushed(objective, start, self._curvature.times(theta - start))

    def pushed(self, objective: Objective, theta: Floats, pull: Floats) -> Floats:
        """`theta` after the Newton step that a gradient of `-pull` calls for. It costs no pass."""
        assert self._curvature
        self._curvature.factor(objective)
        step = self._curvature.solve(pull, np.ones(len(objective), bool))
        return without_shift(theta + step, objective)

    def _renew(self, objective: Objective, theta: Floats, due: Bools, rough: bool) -> Curvature:
        """A rough Hessian is that of a large table's sample; or, as the folds of a tall table have
        nearly one Hessian, one for them all."""
        design, (owners,) = objective.design, due.nonzero()
        if rough and design.tall and not design.outline:
            due = np.ones(len(objective), bool)
            bends = objective.bends(theta[owners[:1]], owners[:1], objective.free.any(axis=0)[None])
        else:
            source = objective.in_outline if rough else objective
            bends = source.bends(theta[owners], owners, objective.free[owners])
        if self._curvature is None:
            self._curvature = Curvature(objective, bends)
        else:
            self._curvature.renew(bends, due)
        self._debt[due] = 0
        return self._curvature


def first_guess(objective: Objective) -> Floats:
    """The null model; or, to save passes over a large table, the fit to its sample."""
    if not objective.design.outline:
        return objective.null_model()
    sample = objective.in_outline
    # Standing for so many rows, the sample's flukes would be fitted with next to no penalty.
    sample = sample.at(np.maximum(sample.lam, 1.0) * objective.design.rows / sample.design.rows)
    return Newton(sample).solve(sample, sample.null_model(), 1e-6).theta


def _step(
    curvature: Curvature,
    objective: Objective,
    theta: Floats,
    gradient: Floats,
    memory: "_Memory",
    todo: Bools,
) -> tuple[Floats, Floats]:
    """The step of each fit in `todo`, and the fall in J that its slope promises."""
    if objective.is_smooth:
        pulls, direction = memory.before_solve(gradient)
        step = -memory.after_solve(curvature.solve(direction, todo), pulls)
        return without_shift(step, objective), -inner(gradient, step)
    # While no coefficient enters or leaves, the lasso is as smooth as the ridge.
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
