import numpy as np
import pandas as pd
import pytest
from logitlab.evaluation.training import train
from logitlab.features.fitting import check_size
from numpy.testing import assert_allclose
from sklearn.preprocessing import PolynomialFeatures, scale
from support import build, customers

from logitlab.errors import UserError

ALL = {"test_size": 0}


def terms_of(built):
    return built.mapping.expand(built.mapping.encode(built.store.head(10**6))).T


@pytest.mark.parametrize("scaled", [True, False])
def test_two_columns_at_degree_six_match_scikit_learn(scaled, tmp_path):
    frame = customers().assign(a=lambda f: f.age / 50, b=lambda f: f.balance / 900)[
        ["a", "b", "Churn"]
    ]
    built = build(frame, tmp_path, {"degree": 6, "scale": scaled}, target="Churn", split=ALL)
    step, expansion = scale if scaled else np.asarray, PolynomialFeatures(6, include_bias=False)
    assert_allclose(
        terms_of(built), step(expansion.fit_transform(step(frame[["a", "b"]]))), atol=1e-10
    )
    assert built.mapping.names == [
        name.replace(" ", "*") for name in expansion.get_feature_names_out(["a", "b"])
    ]
    assert len(built.mapping.names) == 27


def test_levels_missing_values_dates_and_constants(tmp_path):
    frame = customers().assign(
        day=pd.date_range("2021-01-01", periods=400), same=7, intercept=[0.5, 2] * 200
    )
    frame.loc[:9, ["age", "member"]] = None
    built = build(
        frame.drop(columns=["income", "balance"]),
        tmp_path,
        {"scale": False},
        target="Churn",
        split=ALL,
    )
    terms = pd.DataFrame(terms_of(built), columns=built.mapping.names)
    assert list(terms) == [
        *(
            "age",
            "age=(missing)",
            "city=Köln",
            "city=New York",
            "city=São Paulo",
            "member=yes",
            "member=(missing)",
        ),
        *("day:year", "day:season_sin", "day:season_cos", "day:weekend", "intercept'"),
    ]
    assert_allclose(terms["age"], frame.age.fillna(frame.age.median()))
    assert_allclose(terms["age=(missing)"], frame.age.isna())
    assert_allclose(terms["member=yes"], frame.member == "yes")
    assert_allclose(terms["day:weekend"], frame.day.dt.day_of_week >= 5)


def test_rare_levels_are_pooled(tmp_path):
    shops = [f"shop {each}" for each in np.random.default_rng(0).zipf(1.15, 20_000) % 5000]
    built = build(customers(20_000)[["Churn"]].assign(shop=shops), tmp_path, target="Churn")
    assert len(built.mapping.names) == 101
    assert built.mapping.names[-1] == "shop=(other)"
    assert_allclose(terms_of(built).sum(axis=1), 1)


def test_a_weight_of_three_equals_three_copies(tmp_path):
    frame = customers().drop(columns="customer")
    frame.loc[:30, "age"] = None
    weight = np.random.default_rng(0).integers(0, 4, 400)

    def model(table, **data):
        built = build(
            table, tmp_path, {"splines": True, "degree": 2}, target="Churn", split=ALL, **data
        )
        return built.mapping.per_unit(train(built.study, 1.0).solution.theta[0])

    assert_allclose(
        model(frame.assign(w=weight), weight="w"),
        model(frame.loc[frame.index.repeat(weight)]),
        atol=1e-8,
    )


def test_with_scaling_units_change_nothing(tmp_path):
    frame, features = customers(), {"degree": 2, "splines": True}
    other = frame.assign(age=frame.age * 1e-9, income=frame.income * 1e9 + 1e13)
    assert_allclose(
        *(terms_of(build(each, tmp_path, features, target="Churn")) for each in (frame, other)),
        atol=1e-8,
    )


def test_limits_are_checked_from_counts(tmp_path):
    wide = (
        pd.DataFrame(np.random.default_rng(0).random((60, 30)))
        .add_prefix("x")
        .assign(y=[0, 1] * 30)
    )
    encodings = build(wide, tmp_path, target="y").mapping.encodings
    with pytest.raises(UserError, match=r"48,903,491 terms, and the limit .* 50,000"):
        check_size(encodings, 8, 60, 1, 1e9)
    with pytest.raises(UserError, match=r"30,000,000 cells.*engine\.kind=dask"):
        check_size(encodings, 1, 10**6, 1, 1e7)
