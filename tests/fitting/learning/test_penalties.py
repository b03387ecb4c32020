"""The learned model in the pipeline: each fold's own effects, and the bands."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from fitting.learning.truths import labels, noise, normal, seeded
from numpy.testing import assert_allclose
from support import prepared, worked

from logitlab.analysis.effects.views import view_effects
from logitlab.analysis.packing import packed
from logitlab.analysis.training import Trained
from logitlab.features.proposals import Proposals
from logitlab.features.variables import Census
from logitlab.features.wishes import Wishes
from logitlab.fitting.learning.penalties import learn
from logitlab.logistic.path import fit
from logitlab.settings import Features

TRUTHS = {
    "x0": lambda x: 0.8 * x,
    "x1": lambda x: np.sin(2 * x),
    "x2": lambda x: x**2 / 2,
    "x3": lambda x: np.tanh(3 * x),
}


def views(table):
    settings = {"split.test_size": 0, "split.folds": 2}
    problem = worked(table, "y", settings, until="map-features").problem
    objective = problem.study(0.0).objective(1.0).fits([0])
    (theta,) = fit(objective).theta
    model = packed(problem, "trained", 1.0, 0.0, theta, np.array([0.5]), {})
    return {view.name: view for view in view_effects(problem, model, objective, theta)[0]}


@pytest.mark.parametrize(("rows", "tables"), [(600, 16), (4000, 10)])
def test_bands_cover_the_true_effects(rows, tables):
    covered = {name: [] for name in TRUTHS}
    for random in seeded(tables):
        X = normal(random, rows, 4)
        y = labels(random, sum(truth(X[name]) for name, truth in TRUTHS.items()) - 0.5)
        shown = views(X.assign(y=y))
        for name, truth in TRUTHS.items():
            expected = truth(np.array(shown[name].axes[0].knots)) - truth(X[name]).mean()
            _, low, high = shown[name].band[:, 0]
            covered[name].append(np.mean((low <= expected) & (expected <= high)))
    shares = [np.mean(share) for share in covered.values()]
    assert 0.9 <= np.mean(shares) <= 0.98
    assert min(shares) > 0.85


def test_a_fold_learns_nothing_from_the_labels_that_score_it():
    random = np.random.default_rng(0)
    X = normal(random, 900, 3).join(noise(random, 900, 5))
    dataset = prepared(X.assign(y=labels(random, X.x0**2 + X.x1 * X.x2 - 1)))
    batch, train = dataset.outline, dataset.prepared.folds.whole_and_train[1:2]
    variables = Census.of(dataset).learned(batch, None, {})

    def learned(rows):
        wishes = Wishes.of(variables, Features(), (), 1)
        return learn(rows, Proposals(variables, wishes, rows), 2, train, False)

    flipped = replace(batch, label=np.where(train[0, batch.segment], batch.label, 1 - batch.label))
    assert (flipped.label != batch.label).any()
    before, after = learned(batch), learned(flipped)
    assert before.mapping.names == after.mapping.names
    assert_allclose(before.penalties, after.penalties)


def test_cross_validation_of_wide_noise_scores_one_half():
    aucs = []
    for random in seeded(3):
        table = normal(random, 300, 400).assign(y=random.integers(0, 2, 300))
        trained = worked(table, "y", until="train-logreg").load(Trained)
        aucs.append(trained.files()["metrics/train.json"]["cv"]["roc_auc"])
    assert np.mean(aucs) == pytest.approx(0.5, abs=0.04)


def test_with_time_an_early_fold_does_not_know_a_late_effect():
    random = np.random.default_rng(0)
    X = normal(random, 3000, 2).assign(day=pd.date_range("2015-01-01", periods=3000))
    y = labels(random, X.x0 + 3 * X.x1 * (X.index > 1500))
    settings = {"split.time": "day", "features.pairs": 0}
    structure = worked(X.assign(y=y), "y", settings, until="map-features").problem.structure
    whole, *by_fold = structure.penalties[:, structure.mapping.names.index("x1")]
    assert np.isfinite(whole)
    assert np.isinf(by_fold[:3]).any()  # these train on the first 1,200 days at most
