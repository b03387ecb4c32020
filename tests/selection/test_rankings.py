import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import mutual_info_classif
from sklearn.metrics import brier_score_loss, mutual_info_score
from support import synthetic

from logitlab import Logit
from logitlab.dataset.splits import Folds
from logitlab.logistic.design import Design
from logitlab.logistic.objective import Objective
from logitlab.selection import forest, information, lasso


@given(st.integers(0, 999), st.sampled_from([2, 4]))
def test_mutual_information_is_scikit_learns(seed, classes):
    X, y = synthetic(120, 3, classes, seed, strength=3)
    ours = information.of_terms(np.c_[X, X.round()].T, y, np.ones(120), seed)
    assert_allclose(ours[3:], [mutual_info_score(column, y) for column in X.round().T], atol=1e-12)
    if np.bincount(y).min() > 8:  # below that, scikit-learn's distances are inexact
        assert_allclose(ours[:3], mutual_info_classif(X, y, random_state=0), atol=1e-9)


def test_permutation_along_paths_equals_permuting_each_column():
    X, y = synthetic(300, 5)
    X = X.astype(np.float32)
    model, held, truth = (
        RandomForestClassifier(8, random_state=0).fit(X[:200], y[:200]),
        X[200:],
        y[200:],
    )
    shuffled = np.ascontiguousarray(held[::-1])
    scores = [
        brier_score_loss(
            truth, model.predict_proba(np.where(np.arange(5) == at, shuffled, held))[:, 1]
        )
        for at in range(-1, 5)
    ]
    ours = forest.brier_rise(
        [tree.tree_ for tree in model.estimators_], held, shuffled, np.eye(2)[truth], np.ones(100)
    )
    assert_allclose(ours, np.array(scores[1:]) - scores[0], atol=1e-12)


def test_impurity_favours_noise_with_many_values_and_permutation_does_not():
    random = np.random.default_rng(0)
    signal = random.integers(2, size=1500)
    y = signal ^ (random.random(1500) < 0.25)
    (block,) = Design.from_arrays(
        np.c_[signal, random.normal(size=1500)], y, segment=np.arange(1500) % 3
    ).blocks.each()
    impurity, permutation = (
        by_fold.mean(axis=0) for by_fold in forest.importances([block] * 3, Folds.of(3), 30, 0)
    )
    assert impurity[1] > impurity[0]
    assert permutation[0] > 0.05 > abs(permutation[1])


@pytest.mark.parametrize("lam", [5, 15, 30])
def test_the_first_to_enter_are_the_lassos_support(lam):
    X, y = synthetic(400, 8, strength=2)
    order = lasso.entry_order(Objective.of(Design.from_arrays(X, y), 1.0), 8)[0]
    support = np.flatnonzero(Logit(lam, 1.0).fit(X, y).coef_)
    assert set(np.argsort(-order)[: len(support)]) == set(support)
