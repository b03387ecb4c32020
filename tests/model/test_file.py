"""model.json: what it holds, what it never holds, and how it is opened."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support import ROOT, customers, shipped, visits

from logitlab import Model, UserError
from logitlab.model import file

FIXTURES = ROOT / "tests/fixtures"
MANUAL = (ROOT / "docs/model-file.md").read_text("utf-8")


def example(language):
    return re.search(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL)[1]


@pytest.fixture(scope="module")
def model():
    return shipped(visits(1500), "y", {"data.drop": ["tier"], "features.pairs": 2})


def test_a_saved_model_comes_back_the_same(model, tmp_path):
    model.save(tmp_path / "model.json")
    assert Model.load(tmp_path / "model.json") == model


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_manuals_recipe_scores_rows_from_the_file_alone():
    exec(example("python"), recipe := {})
    customer = {"tenure": 24, "contract": "monthly"}
    assert f"= {recipe['probability'](example('json'), customer):.4f} |" in MANUAL
    rows = visits(60, seed=1).drop(columns=["day", "tier"])
    rows.loc[0, "hours"], rows.loc[1, "hours"], rows.loc[2, "ward"] = 40.0, np.nan, "annex"
    for learn in (True, False):
        settings = {"features.learn": learn, "features.pairs": [["dose", "urgent"]]}
        model = shipped(visits()[rows.columns], "y", settings)
        records = json.loads(rows.to_json(orient="records"))
        by_hand = [recipe["probability"](file.encode(model), row) for row in records]
        assert {effect.kind for effect in model.effects} >= {"pair", "levels"}
        assert_allclose(by_hand, model.predict(rows).probability_yes, rtol=0, atol=1e-12)


def test_the_manual_names_every_key():
    from logitlab.features.axes import Axis
    from logitlab.model.effect import Effect, Product
    from logitlab.model.provenance import Training
    from logitlab.scoring.drift import Bins
    from logitlab.tables.column import Column

    records = (Model, Effect, Product, Axis, Column, Training, Bins)
    keys = {key for record in records for key in record.__struct_encode_fields__}
    assert not keys - set(re.findall(r"`(\w+)`", MANUAL))


@pytest.mark.parametrize("learn", [True, False])
def test_it_holds_no_text_and_no_value_of_a_few_rows(learn):
    frame = customers(600).assign(weight=40.5)
    frame["income"] += (frame.Churn == "yes") * 2000.0
    frame.loc[:3, "city"] = "ann@example.org"
    frame["note"] = ["has cancer"] * 4 + ["seen"] * 30 + [None] * 566
    settings = {"features.learn": learn, "data.weight": "weight", "data.id": "customer"}
    model = shipped(frame, "Churn", settings)
    text = file.encode(model).decode()
    assert {"city", "income"} <= set(model.training.bins)
    assert not re.search("ann@|cancer|C-0", text)
    numbers = set(map(float, re.findall(r"\d+\.\d\d+", text)))
    assert len(numbers & set(frame.income)) <= (not learn)  # the plain model's median


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format_version": 2', '"format_version": 3', "Upgrade logitlab"),
        ('"format_version": 2', '"format_version": 0', "is damaged"),
        ('"intercept": [', '"intercept": [1,', "do not fit the classes"),
        ('"scale": ', '"scale": -', "is damaged"),
        ('"log_odds": [', '"log_odds": [1,', "is damaged"),
        ('"knots": [', '"knots": [1e9,', "do not rise"),
        ('"column": "hours"', '"column": "hurs"', "needs a column 'hurs'"),
        ('"rows": [', '"rows": [1,', "do not fit their bins"),
        ('"threshold"', '"treshold"', "is damaged"),
        ('"classes": ["no", "yes"]', '"classes": ["no", "no"]', "is damaged"),
        ('"columns": [', '"columns": [{"name": "x", "kind": "category"},', "no effect uses 'x'"),
        ('"class_shares": [', '"class_shares": [0.1,', "is damaged"),
        ('"edges": [', '"edges": [1e9,', "is damaged"),
        ('"effects": [', '"effects": [[', "is damaged"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(old, new, message, model):
    text = file.encode(model).decode()
    assert old in text
    with pytest.raises(UserError, match=message):
        file.parse(text.replace(old, new, 1).encode(), "model.json")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is damaged"),
        (b"[]", "is damaged"),
        (b"\xff\xfe", "is damaged"),
        (b'{"format_version": 2, "skipped": "no target"}', "holds no model: no target"),
    ],
)
def test_another_file_is_refused(content, message):
    with pytest.raises(UserError, match=message):
        file.parse(content, "model.json")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"age": [', '"aeg": [', "not those of the terms"),
        ('"intercept": [', '"intercept": [1,', "do not fit the classes"),
        ('"scale": ', '"scale": -', "is damaged"),
    ],
)
def test_a_damaged_file_of_format_1_is_refused(old, new, message):
    text = (FIXTURES / "model-1.json").read_text("utf-8")
    with pytest.raises(UserError, match=message):
        file.parse(text.replace(old, new).encode(), "model.json")


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", ["plain", "classes", "selected", "splines"])
def test_format_1_predicts_as_its_release_did(name):
    """Never regenerate these files: they stand for what users have stored."""
    then = json.loads((FIXTURES / "format-1-predictions.json").read_text("utf-8"))
    model, expected = Model.load(FIXTURES / f"format-1/{name}.json"), pd.DataFrame(then[name])
    for opened in (model, file.parse(file.encode(model), "saved again")):
        predicted = opened.predict(pd.DataFrame(then["rows"]))
        assert list(predicted) == list(expected)
        assert predicted.prediction.tolist() == expected.prediction.tolist()
        assert_allclose(predicted.iloc[:, 1:], expected.iloc[:, 1:], rtol=0, atol=1e-9)


def test_format_1_with_products_of_dates_predicts_as_it_did():
    then = json.loads((FIXTURES / "model-1-predictions.json").read_text("utf-8"))
    with pytest.warns(UserWarning, match="unseen"):
        predicted = Model.load(FIXTURES / "model-1.json").predict(then["rows"])
    assert_allclose(predicted.probability_yes, then["probability_yes"], rtol=0, atol=1e-12)
