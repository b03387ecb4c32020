import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from support import customers, logitlab, shipped

from logitlab import Model


def predict(folder, frame, path, *words, **saving):
    frame.to_csv(path, index=False, **saving)
    done = logitlab("predict", path, *words, cwd=folder)
    return pd.read_csv(io.StringIO(done.stdout)), done.stderr


def test_predictions_equal_the_pipelines(churn, tmp_path):
    path = churn / "data/held_out/predictions.csv"
    held_out, frame = pd.read_csv(path).query("held_out_in == 'test'"), customers(1200)
    from_file, _ = predict(
        churn, frame.iloc[:, ::-1].assign(extra=1), tmp_path / "new.csv", sep=";", decimal=","
    )
    from_python = Model.load(churn / "reports/model.json").predict(frame.drop(columns="Churn"))
    assert_frame_equal(from_file, from_python, atol=1e-12)
    # The file's log odds are rounded to six decimals.
    assert_allclose(
        from_file.probability_yes[held_out.row - 1], held_out.probability_yes, atol=2e-6
    )
    assert ((from_file.prediction == "yes") == (from_file.probability_yes >= 0.5)).all()


def test_the_id_and_kept_columns_come_back_as_written(tmp_path):
    ids = [f"{1 + at // 100}.{at % 100}" for at in range(200)]
    frame = customers(200).assign(customer=ids, code="007", formula="=1+1")
    shipped(frame, "Churn", {"data.id": "customer"}).save(tmp_path / "m.json")
    frame.to_csv(tmp_path / "t.csv", index=False)

    def written(*words):
        done = logitlab("predict", "t.csv", "--model=m.json", *words, cwd=tmp_path)
        return pd.read_csv(io.StringIO(done.stdout), dtype=str)

    kept = written("--keep", "code", "formula")
    assert kept.customer.tolist() == ids
    assert kept.iloc[0, 1:3].to_dict() == {"code": "007", "formula": "'=1+1"}
    assert list(written("data.id=code"))[:2] == ["code", "prediction"]


def test_one_row_with_an_unseen_level_and_its_supporting_reasons(churn, tmp_path):
    row = customers(1).assign(city="Oslo", age=79, balance=-300)
    predicted, said = predict(churn, row, tmp_path / "new.csv", "--supporting")
    assert predicted.reason_1.tolist() == ["age=79"]
    assert "balance=-300" not in predicted.to_csv()
    assert said == "'city': 1 unseen value.\n"


def test_a_file_without_its_header_goes_by_position(churn, tmp_path):
    bare, _ = predict(churn, customers(2), tmp_path / "new.csv", header=False)
    assert_frame_equal(bare, Model.load(churn / "reports/model.json").predict(customers(2)))


@pytest.mark.parametrize(
    ("name", "read"),
    [("p.parquet", pd.read_parquet), ("p.tsv.gz", lambda path: pd.read_csv(path, sep="\t"))],
)
def test_the_suffix_decides_the_format(name, read, churn, tmp_path):
    customers(30).to_parquet(tmp_path / "new.parquet")
    words = (tmp_path / "new.parquet", "--explain", "--keep", "age", "--out", tmp_path / name)
    logitlab("predict", *words, cwd=churn)
    expected = Model.load(churn / "reports/model.json").predict(customers(30), explain=True)
    assert_frame_equal(read(tmp_path / name), customers(30)[["age"]].join(expected))


def test_mistakes_are_named_and_nothing_is_overwritten(churn, tmp_path):
    customers().drop(columns="age").to_csv(path := tmp_path / "new.csv", index=False)
    for words, message in (
        (["--out", tmp_path / "p.csv"], "lacks 'age'"),
        (["--out", path], "is an input"),
        (["train.threshold=0.2"], "train.threshold would have no effect"),
    ):
        assert message in logitlab("predict", path, *words, cwd=churn, status=2).stderr
    assert list(tmp_path.iterdir()) == [path]


def test_a_selected_model_without_a_header_uses_its_threshold(tmp_path):
    frame = (
        customers(500)
        .drop(columns="customer")
        .assign(Churn=lambda f: np.where(f.Churn == "yes", 1, -1))
        .iloc[:, ::-1]
    )
    frame.to_csv(tmp_path / "t.csv", header=False, index=False)
    costs = {"train.threshold": "cost", "train.false_negative_cost": 5, "train.l1_ratio": 0.5}
    model = shipped(tmp_path / "t.csv", "c1", costs | {"report.model": "selected"})
    model.save(tmp_path / "m.json")
    whole, unlabelled = (
        predict(tmp_path, rows, tmp_path / "new.csv", "--model=m.json", header=False)[0]
        for rows in (frame, frame.drop(columns="Churn")[:1])
    )
    assert 0.05 < model.threshold < 0.35
    assert len(model.columns) < 5
    called = np.where(whole.probability_1 >= model.threshold, 1, -1)
    assert whole.prediction.tolist() == called.tolist()
    assert_allclose(unlabelled, whole[:1])
