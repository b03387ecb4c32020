"""Set the listed λ side by side, and find the best by cross-validation."""

from functools import partial

import numpy as np

from logitlab.evaluation.study import Candidate
from logitlab.evaluation.training import train
from logitlab.evaluation.tuning import tune
from logitlab.logistic.path import lambda_grid
from logitlab.reduction.plane import plane
from logitlab.report import alarms
from logitlab.report.chapters import penalty
from logitlab.report.writer import Writer
from logitlab.settings import Settings
from logitlab.stages.engines import watched
from logitlab.stages.workspace import Choice, Workspace


def run(settings: Settings, workspace: Workspace, out: Writer) -> None:
    own, mapping = settings.sweep, workspace.mapping
    study = workspace.scoring_study(settings.train, with_test=False)
    lambdas = lambda_grid(study.objective(1.0), own.path_length, own.path_range)
    tuning = tune(study, lambdas, own.rule == "one_se", partial(watched, unit="λ path"))
    workspace.save(Choice(tuning.chosen, tuning.theta), "tuned/model")
    workspace.save(tuning.chosen, "lambda")

    fits = {lam: train(study, lam) for lam in own.lambdas}
    listed = [study.assess(lam, each.solution.theta).candidate for lam, each in fits.items()]
    boundaries = plane(mapping, workspace.sample, np.array([each.theta[0] for each in listed]))
    guarded = [each.guarded for each in fits.values()]
    penalty.write(out, listed, guarded, boundaries, tuning, workspace.store.prepared.classes)
    trained = workspace.load(Candidate, "trained/model")
    penalty.path(out, tuning, trained, own.rule, mapping)
    out.alarms([alarms.lambda_at_edge(tuning)])
