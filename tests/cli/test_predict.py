import io
import json

import msgspec
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, logit
from support import QUICK, ROOT, customers, logitlab

from logitlab import Model, records
from logitlab.blocks import Threads
from logitlab.errors import UserError
from logitlab.evaluation.prepared import Store
from logitlab.evaluation.study import Candidate
from logitlab.features.mapping import Mapping


def predict(folder, frame, path, *words, **saving):
    frame.to_csv(path, index=False, **saving)
    done = logitlab("predict", path, *words, cwd=folder)
    return pd.read_csv(io.StringIO(done.stdout)), done.stderr


def test_predictions_equal_the_pipelines(churn, tmp_path):
    rows = Store.open(churn / "data/prepared", Threads()).sample()
    block = records.load(Mapping, churn / "data/features/mapping.json").block(rows)
    theta = records.load(Candidate, churn / "data/trained/model.json").theta[0, 0]
    frame = customers(1200)
    from_file, _ = predict(
        churn, frame.iloc[:, ::-1].assign(extra=1), tmp_path / "new.csv", sep=";", decimal=","
    )
    from_python = Model.load(churn / "reports/model.json").predict(frame.drop(columns="Churn"))
    for found in (from_file, from_python):
        assert list(found) == ["prediction", "probability_no", "probability_yes"]
        assert_allclose(found.probability_yes[rows.row], expit(theta @ block.x), rtol=0, atol=1e-12)
        assert ((found.prediction == "yes") == (found.probability_yes >= 0.5)).all()


def test_ids_that_look_like_decimals_come_back_as_written(tmp_path):
    ids = [f"{1 + at // 100}.{at % 100}" for at in range(200)]
    customers(200).assign(customer=ids).to_csv(tmp_path / "t.csv", index=False)
    logitlab("run", "t.csv", "--target=Churn", "data.id=customer", *QUICK, cwd=tmp_path)
    found = logitlab("predict", "t.csv", cwd=tmp_path).stdout
    assert pd.read_csv(io.StringIO(found), dtype=str).customer.tolist() == ids


def test_one_row_with_an_unseen_level(churn, tmp_path):
    found, said = predict(churn, customers(1).assign(city="Oslo"), tmp_path / "new.csv")
    assert len(found) == 1
    assert "'city': 1 unseen value" in said


def test_a_file_without_its_header_goes_by_position(churn, tmp_path):
    named, bare = (
        predict(churn, customers(2), tmp_path / "new.csv", header=header)[0]
        for header in (True, False)
    )
    pd.testing.assert_frame_equal(bare, named)


def test_mistakes_are_named_and_nothing_is_overwritten(churn, tmp_path):
    customers().drop(columns="age").to_csv(path := tmp_path / "new.csv", index=False)
    assert (
        "lacks 'age'"
        in logitlab("predict", path, "--out", tmp_path / "p.csv", cwd=churn, status=2).stderr
    )
    assert "is an input" in logitlab("predict", path, "--out", path, cwd=churn, status=2).stderr
    assert list(tmp_path.iterdir()) == [path]


def test_reasons_are_each_columns_share_of_the_log_odds(churn):
    model, frame = Model.load(churn / "reports/model.json"), customers(50)
    found = model.predict(frame, explain=True)
    by_age = found.reason_1 == "age"
    at_mean = model.predict(frame.assign(age=model.mapping.encodings[0].numbers[0].center))
    assert by_age.sum() > 10
    assert_allclose(
        found.contribution_1[by_age],
        (logit(found.probability_yes) - logit(at_mean.probability_yes))[by_age],
        atol=1e-9,
    )
    assert (found.contribution_1.abs() >= found.contribution_2.abs()).all()


def test_a_selected_model_without_a_header_uses_its_threshold(tmp_path):
    frame = (
        customers(500)
        .drop(columns="customer")
        .assign(Churn=lambda f: np.where(f.Churn == "yes", 1, -1))
        .iloc[:, ::-1]
    )
    frame.to_csv(tmp_path / "t.csv", header=False, index=False)
    costs = ["train.threshold=cost", "train.false_negative_cost=5", "train.l1_ratio=0.5"]
    logitlab(
        "run", "t.csv", "--target", "c1", "report.model=selected", *costs, *QUICK, cwd=tmp_path
    )
    model = Model.load(tmp_path / "reports/model.json")
    whole, _ = predict(tmp_path, frame, tmp_path / "new.csv", header=False)
    unlabelled, _ = predict(
        tmp_path, frame.drop(columns="Churn")[:1], tmp_path / "new.csv", header=False
    )
    assert 0.05 < model.threshold < 0.35
    assert len(model.columns) < 5
    assert (
        whole.prediction.tolist()
        == np.where(whole.probability_1 >= model.threshold, 1, -1).tolist()
    )
    assert_allclose(unlabelled, whole[:1])


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:900], "is damaged"),
        (lambda text: "[]", "is damaged"),
        (
            lambda text: text.replace('"format_version": 1', '"format_version": 2'),
            "Upgrade logitlab",
        ),
        (lambda text: text.replace('"age": [', '"aeg": ['), "not those of the terms"),
        (lambda text: text.replace('"intercept": [', '"intercept": [1,'), "do not fit the classes"),
        (lambda text: text.replace('"scale": ', '"scale": -'), "is damaged"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(damage, message, churn):
    with pytest.raises(UserError, match=message):
        Model.parse(damage((churn / "reports/model.json").read_text()).encode(), "model.json")


def test_a_model_of_format_1_opens_whole_and_predicts_as_it_did():
    """Never regenerate these files: they stand for what users have stored."""
    path = ROOT / "tests/fixtures/model-1.json"
    model, expected = (
        Model.load(path),
        json.loads(path.with_name("model-1-predictions.json").read_text()),
    )
    with pytest.warns(UserWarning, match="unseen"):
        found = model.predict(pd.DataFrame(expected["rows"]))
    assert_allclose(found.probability_yes, expected["probability_yes"], atol=1e-12)
    assert json.loads(msgspec.json.encode(model)) == json.loads(path.read_text())
