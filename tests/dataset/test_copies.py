"""Copies of a row stay on one side of every split. Rows that are alike by chance need not."""

import numpy as np
import pandas as pd
import pytest
from support import prepared, worked

from logitlab.analysis.preparation import Preparation


def noise(rows=600, positives=40, seed=0):
    values = np.random.default_rng(seed).normal(size=(rows, 6)).round(3)
    return pd.DataFrame(values).add_prefix("x").assign(y=(np.arange(rows) < positives) * 1)


def oversampled(seed=0):
    frame = noise(seed=seed)
    return pd.concat([frame, *[frame[:40]] * 4]).sample(frac=1, random_state=seed)


def most_segments_of_a_row(frame, dataset):
    """The frame's index tells which rows are copies."""
    segment = pd.Series(dataset.store.get("marks-0")["segment"], frame.index)
    return segment.groupby(level=0).nunique().max()


@pytest.mark.parametrize(
    ("split", "data"),
    [({}, {}), ({}, {"id": "key"}), ({"group": "site"}, {"drop": ["key"]})],
    ids=["plain", "with fresh ids", "with groups of their own"],
)
def test_oversampled_rows_stay_together_and_are_counted(split, data):
    frame = oversampled().assign(key=[f"k{row}" for row in range(760)])
    if split:
        frame["site"] = np.arange(760) // 2
    dataset = prepared(frame, split=split, **data)
    assert most_segments_of_a_row(frame, dataset) == 1
    assert dataset.prepared.copies.tolist() == [0, 160]
    assert dataset.prepared.counts.all()


def test_a_table_that_was_appended_to_itself():
    frame = pd.concat([noise(positives=300)] * 2)
    dataset = prepared(frame)
    assert most_segments_of_a_row(frame, dataset) == 1
    assert dataset.prepared.copies.tolist() == [300, 300]


def test_oversampled_noise_scores_at_chance():
    scores = []
    for seed in range(4):
        settings = {"features.learn": False, "features.degree": 2}
        records = worked(oversampled(seed), "y", settings, "train-logreg").records.values()
        files = {name: content for record in records for name, content in record.files().items()}
        scores.append(files["metrics/train.json"]["cv"]["roc_auc"])
    assert np.mean(scores) < 0.58


@pytest.mark.parametrize("levels", [2, 3, 5])
def test_rows_of_a_few_codes_are_alike_by_chance(levels):
    codes = pd.DataFrame(np.random.default_rng(0).integers(0, levels, (900, 5))).add_prefix("q")
    workspace = worked(codes.assign(y=(codes.q0 > 0) * 1), "y", until="prepare")
    assert not workspace.dataset.prepared.copies.any()
    assert not workspace.dataset.prepared.groups
    assert not workspace.load(Preparation).repeated


def test_rows_that_are_alike_through_dependent_columns_are_no_repeats():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.choice(["no", "yes"], (4000, 12))).add_prefix("extra")
    table.iloc[:, 3:] = table.iloc[:, 3:].mask(
        is_basic := pd.Series(random.random(4000) < 0.2), "none", axis=0
    )
    table["fee"] = np.where(is_basic, random.integers(0, 40, 4000), random.integers(50, 9000, 4000))
    table["y"] = random.random(4000) < 0.2
    preparation = worked(table, "y", until="prepare").load(Preparation)
    assert preparation.repeated < 0.01 * preparation.tested
