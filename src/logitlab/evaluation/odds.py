"""Odds ratios from an unpenalised fit to all the terms, or the reason that there can be none."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from logitlab.arrays import Floats, Ints
from logitlab.evaluation.study import Study
from logitlab.logistic.inference import Collinearity, Estimates, collinearity, maximum_likelihood
from logitlab.logistic.objective import Objective
from logitlab.logistic.separation import Kind, fit_unpenalised, separating_terms

FEWEST_EVENTS_PER_TERM = 3
FEWEST_GROUPS = 20
# Rows × terms², summed over the profiled terms: about two seconds' work.
PROFILE_WORK = 6e8


@dataclass(frozen=True)
class Odds:
    separation: Kind
    separating: Ints  # terms
    collinear: Collinearity | None
    columns: Ints  # of the design, that have estimates; 0 is the intercept
    estimates: Estimates | None = None
    withheld: str | None = None


def infer(
    study: Study,
    owners: Ints,
    per_unit: Callable[[Floats], Floats],
    groups: int | None,
    has_splines: bool,
    most_profiled: int | None,
) -> Odds:
    """`owners` numbers each term's column, and `per_unit` turns coefficients into those to show."""
    design = study.design
    objective = Objective.of(design, 0.0)
    if study.references is not None:
        objective.free[:, 1:] = ~study.references
    plain = fit_unpenalised(objective)
    kind, none = plain.kinds[0], np.zeros(0, int)
    separating = separating_terms(objective, plain, owners) if "complete" in kind else none
    collinear = collinearity(objective) if design.terms < design.rows else None
    terms = int((collinear.kept if collinear else objective.free[0]).sum()) - 1
    rarest = design.events
    reasons = [
        (
            collinear is None or rarest < FEWEST_EVENTS_PER_TERM * terms,
            f"the rarest class has {rarest:,.0f} training rows for {terms:,} terms, and estimates "
            f"need at least {FEWEST_EVENTS_PER_TERM} for each term. Use fewer columns, or a lower "
            "features.degree.",
        ),
        (has_splines, "a curve has no single odds ratio. Set features.splines=false to get them."),
        (kind == "unknown", "it could not be settled whether the unpenalised fit has an optimum."),
        (
            kind != "none" and (design.outputs > 1 or groups or not design.counts_cases),
            "the classes are separated, and Firth's remedy holds only for two classes and "
            "independent, whole cases.",
        ),
        (
            groups is not None and groups < FEWEST_GROUPS,
            f"rows of one group are not independent, and errors by group need {FEWEST_GROUPS} "
            "groups or more.",
        ),
    ]
    withheld = next((reason for applies, reason in reasons if applies), None)
    if withheld or not collinear:
        return Odds(kind, separating, collinear, none, withheld=withheld)
    (columns,) = collinear.kept.nonzero()
    contrasts = per_unit(np.eye(len(collinear.kept))[columns])[:, columns].T
    smaller = design.only(columns[1:] - 1)
    if kind == "none":
        estimates = maximum_likelihood(
            smaller,
            plain.solution.theta[0][:, columns],
            contrasts,
            bool(groups),
            design.counts_cases,
        )
    else:
        from logitlab.logistic.firth import firth  # SciPy's optimisers take a while to load

        affordable = max(int(PROFILE_WORK / (design.rows * len(columns) ** 2 + 2e6)), 2)
        estimates = firth(
            smaller, contrasts, affordable if most_profiled is None else most_profiled
        )
    return Odds(kind, separating, collinear, columns, estimates)
