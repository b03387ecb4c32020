"""A saved model on new rows: its scores, and its drift."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from sklearn.metrics import log_loss, roc_auc_score
from support import ROOT, customers, shipped, visits

from logitlab import Model, UserError

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
LATER = customers(800, seed=1)


@pytest.fixture(scope="module")
def model():
    return shipped(customers(1500), "Churn")


def test_scores_are_scikit_learns_and_rows_without_a_label_are_counted(model):
    evaluated = model.evaluate(LATER.assign(Churn=LATER.Churn[100:]), by="member")
    known = LATER[100:].assign(risk=model.predict(LATER).probability_yes)
    assert (evaluated.rows, evaluated.summary["labelled_rows"]) == (800, 700)
    assert evaluated.log_loss == pytest.approx(log_loss(known.Churn, known.risk), abs=1e-9)
    assert evaluated.roc_auc == pytest.approx(roc_auc_score(known.Churn, known.risk), abs=1e-9)
    for name, group in known.groupby("member"):
        scores = evaluated.summary["by"]["member"][name]
        assert scores["roc_auc"] == pytest.approx(roc_auc_score(group.Churn, group.risk))
    assert "100 of 800 rows have no label" in str(evaluated)


def test_the_filter_the_weights_and_the_groups_are_the_models():
    def surveyed(rows, seed):
        frame = customers(rows, seed)
        return frame.assign(weight=frame.income / 7, home=frame.index // 4)

    settings = {"data.where": "age >= 30", "data.weight": "weight", "split.group": "home"}
    model, later = shipped(surveyed(900, 0), "Churn", settings), surveyed(600, 1)
    evaluated, kept = model.evaluate(later), later[later.age >= 30]
    risk = model.predict(kept).probability_yes
    assert evaluated.rows == len(kept)
    assert evaluated.log_loss == pytest.approx(
        log_loss(kept.Churn, risk, sample_weight=kept.weight)
    )

    def width(frame):
        return np.ptp(model.evaluate(frame).summary["intervals"]["log_loss"])

    assert width(pd.concat([later] * 4)) == pytest.approx(width(later), rel=0.1)
    assert "lacks the weights" in str(model.evaluate(later.drop(columns="weight")))
    heavy_where_old = later.assign(weight=np.where(later.age > 65, 9.0, 1.0))
    assert "age" in model.evaluate(heavy_where_old).drifted


def test_without_labels_there_is_drift_and_no_score(model):
    for frame in (LATER.drop(columns="Churn"), LATER.assign(Churn=None)):
        evaluated = model.evaluate(frame)
        assert (evaluated.log_loss, evaluated.roc_auc, evaluated.drifted) == (None, None, [])
        assert set(evaluated.drift) == {column.name for column in model.columns}
        with pytest.raises(UserError, match="need labels"):
            model.evaluate(frame, by="city")


@pytest.mark.parametrize("rows", [LATER[:1], LATER[LATER.Churn == "no"][:50]])
def test_rows_of_one_class_get_a_page_and_no_auc(rows, model):
    evaluated = model.evaluate(rows, by="city")
    assert json.loads(evaluated.to_json())["roc_auc"] is None
    assert "all of one class" in evaluated._repr_html_()


def test_a_label_that_the_model_lacks_is_named(model):
    with pytest.raises(UserError, match="row 4, column 'Churn': 'maybe' is none of the model's"):
        model.evaluate(LATER.assign(Churn=LATER.Churn.mask(LATER.index == 3, "maybe")))


def wide(rows, random):
    frame = pd.DataFrame(random.normal(size=(rows, 60))).add_prefix("x")
    return frame.assign(y=1 * (frame.x0 - frame.x1 + random.logistic(size=rows) > 0))


def rare_levels(rows, random):
    level, x = random.integers(0, 120, rows), random.normal(size=rows)
    y = 1 * (x + 2 * np.sin(level) + random.logistic(size=rows) > 0)
    return pd.DataFrame({"x": x, "shop": np.char.add("s", level.astype(str)), "y": y})


def families(rows, random):
    parents = rare_levels(rows // 10, random).drop(columns="shop")
    frame = parents.loc[parents.index.repeat(10)].reset_index(names="family")
    return frame.assign(x=frame.x + random.normal(0, 0.1, len(frame)))


@pytest.mark.parametrize(
    ("draw", "rows", "settings"),
    [
        (wide, 80, {"features.learn": False}),
        (rare_levels, 500, {"features.learn": False}),
        (rare_levels, 4000, {}),
        (families, 1000, {"split.group": "family"}),
    ],
)
def test_a_fresh_draw_drifts_in_at_most_one_table_in_twenty(draw, rows, settings):
    random, alarms = np.random.default_rng(0), []
    for model in (shipped(draw(rows, random), "y", settings) for _ in range(4)):
        alarms += [model.evaluate(draw(size, random)).drifted for size in (20, 50, 100, 400, 2000)]
    assert sum(map(bool, alarms)) <= 1, alarms


@pytest.mark.parametrize(
    ("change", "column", "words"),
    [
        ({"balance": LATER.balance * 100}, "balance", "its unit may have changed"),
        ({"balance": LATER.balance / 1000}, "balance", "of the rows, against 10%"),
        ({"age": LATER.age * 1.3}, "age", "“over 7"),
        ({"age": LATER.age[200:]}, "age", "“(missing)” holds 25%"),
        ({"city": LATER.city.mask(LATER.index % 10 == 0, "Oslo")}, "city", "“Oslo” holds 10%"),
    ],
)
def test_a_changed_column_is_found_and_named(change, column, words, model):
    evaluated = model.evaluate(LATER.assign(**change))
    assert evaluated.drifted == [column]
    assert words in str(evaluated)
    assert column == "city" or next(iter(evaluated.summary["moved"])) == column


def test_a_unit_is_found_in_a_column_of_mostly_zeros():
    frame = customers(3000).assign(gain=lambda f: f.income * (f.index % 15 == 0))
    frame.loc[frame.gain > 0, "Churn"] = "yes"
    model = shipped(frame[:2000], "Churn", {"data.drop": ["income"]})
    for factor in (1000, 0.001):
        assert model.evaluate(frame[2000:].assign(gain=frame.gain * factor)).drifted == ["gain"]


def test_a_new_level_is_found_among_many_rare_ones():
    random = np.random.default_rng(0)
    model, later = shipped(rare_levels(4000, random), "y"), rare_levels(1000, random)
    evaluated = model.evaluate(later.assign(shop=later.shop.mask(later.index < 100, "online")))
    assert evaluated.drifted == ["shop"]
    assert "“online” holds 10%" in str(evaluated)


def test_a_shifted_label_rate_is_found_and_named(model):
    evaluated = model.evaluate(LATER.assign(Churn=LATER.Churn.mask(LATER.index % 4 == 0, "yes")))
    assert evaluated.drifted == ["Churn"]
    assert "The label rate has shifted. “Churn” is “yes” in 6" in str(evaluated)


def test_labels_that_no_longer_follow_the_columns_are_found(model):
    assert model.evaluate(LATER.assign(Churn=LATER.Churn.to_numpy()[::-1])).drifted == ["(roc_auc)"]


def test_the_moves_add_up_to_the_change_of_the_mean_log_odds():
    model = shipped(training := customers(500), "Churn", {"split.test_size": 0})
    later = LATER.assign(age=LATER.age + 9)
    before, after = (
        logit(model.predict(rows).probability_yes).mean() for rows in (training, later)
    )
    assert sum(model.evaluate(later).summary["moved"].values()) == pytest.approx(
        after - before, abs=1e-5
    )
    assert "the table that the model was trained on" in str(model.evaluate(training))


def test_three_classes_later_dates_and_text_that_stays_text(tmp_path):
    model, later = shipped(visits(), "tier", {"data.drop": ["y"]}), visits(500, seed=1)
    assert model.evaluate(later.assign(day=later.day + pd.Timedelta(days=700))).drifted == []
    next_century = later.assign(day=later.day + pd.DateOffset(years=100))
    assert "“day” (PSI" in (said := str(model.evaluate(next_century)))
    assert "its years may be wrong" in said
    evaluated = model.evaluate(later.assign(ward=later.ward.fillna("<script>$x$")), by="ward")
    evaluated.save(tmp_path)
    page = (tmp_path / "evaluation.html").read_text("utf-8")
    assert evaluated.drifted == ["ward"]
    assert "&lt;script&gt;$x$" in page and "<script>" not in page


def test_format_1_gives_scores_and_says_what_it_cannot_give():
    then = json.loads((ROOT / "tests/fixtures/format-1-predictions.json").read_text("utf-8"))
    rows = pd.DataFrame(then["rows"]).assign(y=["no", "yes"] * 8)
    evaluated = Model.load(ROOT / "tests/fixtures/format-1/plain.json").evaluate(rows)
    assert evaluated.log_loss == pytest.approx(log_loss(rows.y, then["plain"]["probability_yes"]))
    assert evaluated.drift == {}
    assert "their drift cannot be measured" in str(evaluated)
