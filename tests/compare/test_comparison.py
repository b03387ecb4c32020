"""Verdicts on the usual pull requests, and their words."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from dvc.repo import Repo
from sklearn.metrics import log_loss, precision_score, recall_score, roc_auc_score
from support import ROOT, commit, customers, prepared

from logitlab.compare.markdown import verdict_text
from logitlab.compare.staleness import missing_data

FRAME, BASES = customers(900), ROOT / "tests/fixtures/format-1-bases"


def test_a_heavy_penalty_is_worse_whichever_class_is_positive(history):
    base = history.commit(FRAME, {"data.positive": "no"})
    other = history.commit(None, {"train.lambda": 3000})
    worse = history.compare(fail_on=("worse",))
    assert (worse.verdict, worse.failed, worse.rows) == ("worse", ["worse"], 180)
    assert worse.settings == {"data.positive": ("no", None), "train.lambda": (1, 3000)}
    test = FRAME.iloc[prepared(FRAME, "Churn").test_sample.row]
    is_yes = test.Churn == "yes"
    for side, model in (("base", base), ("other", other)):
        answers = model.predict(test)
        expected = {
            "log_loss": log_loss(is_yes, answers.probability_yes),
            "roc_auc": roc_auc_score(is_yes, answers.probability_yes),
            "recall": recall_score(is_yes, answers.prediction == "yes"),
            "precision": precision_score(is_yes, answers.prediction == "yes"),
        }
        assert {name: getattr(worse.test[name], side) for name in expected} == pytest.approx(
            expected
        )
    assert (worse.changes.largest_moves[0].term, worse.changes.largest_moves[0].how) == (
        "age",
        "weaker",
    )
    text = verdict_text(worse).split("<details>")[0]
    assert "Recall of “yes”" in text and "720 in the same folds" in text
    assert "**The check fails**" in text and len(text.splitlines()) < 24
    assert history.compare("HEAD", "HEAD~1", fail_on=("worse",)).failed == []
    assert history.compare("HEAD", "HEAD~1", score="brier").verdict == "better"
    same = history.compare("HEAD", "HEAD")
    assert "No real difference" in verdict_text(same) and same.changes.largest_moves == []


def test_too_few_rows_are_not_called_no_difference(history):
    history.commit(FRAME[:120], {"features.learn": False})
    history.commit(None, {"features.learn": False, "data.drop": ["city"]})
    assert "Too few rows to tell" in verdict_text(history.compare())


@pytest.mark.parametrize("settings", [{}, {"data.id": "customer"}])
def test_other_units_are_no_change(history, settings):
    base = history.commit(FRAME, settings)
    history.commit(FRAME.assign(age=FRAME.age * 12), settings)
    comparison = history.compare()
    assert (comparison.verdict, comparison.changes.columns_edited) == ("indistinguishable", ["age"])
    assert comparison.test["log_loss"].base == pytest.approx(base.training.test["log_loss"], 1e-5)


def test_each_side_goes_through_its_derivations_and_filter(history):
    random = np.random.default_rng(0)
    size = random.lognormal(0, 2, len(FRAME)).round(4)
    is_yes = random.logistic(size=len(FRAME)) < np.log(size)
    plain = {"features.learn": False}
    history.commit(FRAME.assign(size=size, Churn=np.where(is_yes, "yes", "no")), plain)
    swapped = plain | {"data.derive": {"log_size": "ln(size)"}, "data.drop": ["size"]}
    history.commit(None, swapped)
    comparison = history.compare()
    assert (comparison.verdict, comparison.rows) == ("better", 180)
    assert "“log_size” added" in verdict_text(comparison)
    assert comparison.changes.terms_left == ["size"]
    history.commit(None, swapped | {"data.where": "age >= 40"})
    filtered = history.compare()
    assert filtered.verdict == "indistinguishable" and 90 < filtered.rows < 140
    assert filtered.cv["log_loss"].difference is None


def test_a_new_leak_leads_and_is_never_better(history):
    history.commit(FRAME)
    history.commit(FRAME.assign(closed=FRAME.Churn))
    comparison = history.compare(fail_on=("worse", "alarm"))
    assert (comparison.verdict, comparison.failed) == ("not_comparable", ["alarm"])
    text = verdict_text(comparison)
    assert text.startswith("> **New alarm: A column gives the label away**: “closed”.")
    assert "ifference" not in text
    assert not any(pair.difference for pair in (comparison.test | comparison.cv).values())
    assert history.compare("HEAD", "HEAD~1", fail_on=("worse",)).failed == []
    assert history.compare("HEAD", "HEAD").alarms == []


def test_three_classes_and_hostile_names(history):
    name = "<img src=x> | @team"
    tier = pd.cut(FRAME.age + FRAME.balance / 40, [-999, 35, 60, 999], labels=["a", "b", "c"])
    frame = FRAME.assign(Churn=tier).rename(columns={"balance": name})
    history.commit(frame, {"data.drop": [name]})
    history.commit()
    comparison = history.compare()
    assert (comparison.verdict, comparison.changes.terms_entered[0]) == ("better", name)
    assert "<img" not in (text := verdict_text(comparison)) and "@team" not in text


def test_a_base_without_a_model_is_not_comparable(history):
    commit(history.top)
    history.commit(FRAME)
    comparison = history.compare(fail_on=("not_comparable",))
    assert (comparison.cause, comparison.failed) == (
        "HEAD~1 has no reports/model.json.",
        ["not_comparable"],
    )


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("first", {"data.positive": "no"}),
        ("id", {"data.id": "customer", "split.group": "household", "data.weight": "w"}),
        ("time", {"split.time": "day"}),
    ],
)
def test_a_base_of_format_1_is_scored_on_rows_that_it_held_out(history, name, settings):
    """The bases have λ = 300. With the first class positive, their release split otherwise."""
    random = np.random.default_rng(1)
    frame = customers(400).assign(
        household=[f"H{number}" for number in random.integers(0, 130, 400)],
        day=pd.Timestamp("2021-01-01") + pd.to_timedelta(np.arange(400) // 2, "D"),
        w=random.uniform(0.5, 2, 400).round(2),
    )
    settings |= {"data.keep": ["age", "income", "balance", "city", "member"]}
    history.fit(frame, settings)
    shutil.copy(BASES / f"{name}.json", "reports/model.json")
    commit(history.top)
    history.commit(None, settings)
    comparison = history.compare()
    if name == "first":
        assert comparison.verdict == "not_comparable" and "can be shown" in comparison.cause
    else:
        then = json.loads((BASES / f"{name}.json").read_text())["training"]["test"]["log_loss"]
        assert comparison.verdict == "better"
        assert comparison.test["log_loss"].base == pytest.approx(then, 1e-5)
    history.commit(frame.assign(member=frame.Churn), settings)
    assert history.compare("HEAD~2").verdict == "not_comparable"
    assert history.compare("HEAD~2").alarms[0].columns == ("member",)


CLEANING = """\
# logitlab
stages:
  clean: {cmd: cp raw.csv clean.csv, deps: [raw.csv], outs: [clean.csv]}
  prepare: {cmd: echo prepared, deps: [clean.csv], params: [data]}
"""


@pytest.mark.filterwarnings("ignore::DeprecationWarning:dvc")
def test_the_bases_cleaned_table_comes_from_the_cache_or_the_remote(history, tmp_path):
    (history.folder / "dvc.yaml").write_text(CLEANING)
    with Repo() as repo, repo.config.edit() as config:
        config["remote"]["storage"] = {"url": str(tmp_path / "remote")}
        config["core"]["remote"] = "storage"
    for frame in (FRAME, FRAME.assign(age=FRAME.age * 12)):
        frame.to_csv("raw.csv", index=False)
        history.fit(frame, None, "clean.csv")
        with Repo() as repo:
            repo.add("raw.csv")
            repo.reproduce()
            repo.push()
        commit(history.top)
    assert history.compare().verdict == "indistinguishable"
    shutil.rmtree(".dvc/cache")
    (history.folder / "clean.csv").unlink()
    assert missing_data() == []
    assert history.compare().verdict == "indistinguishable"
    shutil.rmtree(tmp_path / "remote")
    shutil.rmtree(".dvc/cache", ignore_errors=True)
    assert "The data is not here" in history.compare().cause
    (history.folder / "raw.csv").rename("clean.csv")
    assert missing_data() == ["raw.csv"]
    assert "differs in “age”. DVC's cache and remote lack" in history.compare().cause


def test_a_cross_table_gets_a_verdict(history):
    cases = customers(6000).assign(age=lambda frame: frame.age // 5)
    cells = cases[["age", "city", "member", "Churn"]].value_counts().reset_index()
    history.commit(cells, {"data.weight": "count", "features.learn": False})
    history.commit(None, {"data.weight": "count", "features.learn": False, "train.lambda": 1e5})
    assert history.compare().verdict == "worse"
