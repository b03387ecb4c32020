"""Held-out rows have no say in what they judge; and real tables reach their reference scores."""

import json
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import build, customers, shared, synthetic

from logitlab.evaluation.scores import held_out
from logitlab.evaluation.splits import TEST, Folds, stratified_folds
from logitlab.evaluation.study import Study
from logitlab.evaluation.training import train
from logitlab.evaluation.tuning import select, tune
from logitlab.logistic.design import Design
from logitlab.logistic.path import lambda_grid
from logitlab.selection.rankings import elimination_sizes


def choices(study, length=10):
    tuning = tune(study, lambda_grid(study.objective(1.0), length), False)
    auc = partial(held_out, study.design, score="roc_auc")
    return tuning, select(study, tuning.chosen, elimination_sizes(study.design.terms), auc, False)


def test_test_rows_influence_nothing(tmp_path):
    frame, settings = (
        customers(),
        {"features": {"splines": True}, "target": "Churn", "id": "customer"},
    )
    before = build(frame, tmp_path, **settings)
    frame.loc[before.parts == TEST, ["age", "income", "city", "Churn"]] = [
        None,
        1e9,
        "Elsewhere",
        "no",
    ]
    after = build(frame, tmp_path, **settings)
    assert after.mapping == before.mapping
    for ours, theirs in zip(choices(before.study), choices(after.study), strict=True):
        assert_array_equal(ours.theta, theirs.theta)


def test_a_nested_fold_never_sees_its_own_labels():
    X, y = synthetic(150, 12)
    part = np.arange(150) % 5
    flipped = np.where(part == 2, 1 - y, y)
    before, after = (
        choices(Study(Design.from_arrays(X, each, part=part), Folds.of(5), nested=True))
        for each in (y, flipped)
    )
    for ours, theirs in zip(before, after, strict=True):
        assert_allclose(ours.theta[3], theirs.theta[3], atol=1e-4)
        assert np.abs(ours.theta[0] - theirs.theta[0]).max() > 0.1


def test_pure_noise_scores_at_chance():
    found = []
    for seed in range(6):
        X, y = np.random.default_rng(seed).normal(size=(100, 2000)), np.arange(100) % 2
        study = Study(
            Design.from_arrays(X, y, part=stratified_folds(y, 5, seed).astype(int)),
            Folds.of(5),
            nested=True,
        )
        fits = [train(study, 1.0).solution, *choices(study, 6)]
        found.append([study.assess(1.0, each.theta).candidate.cv.roc_auc for each in fits])
    print("trained, tuned, selected:", means := np.mean(found, axis=0))
    assert_allclose(means, 0.5, atol=0.06)


@pytest.mark.parametrize("number", range(9))
def test_real_tables_reach_their_reference_scores(number, tmp_path):
    table = json.loads(shared("index.json").read_text())["tables"][number]
    target = table["target"] if isinstance(table["target"], str) else f"c{table['target'] + 1}"
    settings = {"target": target, "split": {"test_size": 0}}
    built = build(shared(table["file"]), tmp_path, **settings)
    assert built.store.prepared.train_rows == table["rows"]
    left_out = built.store.prepared.schema.left_out
    assert [name for name, why in left_out.items() if why != "constant"] == table["dropped"]
    study = built.study
    assert (
        study.assess(1.0, train(study, 1.0).solution.theta).candidate.cv.roc_auc
        > table["auc_range_3_seeds"][0] - 0.01
    )
    if "auc_splines" in table:
        study = build(shared(table["file"]), tmp_path, {"splines": True}, **settings).study
        tuning = tune(
            study, lambda_grid(study.objective(1.0), 12 if table["rows"] > 5000 else 40), False
        )
        assert study.assess(1.0, tuning.theta).candidate.cv.roc_auc > table["auc_splines"] - 0.005
