"""Effects and the sentences' numbers, on a table whose truth is known."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from support import QUICK_SETTINGS, worked

from logitlab.analysis.preparation import Preparation
from logitlab.analysis.shipped import Shipped
from logitlab.api.analysis import Analysis


@cache
def known():
    random, rows = np.random.default_rng(3), 5000
    table = pd.DataFrame(
        {
            "up": random.uniform(0, 100, rows),
            "down": random.normal(size=rows),
            "hill": random.uniform(-2, 2, rows),
            "gain": np.where(random.random(rows) < 0.93, 0, random.uniform(1000, 9000, rows)),
            "plan": random.choice(["basic", "plus", "top"], rows),
        }
    )
    table["shadow"] = table.up / 29 + random.normal(
        0, 0.6, rows
    )  # rises with `up`, and lowers the risk
    score = (
        table.up / 18 - table.down - 0.7 * table.hill**2 + table.gain / 2500 - 0.7 * table.shadow
    )
    score += table.plan.map({"basic": 0, "plus": 0.6, "top": 1.5}) - 1.5
    table["y"] = 1 * (random.random(rows) < expit(score))
    workspace = worked(table, "y", QUICK_SETTINGS | {"split.test_size": 0, "features.pairs": 0})
    views = {view.name: view for view in workspace.load(Shipped).effects}
    return table, views, workspace


def log_odds(rows):
    predictions = Analysis(known()[2]).model.predict(rows)
    return np.log(predictions.probability_1 / predictions.probability_0).to_numpy()


@pytest.mark.parametrize(
    ("column", "shape", "truth"),
    [
        ("up", "rises", lambda x: x / 18),
        ("down", "falls", lambda x: -x),
        ("hill", "peaks", lambda x: -0.7 * x**2),
        ("gain", "rises", lambda x: x / 2500),
    ],
)
def test_a_contrast_has_the_direction_and_size_of_the_model_and_of_the_truth(column, shape, truth):
    table, views, _ = known()
    contrast = views[column].contrast
    low, high = log_odds(table.iloc[[0, 0]].assign(**{column: [contrast.low, contrast.high]}))
    assert contrast.shape == shape
    assert contrast.log_odds.value == pytest.approx(high - low, abs=1e-4)
    assert (
        0
        < contrast.log_odds.low
        < truth(contrast.high) - truth(contrast.low)
        < contrast.log_odds.high
    )


def test_a_categorys_contrast_and_plain_rates():
    table, views, _ = known()
    view = views["plan"]
    (axis,), (evidence,) = view.axes, view.evidence
    assert [axis.labels[int(slot)] for slot in (view.contrast.low, view.contrast.high)] == [
        "basic",
        "top",
    ]
    by_plan = table.groupby("plan").y.agg(["mean", "size"]).loc[list(axis.levels)]
    assert evidence.share == pytest.approx(by_plan["size"] / len(table))
    assert evidence.log_odds[0] == pytest.approx(logit(by_plan["mean"]) - logit(table.y.mean()))


def test_only_the_overlapped_column_goes_against_its_plain_rate():
    overlaps = {name: view.overlap for name, view in known()[1].items()}
    assert {name: overlap.partner for name, overlap in overlaps.items() if overlap.is_reversed} == {
        "shadow": "up"
    }
    assert overlaps["down"].partner == ""


def test_the_effects_file_adds_up_to_the_predictions():
    table, _, workspace = known()
    found = Analysis(workspace)
    shares = {}
    for name, effect in found.tables["effects"].groupby("effect"):
        assert (effect.low < effect.log_odds).all() and (effect.log_odds < effect.high).all()
        if name == "plan":
            shares[name] = table.plan.map(effect.set_index("value").log_odds)
        else:
            shares[name] = np.interp(table[name], effect.value.astype(float), effect.log_odds)
    shares = pd.DataFrame(shares)
    assert shares.sum(axis=1).to_numpy() + found.model.intercept[0] == pytest.approx(
        log_odds(table), abs=1e-3
    )
    assert shares.mean().to_numpy() == pytest.approx(0, abs=1e-3)
    importance = found.tables["importance"].set_index("effect").importance
    assert importance.to_numpy() == pytest.approx(shares.std(ddof=0)[importance.index], rel=1e-3)
    assert importance.is_monotonic_decreasing


def test_the_columns_by_outcome_agree_with_pandas():
    table, _, workspace = known()
    summaries = {summary.column.name: summary for summary in workspace.load(Preparation).summaries}
    described = table.groupby("y").up.describe()
    assert summaries["up"].mean[1:] == pytest.approx(described["mean"])
    assert summaries["up"].sd[1:] == pytest.approx(described["std"])
    assert summaries["up"].quantiles[1:] == pytest.approx(described.iloc[:, 3:].to_numpy())
    assert summaries["plan"].levels["top"][1:] == pytest.approx(
        pd.crosstab(table.plan, table.y).loc["top"]
    )


def test_a_code_far_from_the_other_values_is_named_and_leaves_a_gap():
    random = np.random.default_rng(0)
    days = np.where(random.random(1500) < 0.8, 999, random.integers(0, 20, 1500))
    table = pd.DataFrame({"days": days, "y": random.random(1500) < np.where(days < 99, 0.6, 0.1)})
    (view,) = worked(table, "y", QUICK_SETTINGS).load(Shipped).effects
    assert view.contrast.low == 999 and view.contrast.high in range(20)
    (evidence,) = view.evidence
    between = (evidence.edges[:-1] > 20) & (evidence.edges[1:] < 999)
    assert np.diff(evidence.edges)[between].sum() > 900 and not evidence.histogram[between].any()
