"""Seeded simulations. `pytest -s` prints the figures that docs/methods.md quotes."""

import numpy as np
import pytest
from scipy.special import expit

from logitlab.compare.comparison import Comparison, score_pair
from logitlab.compare.held_out import HeldOut
from logitlab.errors import UserError
from logitlab.evaluation import intervals
from logitlab.evaluation.intervals import Rows, Scorer
from logitlab.logistic.design import Design
from logitlab.logistic.firth import firth
from logitlab.logistic.inference import maximum_likelihood
from logitlab.logistic.objective import Objective
from logitlab.logistic.path import fit

NAMES = ("roc_auc", "log_loss", "accuracy")


def draw(random, groups, size):
    z = np.repeat(random.normal(0, 2, groups), size)
    return z[None], np.repeat(random.random(groups) < expit(z[::size]), size).astype(int)


@pytest.mark.parametrize(("groups", "size"), [(114, 1), (60, 4)])
def test_score_intervals_cover(groups, size):
    random = np.random.default_rng(0)
    raw, label = draw(random, 10**6, 1)
    truth = {name: Scorer(raw, 0.5, label)(name, np.ones((1, 10**6)))[0] for name in NAMES}
    covered = []
    for trial in range(400):
        raw, label = draw(random, groups, size)
        rows = Rows(label, np.ones(len(label)), np.arange(len(label)) // size if size > 1 else None)
        scorer = Scorer(raw, 0.5, label)
        moves = intervals.deviations([scorer], NAMES, rows, len(label), trial)
        found = {
            name: intervals.interval(scorer(name, rows.weight[None])[0], moves[name][0])
            for name in NAMES
        }
        covered.append([found[name].low <= truth[name] <= found[name].high for name in NAMES])
    print(groups, size, dict(zip(NAMES, shares := np.mean(covered, axis=0), strict=True)))
    assert shares.min() > 0.92 and shares.max() < 0.98


def test_one_test_group_gives_no_verdict_and_three_give_no_false_ones():
    random, verdicts = np.random.default_rng(0), []
    for trial in range(200):
        raw, label = draw(random, 60, 1)
        group = np.arange(60) % 3
        pair = [raw + random.normal(0, 1, 3)[group] for _ in range(2)]
        score_pair(
            found := Comparison("a", "b", 0.001),
            HeldOut(pair, [0.5, 0.5], Rows(label, np.ones(60), group)),
            trial,
        )
        verdicts.append(found.verdict != "indistinguishable")
    assert np.mean(verdicts) < 0.075
    with pytest.raises(UserError, match="one group"):
        score_pair(found, HeldOut(pair, [0.5, 0.5], Rows(label, np.ones(60), 0 * group)), 0)


def test_a_sample_of_the_rows_gives_the_interval_of_all():
    raw, label = draw(np.random.default_rng(0), 2000, 1)

    def spread(rows):
        scorer = Scorer(raw[:, :rows], 0.5, label[:rows])
        return intervals.deviations(
            [scorer], ["roc_auc"], Rows(label[:rows], np.ones(rows)), 2000, 0
        )["roc_auc"].std()

    assert spread(500) == pytest.approx(spread(2000), rel=0.2)


def test_equally_good_models_differ_one_time_in_twenty():
    random, verdicts = np.random.default_rng(0), []
    for trial in range(600):
        raw, label = draw(random, 114, 1)
        pair = [raw + random.normal(0, 0.7, raw.shape) for _ in range(2)]
        score_pair(
            found := Comparison("a", "b", 0.001),
            HeldOut(pair, [0.5, 0.5], Rows(label, np.ones(114))),
            trial,
        )
        verdicts.append(found.verdict)
    print("called different:", share := np.mean(np.array(verdicts) != "indistinguishable"))
    assert 0.03 < share < 0.075


@pytest.mark.parametrize(("method", "rows", "trials"), [("wald", 200, 400), ("profile", 30, 200)])
def test_odds_ratio_intervals_cover(method, rows, trials):
    random, covered, slopes = np.random.default_rng(0), [], np.eye(3)[1:]
    for _ in range(trials):
        X = random.normal(size=(rows, 2))
        design = Design.from_arrays(X, (random.random(rows) < expit(X @ [2.0, 0.0])).astype(int))
        if method == "wald":
            found = maximum_likelihood(
                design, fit(Objective.of(design, 0.0)).theta[0], slopes, False
            )
        else:
            found = firth(design, slopes, 2)
        covered.append((found.low <= [2, 0]) & (found.high >= [2, 0]))
    print(method, share := np.mean(covered))
    assert 0.92 < share < 0.98
