"""train-logreg: the model at `train.lambda`, its scores, and the classical odds ratios."""

from dataclasses import replace
from typing import Any

import numpy as np
from msgspec import Struct

from logitlab.analysis import odds_files
from logitlab.analysis.files import EXACT, Files, by_columns, plain
from logitlab.analysis.mapped import Problem
from logitlab.arrays import Floats
from logitlab.dataset.prepared import Dataset
from logitlab.features.mapping import Mapping
from logitlab.fitting.fitted import Fitted
from logitlab.fitting.odds import Odds, infer
from logitlab.fitting.strays import Trimmed
from logitlab.fitting.structure import design_of
from logitlab.fitting.study import Candidate, Study
from logitlab.fitting.training import train
from logitlab.logistic.design import Design
from logitlab.logistic.separation import fit_unpenalised
from logitlab.model.building import used_terms
from logitlab.scoring.assessment import Assessment, Rows, assess
from logitlab.scoring.scores import OVERALL, PER_CLASS, Scored, Scores, brief
from logitlab.settings import Train


class Trained(Struct, frozen=True):
    """The model with the λ that was set."""

    model: Candidate
    test: Assessment | None
    baseline: Candidate
    baseline_test: Scores | None
    classes: list[str]
    solver: str
    objective: float
    shortfall: float  # how far above its minimum the solver left J
    converged: bool
    stands_in: bool  # whether a slight penalty's fit stands in for λ = 0
    history: list[float]
    separated: bool | None
    coefficients: dict[str, list[Any]]
    odds: Odds

    def files(self) -> Files:
        sides = {
            "train": self.model.train,
            "cv": self.model.cv,
            "test": self.test.scores if self.test else None,
        }
        metrics: dict[str, Any] = {
            "objective": self.objective,
            "converged": self.converged,
            "separated": self.separated,
        }
        steps = np.unique(np.geomspace(1, len(self.history), 200).round().astype(int) - 1)
        # Without an optimum, the last digits are the processor's.
        digits = 4 if self.stands_in else EXACT + 1
        return {
            "metrics/train.json": plain(
                metrics | {side: brief(scores) for side, scores in sides.items()}, digits
            ),
            "tables/coefficients.csv": self.coefficients,
            "tables/scores.csv": plain(self._scores(sides)),
            "plots/convergence.csv": plain(
                {"iteration": steps, "objective": np.array(self.history)[steps].round(8)}, 8
            ),
            **odds_files.files(self.odds, len(self.classes)),
        }

    def _scores(self, sides: dict[str, Scores | None]) -> dict[str, list[Any]]:
        baselines = {
            "train": self.baseline.train,
            "cv": self.baseline.cv,
            "test": self.baseline_test,
        }
        wanted: list[tuple[str, int | None]] = [(name, None) for name in OVERALL]
        wanted += [(name, at) for at in range(len(self.classes)) for name in PER_CLASS]

        def row(side: str, name: str, at: int | None) -> tuple[Any, ...]:
            value, baseline = getattr(sides[side], name), getattr(baselines[side], name)
            if at is not None:
                value, baseline = value[at], baseline[at]
            ends: tuple[float | None, float | None] = (None, None)
            if self.test and side == "test":
                interval = self.test.overall[name] if at is None else self.test.per_class[name][at]
                ends = interval.low, interval.high
            return side, name, "" if at is None else self.classes[at], value, *ends, baseline

        return by_columns(
            ("rows", "score", "class", "value", "ci_low", "ci_high", "baseline"),
            [row(side, name, at) for side in sides if sides[side] for name, at in wanted],
        )


def unseen_rows(dataset: Dataset, test: bool) -> Rows:
    """The test rows; or the training rows that some fold holds out."""
    prepared, batches = dataset.prepared, dataset.batches(test)
    is_held = prepared.folds.held.sum(axis=0) > 0
    count = prepared.test_rows if test else int(prepared.counts[1:][is_held].sum())
    if not test:
        batches = batches.expand(lambda batch: batch.where(is_held[batch.segment]))
    groups = round(prepared.groups * count / (prepared.test_rows + prepared.train_rows))
    return Rows(batches, count, groups, prepared.seed, prepared.weight_kind != "survey")


def fitted(problem: Problem, candidate: Candidate) -> Fitted:
    return Fitted(
        problem.mapping, candidate.theta, candidate.thresholds, problem.dataset.prepared.folds
    )


def train_model(problem: Problem, settings: Train) -> Trained:
    dataset, study = problem.dataset, problem.deciding_study(settings)
    trained = train(study, settings.lam, settings.solver, settings.max_steps)
    model, baseline = study.judge(settings.lam, trained.solution.theta), study.baseline()
    has_test = bool(dataset.prepared.test_rows)
    odds = infer(
        dataset,
        problem.mapped.straight,
        lambda rest: _design(problem, rest),
        settings.profile_terms,
    )
    return Trained(
        model,
        assess(fitted(problem, model), unseen_rows(dataset, test=True)) if has_test else None,
        baseline,
        _baseline_on_test(dataset, baseline) if has_test else None,
        dataset.prepared.classes,
        settings.solver,
        trained.objective,
        max(trained.objective - trained.minimum, 0.0),
        bool(trained.solution.converged.all()),
        trained.stands_in,
        trained.solution.history,
        _is_separated(problem, study, odds),
        _coefficients(problem, model.theta[0], 4 if trained.stands_in else EXACT),
        odds,
    )


def _is_separated(problem: Problem, study: Study, odds: Odds) -> bool | None:
    """Of the plain model's own terms. Learned terms overlap, so the classical ones stand for
    them."""
    if problem.structure.is_learned or problem.mapping.names == problem.mapped.straight.names:
        kind = "quasi-complete" if odds.strays and odds.separation == "none" else odds.separation
    else:
        kind = fit_unpenalised(replace(study, bounded=None).objective(0.0).fits([0])).kinds[0]
    return None if kind == "unknown" else kind != "none"


def _design(problem: Problem, rest: Trimmed) -> Design:
    if not rest.strays:
        return problem.design_for(rest.mapping)
    segments = np.zeros(problem.dataset.prepared.totals.shape)
    segments[0] = rest.totals
    design = design_of(problem.dataset, rest.mapping, rest.batches)
    return replace(design, totals=segments, rows=rest.count, outline=None)


def _baseline_on_test(dataset: Dataset, baseline: Candidate) -> Scores:
    raw = baseline.theta[0]
    totals = dataset.batches(test=True).sum(
        lambda batch: np.bincount(batch.label, batch.weight, max(len(raw), 2)) * 1.0
    )
    label = np.arange(len(totals))
    called = np.full(len(label), raw.argmax() if len(raw) > 1 else int(raw[0, 0] >= 0))
    return Scored(raw.repeat(len(label), axis=1), called, label, totals).tally().scores()


def _coefficients(problem: Problem, theta: Floats, digits: int) -> dict[str, list[Any]]:
    """Lines and levels per unit. A curve or a pair has one row, which points to effects.csv; the
    intercept goes with those effects as they are given there."""
    mapping: Mapping = problem.mapping
    is_learned, classes = problem.structure.is_learned, problem.dataset.prepared.classes
    used = (
        used_terms(mapping, theta, problem.structure.penalties[0])
        if is_learned
        else mapping.members
    )
    has_powers = any("^" in shape for term in mapping.terms for shape in term.shapes)
    listed, pointers = np.zeros(len(mapping.terms), bool), []
    for basis, terms in zip(mapping.bases, used, strict=True):
        listed[terms] = mapping.standalone[terms].all() and (has_powers or len(basis.axes) == 1)
        pointers += [basis.name] if len(terms) and not listed[terms[0]] else []
    (columns,) = np.r_[True, listed].nonzero()
    spreads = np.r_[1.0, np.where(mapping.spreads > 0, mapping.spreads, 1.0)]
    rounded = (theta * spreads).round(digits + 3) / spreads * np.r_[True, listed]
    per_unit, per_sd = mapping.per_unit(rounded), rounded * np.r_[np.nan, mapping.spreads]
    names, rows = ["intercept", *mapping.names], list[tuple[Any, ...]]()
    for output, outcome in enumerate(classes if len(theta) > 1 else classes[1:]):
        rows += [
            (names[at], outcome, per_unit[output, at], per_sd[output, at], None)
            for at in columns.tolist()
        ]
        rows += [(name, outcome, None, None, "effects.csv") for name in pointers]
    table = by_columns(("term", "class", "coefficient", "per_sd", "see"), rows)
    spare = {"class": len(theta) == 1, "see": not pointers}
    return dict(
        plain(
            {name: cells for name, cells in table.items() if not spare.get(name)},
            6 if is_learned else digits,
        )
    )
