"""The user overrules the learner."""

import numpy as np
import pandas as pd
import pytest
from fitting.learning.truths import kinds, labels, learned, loss, normal, pairs, seeded, true_loss

from logitlab import AdditiveLogit, UserError


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(0)
    X = normal(random, 2500, 6).assign(
        ward=random.choice(list("abc"), 2500), shift=random.choice(["day", "night"], 2500)
    )
    X = X.set_axis(["line", "bend", "a", "b", "c", "idle", "ward", "shift"], axis=1)
    return X, labels(random, X.line + X.bend**2 - 1 + 1.5 * X.a * X.b + 0.7 * X.a * X.c)


def curves(effects):
    return {name for name, kind in effects.items() if kind == "curve"}


@pytest.mark.parametrize(
    ("splines", "expected"),
    [
        (None, {"bend"}),
        (False, set()),
        (["line"], {"line"}),
        (True, {"line", "bend", "a", "b", "c", "idle"}),
    ],
)
def test_curves_are_where_the_user_says(table, splines, expected):
    assert curves(learned(*table, splines=splines)) == expected


@pytest.mark.parametrize(
    ("wish", "expected"),
    [
        (None, ["a b", "a c"]),
        (0, []),
        (1, ["a b"]),
        ([["ward", "shift"], ["idle", "line"]], ["ward shift", "idle line"]),
    ],
)
def test_pairs_are_those_that_the_user_allows(table, wish, expected):
    assert pairs(learned(*table, pairs=wish)) == {frozenset(pair.split()) for pair in expected}


def test_a_kept_column_stays(table):
    assert not {"idle", "ward"} & set(learned(*table))
    assert {"idle", "ward"} <= set(learned(*table, keep=["idle", "ward"]))


@pytest.mark.parametrize("levels", [4, 20])
def test_a_named_pair_of_categories_learns_every_cell(levels):
    random = np.random.default_rng(0)
    rows = 400 * levels
    shop, item = random.integers(0, levels, 2 * rows), random.integers(0, 3, 2 * rows)
    X = pd.DataFrame(
        {"shop": np.char.add("s", shop.astype(str)), "item": np.array(list("abc"))[item]}
    )
    truth = random.normal(0, 1.5, (levels, 3))[shop, item]
    y = labels(random, truth)
    fit = AdditiveLogit(pairs=[["shop", "item"]]).fit(X[:rows], y[:rows])
    assert loss(fit, X[rows:], y[rows:]) < 1.02 * true_loss(truth[rows:], y[rows:])


@pytest.mark.parametrize("way", ["rising", "falling"])
@pytest.mark.parametrize("wish", [None, [["x0", "x1"], ["ward", "x0"]]])
def test_a_direction_holds_for_every_value_of_the_other_columns(way, wish):
    for random in seeded(2):
        X = normal(random, 1500, 2).assign(ward=random.choice(["a", "b", "c", None], 1500))
        y = labels(random, np.sin(2 * X.x0) + X.x0 * X.x1 + 2 * X.x0 * (X.ward == "a"))
        X.loc[:99, "x1"] = np.nan
        fit = AdditiveLogit(pairs=wish, **{way: ["x0"]}).fit(X, y)
        others = pd.concat([X[80:140], pd.DataFrame({"x1": [-50, 50], "ward": ["new", "a"]})])
        grid = others.drop(columns="x0").merge(
            pd.Series(np.linspace(-5, 5, 81), name="x0"), "cross"
        )
        steps = np.diff(fit.decision_function(grid[X.columns]).reshape(len(others), -1))
        assert (steps if way == "rising" else -steps).min() > -1e-5


@pytest.mark.parametrize("wish", [None, [["x0", "ward"]]])
def test_a_true_direction_costs_nothing(wish):
    random = np.random.default_rng(0)
    X = normal(random, 9000, 2).assign(ward=random.choice(list("abc"), 9000))
    y = labels(random, np.tanh(3 * X.x0) * np.where(X.ward == "a", 3, 0.5) - X.x1)
    free, bound = (
        AdditiveLogit(pairs=wish, **ways).fit(X[:3000], y[:3000])
        for ways in ({}, {"rising": ["x0"], "falling": ["x1"]})
    )
    assert kinds(bound)["x1"] == "line"
    assert loss(bound, X[3000:], y[3000:]) < 1.01 * loss(free, X[3000:], y[3000:])


@pytest.mark.parametrize(
    ("wish", "message"),
    [
        ({"rising": ["ward"]}, "rising names 'ward', which is a category"),
        ({"rising": ["a"], "falling": ["a"]}, "both rising and falling"),
        ({"splines": ["bent"]}, "splines names 'bent'.*'bend'"),
        ({"pairs": [["a", "a"]]}, "with itself"),
        ({"keep": ["nothing"]}, "keep names 'nothing'"),
    ],
)
def test_a_wish_that_cannot_be_met_is_refused(table, wish, message):
    with pytest.raises(UserError, match=message):
        learned(*table, **wish)
