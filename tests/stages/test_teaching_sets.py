"""The values that the courses publish, and that statsmodels and scikit-learn recompute."""

import re

import pytest
from numpy.testing import assert_allclose
from support import QUICK_SETTINGS, shared, worked

import logitlab
from logitlab.model.file import encode

ALL_ROWS = QUICK_SETTINGS | {"split.test_size": 0}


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


def test_microchips_and_none_of_its_rows_are_in_a_tracked_file():
    rows = [line.split(",") for line in shared("ex2data2.txt").read_text().split()]
    analysis = logitlab.run(settings=ALL_ROWS | {"dataset": "microchips"})
    sweep, trained = analysis.metrics["sweep"], analysis.metrics["train"]
    assert trained["objective"] == pytest.approx(0.5290027, abs=1e-7)
    assert not trained["separated"]
    right = [round(118 * sweep[f"lambda_{lam}"]["train_accuracy"]) for lam in (0, 1, 100)]
    assert right == [105, 98, 72]
    tables = [table.to_csv() for table in analysis.tables.values()]
    tracked = "".join([*tables, repr(analysis), encode(analysis.model).decode()])
    numbers = set(re.findall(r"-?\d+\.\d+", tracked))
    assert "test1^2*test2" in tracked
    assert not [row for row in rows if {row[0], row[1]} <= numbers]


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
    analysis = logitlab.run(settings=QUICK_SETTINGS | {"dataset": "digits"})
    assert set(analysis.tables["coefficients"]["class"]) == set("0123456789")
    assert analysis.figures["components"].width > 0
    assert analysis.metrics["train"]["test"]["accuracy"] > 0.95


@pytest.mark.parametrize(("name", "terms"), [("toy_gaussian", 2), ("toy_ring", 27)])
def test_toy_sets(name, terms):
    workspace = worked(None, None, {"dataset": name}, until="map-features")
    assert len(workspace.problem.mapping.terms) == terms
