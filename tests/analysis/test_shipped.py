"""What is said of the shipped model, against its held-out predictions and scikit-learn."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from support import QUICK_SETTINGS, customers, worked

from logitlab.analysis.shipped import Shipped
from logitlab.api.analysis import Analysis

TABLE = customers(1500, seed=1)
# Far too strong, so that the three models differ clearly.
SETTINGS = {"train.lambda": 3000, "train.false_negative_cost": 5, "report.by": ["city", "age"]}


@cache
def shipping(model):
    workspace = worked(TABLE, "Churn", QUICK_SETTINGS | SETTINGS | {"report.model": model})
    found = Analysis(workspace)
    rows = found.held_out.join(TABLE, on=found.held_out.row - 1)
    rows = rows.assign(y=rows.actual == "yes", p=rows.probability_yes)
    return (
        workspace.load(Shipped),
        found,
        rows[rows.held_out_in != "test"],
        rows[rows.held_out_in == "test"],
    )


def fold_loss(model):
    folds = shipping(model)[2].groupby("held_out_in")
    return np.mean([metrics.log_loss(fold.y, fold.p) for _, fold in folds])


@pytest.mark.parametrize("model", ["trained", "tuned", "selected"])
def test_all_that_is_shown_describes_the_model_that_ships(model):
    shipped, found, folds, test = shipping(model)
    assert found.model.kind == model
    assert found.model.predict(test).probability_yes.to_numpy() == pytest.approx(test.p, abs=1e-5)
    assert found.metrics["report"][model]["log_loss"] == pytest.approx(
        metrics.log_loss(test.y, test.p)
    )
    assert shipped.honest.scores.roc_auc == pytest.approx(metrics.roc_auc_score(test.y, test.p))
    assert shipped.out_of_fold.confusion == pytest.approx(
        metrics.confusion_matrix(folds.actual, folds.prediction)
    )
    assert shipped.out_of_fold.calibration.mean_predicted == pytest.approx(folds.p.mean())
    assert set(found.tables["importance"].effect) == {effect.name for effect in found.model.effects}
    train = found.model.predict(folds)
    assert np.sort(shipped.shown[0][0]) == pytest.approx(
        np.sort(np.log(train.probability_yes / train.probability_no))
    )


def test_the_advice_names_the_better_model():
    contest = shipping("trained")[0].contest
    assert (contest.advice.why, contest.advice.change.other) == ("better", "tuned")
    gain = fold_loss(contest.advice.change.other) - fold_loss("trained")
    assert contest.advice.change.log_loss.value == pytest.approx(gain)
    assert contest.advice.change.log_loss.low < gain < contest.advice.change.log_loss.high < 0
    # Selection drops nothing here, so it has nothing to offer, though its folds score better.
    assert contest.contenders["selected"].size == contest.contenders["tuned"].size
    assert fold_loss("selected") < fold_loss("tuned")
    assert shipping("tuned")[0].contest.advice is None


def test_the_users_least_change_decides_what_is_worth_advising():
    settings = QUICK_SETTINGS | SETTINGS | {"diff.min_change": 0.5}
    advice = worked(TABLE, "Churn", settings).load(Shipped).contest.advice
    assert advice is None or advice.why == "smaller"


def test_costs_are_those_of_the_mistakes():
    shipped, _, folds, _ = shipping("tuned")
    costs = shipped.costs

    def cost(flagged):
        return np.mean(1 * (flagged & ~folds.y) + 5 * (~flagged & folds.y))

    assert costs.model == pytest.approx(cost(folds.p >= 0.5))
    assert (costs.flagging_none, costs.flagging_all) == pytest.approx(
        (cost(folds.p > 1), cost(folds.p > 0))
    )
    assert costs.by_threshold[29] == pytest.approx(cost(folds.p >= 0.3))
    assert costs.implied_threshold == pytest.approx(1 / 6)
    assert costs.at_implied == pytest.approx(cost(folds.p >= 1 / 6), abs=0.01)
    assert costs.could_be_lower


def test_the_curves_files_have_their_thresholds():
    _, found, folds, _ = shipping("tuned")
    gains, roc, precise = (found.tables[name] for name in ("gains", "roc", "precision_recall"))
    assert gains.share.tolist() == pytest.approx(np.arange(1, 101) / 100)
    top = folds.nlargest(len(folds) // 5, "p")
    expected = [
        top.p.min(),
        top.y.sum() / folds.y.sum(),
        top.y.mean(),
        top.y.mean() / folds.y.mean(),
    ]
    assert gains.loc[19, ["threshold", "recall", "precision", "lift"]].tolist() == pytest.approx(
        expected, abs=0.003
    )
    for line in roc[5:-5:10].itertuples():
        flagged = folds.p >= line.threshold
        rates = flagged[~folds.y].mean(), flagged[folds.y].mean()
        assert rates == pytest.approx(
            (line.false_positive_rate, line.true_positive_rate), abs=0.005
        )
    for line in precise[5:-5:10].itertuples():
        assert folds.y[folds.p >= line.threshold].mean() == pytest.approx(line.precision, abs=0.003)


def test_scores_by_group():
    shipped, found, folds, _ = shipping("tuned")
    table = found.tables["subgroups"].set_index(["column", "group"])
    for city, rows in folds.groupby("city"):
        line = table.loc["city", city]
        assert (line.rows, line.small) == (len(rows), False)
        assert line.roc_auc == pytest.approx(metrics.roc_auc_score(rows.y, rows.p), abs=1e-4)
        assert line.roc_auc_low < line.roc_auc < line.roc_auc_high
    youngest, *others = shipped.breakdowns[1].groups.items()
    assert youngest[1].rows == (folds.age <= float(youngest[0].removeprefix("up to "))).sum()
    assert len(others) == 3


def test_small_groups_are_marked_and_tiny_ones_unnamed():
    table = customers(600).assign(site=["main"] * 560 + ["annex"] * 37 + ["secret"] * 3)
    groups = Analysis(worked(table, "Churn", QUICK_SETTINGS | {"report.by": "site"})).tables[
        "subgroups"
    ]
    assert dict(zip(groups.group, groups.small, strict=True)) == {"annex": True, "main": False}


def test_trees_are_better_only_where_the_truth_is_no_sum():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(1500, 2)), columns=["a", "b"])
    table["y"] = (table.a > 0.3) ^ (table.b > -0.5) ^ (random.random(1500) < 0.05)
    plain = worked(table, "y", QUICK_SETTINGS | {"features.learn": False}).load(Shipped)
    assert plain.trees.are_better and plain.trees.trees.roc_auc > 0.9 > plain.trees.model.roc_auc
    assert plain.trees.model.log_loss == pytest.approx(plain.out_of_fold.scores.log_loss)
    assert not shipping("tuned")[0].trees.are_better
