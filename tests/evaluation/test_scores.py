from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import expit, softmax
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from support import synthetic

from logitlab.evaluation.decisions import Threshold, calibration
from logitlab.evaluation.intervals import Scorer
from logitlab.evaluation.ranking import Ranking
from logitlab.evaluation.scores import held_out
from logitlab.evaluation.splits import Folds
from logitlab.evaluation.study import Study
from logitlab.evaluation.training import train
from logitlab.logistic.design import Design


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("balanced", [False, True])
def test_cross_validated_scores_are_scikit_learns(classes, balanced):
    X, y = synthetic(9000, 3, classes)
    X, weight, part = X.round(), np.random.default_rng(0).random(9000), np.arange(9000) % 3
    study = Study(Design.from_arrays(X, y, weight, part), Folds.of(3), balanced=balanced)
    found = study.assess(1.0, train(study, 1.0).solution.theta).candidate
    for fold, scores in enumerate(found.folds):
        peer = LogisticRegression(
            solver="newton-cholesky", tol=1e-12, class_weight="balanced" if balanced else None
        )
        held = part == fold
        peer.fit(X[~held], y[~held], weight[~held])
        p, called, truth, by = (
            peer.predict_proba(X[held]),
            peer.predict(X[held]),
            y[held],
            {"sample_weight": weight[held]},
        )
        p = p[:, 1] if classes == 2 else p
        expected = {
            "accuracy": metrics.accuracy_score(truth, called, **by),
            "log_loss": metrics.log_loss(truth, p, **by),
            "roc_auc": metrics.roc_auc_score(truth, p, multi_class="ovr", **by),
            "brier": metrics.brier_score_loss(truth, p, **by),
        }
        expected |= dict(
            zip(
                ("precision", "recall", "f1"),
                metrics.precision_recall_fscore_support(truth, called, **by),
                strict=False,
            )
        )
        resampled = Scorer(np.atleast_2d(peer.decision_function(X[held]).T), 0.5, truth)
        for name, value in expected.items():
            assert_allclose(getattr(scores, name), value, atol=1e-6)
            assert_allclose(resampled(name, weight[None, held])[0], value, atol=1e-6)
        majority = np.bincount(y[~held], weight[~held]).argmax()
        assert study.baseline().folds[fold].accuracy == pytest.approx(
            np.average(truth == majority, weights=weight[held])
        )


@pytest.mark.parametrize("spread", [1e-6, 1, 50])
def test_a_rounded_ranking_keeps_the_auc_in_bounded_memory(spread):
    random = np.random.default_rng(0)
    z = random.normal(size=300_000)
    y = random.random(len(z)) < expit(2 * z)
    pieces = [
        Ranking.of(3 + spread * z[at::50], y[at::50], np.ones(6000), around=3.0) for at in range(50)
    ]
    total = sum(pieces[1:], pieces[0])
    assert total.auc == pytest.approx(metrics.roc_auc_score(y, z), abs=1e-5)
    assert sum(piece.shape[1] for piece in total.pieces) < 20_000


@given(st.integers(0, 999), st.sampled_from(["f1", "balanced_accuracy", "cost"]))
def test_no_threshold_beats_the_chosen_one(seed, rule):
    X, y = synthetic(30, 1, seed=seed)
    z = X[:, 0].round(1)

    def gain(threshold):
        called = expit(z) >= threshold
        true, false, missed = (
            (called & (y == 1)).sum(),
            (called & (y == 0)).sum(),
            (~called & (y == 1)).sum(),
        )
        return {
            "f1": 2 * true / (2 * true + false + missed),
            "balanced_accuracy": true / y.sum() - false / (30 - y.sum()),
            "cost": -false - 4 * missed,
        }[rule]

    chosen = Threshold(rule, 1, 4).choose(Ranking.of(z, y == 1, np.ones(30)))
    assert gain(chosen) == pytest.approx(max(map(gain, [*expit(z), 1.0])))


def test_a_fold_is_not_scored_at_a_threshold_from_its_own_predictions():
    X, y = synthetic()
    study = Study(
        Design.from_arrays(X, y, part=np.arange(300) % 3),
        Folds.of(3),
        threshold=Threshold("balanced_accuracy"),
    )
    theta = train(study, 1.0).solution.theta
    y = np.where(np.arange(300) % 3, y, (X[:, 0] > 1) * 1)
    spoiled = replace(study, design=Design.from_arrays(X, y, part=np.arange(300) % 3))
    before, after = (each.assess(1.0, theta).candidate.thresholds for each in (study, spoiled))
    assert before[1] == after[1]
    assert before[0] != after[0]


def test_the_calibration_slope_shows_overconfidence():
    random = np.random.default_rng(0)
    z = random.normal(size=20_000)
    y = random.random(len(z)) < expit(z)
    found = calibration(Ranking.of(2 * z, y, np.ones(len(z))))
    assert found.slope == pytest.approx(
        LogisticRegression(C=np.inf, tol=1e-10).fit(2 * z[:, None], y).coef_.item(), abs=1e-6
    )
    assert found.observed[-1] < found.predicted[-1]


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(("exact_rows", "error"), [(10**6, 1e-12), (0, 1e-4)])
def test_many_variants_aucs_are_scikit_learns(classes, exact_rows, error, monkeypatch):
    monkeypatch.setattr("logitlab.evaluation.scores.MOST_EXACT_ROWS", exact_rows)
    random, (X, y) = np.random.default_rng(0), synthetic(9000, 3, classes)
    X[:, 0] = X[:, 0] > 0
    weight, part = random.random(9000), np.arange(9000) % 2
    design = Design.from_arrays(X, y, weight, part)
    theta = random.normal(size=(2, 3, design.outputs, 4))
    theta[:, 1, :, 2:] = theta[:, 2, :, 1:] = 0  # two scores in all, and only one
    found = held_out(design, theta, np.eye(2, dtype=bool), "roc_auc")
    for fold, variant in np.ndindex(2, 3):
        own, held = design.uncentred(theta[fold, variant]), part == fold
        raw = X[held] @ own[:, 1:].T + own[:, 0]
        score = raw[:, 0] if classes == 2 else softmax(raw, axis=1)
        expected = metrics.roc_auc_score(
            y[held], score, multi_class="ovr", sample_weight=weight[held]
        )
        assert found[fold, variant] == pytest.approx(expected, abs=error)
