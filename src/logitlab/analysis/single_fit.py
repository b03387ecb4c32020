"""The learned model from all of a table's rows: one fit, with no test split, folds or report."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec
import numpy as np

from logitlab.analysis.mapped import Mapped, Problem
from logitlab.analysis.packing import packed
from logitlab.analysis.watching import with_bins
from logitlab.blocks import Threads
from logitlab.dataset.preparing import prepare
from logitlab.dataset.profile import Extremes
from logitlab.dataset.storage import Memory
from logitlab.features.variables import Census
from logitlab.fitting.structure import learned_structure
from logitlab.logistic.path import fit
from logitlab.model import Model
from logitlab.settings import Settings
from logitlab.tables.grid import Grid
from logitlab.tables.schema import Reason
from logitlab.tables.table import Table


def fit_once(
    grid: Grid, settings: Settings, classes: Sequence[str]
) -> tuple[Model, dict[str, Reason]]:
    """With the columns that were left out. The target's cells are places among `classes`."""
    split = msgspec.structs.replace(settings.split, test_size=0.0, folds=1)
    table = Table.of(grid, settings.data, Threads())
    dataset = prepare(table, split, settings.seed, Memory(), settings.engine.max_cells)
    named = [classes[int(place)] for place in dataset.prepared.classes]
    # As everywhere in scikit-learn, a copy of a row is one more case, just as a count is.
    no_copies = np.zeros_like(dataset.prepared.copies)
    prepared = msgspec.structs.replace(dataset.prepared, classes=named, copies=no_copies)
    dataset, all_rows = replace(dataset, prepared=prepared), np.ones((1, 1), bool)

    structure = learned_structure(
        dataset, Census.of(dataset), settings.features, {}, settings.select.keep, all_rows
    )
    problem, lam = Problem(dataset, Mapped(structure, structure.mapping)), settings.train.lam
    study = problem.study(0.0)
    (theta,) = fit(study.objective(lam, all_rows), study.reported_tolerance, structure.guess).theta

    measured = [
        column.name for column in prepared.schema.inputs if column.kind in ("number", "date")
    ]
    extremes = Extremes.of(dataset.batches(), measured).by_name(measured)
    model = packed(problem, "trained", lam, 0.0, theta, np.full(len(theta), 0.5), extremes)
    # A model file has no form for a single fold.
    undivided = msgspec.structs.replace(split, folds=settings.split.folds)
    training = msgspec.structs.replace(model.training, split=undivided)
    model = msgspec.structs.replace(model, training=training)
    # Without held-out rows, only a model of few terms is known to score new rows like its own.
    scored = dataset.sample if problem.design.tall else None
    return with_bins(model, dataset.sample, scored), prepared.schema.left_out
