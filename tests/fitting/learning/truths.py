"""Made-up tables whose true log odds are known, and what a fit makes of them."""

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.metrics import log_loss

from logitlab import AdditiveLogit


def normal(random, rows, columns, prefix="x"):
    return pd.DataFrame(random.normal(size=(rows, columns)).round(4)).add_prefix(prefix)


def noise(random, rows, columns):
    """Numbers, skewed numbers, counts, flags and categories, in turn."""
    kinds = [
        lambda: random.normal(size=rows).round(3),
        lambda: random.lognormal(size=rows).round(3),
        lambda: random.poisson(3, rows),
        lambda: random.choice(["no", "yes"], rows),
        lambda: random.choice(list("abcdef"), rows),
    ]
    return pd.DataFrame({f"noise{at}": kinds[at % len(kinds)]() for at in range(columns)})


def labels(random, log_odds):
    return (np.asarray(log_odds) + random.logistic(size=len(log_odds)) > 0).astype(int)


def kinds(fit):
    """Of each effect, by its name."""
    return {effect.name: effect.kind for effect in fit.model_.effects}


def learned(X, y, **parameters):
    return kinds(AdditiveLogit(**parameters).fit(X, y))


def pairs(effects):
    return {frozenset(name.split(" × ")) for name, kind in effects.items() if kind == "pair"}


def loss(fit, X, y):
    return log_loss(y, fit.predict_proba(X))


def true_loss(log_odds, y):
    return log_loss(y, expit(log_odds))


def seeded(count, first=0):
    return map(np.random.default_rng, range(first, first + count))
