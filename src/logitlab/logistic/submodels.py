"""Many fits on subsets of a design's columns, in as few passes as one fit takes."""

from collections.abc import Sequence

import numpy as np
import scipy

from logitlab.arrays import Floats, Ints
from logitlab.logistic.design import Design
from logitlab.logistic.inference import Submodel, inverted
from logitlab.logistic.objective import Objective
from logitlab.logistic.path import fit


def separate_fits(design: Design, columns: Sequence[Ints]) -> list[Submodel]:
    """A small maximum-likelihood fit on each set of `columns`. They share every pass."""
    null = Objective.of(design, 0.0).null_model()[0]
    models = [Submodel(own, null[:, own]) for own in columns]
    steps, least = [0 * model.theta for model in models], [np.inf] * len(models)
    todo = list(range(len(models)))
    for _ in range(40):
        trials = [Submodel(columns[at], models[at].theta + steps[at]) for at in todo]
        sums = design.blocks.sum(lambda block, trials=trials: [own.sums(block) for own in trials])  # type: ignore[misc]
        for at, trial, (value, gradient, information) in zip(
            todo.copy(), trials, sums, strict=True
        ):
            if value > least[at] * (1 + 1e-12):
                steps[at] /= 4
                continue
            models[at], least[at], steps[at] = trial, value, np.zeros(trial.theta.shape)
            step = steps[at].ravel()[trial.identified]
            step -= inverted(information) @ gradient
            if -gradient @ step < 1e-7:
                models[at] = Submodel(trial.columns, trial.theta + steps[at])
                todo.remove(at)
        if not todo:
            break
    return models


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
    places = [(own + columns * np.arange(outputs)[:, None]).ravel() for own in groups]
    shifts = [np.linalg.solve(inverse[own][:, own], inverse[own]) for own in places]
    gone = np.array([np.isin(np.arange(1, columns), own) for own in groups])
    reduced = objective.fits([0] * len(groups)).without(gone)

    def projected(vectors: Floats, fits: Ints) -> Floats:
        moved = [own - own[places[at]] @ shifts[at] for own, at in zip(vectors, fits, strict=True)]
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
    for fits in np.array_split(slow.nonzero()[0], max(slow.sum() * len(inverse) ** 2 // 2**24, 1)):
        if len(fits):
            rest = reduced.fits(fits)
            values[fits] = rest.evaluate(fit(rest, 1e-5 / size).theta)[0]
    return np.asarray(np.maximum(values - objective.evaluate(theta[None])[0], 0) * size)
