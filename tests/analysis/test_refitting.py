"""The same effects and penalties, with new values."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression
from support import ROOT, customers, shipped, visits

from logitlab import Model, UserError
from logitlab.analysis.refitting import refit
from logitlab.blocks import Threads
from logitlab.model import file
from logitlab.settings import Data
from logitlab.tables.frames import from_frame

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
FEW = {"data.keep": ["dose", "hours", "ward", "urgent", "noise"]}
PLAIN = FEW | {"features.learn": False}


def refitted(model, frame):
    return refit(model, model.precedent.survey(from_frame(frame), Data(), Threads())).model


@pytest.fixture(scope="module")
def model():
    return shipped(customers(900), "Churn", {"train.threshold": "f1"})


@pytest.mark.parametrize(
    ("target", "settings"),
    [
        ("y", {"data.drop": ["tier", "share"]}),
        ("tier", FEW),
        ("y", PLAIN | {"train.lambda": 0}),
        ("y", FEW | {"features.degree": 3}),
        ("y", FEW | {"train.l1_ratio": 1, "train.lambda": 20, "select.keep": ["noise"]}),
        ("y", FEW | {"features.falling": ["hours"], "features.pairs": [["hours", "urgent"]]}),
        ("y", PLAIN | {"features.falling": ["hours"], "features.splines": True}),
        (
            "y",
            FEW | {"data.weight": "share", "data.where": "hours > 1", "report.model": "selected"},
        ),
        ("y", FEW | {"data.derive": {"noise": "noise + dose * hours"}, "report.model": "tuned"}),
    ],
)
def test_the_training_rows_give_the_same_model_back(target, settings):
    frame = visits(1500).assign(share=np.linspace(0.5, 3, 1500))
    model = shipped(frame, target, settings | {"split.test_size": 0})
    again = refitted(model, frame)
    assert_allclose(again.predict(frame).iloc[:, 1:], model.predict(frame).iloc[:, 1:], atol=2e-5)
    assert again.training.bins == model.training.bins
    assert {effect.name: effect.penalties for effect in again.effects} == {
        effect.name: effect.penalties for effect in model.effects
    }


def test_new_rows_give_scikit_learns_fit_with_the_old_scaling_and_penalty():
    columns, old, new = ["age", "balance"], customers(300), customers(500, seed=1)
    settings = {"features.learn": False, "data.keep": columns, "split.test_size": 0}
    model = refitted(shipped(old, "Churn", settings | {"train.lambda": 40}), new)
    scaled = new[columns] / old[columns].std(ddof=0)
    peer = LogisticRegression(alpha=40, solver="newton-cholesky", tol=1e-12).fit(scaled, new.Churn)
    assert_allclose(model.predict(new).iloc[:, 1:], peer.predict_proba(scaled), atol=1e-8)


def test_the_file_has_no_score_of_its_own_and_watches_the_new_rows(model):
    def older(seed):
        return customers(900, seed).query("age > 40")

    new = refitted(model, older(1))
    training = json.loads(file.encode(new))["training"]
    assert training["refitted"] and not {"test", "cv", "folds", "test_checksum"} & set(training)
    assert training["inherited"]["scores"] == model.training.estimate.scores
    assert (new.threshold, new.training.rows) == (model.threshold, len(older(1)))
    assert "age" in model.evaluate(older(2)).drifted
    assert new.evaluate(older(2)).drifted == []
    assert "no test score of its own" in new.evaluate(older(2))._repr_html_()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows.drop(columns="Churn"), "lacks 'Churn'"),
        (lambda rows: rows[rows.Churn == "no"], "no row of 'yes'"),
        (lambda rows: rows.assign(age=rows.age * 12), "'age' lie far outside"),
        (lambda rows: rows.assign(balance=rows.balance / 100), "'balance' lie between .* units"),
    ],
)
def test_rows_that_cannot_give_the_model_are_refused(change, message, model):
    with pytest.raises(UserError, match=message):
        refitted(model, change(customers(200, seed=1)))


def test_format_1_is_refitted_unless_it_has_splines():
    then = json.loads((ROOT / "tests/fixtures/format-1-predictions.json").read_text("utf-8"))
    rows = pd.concat([pd.DataFrame(then["rows"])] * 2).assign(y=["no"] * 12 + ["yes"] * 20)
    plain, splines = (
        Model.load(ROOT / f"tests/fixtures/format-1/{name}.json") for name in ("plain", "splines")
    )
    new = refitted(plain, rows)
    assert new.predict(rows).probability_yes.mean() == pytest.approx(20 / 32)
    assert set(new.evaluate(rows).drift) == {column.name for column in plain.columns}
    with pytest.raises(UserError, match=r"cubic splines .* Train it anew"):
        refitted(splines, rows)
