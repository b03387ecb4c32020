"""Fit, score and explain the model at `train.lambda`."""

import sys

import numpy as np

from logitlab.evaluation.estimates import on_test_rows
from logitlab.evaluation.intervals import MOST_ROWS
from logitlab.evaluation.odds import infer
from logitlab.evaluation.scores import brief
from logitlab.evaluation.training import train
from logitlab.reduction.plane import SHOWN_ROWS, effects, plane
from logitlab.report import alarms
from logitlab.report.chapters import coefficients, odds, scores
from logitlab.report.writer import Writer
from logitlab.settings import Settings
from logitlab.stages.workspace import Workspace


def run(settings: Settings, workspace: Workspace, out: Writer) -> None:
    own, prepared, mapping, sample = (
        settings.train,
        workspace.store.prepared,
        workspace.mapping,
        workspace.sample,
    )
    study, classes = workspace.scoring_study(own, with_test=True), prepared.classes
    trained = train(study, own.lam, own.solver, own.max_steps)
    assessment = study.assess(own.lam, trained.solution.theta)
    model = assessment.candidate
    workspace.save(model, "trained/model")
    if not trained.solution.converged.all():
        out.alarms([alarm := alarms.stopped_short(own.solver, trained.objective - trained.minimum)])
        print(alarm, file=sys.stderr)

    intervals = None
    if model.test:
        intervals = on_test_rows(
            model, workspace.sample_block(MOST_ROWS, test=True), prepared.test_rows, prepared.seed
        )
        workspace.save(intervals, "trained/intervals")
    scores.write(out, assessment, study.baseline(), intervals, classes, own)
    curves = effects(mapping, sample, model.theta)
    coefficients.write(out, model, mapping, classes, curves)
    coefficients.boundaries(
        out,
        "boundary",
        plane(mapping, sample, model.theta[:1]),
        classes,
        [""],
        [model.thresholds[0]],
    )
    coefficients.sigmoid(out, model.theta[0], workspace.sample_block(SHOWN_ROWS), classes)
    scores.convergence(out, trained, own.solver)

    groups = None if sample.group is None else len(np.unique(sample.group))
    inference = infer(
        study, mapping.owners, mapping.per_unit, groups, bool(curves), own.profile_terms
    )
    odds.write(out, inference, mapping, classes, trained.guarded, bool(groups))
    out.metrics(
        {
            "objective": trained.objective,
            "converged": trained.solution.converged.all(),
            "separated": None
            if inference.separation == "unknown"
            else inference.separation != "none",
            **{side: brief(getattr(model, side)) for side in ("train", "cv", "test")},
        }
    )
