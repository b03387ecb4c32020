"""A random forest's view of the terms: one forest for each fold, judged on its held-out rows."""

import sys
import warnings
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from logitlab.arrays import Floats
from logitlab.blocks import in_parallel
from logitlab.dataset.splits import Folds
from logitlab.logistic.design import DesignRows

MOST_HELD_ROWS = 500


class Growth(NamedTuple):
    """The rows that a tree draws, those it needs to split a node, and the terms it tries."""

    most_rows: int
    fewest_to_split: int
    tried: Literal["sqrt", "log2"]


IN_FULL = Growth(sys.maxsize, 2, "sqrt")
# An effect's log odds are already shaped by the label, so a tree needs few rows to judge them.
FOR_EFFECTS = Growth(600, 10, "log2")


def importances(
    samples: Sequence[DesignRows], folds: Folds, trees: int, seed: int, growth: Growth = IN_FULL
) -> tuple[Floats, Floats]:
    """Impurity and permutation importance, each (folds, terms), from each fold's own terms of the
    same rows. The folds share `trees`."""
    from sklearn import config_context
    from sklearn.tree import DecisionTreeClassifier

    def of_fold(fold: int) -> Floats:
        sample, random = samples[fold], np.random.default_rng([seed, fold])
        terms = np.ascontiguousarray(np.clip(sample.x[1:].T, -1e37, 1e37), np.float32)
        (train,) = folds.train[fold, sample.segment].nonzero()
        held = folds.held[fold, sample.segment].nonzero()[0][:MOST_HELD_ROWS]
        if not (sample.weight[train].any() and sample.weight[held].any()):
            return np.zeros((2, terms.shape[1]))
        chances = sample.weight[train] / sample.weight[train].sum()
        (classes, firsts), grown = np.unique(sample.label[train], return_index=True), []
        # scikit-learn's own forest would spend more on checking each tree than on growing it.
        for _ in range(-(-trees // len(folds))):
            counts = random.multinomial(min(growth.most_rows, len(train)), chances)
            # A row of each class, if only with no weight, gives all trees the same outputs.
            is_drawn = counts > 0
            is_drawn[firsts] = True
            tree = DecisionTreeClassifier(
                min_samples_split=growth.fewest_to_split,
                max_features=growth.tried,
                random_state=int(random.integers(2**31)),
            )
            rows = train[is_drawn]
            with config_context(assume_finite=True, skip_parameter_validation=True):
                tree.fit(terms[rows], sample.label[rows], counts[is_drawn] * 1.0, check_input=False)
            grown.append(tree.tree_)
        impurity = sum(tree.compute_feature_importances() for tree in grown) / len(grown)
        truth = 1.0 * (sample.label[held, None] == classes)
        shuffled = random.permutation(held)
        return np.array(
            [impurity, brier_rise(grown, terms[held], terms[shuffled], truth, sample.weight[held])]
        )

    # scikit-learn swaps the warning filters, and threads may swap them back out of order.
    with warnings.catch_warnings():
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
