"""Each setting changes a result, or is refused."""

from functools import cache

import numpy as np
import pytest
from support import customers, worked

from logitlab import UserError, records
from logitlab.runner.project import GATE
from logitlab.settings import keys

BASE = {
    "split.folds": 3,
    "features.learn": False,
    "sweep.path_length": 6,
    "select.trees": 3,
    "reduce.tsne_rows": 0,
}
WEIGHTED, TSNE = {"data.weight": "visits"}, {"reduce.tsne_rows": 12}
# By the first stage that must show it: the setting, its value, and what else it needs.
CHANGES = {
    "prepare": [
        ("seed", 1),
        ("data.positive", "no"),
        ("data.drop", "age"),
        ("data.keep", "age"),
        ("data.categorical", "visits"),
        ("data.verbatim", "city"),
        ("data.numeric", "row_id"),
        ("data.presence", "note"),
        ("data.derive", {"old": "age > 60"}),
        ("data.where", "age > 30"),
        ("data.id", "customer"),
        ("data.weight", "visits"),
        ("data.weight_kind", "survey", WEIGHTED),
        ("data.missing", 3),
        ("split.test_size", 0.3),
        ("split.folds", 4),
        ("split.group", "age"),
        ("split.time", "age"),
    ],
    "map-features": [
        ("data.reference", {"city": "New York"}),
        ("features.learn", True),
        ("features.splines", True),
        ("features.pairs", [["age", "member"]]),
        ("features.rising", "age"),
        ("features.falling", "age"),
        ("features.degree", 2),
        ("features.scale", False),
        ("features.max_levels", 2),
        ("select.keep", "member"),
    ],
    "train-logreg": [
        ("train.preset", "lasso"),
        ("train.lambda", 5),
        ("train.l1_ratio", 0.5),
        ("train.solver", "tnc"),
        ("train.max_steps", 1),
        ("train.class_weight", "balanced", {"data.where": "age > 35"}),
        ("train.threshold", "10%"),
        ("train.false_positive_cost", 5, {"train.threshold": "cost"}),
        ("train.false_negative_cost", 5, {"train.threshold": "cost"}),
        ("train.profile_terms", 0, {"data.derive": {"sure": "age > 75 and balance > 0"}}),
    ],
    "sweep-lambda": [
        ("sweep.lambdas", [2]),
        ("sweep.path_length", 4),
        ("sweep.path_range", [1, 2]),
        ("sweep.rule", "one_se", {"sweep.path_length": 20}),
    ],
    "select-features": [("select.rule", "best"), ("select.trees", 9), ("select.rows", 100)],
    "reduce-dim": [
        ("reduce.space", "terms", {"features.degree": 2}),
        ("reduce.components", 2),
        ("reduce.outlier_distance", 1),
        ("reduce.tsne_rows", 12),
        ("reduce.perplexity", 2, TSNE),
    ],
    "report": [("report.model", "tuned"), ("report.by", "city"), ("diff.min_change", 0.5)],
}
# What this table has no use for.
REFUSED = {
    "dataset": "titanic",
    "data.path": "other.csv",
    "data.target": "member",
    "data.names": ["a"],
    "data.header": False,
    "data.encoding": "cp1252",
    "data.separator": "tab",
    "data.sheet": "Sheet1",
    "features.preset": "none",
    "diff.score": "brier",
    "diff.fail_on": "worse",
    "engine.kind": "dask",
    "engine.workers": 2,
    "engine.timeout": 1,
    "engine.max_cells": 100,
}
# They answer a question about a cell's text, or name a cluster, and are tested there.
ELSEWHERE = ["data.decimal", "data.dayfirst", "data.percent", "engine.address"]


@cache
def table():
    frame, random = customers(240), np.random.default_rng(1)
    frame.loc[:19, "city"] = frame.city[:20].str.upper()
    note = np.where(random.random(240) < 0.5, random.integers(0, 9, 240), np.nan)
    return frame.assign(visits=random.integers(1, 6, 240), row_id=range(240), note=note)


def results(stage, settings):
    *_, last = (
        record
        for kind, record in worked(table(), "Churn", BASE | settings, stage).records.items()
        if kind.__name__ != "Publication"
    )
    return records.encode(last)


def test_every_setting_is_here():
    changed = [key for changes in CHANGES.values() for key, *_ in changes]
    assert sorted([*changed, *REFUSED, *ELSEWHERE]) == sorted(keys())
    assert set(GATE) <= set(REFUSED)


@pytest.mark.parametrize("stage", CHANGES)
def test_a_setting_changes_the_result(stage):
    usual = results(stage, {})
    assert results(stage, {}) == usual
    ignored = [
        key
        for key, value, *needs in CHANGES[stage]
        if results(stage, dict(*needs) | {key: value})
        == (results(stage, *needs) if needs else usual)
    ]
    assert ignored == []


@pytest.mark.parametrize("key", REFUSED)
def test_or_it_is_refused(key):
    with pytest.raises(UserError):
        results("map-features", {key: REFUSED[key]})
