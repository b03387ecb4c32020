"""Fitting a study's model at one λ, with the solver that the user chose."""

from dataclasses import dataclass, replace

import numpy as np

from logitlab.arrays import Floats
from logitlab.fitting.study import Study
from logitlab.logistic.newton import EXACT, MOST_STEPS, Solution
from logitlab.logistic.path import fit
from logitlab.logistic.separation import fit_unpenalised, guard_of
from logitlab.logistic.solvers import solve_with


@dataclass(frozen=True)
class Trained:
    """The fits to all training rows and to each fold's."""

    solution: Solution
    objective: float  # J of the fit to all training rows
    minimum: float  # J by Newton's method
    stands_in: bool  # whether λ = 0 had no optimum, so that a slight penalty's fit stands in


def train(
    study: Study,
    lam: float,
    solver: str = "newton",
    most_steps: int = MOST_STEPS,
    start: Floats | None = None,
    tolerance: float = EXACT,
) -> Trained:
    objective = study.objective(lam)
    if objective.lam.any():
        steps = min(most_steps, MOST_STEPS) if solver == "newton" else MOST_STEPS
        start = study.guess if start is None else start
        best, stands_in = fit(objective, tolerance, start, steps), lam < study.least_lambda
        posed = objective
    else:
        plain = fit_unpenalised(objective, tolerance)
        guarded, guard = np.array([kind != "none" for kind in plain.kinds]), guard_of(objective)
        best, stands_in, posed = (
            plain.solution,
            bool(guarded[0]),
            replace(guard, lam=guard.lam * guarded),
        )
    solution = best if solver == "newton" else solve_with(solver, posed, best, most_steps)
    ends = np.concatenate([solution.theta[:1], best.theta[:1]])
    value, minimum = objective.fits([0, 0]).evaluate(ends)[0].tolist()
    return Trained(solution, value, minimum, stands_in)
