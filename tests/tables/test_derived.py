"""data.derive and data.where, from the settings to the model's file and its users."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support import ROOT, customers, logitlab, prepared, shipped

from logitlab import Model, UserError
from logitlab.settings.files import read_yaml

DERIVE = {
    "ratio": "balance / nullif(income, 0)",
    "income": "ln(income)",
    "older": "age > 50 and city <> 'New York'",
    "group": "case when older then 'older' else left(city, 1) end",
}
PLAIN = {"features.learn": False, "report.model": "trained", "data.id": "customer"}


def by_pandas(frame):
    older = (frame.age > 50) & (frame.city != "New York")
    return frame.assign(
        income=np.log(frame.income),
        ratio=frame.balance / frame.income,
        older=older * 1.0,
        group=np.where(older, "older", frame.city.str[0]),
    ).drop(columns=["age", "city"])


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    settings = {"data.derive": DERIVE, "data.where": "age >= 30", "data.drop": ["age", "city"]}
    path = tmp_path_factory.mktemp("derived") / "model.json"
    shipped(customers(), "Churn", PLAIN | settings).save(path)
    return Model.load(path)


def test_it_is_the_model_of_a_table_that_was_prepared_by_hand(model):
    by_hand = shipped(by_pandas(customers().query("age >= 30")), "Churn", PLAIN)
    new = customers(200, seed=1)
    assert set(model.axes) == {*DERIVE, "balance", "member"}
    assert (new.age < 30).any()  # predict answers these rows too
    expected = by_hand.predict(by_pandas(new))
    assert_allclose(model.predict(new).iloc[:, 1:], expected.iloc[:, 1:], atol=1e-5)


def test_evaluate_takes_raw_columns_and_only_the_admitted_rows(model):
    new = customers(300, seed=1)
    admitted = new.query("age >= 30")
    positive = model.predict(admitted).probability_yes
    log_loss = -np.log(positive.where(admitted.Churn == "yes", 1 - positive)).mean()
    evaluated = model.evaluate(new)
    assert evaluated.rows == len(admitted)
    assert evaluated.log_loss == pytest.approx(log_loss, abs=1e-5)


def test_dask_workers_derive_the_same_columns(model, tmp_path):
    model.save(tmp_path / "model.json")
    (new := customers(50, seed=1)).to_parquet(tmp_path / "new.parquet")
    words = ["predict", "new.parquet", "--model=model.json", "--out=scored.parquet"]
    logitlab(*words, "engine.kind=dask", "engine.workers=1", cwd=tmp_path)
    scored = pd.read_parquet(tmp_path / "scored.parquet")
    assert_allclose(scored.probability_yes, model.predict(new).probability_yes, atol=1e-12)


def test_predict_names_a_source_that_is_missing(model):
    with pytest.raises(UserError, match="lacks 'age'"):
        model.predict(customers(5).drop(columns="age"))


def test_an_expression_in_a_models_file_is_checked_again(model, tmp_path):
    model.save(path := tmp_path / "model.json")
    path.write_text(path.read_text().replace("ln(income)", "length(read_text('model.json'))"))
    with pytest.raises(UserError, match=r"'income' \(length.*not among the operations"):
        Model.load(path).predict(customers(5))


def test_the_exports_say_which_rows_it_was_trained_on(model):
    for to in ("sql", "python"):
        assert "trained only where age >= 30" in model.export(to)


def test_the_manuals_example():
    text = (ROOT / "docs/derived-columns.md").read_text().split("```")[1].removeprefix("yaml")
    settings, frame = read_yaml(text, "params.yaml")["data"], customers(90)
    frame = frame.assign(
        charges=frame.balance,
        tenure=frame.age % 40,
        email=frame.customer + "@" + frame.member + ".example",
        signup=pd.Timestamp("2024-01-01") - pd.to_timedelta(frame.age, "D"),
        first_order=pd.Timestamp("2024-01-01"),
        status=np.where(frame.index < 7, "test", "real"),
        **{"Contract type": np.where(frame.age % 2, "Monthly", "Yearly")},
    )
    table = prepared(frame, "Churn", **settings).prepared
    derived = {column.name for column in table.schema.inputs if column.expression}
    assert derived == set(settings["derive"]) and table.filtered == 7


def test_the_order_of_the_settings_does_not_matter():
    forward, backward = (
        prepared(customers(60), "Churn", derive=dict(order(DERIVE.items()))).prepared.digests
        for order in (list, reversed)
    )
    assert forward == backward


def test_sources_are_read_as_the_file_spells_them(tmp_path):
    frame = customers(200).assign(day=pd.date_range("2024-01-01", periods=200))
    spelled = frame.assign(day=frame.day.dt.strftime("%d.%m.%Y"))
    spelled.to_csv(path := tmp_path / "table.csv", sep=";", decimal=",", index=False)
    settings = {"derive": {"rate": "income / day(day)"}, "where": "day >= '2024-02-03'"}
    typed, read = (prepared(table, "Churn", **settings).prepared for table in (frame, path))
    assert read.filtered == 33 and read.digests["rate"] == typed.digests["rate"]


def test_a_filter_may_use_the_target_and_leaves_out_a_row_where_it_is_null():
    frame = customers(200)
    frame.loc[:9, "Churn"], frame.loc[10:14, "age"] = "pending", np.nan
    table = prepared(frame, "Churn", where="churn <> 'pending' and age > 0").prepared
    assert (table.filtered, table.classes) == (15, ["no", "yes"])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"derive": {"k": "churn = 'yes'"}}, r"data.derive.k \(churn = 'yes'\) uses the target"),
        ({"derive": {"k": "j + 1", "j": "length(Churn)"}}, "uses the target 'Churn'"),
        ({"derive": {"k": "age + 0 * length(Churn)"}, "drop": ["k"]}, "uses the target"),
        ({"derive": {"Churn": "age > 3"}}, "cannot replace 'Churn', which is the target"),
        ({"derive": {"k": "age / 3"}, "weight": "k"}, "data.weight needs a column of the table"),
        ({"derive": {"k": "j + 1", "j": "k"}}, "derived from itself"),
        ({"derive": {"k": "incom * 2"}}, r"data.derive.k \(incom \* 2\).*Did you mean 'income'"),
        ({"derive": {"k": 'city = "Köln"'}}, "Text goes in 'single quotes'"),
        ({"derive": {"k": "city * 2"}}, r"\(city \* 2\).*is not a finite number"),
        ({"derive": {"k": "1 + 1"}}, "uses no column"),
        ({"derive": {"k": "lower(city)"}, "numeric": ["k"]}, "gives no number"),
        ({"derive": {"k": "city = 'köln'"}}, "'city' is never 'köln', but it is 'Köln'"),
        ({"where": "city not in ('Köln', 'new york')"}, "never 'new york', but it is 'New York'"),
        ({"where": "age"}, r"data.where \(age\) must be true or false"),
        ({"where": "age > 300"}, r"data.where \(age > 300\) admits no row"),
    ],
)
def test_a_mistake_names_the_expression_and_its_cause(settings, message):
    with pytest.raises(UserError, match=message):
        prepared(customers(60), "Churn", **settings)


@pytest.mark.parametrize(
    "settings",
    [
        {"where": "city not in ('Köln', 'köln', 'Bonn')"},
        {"where": "lower(city) <> 'köln'"},
        {"where": "city <> 'Köln' and city <> 'new york'", "verbatim": ["city"]},
    ],
)
def test_a_text_that_no_row_has_need_not_be_a_mistake(settings):
    frame = customers(90)
    assert prepared(frame, "Churn", **settings).prepared.filtered == (frame.city == "Köln").sum()
