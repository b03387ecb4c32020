"""The tables that are timed. Real ones come from LOGITLAB_DATA."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_digits
from sklearn.preprocessing import scale


def generated(rows, columns, seed=0):
    """Every pair of columns has a correlation of 0.5."""
    random = np.random.default_rng(seed)
    X = random.standard_normal((rows, columns))
    X += random.standard_normal((rows, 1))
    X *= 0.5**0.5
    weights = np.random.default_rng(columns).normal(size=columns) * 2 / columns**0.5
    return X, (X @ weights + random.logistic(size=rows) > 0).astype(int)


def generated_frame(rows, columns, seed=0):
    X, y = generated(rows, columns, seed)
    return pd.DataFrame(X.round(5)).add_prefix("x").assign(y=y)


def many_classes(rows, columns, classes):
    X, random = generated(rows, columns)[0], np.random.default_rng(1)
    scores = X @ random.normal(size=(columns, classes)) / 2
    y = (scores + random.gumbel(size=scores.shape)).argmax(axis=1)
    return pd.DataFrame(X.round(5)).add_prefix("x").assign(y=np.char.add("k", y.astype(str)))


def many_levels(rows, *levels):
    """Five numbers, and a category with each count of `levels`."""
    X, random = generated(rows, 5)[0], np.random.default_rng(1)
    frame, score = pd.DataFrame(X.round(5)).add_prefix("x"), X[:, 0]
    for count in levels:
        level = random.integers(count, size=rows)
        frame[f"of_{count}"] = np.char.add("v", level.astype(str))
        score = score + random.normal(0, 0.7, count)[level]
    return frame.assign(y=(score + random.logistic(size=rows) > 0).astype(int))


def real(name):
    paths = sorted(Path(os.environ.get("LOGITLAB_DATA", "data/raw")).rglob(name))
    return paths[0].absolute() if paths else None


def encoded(name, target, **options):
    if not (path := real(name)):
        return None
    frame = pd.read_csv(path, **options).dropna()
    y = np.unique(frame.pop(target), return_inverse=True)[1]
    numbers = frame.select_dtypes("number").columns
    frame[numbers] = scale(frame[numbers])
    return np.ascontiguousarray(pd.get_dummies(frame), float), y


TABLES = {
    "1000x30": lambda: generated(1000, 30),
    "20000x100": lambda: generated(20_000, 100),
    "100000x50": lambda: generated(100_000, 50),
    "5000x500": lambda: generated(5000, 500),
    "colon": lambda: encoded("colon.csv", "Class"),
    "adult": lambda: encoded("adult.data", 14, header=None),
    "digits": lambda: (scale(load_digits().data), load_digits().target),
    # Added after the solver was designed, as a check on it.
    "7000x70": lambda: generated(7000, 70),
    "bank": lambda: encoded("bank-additional.csv", "y", sep=";"),
    "sonar": lambda: encoded("sonar.csv", 60, header=None),
}


def tables(case, names=TABLES):
    for name in names:
        if case in name:
            if table := TABLES[name]():
                yield name, *table
            else:
                print(f"{name}: skipped, as it is not under LOGITLAB_DATA")
