"""How often a verdict calls two models different: by the test rows alone, and with the folds.

The labels follow four of 24 normal columns, with log odds x₀ + x₁/2 + x₂/2 + x₃/4 − 1. The
case `learned` fits the default model instead of a plain one.
"""

import numpy as np
import pandas as pd
from scipy.special import expit

from logitlab.analysis.training import Trained, fitted
from logitlab.api.analysis import work
from logitlab.compare.verdict import judged, over_folds, paired, weighed
from logitlab.scoring.intervals import judge
from logitlab.scoring.scores import Scored, predicted

TRUE, FOLDS, LEAST = [0, 1, 2, 3], 5, 0.001
# The first model's columns, the second's, and the second's λ for each row.
EQUAL = {
    "a column for one as good": ([0, 1, 3], [0, 2, 3], 0.0),
    "ten noise columns for ten others": ([*TRUE, *range(4, 14)], [*TRUE, *range(14, 24)], 0.0),
}
WORSE = {
    "a weak column dropped": (TRUE, [0, 1, 2], 0.0),
    "a fair column dropped": (TRUE, [0, 1, 3], 0.0),
    "twenty noise columns added": (TRUE, list(range(24)), 0.0),
    "λ raised to a tenth of the rows": (TRUE, TRUE, 0.1),
}


def log_odds(X, y, trained, lam):
    """(fits, rows), of ridge fits to the rows that `trained` (fits, rows) marks."""
    X = np.c_[np.ones(len(X)), X]
    theta, penalty = np.zeros((len(trained), X.shape[1])), lam * np.diag(np.arange(X.shape[1]) > 0)
    for _ in range(6):
        p = expit(theta @ X.T)
        hessian = (X.T * (trained * p * (1 - p))[:, None]) @ X + penalty
        gradient = (trained * (p - y)) @ X + theta @ penalty
        theta -= np.linalg.solve(hessian, gradient[..., None])[..., 0]
    return theta @ X.T


def verdicts(random, rows, first, second, lam):
    """On one new table: by the test rows alone, and as `logitlab diff` gives it."""
    X = random.normal(size=(rows, 24))
    y = (random.random(rows) < expit(X[:, TRUE] @ [1, 0.5, 0.5, 0.25] - 1)).astype(int)
    tested = rows // 5
    fold = np.r_[np.full(tested, -1), np.arange(rows - tested) % FOLDS]
    trained = (fold >= 0) & (fold != np.arange(-1, FOLDS)[:, None])
    fits = log_odds(X[:, first], y, trained, 1), log_odds(X[:, second], y, trained, lam * rows or 1)
    base, other = (
        Scored(raw[:1, :tested], predicted(raw[:1, :tested]), y[:tested], np.ones(tested))
        for raw in fits
    )
    before, after = (np.logaddexp(0, raw) - y * raw for raw in fits)
    changes = np.array([(after - before)[1 + at, fold == at].mean() for at in range(FOLDS)])
    return both_rules(base, other, changes, rows, is_learned=False)


def both_rules(base, other, changes, rows, is_learned):
    tested = len(base)
    test = paired(base, other, np.arange(tested), 0, ["log_loss"])["log_loss"]
    cv = over_folds(changes, rows - tested, test.difference, tested, is_learned)
    evidence = weighed("log_loss", test, tested, cv, rows - tested)
    return judge(test.difference, LEAST), judged("log_loss", evidence, test, LEAST)


def rates(change, rows, tables):
    """The share of verdicts that tell a difference, or that catch the worse model."""
    random = np.random.default_rng([rows, *change.encode()])
    given = [verdicts(random, rows, *(EQUAL | WORSE)[change]) for _ in range(tables)]
    return np.isin(given, ["worse", "better"] if change in EQUAL else ["worse"]).mean(axis=0)


def learned(frame, columns):
    """The default model's test rows, and its folds' log losses."""
    workspace = work(frame, "y", {"data.keep": list(columns)}, until="train-logreg")
    model = workspace.load(Trained).model
    test = fitted(workspace.problem, model).score(workspace.dataset.test_sample)
    return test, np.array([fold.log_loss for fold in model.folds])


def learned_rates(shape, rows=800, tables=120):
    """With log odds a + shape(b) + shape(c): b swapped for c, and b dropped."""
    random, given = np.random.default_rng(0), []
    for _ in range(tables):
        frame = pd.DataFrame(random.normal(size=(rows, 6)).round(3), columns=list("abcdef"))
        frame["y"] = (random.logistic(size=rows) < frame.a + shape(frame.b) + shape(frame.c)) * 1
        (base, before), *others = (learned(frame, kept) for kept in ("abde", "acdf", "ade"))
        given.append([both_rules(base, test, after - before, rows, True) for test, after in others])
    swapped, dropped = np.swapaxes(given, 0, 1)
    return (swapped != "indistinguishable").mean(axis=0), (dropped == "worse").mean(axis=0)


def main(case):
    print("| Change | Rows | Test rows alone | With the folds |\n|---|---|---|---|")
    if case == "learned":
        for name, shape in (("line", lambda x: x / 2), ("curve", lambda x: 0.7 * np.sin(2 * x))):
            for change, (alone, both) in zip(
                ("swapped", "dropped"), learned_rates(shape), strict=True
            ):
                print(f"| a {name} {change} | 800 | {alone:.1%} | {both:.1%} |", flush=True)
        return
    for change in EQUAL | WORSE:
        for rows in (500, 2000):
            alone, both = rates(change, rows, 1000)
            print(f"| {change} | {rows:,} | {alone:.1%} | {both:.1%} |", flush=True)
