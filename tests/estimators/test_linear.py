import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_selection import RFECV, SelectFromModel
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    ShuffleSplit,
    StratifiedKFold,
    TimeSeriesSplit,
    cross_val_score,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler, scale
from sklearn.utils.estimator_checks import parametrize_with_checks
from support import shared, synthetic

from logitlab import Logit, LogitCV, LogitRFECV


def tight(lam=1.0):
    return LogisticRegression(alpha=lam, solver="newton-cholesky", tol=1e-12)


@parametrize_with_checks([Logit(), Logit(l1_ratio=0.5), LogitCV(8), LogitRFECV()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize(
    ("shape", "l1_ratio"), [((200, 6), 0), ((30, 80), 0), ((200, 6), 0.5), ((200, 6), 1)]
)
def test_logit_matches_scikit_learn(classes, shape, l1_ratio):
    X, y = synthetic(*shape, classes)
    peer = (
        tight(4)
        if not l1_ratio
        else LogisticRegression(
            alpha=4, l1_ratio=l1_ratio, solver="saga", tol=1e-11, max_iter=10**5, random_state=0
        )
    )
    assert_allclose(
        Logit(4, l1_ratio).fit(X, y).predict_proba(X), peer.fit(X, y).predict_proba(X), atol=1e-7
    )


@given(st.integers(0, 999), st.sampled_from([0.0, 1.0]), st.sampled_from([2, 3]))
def test_a_weight_equals_copies(seed, l1_ratio, classes):
    X, y = synthetic(60, 4, classes, seed)
    weight = np.r_[1, 1, 1, np.random.default_rng(seed).integers(0, 4, 57)]
    copied = Logit(1, l1_ratio).fit(X.repeat(weight, axis=0), y.repeat(weight))
    assert_allclose(Logit(1, l1_ratio).fit(X, y, weight).coef_, copied.coef_, atol=1e-7)


@pytest.mark.parametrize(
    "cv", [4, ShuffleSplit(4, random_state=0), TimeSeriesSplit(3), GroupKFold(3)]
)
def test_the_path_scores_as_a_grid_search_does(cv):
    X, y = synthetic(240, 10)
    lambdas, groups = (
        [10.0, 0.1, 1000.0, 1.0],
        np.arange(240) % 9 if isinstance(cv, GroupKFold) else None,
    )
    ours = LogitCV(lambdas, cv).fit(X, y, groups=groups)
    search = GridSearchCV(tight(), {"alpha": lambdas}, cv=cv, scoring="neg_log_loss").fit(
        X, y, groups=groups
    )
    for key in ("mean_test_score", "std_test_score", "split1_test_score"):
        assert_allclose(ours.cv_results_[key], search.cv_results_[key], atol=1e-6)
    assert ours.lambda_ == lambdas[search.best_index_]
    assert_allclose(ours.coef_, search.best_estimator_.coef_, atol=1e-8)
    assert LogitCV(lambdas, cv, rule="one_se").fit(X, y, groups=groups).lambda_ >= ours.lambda_


@pytest.mark.parametrize(
    ("classes", "scoring", "step"),
    [
        (2, "roc_auc", 1),
        (2, "f1", 3),
        (3, "neg_log_loss", 1),
        (3, "roc_auc_ovr", 1),
        (2, "accuracy", 1),
    ],
)
def test_elimination_matches_rfecv(classes, scoring, step):
    X, y = synthetic(250, 22, classes, seed=3)
    peer = RFECV(tight(), cv=4, scoring=scoring, step=step).fit(X, y)
    ours = LogitRFECV(cv=4, scoring=scoring.removesuffix("_ovr"), step=step).fit(X, y)
    assert_allclose(
        ours.cv_results_["mean_test_score"], peer.cv_results_["mean_test_score"], atol=1e-5
    )
    assert_array_equal(ours.ranking_, peer.ranking_)
    assert_allclose(ours.predict_proba(X), peer.predict_proba(X), atol=1e-7)


def test_titanic_keeps_what_rfecv_keeps():
    raw = pd.read_csv(shared("titanic.csv"))
    X = pd.get_dummies(
        raw[["Sex", "Age", "SibSp", "Parch", "Fare", "Pclass", "Embarked"]].fillna(
            {"Age": 28, "Embarked": "S"}
        ),
        columns=["Sex", "Pclass", "Embarked"],
        drop_first=True,
        dtype=float,
    )
    X[["Age", "Fare", "SibSp"]], X["has_cabin"] = (
        scale(X[["Age", "Fare", "SibSp"]]),
        raw.Cabin.notna() * 1.0,
    )
    folds = StratifiedKFold(5, shuffle=True, random_state=123)
    ours = LogitRFECV(cv=folds).fit(X, raw.Survived)
    assert_array_equal(
        ours.support_, RFECV(tight(), cv=folds, scoring="roc_auc").fit(X, raw.Survived).support_
    )
    assert set(ours.get_feature_names_out()) == {
        "Sex_male",
        "Age",
        "SibSp",
        "has_cabin",
        "Pclass_3",
        "Embarked_S",
    }
    assert ours.cv_results_["mean_test_score"].max() == pytest.approx(0.855467580258, abs=1e-6)


def test_a_pipeline_takes_a_data_frame():
    X, y = synthetic(strength=3)
    pipeline = make_pipeline(StandardScaler(), LogitRFECV(), LogitCV(5)).set_output(
        transform="pandas"
    )
    assert (
        cross_val_score(
            pipeline, pd.DataFrame(X, columns=list("abcdef")), np.array(["a", "b"])[y]
        ).mean()
        > 0.7
    )


@pytest.mark.parametrize("estimator", [Logit(), LogitCV(5), LogitRFECV()])
def test_sparse_terms_from_an_encoder_give_what_dense_ones_give(estimator):
    X, y = synthetic(terms=3)
    sparse, dense = (
        make_pipeline(OneHotEncoder(sparse_output=form), clone(estimator))
        .fit(X.round(), y)
        .predict_proba(X.round())
        for form in (True, False)
    )
    assert_allclose(sparse, dense, atol=1e-10)


def test_select_from_model_keeps_all_that_the_lasso_keeps():
    selector = SelectFromModel(Logit(5, l1_ratio=1)).fit(*synthetic(terms=20))
    assert 0 < selector.get_support().sum() < 20
    assert_array_equal(selector.get_support(), selector.estimator_.coef_[0] != 0)


def test_separation_warns_and_stays_finite():
    X = np.arange(10.0)[:, None]
    with pytest.warns(ConvergenceWarning, match="separation: complete"):
        assert np.isfinite(Logit(0).fit(X, X[:, 0] > 4).coef_).all()


@pytest.mark.parametrize(
    "estimator",
    [
        Logit(-1),
        Logit(np.nan),
        Logit(l1_ratio=2),
        LogitCV([1, -1]),
        LogitCV(rule="x"),
        LogitRFECV(step=0),
    ],
)
def test_bad_parameters_are_refused(estimator):
    with pytest.raises(ValueError, match=r"lam|l1_ratio|rule|step"):
        estimator.fit(*synthetic())
