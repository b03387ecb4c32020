import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.preprocessing import PolynomialFeatures, scale
from support import customers, visits, worked

from logitlab.errors import UserError
from logitlab.features.terms import check_size
from logitlab.logistic.path import fit


def problem_of(frame, target="Churn", weight=None, **features):
    settings = {f"features.{key}": value for key, value in ({"learn": False} | features).items()}
    settings |= {"split.test_size": 0, "split.folds": 2, "data.weight": weight}
    return worked(frame, target, settings, until="map-features").problem


def terms_of(frame, **features):
    """As they are before the design centres them, in the order of the table's rows."""
    problem = problem_of(frame, **features)
    mapping, sample = problem.mapping, problem.dataset.sample
    terms = mapping.block(sample).x[1:].T + mapping.centers[: mapping.dense]
    return pd.DataFrame(terms[np.argsort(sample.row)], columns=mapping.names[: mapping.dense])


@pytest.mark.parametrize("scaled", [True, False])
def test_two_columns_at_degree_six_match_scikit_learn(scaled):
    table = customers()
    inputs = pd.DataFrame({"a": table.age / 50, "b": table.balance / 900})
    terms = terms_of(inputs.assign(Churn=table.Churn), degree=6, scale=scaled)
    step, expansion = scale if scaled else np.asarray, PolynomialFeatures(6, include_bias=False)
    assert_allclose(terms, step(expansion.fit_transform(step(inputs))), atol=1e-9)
    names = expansion.get_feature_names_out(["a", "b"])
    assert list(terms) == [name.replace(" ", "*") for name in names]


def test_levels_missing_values_dates_and_constants():
    frame = customers().assign(
        day=pd.date_range("2021-01-01", periods=400), same=7, intercept=[0.5, 2] * 200
    )
    frame.loc[:9, ["age", "member"]] = None
    terms = terms_of(frame.drop(columns=["income", "balance"]), scale=False)
    assert list(terms) == [
        *("age", "age=(missing)", "city=Köln", "city=New York", "city=São Paulo"),
        *("member=yes", "member=(missing)"),
        *("day:year", "day:season_sin", "day:season_cos", "day:weekend", "intercept'"),
    ]
    assert_allclose(terms["age"], frame.age.fillna(frame.age.median()))
    assert_allclose(terms["age=(missing)"], frame.age.isna(), atol=1e-12)
    assert_allclose(terms["member=yes"], frame.member == "yes", atol=1e-12)
    assert_allclose(terms["day:weekend"], frame.day.dt.day_of_week >= 5, atol=1e-12)


def test_the_plain_model_pools_all_but_a_hundred_levels():
    shops = [f"shop {number}" for number in np.random.default_rng(0).zipf(1.15, 8000) % 2000]
    terms = terms_of(customers(8000)[["Churn"]].assign(shop=shops))
    assert (terms.shape[1], terms.columns[-1]) == (101, "shop=(other)")
    assert_allclose(terms.sum(axis=1), 1)


def test_a_named_pair_of_categories_is_the_product_of_their_marks():
    frame = customers()[["city", "member", "Churn"]]
    terms = terms_of(frame, pairs=[["city", "member"]])
    assert list(terms)[-2:] == ["city=New York*member=yes", "city=São Paulo*member=yes"]
    expected = (frame.city == "São Paulo") & (frame.member == "yes")
    assert_allclose(terms.iloc[:, -1], expected, atol=1e-12)


def test_a_weight_of_three_equals_three_copies():
    frame = customers().drop(columns="customer")
    frame.loc[:30, "age"] = None
    counts = np.random.default_rng(0).integers(0, 4, 400)

    def coefficients(table, weight=None):
        problem = problem_of(table, weight=weight, degree=2)
        return problem.mapping.per_unit(fit(problem.study(0.0).objective(1.0)).theta[0])

    copies = frame.loc[frame.index.repeat(counts)]
    assert_allclose(coefficients(frame.assign(w=counts), "w"), coefficients(copies), atol=1e-6)


def test_with_scaling_units_change_nothing():
    frame = customers()
    other = frame.assign(age=frame.age * 1e-9, income=frame.income * 1e9 + 1e13)
    assert_allclose(
        *(terms_of(table, degree=2, splines=True) for table in (frame, other)), atol=1e-6
    )


def test_some_terms_of_a_learned_mapping_are_as_they_were():
    problem = problem_of(visits().drop(columns="tier"), "y", learn=True)
    mapping, sample = problem.mapping, problem.dataset.sample
    chosen = np.arange(0, mapping.dense, 3)
    assert mapping.coded and not mapping.standalone[chosen].all()
    whole = mapping.block(sample).x[1:]
    assert_allclose(mapping.only(chosen).block(sample).x[1:], whole[chosen], atol=1e-12)
    assert_allclose(whole.mean(axis=1), 0, atol=1e-9)
    assert_allclose(whole.std(axis=1), mapping.spreads[: mapping.dense], atol=1e-7)


def test_limits_are_checked_from_counts():
    wide = pd.DataFrame(np.random.default_rng(0).random((60, 30))).add_prefix("x")
    with pytest.raises(UserError, match=r"48,903,491 terms, and the limit .* 50,000"):
        problem_of(wide.assign(Churn=[0, 1] * 30), degree=8)
    with pytest.raises(UserError, match=r"30,000,000 cells.*engine\.kind=dask"):
        check_size(30, 10**6, 1, 1e7)
