import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks
from support import customers, shipped, visits

from logitlab import AdditiveLogit, Logit, Model


@pytest.fixture(scope="module")
def table():
    frame = visits()
    return frame.drop(columns=["y", "tier"]), frame.y


@pytest.fixture(scope="module")
def fitted(table):
    return AdditiveLogit().fit(*table)


@parametrize_with_checks([AdditiveLogit()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_a_raw_frame_is_cross_validated_and_beats_straight_lines(table):
    X, y = table
    ours = cross_val_score(AdditiveLogit(), X, y, cv=3, scoring="roc_auc", error_score="raise")
    lines = pd.get_dummies(X.drop(columns="day")).fillna(0)
    assert ours.mean() > cross_val_score(Logit(), lines, y, cv=3, scoring="roc_auc").mean() + 0.08


def test_a_grid_search_prefers_the_learned_penalties(table):
    search = GridSearchCV(AdditiveLogit(), {"lam": [1, 100]}, cv=2, scoring="neg_log_loss")
    assert search.fit(*table).best_params_ == {"lam": 1}


@pytest.mark.filterwarnings("ignore:'zone'")
def test_it_is_the_model_that_the_pipeline_ships(table, fitted):
    X, y = table
    model = shipped(X.assign(y=y), "y", {"split.test_size": 0})
    assert_allclose(fitted.predict_proba(X)[:, 1], model.predict(X).probability_yes, atol=1e-4)


@pytest.mark.filterwarnings("ignore:'zone'")
def test_the_model_is_saved_and_the_estimator_pickled(table, fitted, tmp_path):
    X, expected = table[0], fitted.predict_proba(table[0])
    fitted.model_.save(tmp_path / "model.json")
    assert_allclose(Model.load(tmp_path / "model.json").predict(X).probability_yes, expected[:, 1])
    assert_array_equal(pickle.loads(pickle.dumps(fitted)).predict_proba(X), expected)


@pytest.mark.parametrize(
    "classes", [[True, False], [10, 2], ["yes", "No"], ["", "NA"], [2.0, -1.0], ["b", "10", "9"]]
)
def test_labels_come_back_as_they_were_given(classes):
    place = np.arange(300) % len(classes)
    X, y = pd.DataFrame({"y": place + np.linspace(0, 0.5, 300)}), np.array(classes)[place]
    assert np.mean(AdditiveLogit().fit(X, y).predict(X) == y) > 0.95


def test_the_index_and_the_types_of_columns_do_not_matter():
    frame = customers()
    X, y = frame.drop(columns="Churn"), frame.Churn
    fit = AdditiveLogit().fit(X, y)
    other = X.convert_dtypes().astype({"city": "category"}).set_axis(np.arange(400)[::-1] // 2)
    assert_allclose(AdditiveLogit().fit(other, y).predict_proba(other), fit.predict_proba(X))
    assert list(fit.left_out_) == ["customer"]


def test_columns_of_an_array_are_given_by_position():
    random = np.random.default_rng(0)
    X = np.column_stack([random.normal(size=600), random.integers(0, 5, 600)])
    y = X[:, 0] + 2 * (X[:, 1] % 2) + random.logistic(size=600) > 1
    effects = AdditiveLogit(categorical=[1], splines=[0], pairs=0).fit(X, y).model_.effects
    assert {effect.name: effect.kind for effect in effects} == {"x0": "curve", "x1": "levels"}
    with pytest.raises(ValueError, match="position 2, and X has 2 columns"):
        AdditiveLogit(keep=[2]).fit(X, y)


def test_other_columns_than_it_was_fitted_to_are_refused(table, fitted):
    with pytest.raises(ValueError, match="feature names"):
        fitted.predict(table[0].rename(columns={"dose": "amount"}))


def test_a_missing_label_is_refused(table):
    X, y = table
    with pytest.raises(ValueError, match="no label"):
        AdditiveLogit().fit(X, y.mask(y.index == 3))
