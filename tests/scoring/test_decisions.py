from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import expit
from scipy.stats import ks_2samp
from sklearn import metrics
from support import customers, synthetic, worked

from logitlab.analysis.training import Trained, fitted
from logitlab.dataset.splits import Folds
from logitlab.fitting.study import Study
from logitlab.fitting.training import train
from logitlab.logistic.design import Design
from logitlab.scoring.decisions import Threshold, Tradeoffs
from logitlab.scoring.ranking import Ranking


def risks(rows=1000, seed=0):
    random = np.random.default_rng(seed)
    z = random.normal(-1, 1.5, rows)
    return z, random.random(rows) < expit(z)


@given(st.integers(0, 999), st.sampled_from(["f1", "balanced_accuracy", "cost"]))
def test_no_threshold_beats_the_chosen_one(seed, rule):
    X, y = synthetic(30, 1, seed=seed)
    z = X[:, 0].round(1)

    def gain(threshold):
        called = expit(z) >= threshold
        true, false, missed = (called @ y), called @ (1 - y), ~called @ y
        return {
            "f1": 2 * true / (2 * true + false + missed),
            "balanced_accuracy": true / y.sum() - false / (30 - y.sum()),
            "cost": -false - 4 * missed,
        }[rule]

    chosen = Threshold(rule, False, 1, 4).choose(Ranking.of(z, y == 1, np.ones(30)))
    assert gain(chosen) == pytest.approx(max(map(gain, [*expit(z), 1.0])))


def test_a_fold_is_not_scored_at_a_threshold_from_its_own_predictions():
    (X, y), segment = synthetic(), np.arange(300) % 3
    design = Design.from_arrays(X, y, segment=segment)
    study = Study(design, Folds.of(3), threshold=Threshold("balanced_accuracy"))
    theta = train(study, 1.0).solution.theta
    y = np.where(segment, y, (X[:, 0] > 1) * 1)
    spoiled = replace(study, design=Design.from_arrays(X, y, segment=segment))
    before, after = (side.judge(1.0, theta).thresholds for side in (study, spoiled))
    assert before[1] == after[1]
    assert before[0] != after[0]


def test_gains_and_lift_are_those_of_calling_the_top_rows():
    z, y = risks()
    cuts = Tradeoffs.of(Ranking.of(z, y, np.ones(1000))).by_share
    for percent in (1, 10, 37, 100):
        called = expit(z) >= cuts.threshold[percent - 1]
        precision = metrics.precision_score(y, called)
        assert called.sum() == 10 * percent
        assert_allclose(
            [cuts.recall[percent - 1], cuts.precision[percent - 1], cuts.lift[percent - 1]],
            [metrics.recall_score(y, called), precision, precision / y.mean()],
        )


def test_tied_rows_are_flagged_in_part():
    y = np.arange(100) < 30
    cuts = Tradeoffs.of(Ranking.of(np.zeros(100), y, np.ones(100))).by_share
    assert_allclose(cuts.lift, 1)
    assert_allclose(cuts.recall, np.arange(1, 101) / 100)


@given(st.integers(0, 999))
def test_ks_the_roc_curve_and_net_benefit_with_ties_and_weights(seed):
    z, y = risks(200, seed)
    z, weight = z.round(1) + 0.001, np.random.default_rng(seed).integers(1, 4, 200)
    tradeoffs = Tradeoffs.of(Ranking.of(z, y, weight * 1.0))
    z, y = z.repeat(weight), y.repeat(weight)
    assert tradeoffs.ks == pytest.approx(ks_2samp(z[y], z[~y], method="asymp").statistic)
    false_rate, recall, _ = metrics.roc_curve(y, z)
    roc = tradeoffs.by_false_rate
    assert_allclose(
        roc.recall, np.interp(np.linspace(0, 1, 101) + 1e-12, false_rate, recall), atol=1e-9
    )
    for percent in (5, 30, 80):
        (_, false), (_, true) = metrics.confusion_matrix(y, expit(z) >= percent / 100)
        benefit = (true - false * percent / (100 - percent)) / len(y)
        assert tradeoffs.by_threshold.net_benefit[percent - 1] == pytest.approx(benefit)
        called = expit(z) >= tradeoffs.by_recall.threshold[percent]
        assert called[y].mean() >= percent / 100 - 1e-9
        assert tradeoffs.by_recall.precision[percent] == pytest.approx(y[called].mean())


def scored_by_run(frame, target, settings):
    workspace = worked(frame, target, settings, "train-logreg")
    trained, (batch,) = workspace.load(Trained), workspace.dataset.batches(test=True).each()
    return trained, fitted(workspace.problem, trained.model).score(batch)


def test_a_threshold_can_be_a_share_of_the_rows():
    settings = {"train.threshold": "10%", "split.test_size": 0.5}
    trained, scored = scored_by_run(customers(6000), "Churn", settings)
    assert scored.called.mean() == pytest.approx(0.1, abs=0.02)
    assert trained.test.confusion[:, 1].sum() == scored.called.sum()
    auc = metrics.roc_auc_score(scored.label, scored.raw[0])
    assert trained.test.gini == pytest.approx(2 * auc - 1)


@pytest.mark.parametrize("classes", [2, 3])
def test_balanced_weights_move_the_decisions_and_leave_the_risks(classes):
    frame, random = customers(5000), np.random.default_rng(0)
    rare = random.random(5000) < expit((frame.age - 50) / 12 - 4)
    frame["Churn"] = np.where(rare, "z", frame.Churn if classes == 3 else "a")
    (_, usual), (trained, balanced) = (
        scored_by_run(frame, "Churn", {"train.class_weight": kind}) for kind in ("none", "balanced")
    )
    assert_allclose(balanced.raw, usual.raw)
    assert trained.test.calibration.level == "right"
    recall = [
        metrics.balanced_accuracy_score(side.label, side.called) for side in (usual, balanced)
    ]
    assert recall[1] > recall[0] + 0.03
