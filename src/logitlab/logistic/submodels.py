"""Many fits on subsets of a design's columns, in as few passes as one fit takes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import scipy

from logitlab.arrays import Floats, Ints
from logitlab.logistic.design import Design
from logitlab.logistic.inference import Submodel, inverted, sums_of
from logitlab.logistic.objective import Objective, places_of
from logitlab.logistic.path import fit


def separate_fits(design: Design, columns: Sequence[Ints]) -> list[Submodel]:
    """A small maximum-likelihood fit on each set of `columns`. They share every pass."""
    if design.outline:
        starts = separate_fits(design.outline, columns)
    else:
        null = Objective.of(design, 0.0).null_model()[0]
        starts = [Submodel(chosen, null[:, chosen]) for chosen in columns]
    todo = searches = list(map(_Search, starts))
    for _ in range(40):
        sums = design.blocks.sum(partial(sums_of, [search.trial for search in todo]))
        todo = [search for search, at in zip(todo, sums, strict=True) if search.goes_on(*at)]
        if not todo:
            break
    return [search.trial for search in searches]


class _Search:
    """Newton's method for one submodel, which is told the sums at each trial."""

    def __init__(self, start: Submodel) -> None:
        self.trial, self._best, self._least = start, start.theta, np.inf

    def goes_on(self, value: float, gradient: Floats, information: Floats) -> bool:
        theta = self.trial.theta
        if value > self._least * (1 + 1e-12):
            self.trial = replace(self.trial, theta=self._best + (theta - self._best) / 4)
            return True
        self._best, self._least = theta, value
        step, moved = inverted(information) @ gradient, theta.flatten()
        moved[self.trial.identified] -= step
        self.trial = replace(self.trial, theta=moved.reshape(theta.shape))
        return bool(gradient @ step >= 1e-7)


def rises_without(objective: Objective, theta: Floats, groups: Sequence[Ints]) -> Floats:
    """How far the one fit's total loss rises from its minimum `theta` (outputs, columns), when it
    is refitted without each of `groups` of columns.

    One inverse Hessian serves them all, with each group's coefficients projected out. A refit that
    this does not settle in a few passes goes to the solver.
    """
    size, (outputs, columns) = objective.size[0], theta.shape
    hessian = scipy.linalg.block_diag(*objective.hessians(theta[None])[0])
    inverse = inverted(
        hessian + np.diag(np.tile(objective.l2[0, 0], outputs) + 1e-9 * np.diag(hessian))
    )
    places = [places_of(group, outputs, columns) for group in groups]
    shifts = [np.linalg.solve(inverse[at][:, at], inverse[at]) for at in places]
    gone = np.array([np.isin(np.arange(1, columns), group) for group in groups])
    reduced = objective.fits([0] * len(groups)).without(gone)

    def projected(vectors: Floats, fits: Ints) -> Floats:
        moved = [
            vector - vector[places[at]] @ shifts[at]
            for vector, at in zip(vectors, fits, strict=True)
        ]
        return np.reshape(moved, (-1, outputs, columns)) * reduced.free[fits, None]

    todo = np.arange(len(groups))
    thetas, values = (
        projected(np.tile(theta.ravel(), (len(groups), 1)), todo),
        np.zeros(len(groups)),
    )
    promised, slow = np.full(len(groups), np.inf), np.zeros(len(groups), bool)
    while len(todo):
        values[todo], gradient = reduced.evaluate(thetas[todo], todo)
        step = projected(gradient.reshape(len(todo), -1) @ inverse, todo)
        decrement = (step * gradient).sum(axis=(1, 2))
        settled = size * decrement < 1e-5
        slow[todo] = ~settled & ~(decrement < promised[todo] / 10)
        thetas[todo] -= step * ~slow[todo, None, None]
        values[todo] -= decrement / 2
        promised[todo], todo = decrement, todo[~settled & ~slow[todo]]
    for fits in np.array_split(
        slow.nonzero()[0], max(int(slow.sum()) * len(inverse) ** 2 // 2**24, 1)
    ):
        if len(fits):
            rest = reduced.fits(fits)
            values[fits] = rest.evaluate(fit(rest, 1e-5 / size).theta)[0]
    return np.asarray(np.maximum(values - objective.evaluate(theta[None])[0], 0) * size)
