"""Held-out rows have no say in what they judge; and real tables reach their reference scores."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support import customers, shared, worked

from logitlab.analysis.mapped import Mapped
from logitlab.analysis.selected import Selected
from logitlab.analysis.sweep import Swept
from logitlab.analysis.training import Trained, fitted
from logitlab.dataset import splits
from logitlab.records import encode

QUICK = {"reduce.tsne_rows": 20, "select.trees": 5, "sweep.path_length": 10}
MODELS = [{}, {"features.learn": False}, {"features.learn": False, "features.splines": True}]


def bent_customers(rows):
    """With a curve and a pair to be learned."""
    frame, random = customers(rows), np.random.default_rng(1)
    score = ((frame.age - 50) / 12) ** 2 - 2 + frame.balance / 400 * (frame.member == "yes")
    return frame.assign(Churn=np.where(score + random.logistic(size=rows) > 0, "yes", "no"))


def whole(workspace, test=False):
    (batch,) = workspace.dataset.batches(test).each()
    return batch


@pytest.mark.parametrize("model", MODELS)
def test_test_rows_influence_nothing(model):
    frame = bent_customers(1200).assign(day=np.arange(1200) // 3)
    # By time, the split does not depend on the labels, so they can be changed too.
    settings = QUICK | model | {"data.id": "customer", "split.time": "day", "train.threshold": "f1"}
    before = worked(frame, "Churn", settings, "select-features")
    test = whole(before, test=True).row
    frame = frame.astype({"age": float})
    frame.loc[test[::2], ["age", "income", "city"]] = [None, 1e9, "Elsewhere"]
    frame.loc[test, "Churn"] = frame.Churn[test].map({"yes": "no", "no": "yes"})
    after = worked(frame, "Churn", settings, "select-features")
    for kind in (Mapped, Swept, Selected):
        assert encode(after.load(kind)) == encode(before.load(kind))
    ours, theirs = after.load(Trained), before.load(Trained)
    assert encode([ours.model, ours.odds]) == encode([theirs.model, theirs.odds])
    assert ours.test.scores.roc_auc < 0.5 < theirs.test.scores.roc_auc


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("nested", [True, False])
def test_a_fold_never_sees_its_own_labels(model, nested, monkeypatch):
    """Without nesting, λ and the size are chosen on all folds, and the test rows judge them."""
    monkeypatch.setattr(splits, "stratified_folds", lambda label, *_: np.arange(len(label)) % 5)
    frame = bent_customers(1500).drop(columns="customer")
    settings = QUICK | model | {"split.test_size": 0 if nested else 0.2}
    before = worked(frame, "Churn", settings, "select-features")
    batch = whole(before)
    fold = batch[batch.segment == 2]
    monkeypatch.setattr(splits, "stratified_test", lambda *_: ~np.isin(np.arange(1500), batch.row))
    frame.loc[fold.row, "Churn"] = np.where(frame.income[fold.row] > 3000, "yes", "no")
    after = worked(frame, "Churn", settings, "select-features")
    assert after.dataset.prepared.nested == nested

    def predictions(workspace, rows):
        study = workspace.problem.study(0.0)
        thetas = [workspace.load(Trained).model.theta]
        thetas += [workspace.load(kind).theta for kind in (Swept, Selected)] * nested
        scores = [
            fitted(workspace.problem, study.judge(1.0, theta)).score(rows) for theta in thetas
        ]
        return np.array([scored.raw for scored in scores]), workspace.load(Selected).boosted

    (ours, our_trees), (theirs, their_trees) = (predictions(side, fold) for side in (before, after))
    assert_allclose(ours, theirs, atol=0.02)
    in_fold = before.dataset.sample.segment == 2
    assert_allclose(our_trees[:, in_fold], their_trees[:, in_fold])
    others = batch[batch.segment == 1]
    assert np.abs(predictions(before, others)[0] - predictions(after, others)[0]).max() > 0.3


@pytest.mark.parametrize(("learn", "tables"), [(True, 6), (False, 12)])
def test_pure_noise_scores_at_chance(learn, tables):
    aucs, settings = [], QUICK | {"features.learn": learn, "split.test_size": 0}
    for seed in range(tables):
        frame = pd.DataFrame(np.random.default_rng(seed).normal(size=(100, 200))).add_prefix("x")
        workspace = worked(frame.assign(y=np.arange(100) % 2), "y", settings, "select-features")
        study = workspace.problem.study(0.0)
        fits = workspace.load(Trained).model, workspace.load(Swept), workspace.load(Selected)
        aucs.append([study.judge(1.0, fit.theta).cv.roc_auc for fit in fits])
    print(f"learn={learn}: trained, tuned, selected:", means := np.mean(aucs, axis=0))
    assert_allclose(means, 0.5, atol=0.06)


@pytest.mark.parametrize("number", range(9))
def test_real_tables_reach_their_reference_scores(number):
    index = shared("Telco-Customer-Churn.csv").with_name("index.json")
    table = json.loads(index.read_text())["tables"][number]
    target = table["target"] if isinstance(table["target"], str) else f"c{table['target'] + 1}"
    settings = {"split.test_size": 0, "features.learn": False, "train.profile_terms": 0}
    workspace = worked(shared(table["file"]), target, settings, "train-logreg")
    prepared = workspace.dataset.prepared
    assert prepared.train_rows == table["rows"]
    left_out = prepared.schema.left_out
    assert [name for name, why in left_out.items() if why != "constant"] == table["dropped"]
    assert workspace.load(Trained).model.cv.roc_auc > table["auc_range_3_seeds"][0] - 0.01
    if "auc_splines" in table and table["rows"] < 10_000:
        settings |= {"features.splines": True}
        workspace = worked(shared(table["file"]), target, settings, "sweep-lambda")
        tuned = workspace.problem.study(0.0).judge(1.0, workspace.load(Swept).theta)
        assert tuned.cv.roc_auc > table["auc_splines"] - 0.005
