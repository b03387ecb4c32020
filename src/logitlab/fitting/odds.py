"""Classical odds ratios: a fit of straight lines and levels without a penalty, or the reason that
there can be none."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
import scipy
from msgspec import Struct, field

from logitlab.arrays import Floats, Ints
from logitlab.dataset.prepared import Dataset
from logitlab.features.mapping import Mapping
from logitlab.fitting.strays import Cell, Trimmed, trimmed
from logitlab.logistic.design import Design
from logitlab.logistic.inference import (
    Errors,
    Estimates,
    Submodel,
    collinearity,
    covariances,
    inverted,
)
from logitlab.logistic.objective import Objective
from logitlab.logistic.separation import Kind, fit_unpenalised, guard_of, separating_terms
from logitlab.logistic.submodels import rises_without, separate_fits

FEWEST_EVENTS_PER_TERM = 3
FEWEST_GROUPS = 20
INFLATED = 10
# Rows × terms², summed over the profiled terms: about two seconds' work.
PROFILE_WORK = 6e8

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


class ColumnTest(Struct, frozen=True):
    """Whether a column, with its pairs, adds to all the others; or a named pair does."""

    name: str
    statistic: float
    freedom: int
    p_value: float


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
    twins: dict[str, list[str]] = field(
        default_factory=dict
    )  # each aliased term, and what it follows from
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
    mapping, design = rest.mapping, design_for(rest)
    objective = Objective.of(design, 0.0)
    plain = fit_unpenalised(objective)
    kind, names = plain.kinds[0], mapping.names
    separating = (
        separating_terms(objective, plain, mapping.owners)
        if "complete" in kind
        else np.zeros(0, int)
    )
    collinear = collinearity(objective) if design.terms < design.rows else None
    terms = int(collinear.kept.sum()) - 1 if collinear else design.terms
    by_class = design.totals.sum(axis=0)
    events = float(
        by_class.min() * (design.rows / by_class.sum() if prepared.weight_kind == "survey" else 1)
    )
    reasons: dict[Withheld, object] = {
        "no terms": not terms,
        "few events": collinear is None or events < FEWEST_EVENTS_PER_TERM * terms,
        "unsettled": kind == "unknown",
        "separated": kind != "none" and (design.outputs > 1 or prepared.errors != "model"),
        "few groups": 0 < prepared.groups < FEWEST_GROUPS,
    }
    withheld = next((reason for reason, applies in reasons.items() if applies), None)
    ratios, tests = [], []
    if collinear and not withheld:
        (columns,) = collinear.kept.nonzero()
        smaller = design if collinear.kept.all() else design.only(columns[1:] - 1)
        fit = _Fit(
            mapping.only(columns[1:] - 1),
            smaller,
            plain.solution.theta[0][:, columns],
            prepared.errors,
        )
        ratios = list(
            fit.ratios(rest, prepared.classes, most_profiled if kind != "none" else False)
        )
        tests = fit.tests()
    inflation = np.nan_to_num(collinear.inflation) if collinear else np.zeros(0)
    return Odds(
        kind,
        list(
            dict.fromkeys(
                axis.name for at in separating for axis in mapping.bases[mapping.owners[at]].axes
            )
        ),
        design.rows,
        events,
        terms,
        prepared.errors,
        rest.strays,
        rest.references,
        {names[term]: [names[at] for at in others] for term, others in collinear.partners.items()}
        if collinear
        else {},
        [
            names[at]
            for at in np.argsort(-inflation.round(6), kind="stable")
            if inflation[at] > INFLATED
        ],
        withheld,
        ratios,
        tests,
    )


@dataclass(frozen=True)
class _Fit:
    """The unpenalised fit, on independent terms."""

    mapping: Mapping
    design: Design
    theta: Floats
    errors: Errors

    def _groups(self, with_pairs: bool) -> dict[str, Ints]:
        """The design's columns of each column and pair. A pair alone needs its columns too."""
        own = [
            [axis.column for axis in self.mapping.bases[basis].axes]
            for basis in self.mapping.owners.tolist()
        ]
        groups: dict[str, list[int]] = {}
        for at, columns in enumerate(own, 1):
            for name in [
                " × ".join(columns),
                *(columns if with_pairs and len(columns) > 1 else ()),
            ]:
                groups.setdefault(name, []).append(at)
        return {name: np.array(columns) for name, columns in groups.items()}

    def ratios(
        self, rest: Trimmed, classes: list[str], firth_profiles: int | bool | None
    ) -> Iterator[Ratio]:
        """By Firth's method unless `firth_profiles` is False."""
        mapping, size = self.mapping, 1 + len(self.mapping.terms)
        contrasts = mapping.per_unit(np.eye(size)).T
        if firth_profiles is False:
            model = Submodel(np.arange(size), self.theta)
            (covariance,) = covariances(self.design, [model], self.errors)
            adjusted = Estimates.wald(
                np.kron(np.eye(len(classes) - 1), contrasts), model.against_first, covariance
            )
        else:
            from logitlab.logistic.firth import firth  # SciPy's optimisers take a while to load

            affordable = max(int(PROFILE_WORK / (self.design.rows * size**2 + 2e6)), 2)
            adjusted = firth(
                self.design, contrasts, affordable if firth_profiles is None else firth_profiles
            )
        units = mapping.units()[1]
        crude = self._crude(len(classes) - 1) / np.r_[1.0, units]
        for at in range(len(adjusted.value)):
            outcome, column = divmod(at, size)
            name, effect, reference, rows, step = "intercept", "", "", self.design.rows, 0.0
            if column:
                term = mapping.terms[column - 1]
                basis = mapping.bases[term.basis]
                name, effect, reference = term.name, basis.name, rest.reference_of(basis, term)
                rows = rest.rows.get(term.name, rows)
                if any(
                    shape == "line" and axis.part != "presence"
                    for axis, shape in zip(basis.axes, term.shapes, strict=True)
                ):
                    step = float(
                        10 ** np.trunc(np.log10(abs(units[column - 1]) * term.sd).round(9))
                    )
            numbers = (
                float(getattr(adjusted, own)[at])
                for own in ("value", "error", "low", "high", "p_value")
            )
            yield Ratio(
                name, effect, classes[1 + outcome], reference, rows, step, *numbers,  # type: ignore[arg-type, call-arg]
                bool(adjusted.profiled[at]), tuple(crude[:, outcome, column].tolist()),
            )  # fmt: skip

    def _crude(self, outcomes: int) -> Floats:
        """(value and ends, outcomes, columns). NaN where a column alone has no finite estimate."""
        groups = self._groups(with_pairs=False)
        mains = {
            name: [groups.get(side, []) for side in name.split(" × ") if side != name]
            for name in groups
        }
        models = separate_fits(
            self.design,
            [np.concatenate([[0], *mains[name], own]).astype(int) for name, own in groups.items()],
        )
        crude = np.full((3, outcomes, 1 + len(self.mapping.terms)), np.nan)
        for own, model, covariance in zip(
            groups.values(), models, covariances(self.design, models, self.errors), strict=True
        ):
            estimates = Estimates.wald(np.eye(len(covariance)), model.against_first, covariance)
            values = np.reshape(
                [estimates.value, estimates.low, estimates.high], (3, outcomes, -1)
            )[..., -len(own) :]
            is_finite = (values[2] - values[1]) * self.mapping.spreads[own - 1] < 30
            crude[..., own] = np.where(
                is_finite & (np.abs(values[0] * self.mapping.spreads[own - 1]) < 30), values, np.nan
            )
        return crude

    def tests(self) -> list[ColumnTest]:
        groups, size, outcomes = (
            self._groups(with_pairs=True),
            self.theta.shape[1],
            max(len(self.theta) - 1, 1),
        )
        if self.errors == "model":
            statistics = 2 * rises_without(
                guard_of(Objective.of(self.design, 0.0)), self.theta, list(groups.values())
            )
        else:
            model = Submodel(np.arange(size), self.theta)
            (covariance,) = covariances(self.design, [model], self.errors)
            places = [
                (own + size * np.arange(outcomes)[:, None]).ravel() for own in groups.values()
            ]
            theta = model.against_first
            statistics = np.array(
                [theta[own] @ inverted(covariance[own][:, own]) @ theta[own] for own in places]
            )
        return [
            ColumnTest(
                name,
                statistic,
                len(own) * outcomes,
                float(scipy.special.chdtrc(len(own) * outcomes, statistic)),
            )
            for (name, own), statistic in zip(groups.items(), statistics.tolist(), strict=True)
        ]
