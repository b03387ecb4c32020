"""`Model.predict`: what it takes, what it warns of, and its reasons."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from support import customers, shipped, visits

from logitlab import UserError

ROWS = customers(40, seed=1)


@pytest.fixture(scope="module")
def model():
    settings = {"features.learn": False, "train.lambda": 0, "split.test_size": 0}
    return shipped(customers(600), "Churn", settings)


def test_it_predicts_as_scikit_learn_does(model):
    def numbers(frame):
        return pd.get_dummies(frame.drop(columns=["customer", "Churn"]), drop_first=True) * 1.0

    peer = LogisticRegression(alpha=0, solver="newton-cholesky", tol=1e-12)
    peer.fit(numbers(customers(600)), customers(600).Churn)
    predicted = model.predict(ROWS)
    assert list(predicted) == ["prediction", "probability_no", "probability_yes"]
    assert_allclose(predicted.iloc[:, 1:], peer.predict_proba(numbers(ROWS)), atol=1e-7)
    assert predicted.prediction.tolist() == peer.predict(numbers(ROWS)).tolist()


@pytest.mark.parametrize(
    "shaped",
    [
        lambda rows: rows.to_dict("records"),
        lambda rows: rows.to_dict("list"),
        lambda rows: pd.concat([rows[:7], rows[7:]]),
        lambda rows: rows.astype(object),
        lambda rows: rows.astype(str),
        lambda rows: rows.convert_dtypes(),
        lambda rows: rows.convert_dtypes(dtype_backend="pyarrow"),
        lambda rows: rows.astype({"city": "category", "age": pd.SparseDtype(int)}),
        lambda rows: rows.rename(columns=str.upper).iloc[:, ::-1],
        lambda rows: rows.assign(
            band=pd.cut(rows.age, 3),
            month=pd.period_range("2020-01", periods=len(rows), freq="M"),
            tags=[[1, {}]] * len(rows),
            phase=1j,
        ),
    ],
)
def test_rows_in_any_shape_give_the_same(shaped, model):
    assert_frame_equal(model.predict(shaped(ROWS)), model.predict(ROWS))


def test_one_row_no_rows_and_the_index(model):
    expected = model.predict(ROWS)
    assert_frame_equal(model.predict(ROWS.to_dict("records")[0]), expected[:1])
    assert_frame_equal(model.predict(ROWS.iloc[3]), expected.iloc[[3]])
    assert model.predict([], explain=True).shape == model.predict(ROWS[:0], True).shape == (0, 9)
    twice = pd.concat([ROWS, ROWS]).set_index("customer")
    assert model.predict(twice).index.equals(twice.index)
    assert_frame_equal(pickle.loads(pickle.dumps(model)).predict(ROWS), expected)


def test_mistakes_are_named(model):
    with pytest.raises(UserError, match="lacks 'age'"):
        model.predict(ROWS.drop(columns="age"))
    with pytest.raises(UserError, match=r"'age'.*'old' is not a finite number"):
        model.predict(ROWS.to_dict("records")[0] | {"age": "old"})
    with pytest.raises(TypeError, match="not ndarray"):
        model.predict(ROWS.to_numpy())


def test_ones_and_zeros_find_true_and_false_and_labels_keep_their_type():
    frame = customers(300).assign(member=lambda f: f.age > 50, Churn=lambda f: f.Churn == "yes")
    model = shipped(frame[["member", "Churn"]], "Churn")
    predicted = model.predict(frame)
    assert predicted.prediction.tolist() == frame.member.tolist()
    for kind in (int, float):
        assert_frame_equal(model.predict(frame.astype({"member": kind})), predicted)


@pytest.mark.parametrize(
    ("change", "note"),
    [
        ({"city": "Oslo"}, "'city': 40 unseen values"),
        ({"age": np.nan}, "'age': 40 missing values"),
        ({"age": ROWS.age * 12}, "'age': 40 values far outside the training range"),
    ],
)
def test_strangers_are_counted(change, note, model):
    with pytest.warns(UserWarning, match=note):
        model.predict(ROWS.assign(**change))


def test_a_reason_is_a_columns_value_and_its_share_of_the_log_odds(model):
    explained = model.predict(ROWS, explain=True)
    by_age = explained.reason_1 == "age=" + ROWS.age.astype(str)
    at_mean = model.predict(ROWS.assign(age=customers(600).age.mean()))
    moved = logit(explained.probability_yes) - logit(at_mean.probability_yes)
    assert by_age.sum() > 10
    assert_allclose(explained.contribution_1[by_age], moved[by_age], atol=1e-8)
    assert (explained.contribution_1.abs() >= explained.contribution_2.abs()).all()
    assert "city=Köln" in set(explained.reason_2)


def test_supporting_reasons_count_towards_the_prediction(model):
    explained = model.predict(ROWS, explain="supporting")
    towards = explained.filter(like="contribution").mul(
        np.where(explained.prediction == "yes", 1, -1), axis=0
    )
    assert not (towards <= 0).any(axis=None)
    assert 0 < towards.contribution_3.isna().sum() < len(ROWS)
    assert explained.reason_3.isna().equals(towards.contribution_3.isna())


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_reasons_name_pairs_dates_and_gaps_with_three_classes():
    model = shipped(visits(1500), "tier", {"data.drop": ["y"]})
    reasons = (
        model.predict(visits(300, seed=1), "supporting").filter(like="reason").stack().dropna()
    )
    for pattern in (r"day:weekday=Sat", r"dose=-?[\d.]+ × urgent=yes", r"ward=\(missing\)"):
        assert reasons.str.fullmatch(pattern).any()
