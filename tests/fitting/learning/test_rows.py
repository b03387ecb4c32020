"""The learner on rows of every sort: classes, weights, groups, wild values and many levels."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from fitting.learning.truths import kinds, labels, learned, loss, noise, normal, pairs, seeded
from numpy.testing import assert_allclose
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.preprocessing import OneHotEncoder

from logitlab import AdditiveLogit


def bent(rows=1500, seed=0):
    random = np.random.default_rng(seed)
    X = normal(random, rows, 3).assign(ward=random.choice(list("abc"), rows))
    return X, labels(random, X.x0**2 - 1 + X.x1 * (1 + X.x2) + (X.ward == "a")), random


def test_several_classes_get_curves_and_pairs():
    lines, false_pairs, kept = [], [], []
    for random in seeded(12):
        X = normal(random, 9000, 4).join(idle := noise(random, 9000, 5))
        truth = np.column_stack([X.x0**2 - 1, X.x1, X.x2 * X.x3, np.zeros(9000)])
        y = (truth + random.gumbel(size=truth.shape)).argmax(axis=1)
        fit = AdditiveLogit().fit(X[:3000], y[:3000])
        effects = kinds(fit)
        assert (effects["x0"], effects["x2 × x3"]) == ("curve", "pair")
        best = log_loss(y[3000:], softmax(truth[3000:], axis=1))
        assert loss(fit, X[3000:], y[3000:]) < 1.03 * best
        lines.append(effects["x1"] == "line")
        false_pairs.append(len(pairs(effects)) > 1)
        kept += [name in effects for name in idle]
    assert np.mean(lines) >= 0.9
    assert np.mean(false_pairs) <= 0.1
    assert np.mean(kept) <= 0.1


def test_a_count_equals_copies_of_its_row():
    X, y, random = bent()
    counts = random.integers(0, 4, len(X))
    X = X.round(1)  # or a copy would make a rare value common enough to be a knot
    counted = AdditiveLogit(weight_kind="counts").fit(X, y, sample_weight=counts)
    copied = AdditiveLogit(weight_kind="counts").fit(
        X.loc[X.index.repeat(counts)], y.repeat(counts)
    )
    assert kinds(counted) == kinds(copied)
    assert np.abs(counted.predict_proba(X) - copied.predict_proba(X)).mean() < 0.002


def test_survey_weights_have_no_scale_and_prove_no_noise():
    kept = []
    for random in seeded(8):
        X = noise(random, 1000, 15).assign(x=random.normal(size=1000))
        y, weight = labels(random, X.x), random.lognormal(0, 1, 1000)
        fit = AdditiveLogit().fit(X, y, sample_weight=1000 * weight)
        kept.append((len(kinds(fit)) - 1) / 15)
    assert np.mean(kept) <= 0.1
    rescaled = AdditiveLogit().fit(X, y, sample_weight=weight / 1000)
    assert_allclose(fit.predict_proba(X), rescaled.predict_proba(X), atol=1e-4)


def test_what_only_tells_groups_apart_is_no_effect():
    told, untold = [], []
    for random in seeded(8):
        patient = np.arange(150).repeat(12)
        X = noise(random, 150, 10).iloc[patient].assign(dose=random.normal(size=1800))
        y = labels(random, X.dose + random.normal(0, 2, 150)[patient])
        effects = kinds(AdditiveLogit().fit(X, y, groups=patient))
        assert "dose" in effects
        told.append(len(effects) - 1)
        untold.append(len(learned(X, y, pairs=0)) - 1)
    assert np.mean(told) <= 1.5
    assert np.mean(untold) > 5


@pytest.mark.parametrize(
    ("wild", "share"), [(1e9, 0.001), (1e9, 0.01), (-999, 0.04), (1e150, 0.003)]
)
def test_wild_values_do_no_harm(wild, share):
    random = np.random.default_rng(0)
    X = 10 + normal(random, 6000, 2)
    y = labels(random, 2 * (X.x0 - 10))
    is_wild = random.random(6000) < share
    clean = AdditiveLogit().fit(X[:3000], y[:3000])
    spoilt = AdditiveLogit().fit(X.assign(x0=X.x0.mask(is_wild, wild))[:3000], y[:3000])
    assert loss(spoilt, X[3000:], y[3000:]) < 1.015 * loss(clean, X[3000:], y[3000:])


def test_units_and_the_order_of_rows_and_columns_change_nothing():
    X, y, random = bent()
    expected = AdditiveLogit().fit(X, y).predict_proba(X)
    other, order = (
        X.assign(x0=X.x0 * 1e-6, x1=X.x1 * 1e4 + 1e7).iloc[:, ::-1],
        random.permutation(1500),
    )
    fit = AdditiveLogit().fit(other.iloc[order], y[order])
    assert_allclose(fit.predict_proba(other), expected, atol=0.005)


def test_a_gap_has_an_effect_of_its_own():
    X, _, random = bent(3000)
    is_gap = random.random(3000) < 0.2
    y = labels(random, np.where(is_gap, 2, X.x0))
    fit = AdditiveLogit().fit(X.assign(x0=X.x0.mask(is_gap)), y)
    assert fit.decision_function(X.assign(x0=np.nan)).mean() == pytest.approx(2, abs=0.3)


@pytest.mark.parametrize("positives", [1, 6])
def test_very_few_positives_give_modest_probabilities(positives):
    X = noise(np.random.default_rng(0), 500, 10)
    fit = AdditiveLogit().fit(X, np.arange(500) < positives)
    assert fit.predict_proba(X)[:, 1].max() < 0.3


def test_separated_classes_give_finite_log_odds():
    X = normal(np.random.default_rng(0), 400, 3)
    fit = AdditiveLogit().fit(X, X.x0 > 0)
    assert fit.score(X, X.x0 > 0) > 0.98
    assert np.abs(fit.decision_function(X)).max() < 200


def test_thousands_of_levels_are_shrunk_as_the_true_prior_would_in_little_memory():
    random, rows = np.random.default_rng(0), 40_000
    zone, shop = random.integers(0, 3000, rows), random.integers(0, 1000, rows)
    X = pd.DataFrame(
        {"zone": np.char.add("z", zone.astype(str)), "shop": np.char.add("s", shop.astype(str))}
    )
    y = labels(random, random.normal(size=3000)[zone] + random.normal(size=1000)[shop])
    X["idle"] = np.char.add("n", random.integers(0, 1000, rows).astype(str))
    tracemalloc.start()
    fit = AdditiveLogit().fit(X[:30_000], y[:30_000])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6  # one dense Hessian would take 200 MB, and the design 1.2 GB

    hot = OneHotEncoder().fit_transform(X[["zone", "shop"]])
    ridge = LogisticRegression().fit(hot[:30_000], y[:30_000])
    auc = roc_auc_score(y[30_000:], fit.decision_function(X[30_000:]))
    assert auc > roc_auc_score(y[30_000:], ridge.decision_function(hot[30_000:])) - 0.003
    assert set(kinds(fit)) == {"zone", "shop"}
    assert len(fit.model_.axes["zone"].levels) == (X.zone[:30_000].value_counts() >= 5).sum()
