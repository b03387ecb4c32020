"""Seeded simulations. `pytest -s` prints the figures that docs/methods.md quotes."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from support import worked

from logitlab.analysis.training import Trained, fitted
from logitlab.blocks import Blocks
from logitlab.dataset.batch import Batch
from logitlab.scoring import intervals
from logitlab.scoring.assessment import Rows, assess, resampled
from logitlab.scoring.scores import Scored, predicted

NAMES = ("roc_auc", "log_loss", "accuracy")


class Column:
    """A model whose log odds are a column of the table."""

    typical = np.zeros(1)

    def __init__(self, name="z"):
        self.name = name

    def score(self, batch):
        raw = batch.frame[self.name][None]
        return Scored(raw, predicted(raw), batch.label, batch.weight, batch.group)


def draw(random, groups, size=1):
    z = random.normal(0, 2, groups)
    return {"z": z.repeat(size)}, (random.random(groups) < expit(z)).repeat(size).astype(int)


def rows_of(frame, label, group=None, seed=0):
    group = None if group is None else group.astype(np.uint64)
    batch = Batch(frame, label, 0 * label, np.arange(len(label)), np.ones(len(label)), group)
    return Rows(Blocks.of([batch]), len(label), 0 if group is None else len(set(group)), seed)


def verdict(frame, label, group, seed):
    rows, models = rows_of(frame, label, group, seed), [Column("a"), Column("b")]
    (batch,) = rows.batches.each()
    a, b = (model.score(batch).tally().scores().log_loss for model in models)
    change = intervals.difference(b - a, resampled(models, rows, ["log_loss"])["log_loss"])
    return intervals.judge(change, 0.001)


@pytest.mark.parametrize(("groups", "size"), [(114, 1), (60, 4)])
def test_score_intervals_cover(groups, size):
    random, covered = np.random.default_rng(0), []
    (everyone,) = rows_of(*draw(random, 10**6)).batches.each()
    truth = Column().score(everyone).tally().scores()
    for trial in range(400):
        group = np.arange(groups).repeat(size) if size > 1 else None
        ours = assess(Column(), rows_of(*draw(random, groups, size), group, trial))
        ends = [(ours.overall[name], getattr(truth, name)) for name in NAMES]
        ends += [(ours.calibration.slope, 1.0)]
        covered.append([interval.low <= true <= interval.high for interval, true in ends])
    print(groups, size, (*NAMES, "slope"), shares := np.mean(covered, axis=0))
    assert shares.min() > 0.92 and shares.max() < 0.98


def test_a_runs_intervals_cover_its_models_true_scores():
    random, covered = np.random.default_rng(0), []
    population, labels = draw(random, 50_000)
    (everyone,) = rows_of(population, labels).batches.each()
    everyone.segment[:] = -1
    for trial in range(120):
        frame, label = draw(random, 300)
        settings = {"seed": trial, "split.test_size": 0.4, "split.folds": 2}
        workspace = worked(pd.DataFrame(frame).assign(y=label), "y", settings, "train-logreg")
        trained = workspace.load(Trained)
        truth = fitted(workspace.problem, trained.model).score(everyone).tally().scores()
        ends = [(trained.test.overall[name], getattr(truth, name)) for name in NAMES]
        covered.append([interval.low <= true <= interval.high for interval, true in ends])
        slope = trained.odds.ratios[1]
        covered[-1].append(slope.low <= 1 <= slope.high)
    print("whole runs", (*NAMES, "odds ratio"), shares := np.mean(covered, axis=0))
    assert shares.min() > 0.89 and 0.92 < shares.mean() < 0.98


def test_one_group_gives_no_verdict_and_three_give_no_false_ones():
    random, group, verdicts = np.random.default_rng(0), np.arange(60) % 3, []
    for trial in range(200):
        frame, label = draw(random, 60)
        pair = {name: frame["z"] + random.normal(0, 1, 3)[group] for name in "ab"}
        verdicts.append(verdict(pair, label, group, trial))
    assert np.mean(np.array(verdicts) != "indistinguishable") < 0.075
    assert verdict(pair | {"b": -frame["z"]}, label, 0 * group, 0) == "indistinguishable"


def test_equally_good_models_differ_one_time_in_twenty():
    random, verdicts = np.random.default_rng(0), []
    for trial in range(600):
        frame, label = draw(random, 114)
        pair = {name: frame["z"] + random.normal(0, 0.7, 114) for name in "ab"}
        verdicts.append(verdict(pair, label, None, trial))
    print("called different:", share := np.mean(np.array(verdicts) != "indistinguishable"))
    assert 0.03 < share < 0.075


@pytest.mark.parametrize(("size", "grouped"), [(1, False), (1, True), (5, True)])
def test_on_many_rows_the_interval_is_that_of_the_independent_cases(size, grouped):
    cases = 60_000 // size
    frame, label = draw(np.random.default_rng(0), cases, size)
    group = np.arange(cases).repeat(size) if grouped else None
    ours = assess(Column(), rows_of(frame, label, group))
    losses = np.logaddexp(0, (1 - 2 * label) * frame["z"])
    for interval, spread in (
        (ours.overall["log_loss"], losses.std()),
        (ours.calibration.mean_observed, label.std()),
    ):
        assert interval.high - interval.low == pytest.approx(3.92 * spread / cases**0.5, rel=0.12)


@pytest.mark.parametrize("classes", [2, 4])
def test_auc_resampled_to_first_order_moves_as_if_ranked_anew(classes, monkeypatch):
    random = np.random.default_rng(0)
    label = random.choice(classes, 600, p=[1 - 0.1 * (classes - 1), *[0.1] * (classes - 1)])
    raw = (random.normal(size=(classes, 600)) + 1.5 * (label == np.arange(classes)[:, None])).round(
        1
    )
    scored = Scored(raw if classes > 2 else raw[1:], label, label, random.uniform(0.5, 2, 600))
    linear = intervals.deviations([scored], ["roc_auc"], 600, 0)["roc_auc"][0]
    monkeypatch.setattr(intervals, "MOST_RANKED_ROWS", 600)
    ranked = intervals.deviations([scored], ["roc_auc"], 600, 0)["roc_auc"][0]
    assert 0 < (linear - ranked).std() < 0.1 * ranked.std()
