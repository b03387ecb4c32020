"""A random forest's view of the terms: one forest for each fold, judged on its held-out rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from logitlab.arrays import Floats
from logitlab.blocks import in_parallel
from logitlab.dataset.splits import Folds
from logitlab.logistic.design import DesignRows

MOST_HELD_ROWS = 500


def importances(
    samples: Sequence[DesignRows], folds: Folds, trees: int, seed: int, most_rows: int | None = None
) -> tuple[Floats, Floats]:
    """Impurity and permutation importance, each (folds, terms), from each fold's own terms of the
    same rows. The folds share `trees`, and a tree draws at most `most_rows`."""
    from sklearn.ensemble import RandomForestClassifier

    def of_fold(fold: int) -> Floats:
        sample = samples[fold]
        terms = np.ascontiguousarray(np.clip(sample.x[1:].T, -1e37, 1e37), np.float32)
        train = folds.train[fold, sample.segment]
        held = folds.held[fold, sample.segment].nonzero()[0][:MOST_HELD_ROWS]
        if not (train.any() and len(held)):
            return np.zeros((2, terms.shape[1]))
        forest = RandomForestClassifier(
            -(-trees // len(folds)),
            max_samples=most_rows and min(most_rows, int(train.sum())),
            random_state=(seed + fold) % 2**32,
        )
        weight = sample.weight[train]
        forest.fit(terms[train], sample.label[train], weight / weight.mean())
        grown = [tree.tree_ for tree in forest.estimators_]
        impurity = sum(tree.compute_feature_importances() for tree in grown) / len(grown)
        truth = 1.0 * (sample.label[held, None] == forest.classes_)
        shuffled = np.random.default_rng([seed, fold]).permutation(held)
        return np.array(
            [impurity, brier_rise(grown, terms[held], terms[shuffled], truth, sample.weight[held])]
        )

    impurity, permutation = np.stack(in_parallel(of_fold, range(len(folds))), axis=1)
    return impurity, permutation


def brier_rise(
    trees: list[Any], terms: Floats, shuffled: Floats, truth: Floats, weight: Floats
) -> Floats:
    """The rise in the forest's Brier score when each term in turn is taken from `shuffled`.

    A tree's answer for a row can change only through a term on the row's path, so only those pairs
    are predicted again: the cost grows with the depth, and not with the number of terms.
    """
    rows, count = terms.shape
    before, change = np.zeros_like(truth), np.zeros((rows, count, truth.shape[1]))
    for tree in trees:
        path, on_path = tree.decision_path(terms), np.zeros((rows, count + 2), bool)
        # A leaf's feature is −2, which lands in the spare columns.
        on_path[np.repeat(np.arange(rows), np.diff(path.indptr)), tree.feature[path.indices]] = True
        row, term = on_path[:, :count].nonzero()
        altered = terms[row]
        altered[np.arange(len(row)), term] = shuffled[row, term]
        votes = tree.predict(terms)
        before += votes
        change[row, term] += tree.predict(altered) - votes[row]
    miss, change = (before / len(trees) - truth)[:, None], change / len(trees)
    return np.asarray(weight @ (change * (2 * miss + change)).sum(axis=2) / weight.sum() / 2)
