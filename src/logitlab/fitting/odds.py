"""Classical odds ratios: a fit of straight lines and levels without a penalty, or the reason that
there can be none."""

from collections.abc import Callable, Iterator
from typing import Literal

import numpy as np
from msgspec import Struct, field
from msgspec.structs import replace

from logitlab.arrays import Floats, Ints
from logitlab.dataset.prepared import Dataset, Prepared
from logitlab.features.mapping import Mapping, Term
from logitlab.fitting.column_tests import ColumnTest, column_groups, column_tests
from logitlab.fitting.strays import Cell, Trimmed, trimmed
from logitlab.logistic.design import Design
from logitlab.logistic.inference import (
    Collinearity,
    Errors,
    Estimates,
    Submodel,
    collinearity,
    covariances,
)
from logitlab.logistic.objective import Objective
from logitlab.logistic.separation import (
    Kind,
    Unpenalised,
    fit_unpenalised,
    separating_terms,
)
from logitlab.logistic.submodels import separate_fits

FEWEST_EVENTS_PER_TERM = 3
FEWEST_GROUPS = 20
INFLATED = 10
# Rows × terms², summed over the profiled terms: about two seconds' work.
PROFILE_WORK = 6e8
# Log odds per standard deviation. A crude estimate or interval beyond this is running off to
# infinity.
BOUNDLESS = 30

Withheld = Literal["few events", "unsettled", "separated", "few groups", "no terms"]


class Ratio(Struct, frozen=True):
    """One term's estimate for one class, as log odds per unit of the column."""

    term: str
    effect: str  # "" for the intercept
    outcome: str
    reference: str
    rows: int
    step: float  # a round number of units near the column's spread; 0 for a level
    value: float
    error: float
    low: float
    high: float
    p_value: float
    profiled: bool
    crude: tuple[float, float, float]  # from the column alone, with its interval


class Odds(Struct, frozen=True):
    """The classical fit, and what stood in its way."""

    separation: Kind
    separating: list[str]  # columns
    rows: int
    events: float
    terms: int
    errors: Errors
    strays: list[Cell]  # rare levels of one outcome, whose rows are set aside
    references: list[Cell]
    # Each aliased term, and what it follows from.
    twins: dict[str, list[str]] = field(default_factory=dict)
    inflated: list[str] = field(default_factory=list)
    withheld: Withheld | None = None
    ratios: list[Ratio] = field(default_factory=list)
    tests: list[ColumnTest] = field(default_factory=list)

    @property
    def is_firth(self) -> bool:
        return self.separation != "none"

    @property
    def tests_are_wald(self) -> bool:
        """A likelihood ratio needs independent rows."""
        return self.errors != "model"


def infer(
    dataset: Dataset,
    straight: Mapping,
    design_for: Callable[[Trimmed], Design],
    most_profiled: int | None,
) -> Odds:
    prepared, rest = dataset.prepared, trimmed(dataset, straight)
    design = design_for(rest)
    objective = Objective.of(design, 0.0)
    plain = fit_unpenalised(objective)
    collinear = collinearity(objective) if design.terms < design.rows else None
    by_class = design.totals.sum(axis=0)
    rows_per_weight = design.rows / by_class.sum() if prepared.weight_kind == "survey" else 1
    odds = Odds(
        plain.kinds[0],
        _separating_columns(objective, plain, rest.mapping),
        design.rows,
        float(by_class.min() * rows_per_weight),
        int(collinear.kept.sum()) - 1 if collinear else design.terms,
        prepared.errors,
        rest.strays,
        rest.references,
    )
    if not collinear:
        return replace(odds, withheld="few events")
    odds = _with_collinearity(odds, collinear, rest.mapping.names)
    if withheld := _reason_to_withhold(odds, prepared):
        return replace(odds, withheld=withheld)

    (columns,) = collinear.kept.nonzero()
    theta = plain.solution.theta[0]
    smaller = design if collinear.kept.all() else design.only(columns[1:] - 1)
    contrasts = rest.mapping.only(columns[1:] - 1).per_unit(np.eye(len(columns))).T
    if odds.is_firth:
        adjusted = _by_firth(smaller, contrasts, most_profiled)
    else:
        adjusted = _by_likelihood(smaller, contrasts, theta[:, columns], odds.errors)
    crude = _crude(design, rest.mapping, odds.errors)
    return replace(
        odds,
        ratios=list(_ratios(rest, prepared.classes, columns, adjusted, crude)),
        tests=column_tests(design, rest.mapping, theta, collinear, odds.errors),
    )


def _separating_columns(objective: Objective, plain: Unpenalised, mapping: Mapping) -> list[str]:
    if plain.kinds[0] in ("none", "unknown"):
        return []
    bases = mapping.owners[separating_terms(objective, plain, mapping.owners)]
    return list(dict.fromkeys(axis.name for at in bases for axis in mapping.bases[at].axes))


def _with_collinearity(odds: Odds, collinear: Collinearity, names: list[str]) -> Odds:
    inflation = np.nan_to_num(collinear.inflation)
    worst_first = np.argsort(-inflation.round(6), kind="stable")
    partners = collinear.partners.items()
    return replace(
        odds,
        twins={names[term]: [names[at] for at in others] for term, others in partners},
        inflated=[names[at] for at in worst_first if inflation[at] > INFLATED],
    )


def _reason_to_withhold(odds: Odds, prepared: Prepared) -> Withheld | None:
    reasons: dict[Withheld, bool] = {
        "no terms": not odds.terms,
        "few events": odds.events < FEWEST_EVENTS_PER_TERM * odds.terms,
        "unsettled": odds.separation == "unknown",
        "separated": odds.is_firth and (prepared.outputs > 1 or odds.errors != "model"),
        "few groups": 0 < prepared.groups < FEWEST_GROUPS,
    }
    return next((reason for reason, applies in reasons.items() if applies), None)


def _by_likelihood(design: Design, contrasts: Floats, theta: Floats, errors: Errors) -> Estimates:
    model = Submodel(np.arange(theta.shape[1]), theta)
    (covariance,) = covariances(design, [model], errors)
    for_each_class = np.kron(np.eye(design.classes - 1), contrasts)
    return Estimates.wald(for_each_class, model.against_first, covariance)


def _by_firth(design: Design, contrasts: Floats, most_profiled: int | None) -> Estimates:
    from logitlab.logistic.firth import firth  # SciPy's optimisers take a while to load

    affordable = max(int(PROFILE_WORK / (design.rows * len(contrasts) ** 2 + 2e6)), 2)
    return firth(design, contrasts, affordable if most_profiled is None else most_profiled)


def _crude(design: Design, mapping: Mapping, errors: Errors) -> Floats:
    """Per unit: (value and ends, later classes, design's columns). NaN where a column alone has no
    finite estimate. A pair is fitted with its two columns."""
    groups, outcomes = column_groups(mapping), design.classes - 1
    intercept = np.zeros(1, int)

    def with_sides(names: tuple[str, ...]) -> Ints:
        sides = [
            groups[name,] for name in dict.fromkeys(names) if len(names) > 1 and (name,) in groups
        ]
        return np.concatenate([intercept, *sides, groups[names]])

    models = separate_fits(design, list(map(with_sides, groups)))
    crude = np.full((3, outcomes, 1 + design.terms), np.nan)
    fitted = zip(groups.values(), models, covariances(design, models, errors), strict=True)
    for columns, model, covariance in fitted:
        with np.errstate(invalid="ignore"):  # without an optimum, the covariance is only noise
            wald = Estimates.wald(np.eye(len(covariance)), model.against_first, covariance)
        ends = np.reshape([wald.value, wald.low, wald.high], (3, outcomes, -1))[
            ..., -len(columns) :
        ]
        reach = np.maximum(np.abs(ends[0]), ends[2] - ends[1]) * mapping.spreads[columns - 1]
        crude[..., columns] = np.where(reach < BOUNDLESS, ends, np.nan)
    return np.asarray(crude / np.r_[1.0, mapping.units()[1]])


def _ratios(
    rest: Trimmed, classes: list[str], columns: Ints, adjusted: Estimates, crude: Floats
) -> Iterator[Ratio]:
    """`adjusted` is for the design's `columns`, class after class."""
    mapping, units = rest.mapping, rest.mapping.units()[1]
    for at in range(len(adjusted.value)):
        outcome, column = at // len(columns), columns[at % len(columns)]
        name, effect, reference, step = "intercept", "", "", 0.0
        if column:
            term = mapping.terms[column - 1]
            basis = mapping.bases[term.basis]
            name, effect, reference = term.name, basis.name, rest.reference_of(basis, term)
            step = _round_step(mapping, term, units[column - 1])
        value, low, high = crude[:, outcome, column].tolist()
        yield Ratio(
            term=name,
            effect=effect,
            outcome=classes[1 + outcome],
            reference=reference,
            rows=rest.rows.get(name, rest.count),
            step=step,
            value=float(adjusted.value[at]),
            error=float(adjusted.error[at]),
            low=float(adjusted.low[at]),
            high=float(adjusted.high[at]),
            p_value=float(adjusted.p_value[at]),
            profiled=bool(adjusted.profiled[at]),
            crude=(value, low, high),
        )


def _round_step(mapping: Mapping, term: Term, unit: float) -> float:
    sides = zip(mapping.bases[term.basis].axes, term.shapes, strict=True)
    if not any(shape == "line" and axis.part != "presence" for axis, shape in sides):
        return 0.0
    return float(10 ** np.trunc(np.log10(abs(unit) * term.sd).round(9)))
