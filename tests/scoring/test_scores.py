import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, softmax
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from support import synthetic

from logitlab.dataset.splits import Folds
from logitlab.fitting.study import Study
from logitlab.fitting.training import train
from logitlab.logistic.design import Design
from logitlab.scoring.held_out import held_out_scores
from logitlab.scoring.ranking import Ranking
from logitlab.scoring.scores import Scored


@pytest.mark.parametrize("classes", [2, 4])
def test_cross_validated_scores_are_scikit_learns(classes):
    X, y = synthetic(9000, 3, classes)
    X, weight, segment = X.round(), np.random.default_rng(0).random(9000), np.arange(9000) % 3
    study = Study(Design.from_arrays(X, y, weight, segment), Folds.of(3))
    candidate = study.judge(1.0, train(study, 1.0).solution.theta)
    for fold, scores in enumerate(candidate.folds):
        peer = LogisticRegression(solver="newton-cholesky", tol=1e-12)
        held = segment == fold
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
                metrics.precision_recall_fscore_support(truth, called, average=None, **by),
                strict=False,
            )
        )
        raw = np.atleast_2d(peer.decision_function(X[held]).T)
        resampled = Scored(raw, called, truth, np.ones(len(truth))).tally(weight[None, held])
        for name, value in expected.items():
            assert_allclose(getattr(scores, name), value, atol=1e-6)
            assert_allclose(resampled.score(name)[0], value, atol=1e-6)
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
    assert sum(len(piece.score) for piece in total.pieces) < 20_000


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(("exact_rows", "error"), [(10**6, 1e-12), (0, 1e-4)])
def test_many_variants_aucs_are_scikit_learns(classes, exact_rows, error, monkeypatch):
    monkeypatch.setattr("logitlab.scoring.held_out.MOST_EXACT_ROWS", exact_rows)
    random, (X, y) = np.random.default_rng(0), synthetic(9000, 3, classes)
    X[:, 0] = X[:, 0] > 0
    weight, segment = random.random(9000), np.arange(9000) % 2
    design = Design.from_arrays(X, y, weight, segment)
    theta = random.normal(size=(2, 3, design.outputs, 4))
    theta[:, 1, :, 2:] = theta[:, 2, :, 1:] = 0  # two scores in all, and only one
    aucs = held_out_scores(design, theta, np.eye(2, dtype=bool), "roc_auc")
    for fold, variant in np.ndindex(2, 3):
        fitted, held = design.uncentred(theta[fold, variant]), segment == fold
        raw = X[held] @ fitted[:, 1:].T + fitted[:, 0]
        score = raw[:, 0] if classes == 2 else softmax(raw, axis=1)
        expected = metrics.roc_auc_score(
            y[held], score, multi_class="ovr", sample_weight=weight[held]
        )
        assert aucs[fold, variant] == pytest.approx(expected, abs=error)


def test_alike_rows_tie_although_their_last_bits_differ():
    score, positive = np.array([0.1 + 0.2, 0.3, 2.0]), np.array([True, False, True])
    ranking = Ranking.of(score, positive, np.ones(3))
    assert ranking.auc == 0.75
    assert ranking.placements(score, positive).tolist() == [0.5, 0.75, 1.0]
