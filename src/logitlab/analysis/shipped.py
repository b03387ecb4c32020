"""report: choose among the three models, and describe the one that ships."""

from dataclasses import replace as with_fields

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from logitlab.analysis import alarms, curve_files, subgroups
from logitlab.analysis.alarms import Alarm
from logitlab.analysis.contest import Contender, Contest, hold_contest
from logitlab.analysis.costs import Costs, costs_of
from logitlab.analysis.effects.views import View, as_tables, view_effects
from logitlab.analysis.files import EXACT, Files, plain
from logitlab.analysis.mapped import Problem
from logitlab.analysis.packing import packed
from logitlab.analysis.preparation import Preparation
from logitlab.analysis.selected import Selected
from logitlab.analysis.subgroups import Breakdown
from logitlab.analysis.sweep import Swept
from logitlab.analysis.training import Trained, fitted, unseen_rows
from logitlab.analysis.watching import OVERFIT, with_bins
from logitlab.arrays import Floats, Ints
from logitlab.blocks import Blocks
from logitlab.dataset.batch import Batch
from logitlab.dataset.splits import TEST
from logitlab.fitting.study import Candidate, Study
from logitlab.logistic.design import Design
from logitlab.logistic.path import fit
from logitlab.model import Model, file
from logitlab.model.outcomes import outcome_columns
from logitlab.model.provenance import Raised
from logitlab.reduction.plane import SHOWN_ROWS, Plane, plane
from logitlab.scoring import intervals
from logitlab.scoring.assessment import Assessment, assess
from logitlab.scoring.decisions import Threshold
from logitlab.scoring.intervals import Interval
from logitlab.scoring.scores import OVERALL, Scored, Scores, brief, predicted
from logitlab.settings import Report, Train
from logitlab.tables.words import Frame, Words

# Of the log loss: what trees must gain for readability to have a price.
WORTH_TELLING = 0.02
# Below this share, accuracy says little about a class.
RARE = 0.3
SLIVER = 0.01


class Trees(Struct, frozen=True):
    """Boosted trees and the shipped model, both fitted to the folds of one sample."""

    rows: int
    trees: Scores
    model: Scores
    log_loss: Interval  # the trees' minus the model's

    @property
    def seem_better(self) -> bool:
        return self.log_loss.value < -WORTH_TELLING * self.model.log_loss

    @property
    def are_better(self) -> bool:
        return self.seem_better and self.log_loss.high < 0


class Shipped(Struct, frozen=True):
    """All that is said of the model that ships."""

    model: Model
    contest: Contest
    threshold: Threshold
    out_of_fold: Assessment
    effects: list[View]
    breakdowns: list[Breakdown]
    trees: Trees | None
    alarms: list[Alarm]
    plane: Plane | None
    shown: tuple[Floats, Ints]  # some training rows' linear predictions, and their labels

    @property
    def contender(self) -> Contender:
        return self.contest.contenders[self.contest.shipped]

    @property
    def honest(self) -> Assessment:
        """On the rows that the honest estimate is from."""
        return (
            self.out_of_fold
            if self.contest.nested or not self.contender.test
            else self.contender.test
        )

    @property
    def is_rare(self) -> bool:
        return min(self.model.training.class_shares) < RARE

    @property
    def is_diffuse(self) -> bool:
        """Whether even the largest effect is only a sliver of them all."""
        importance = [view.importance for view in self.effects]
        return max(importance, default=0.0) < SLIVER * sum(importance)

    @property
    def costs(self) -> Costs | None:
        """Out of fold, since a threshold may be chosen by them."""
        return costs_of(self.out_of_fold, self.threshold)

    def files(self) -> Files:
        contest, classes = self.contest, self.model.classes
        estimates = {name: contest.estimate(name) for name in contest.contenders}
        metrics = {
            name: {"roc_auc": scores.roc_auc, "log_loss": scores.log_loss}
            for name, scores in estimates.items()
        }
        return {
            "model.json": file.encode(self.model),
            "metrics/report.json": plain(metrics, EXACT - 1),
            "tables/subgroups.csv": subgroups.as_table(self.breakdowns),
            **as_tables(self.effects, classes),
            **curve_files.files(self.out_of_fold, classes),
        }


def ship(
    problem: Problem,
    preparation: Preparation,
    trained: Trained,
    swept: Swept,
    selected: Selected,
    train: Train,
    report: Report,
    least: float,
) -> Shipped:
    dataset, study = problem.dataset, problem.deciding_study(train)
    prepared, sample = dataset.prepared, dataset.sample
    by = subgroups.columns_named(
        report.by, [*prepared.schema.columns, *prepared.schema.spare], "report.by"
    )
    contest = hold_contest(problem, study, trained, swept, selected, report.model, least)
    contender = contest.contenders[report.model]
    candidate, theta = contender.candidate, contender.candidate.theta[0]
    model = packed(
        problem,
        report.model,
        candidate.lam,
        train.l1_ratio,
        theta,
        candidate.thresholds[0],
        preparation.extremes,
    )
    views, freedom = view_effects(problem, model, study.objective(candidate.lam).fits([0]), theta)
    raised = (
        alarms.leak(selected.information, len(prepared.classes)),
        alarms.repeats(preparation),
        alarms.shift(preparation),
        alarms.no_skill(candidate, trained.baseline, prepared),
        alarms.overfitting(candidate),
        alarms.few_events(contender, freedom, prepared),
        alarms.lambda_at_edge(swept),
        alarms.stopped_short(trained) if report.model == "trained" else None,
    )
    is_overfit = candidate.cv.log_loss > OVERFIT * candidate.train.log_loss
    model = with_bins(model, sample, dataset.test_sample if is_overfit else sample)
    scorer, held, shown = (
        fitted(problem, candidate),
        unseen_rows(dataset, test=False),
        sample[:SHOWN_ROWS],
    )
    return Shipped(
        _with_scores(model, contender, contest.nested, sounded := list(filter(None, raised))),
        contest,
        study.threshold,
        assess(scorer, held),
        views,
        [subgroups.break_down(scorer, held, sample, column) for column in by],
        _beside_trees(problem, study, candidate, selected),
        sounded,
        plane(problem.mapping, sample, theta[None]),
        (model.raw(shown.frame, len(shown)), shown.label),
    )


def _with_scores(model: Model, contender: Contender, nested: bool, raised: list[Alarm]) -> Model:
    candidate, test = contender.candidate, contender.test
    ends = {name: (known.low, known.high) for name, known in test.overall.items()} if test else {}
    training = replace(
        model.training,
        nested=nested,
        cv=plain(brief(candidate.cv) | {"brier": candidate.cv.brier}),
        folds={name: plain([getattr(fold, name) for fold in candidate.folds]) for name in OVERALL},
        test=plain({name: known.value for name, known in test.overall.items()}) if test else {},
        test_intervals={name: tuple(plain(pair, 4)) for name, pair in ends.items()},
        alarms=[Raised(alarm.kind, alarm.columns) for alarm in raised],
    )
    return replace(model, training=training)


def _beside_trees(
    problem: Problem, study: Study, candidate: Candidate, selected: Selected
) -> Trees | None:
    dataset, mapping = problem.dataset, problem.mapping
    sample, is_known = dataset.sample[: selected.sampled], ~np.isnan(selected.boosted[0])
    if not is_known.any():
        return None
    scorer = fitted(problem, candidate)
    if len(sample) < dataset.prepared.train_rows:
        design = Design.of(
            mapping.blocks(Blocks.of([sample])), mapping.centers, *study.design.totals.shape
        )
        smaller = with_fields(study, design=with_fields(design, levels=mapping.coded)).objective(
            candidate.lam
        )
        smaller = smaller.without(~candidate.theta[..., 1:].any(axis=1) & ~mapping.bounded)
        scorer = with_fields(scorer, theta=fit(smaller, 1e-6, candidate.theta).theta)
    readable = scorer.score(sample[is_known])
    trees = Scored(
        raw := selected.boosted[:, is_known],
        predicted(raw),
        readable.label,
        readable.weight,
        readable.group,
    )
    moves = intervals.deviations(
        [readable, trees], ["log_loss"], len(readable), dataset.prepared.seed
    )["log_loss"]
    theirs, ours = trees.tally().scores(), readable.tally().scores()
    return Trees(
        len(sample), theirs, ours, intervals.difference(theirs.log_loss - ours.log_loss, moves)
    )


def held_out_predictions(problem: Problem, shipped: Shipped) -> Blocks[Frame]:
    """Each row's, by a fit that has not seen it."""
    prepared, scorer = problem.dataset.prepared, fitted(problem, shipped.contender.candidate)
    is_unseen, named = np.asarray(prepared.folds.held.any(axis=0)), prepared.schema.roles.id
    sides = ["test", *(f"fold {fold}" for fold in range(1, len(prepared.folds) + 1))]
    classes = prepared.classes

    def of_batch(batch: Batch) -> Frame:
        scored = scorer.score(batch)
        about: Frame = {
            "row": np.asarray(batch.row + 1),
            **({"id": batch.frame[named.name]} if named else {}),
        }
        about |= {
            "held_out_in": Words(scorer.fit_of(batch.segment), sides),
            "actual": Words(batch.label, classes),
        }
        return about | outcome_columns(classes, scored.raw, scored.called)

    unseen = problem.dataset.rows_in(
        lambda segment: (segment == TEST) | ((segment >= 0) & is_unseen[segment.clip(0)])
    )
    return unseen.map(of_batch)
