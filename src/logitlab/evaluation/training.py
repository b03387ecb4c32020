"""Fitting a study's model at one λ, with the solver that the user chose."""

from dataclasses import dataclass, replace

import numpy as np

from logitlab.evaluation.study import Study
from logitlab.logistic.newton import Solution
from logitlab.logistic.path import fit
from logitlab.logistic.separation import Unpenalised, fit_unpenalised, guard_of
from logitlab.logistic.solvers import solve_with


@dataclass(frozen=True)
class Trained:
    solution: Solution
    objective: float  # J of the fit to all training rows
    minimum: float  # J by Newton's method
    guarded: bool  # whether λ = 0 had no optimum, so that the guard's fit stands in


def train(study: Study, lam: float, solver: str = "newton", most_steps: int = 0) -> Trained:
    objective = study.objective(lam)
    plain: Unpenalised | None = None if lam else fit_unpenalised(objective)
    solution = best = plain.solution if plain else fit(objective)
    guarded = np.array([kind != "none" for kind in plain.kinds] if plain else [False])
    if solver != "newton":
        guard = guard_of(objective)
        posed = replace(guard, lam=guard.lam * guarded) if plain else objective
        solution = solve_with(solver, posed, best, most_steps)
    value, minimum = (
        float(objective.evaluate(each.theta[:1], slice(1))[0][0]) for each in (solution, best)
    )
    return Trained(solution, value, minimum, bool(guarded[0]))
