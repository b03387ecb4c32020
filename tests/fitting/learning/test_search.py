"""What is real is found, and what is not is left out."""

import numpy as np
import pandas as pd
import pytest
from fitting.learning.truths import (
    kinds,
    labels,
    learned,
    loss,
    noise,
    normal,
    pairs,
    seeded,
    true_loss,
)
from sklearn.metrics import roc_auc_score

from logitlab import AdditiveLogit, Logit


@pytest.mark.parametrize("rows", [400, 4000])
def test_a_true_line_is_reported_as_a_line(rows):
    reported = []
    for random in seeded(10):
        X = normal(random, rows, 2).assign(even=random.uniform(-2, 2, rows).round(3))
        X["skewed"] = random.gamma(2, size=rows).round(3)
        effects = learned(X, labels(random, X @ [1.5, -0.8, 0.7, 0.6] - 1))
        reported += [effects.get(name) for name in X]
    assert reported.count("line") >= 0.9 * len(reported)


@pytest.mark.parametrize(("rows", "weak"), [(300, 0), (3000, 0), (3000, 8)])
def test_noise_is_seldom_kept_and_seldom_paired(rows, weak):
    """Beside `weak` real columns too, which earn their place only together."""
    kept, paired = [], []
    for random in seeded(20):
        X = normal(random, rows, 3 + weak)
        y = labels(random, X.x0 + np.sin(2 * X.x1) + X.x2**2 / 2 + X.iloc[:, 3:].sum(axis=1) / 10)
        idle = noise(random, rows, 15)
        effects = learned(X.join(idle), y)
        assert "x0" in effects
        kept += [name in effects for name in idle]
        paired.append(bool(pairs(effects)))
    assert np.mean(kept) <= 0.1
    assert np.mean(paired) <= 0.1


def test_pure_noise_scores_one_half_and_costs_nothing():
    aucs, costs, kept = [], [], []
    for random in seeded(10):
        X, y = noise(random, 2500, 20), random.integers(0, 2, 2500)
        fit = AdditiveLogit().fit(X[:500], y[:500])
        aucs.append(roc_auc_score(y[500:], fit.decision_function(X[500:])))
        costs.append(loss(fit, X[500:], y[500:]) / np.log(2))
        kept.append(len(kinds(fit)) / 20)
    assert np.mean(aucs) == pytest.approx(0.5, abs=0.01)
    assert np.mean(costs) < 1.01
    assert np.mean(kept) <= 0.1


def test_each_kind_of_effect_is_found_and_nearly_as_good_as_the_truth():
    random, rows = np.random.default_rng(0), 16_000
    X = normal(random, rows, 6).assign(ward=random.choice(list("abcd"), rows))
    truth = X.x0 + np.cos(2 * X.x1) + 1.5 * (X.x2 > 0.5) + X.x3 * X.x4
    truth += np.where(X.ward == "a", X.x5 + 1, -X.x5 / 3) - 1
    y = labels(random, truth)
    fit = AdditiveLogit().fit(X[:6000], y[:6000])
    effects = kinds(fit)
    assert [effects[name] for name in ("x0", "x1", "x2", "ward")] == [
        *("line", "curve", "curve", "levels")
    ]
    assert pairs(effects) == {frozenset({"x3", "x4"}), frozenset({"x5", "ward"})}
    assert loss(fit, X[6000:], y[6000:]) < 1.03 * true_loss(truth[6000:], y[6000:])


def test_a_pair_is_found_when_neither_column_matters_alone():
    random = np.random.default_rng(0)
    X = noise(random, 1500, 20)
    y = labels(random, 2 * ((X.noise0 > 0) == (X.noise3 == "yes")) - 1)
    assert pairs(learned(X, y)) == {frozenset({"noise0", "noise3"})}


def test_a_spiky_curve_does_not_roughen_a_smooth_one():
    turns = []
    for random in seeded(4):
        X = pd.DataFrame(random.integers(0, 60, (8000, 3)), columns=["fee", "tariff", "age"])
        spikes = random.normal(0, 1.5, (2, 60))
        y = labels(random, spikes[0, X.fee] + spikes[1, X.tariff] + 1 - ((X.age - 30) / 20) ** 2)
        effects = {effect.name: effect for effect in AdditiveLogit().fit(X, y).model_.effects}
        assert np.corrcoef(effects["fee"].table[0, :-1], spikes[0])[0, 1] > 0.95
        turns.append(np.count_nonzero(np.diff(np.diff(effects["age"].table[0, :-1]) > 0)))
    assert np.median(turns) <= 3  # the truth turns once


def test_many_weak_effects_are_kept_together():
    random = np.random.default_rng(0)
    X = normal(random, 5600, 80)
    truth = X @ random.normal(0, 0.15, 80)
    y = labels(random, truth)
    fit = AdditiveLogit().fit(X[:600], y[:600])
    ridge = Logit(1 / 0.15**2).fit(X[:600], y[:600])  # with the true prior
    assert loss(fit, X[600:], y[600:]) < 1.015 * loss(ridge, X[600:], y[600:])


@pytest.mark.parametrize(
    ("rows", "columns", "real", "slope", "seed"),
    [
        (2000, 500, 10, 0.5, 0),
        *((500, 500, 10, 0.6, seed) for seed in range(4)),
        (300, 10_000, 5, 1.2, 0),
    ],
)
def test_a_few_of_very_many_columns_score_as_a_tuned_lasso_does(rows, columns, real, slope, seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows + 1000, columns)).round(3)
    y = labels(random, slope * X[:, :real].sum(axis=1))
    lassos = (Logit(lam * rows**0.5, 1).fit(X[:rows], y[:rows]) for lam in (0.5, 0.75, 1.1, 1.6))
    # The lasso is tuned on the very rows that score it.
    best = max(roc_auc_score(y[rows:], lasso.decision_function(X[rows:])) for lasso in lassos)
    fit = AdditiveLogit().fit(X[:rows], y[:rows])
    assert roc_auc_score(y[rows:], fit.decision_function(X[rows:])) > best - 0.01


def test_lambda_of_one_is_about_the_best():
    losses = []
    for random in seeded(4):
        X = normal(random, 5000, 4).assign(shop=random.choice(list("abcdefghijklmnop"), 5000))
        by_shop = X.shop.map(dict(zip("abcdefghijklmnop", random.normal(0, 0.5, 16), strict=True)))
        y = labels(random, X.x0 + np.sin(2 * X.x1) + X.x2 * X.x3 + by_shop)
        fits = (AdditiveLogit(lam).fit(X[:1000], y[:1000]) for lam in (0.03, 1, 30))
        losses.append([loss(fit, X[1000:], y[1000:]) for fit in fits])
    assert (np.argmin(losses, axis=1) == 1).all()
