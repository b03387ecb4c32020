"""The values that the courses publish, and that statsmodels and scikit-learn recompute."""

import pytest
from numpy.testing import assert_allclose
from support import shared

import logitlab

QUICK = {"reduce.tsne_rows": 100, "select.trees": 10, "sweep.path_length": 12}
ALL_ROWS = QUICK | {"split.test_size": 0}


def test_admissions():
    shared("ex2data1.txt")
    analysis = logitlab.run(settings=ALL_ROWS | {"dataset": "admissions", "train.lambda": 0})
    trained = analysis.metrics["train"]
    assert trained["objective"] == pytest.approx(0.2034977, abs=1e-7)
    assert trained["train"]["accuracy"] == 0.89
    coefficients = [-25.1613335666, 0.206231713294, 0.201471600442]
    assert_allclose(analysis.tables["coefficients"].coefficient, coefficients, rtol=1e-8)
    errors = [5.79855218057, 0.0480006519983, 0.0486250434995]
    assert_allclose(analysis.tables["odds_ratios"].std_error, errors, rtol=1e-8)


def test_titanic():
    shared("titanic.csv")
    analysis = logitlab.run(settings=ALL_ROWS | {"dataset": "titanic"})
    information = analysis.tables["mutual_information"].set_index("column")
    assert_allclose(information.normalized_mi["Sex"], 0.226562211298)
    assert_allclose(
        information.mi[["Sex", "has_cabin", "SibSp", "Pclass"]],
        [0.150870489252, 0.0492701088833, 0.0231970862796, 0.0581072526903],
    )
    assert analysis.metrics["prepare"]["rows"] == 891


def test_digits():
    analysis = logitlab.run(settings=QUICK | {"dataset": "digits"})
    assert set(analysis.tables["coefficients"]["class"]) == set("0123456789")
    assert analysis.figures["components"].width > 0
    assert analysis.metrics["train"]["test"]["accuracy"] > 0.95


@pytest.mark.parametrize(("name", "terms"), [("toy_gaussian", 2), ("toy_ring", 27)])
def test_toy_sets(name, terms):
    analysis = logitlab.run(settings=QUICK | {"dataset": name})
    assert analysis.metrics["features"]["terms"] == terms
    assert "synthetic" in repr(analysis)
