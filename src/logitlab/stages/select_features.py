"""Rank the terms in several ways, and keep as few as cross-validation allows."""

from functools import partial

import numpy as np

from logitlab.evaluation.scores import held_out
from logitlab.evaluation.tuning import select
from logitlab.report import alarms
from logitlab.report.chapters import selection as chapter
from logitlab.report.writer import Writer
from logitlab.selection import information
from logitlab.selection.rankings import elimination_sizes, rank_terms
from logitlab.settings import Settings
from logitlab.stages.engines import watched
from logitlab.stages.workspace import Choice, Workspace


def run(settings: Settings, workspace: Workspace, out: Writer) -> None:
    own, prepared, mapping = settings.select, workspace.store.prepared, workspace.mapping
    study, classes = workspace.study(settings.train), prepared.classes
    columns = information.of_columns(
        workspace.store.batches(), workspace.sample, mapping, len(classes), prepared.seed
    )
    chapter.information(out, columns, mapping)
    out.alarms([alarms.leak(columns, mapping.columns, len(classes))])

    lam = workspace.load(np.ndarray, "lambda")
    auc = partial(held_out, study.design, score="roc_auc")
    sizes = elimination_sizes(len(mapping.terms))
    selection = select(
        study, lam, sizes, auc, own.rule == "one_se", partial(watched, unit="elimination")
    )
    workspace.save(Choice(lam, selection.theta), "selected/model")
    workspace.save((selection.sizes, selection.gains), "selected/curve")
    chapter.elimination(out, selection, own.rule, mapping, classes)

    sample = workspace.sample_block(own.rows)
    rankings = rank_terms(study, selection, sample, own.trees, prepared.seed)
    chapter.rankings(out, rankings, mapping, len(sample.label), own.trees)
