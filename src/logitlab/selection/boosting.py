"""Boosted trees on the same folds: what a model that nobody can read would score."""

from collections.abc import Sequence

import numpy as np

from logitlab.arrays import Floats, Ints
from logitlab.dataset.batch import Batch
from logitlab.dataset.splits import Folds
from logitlab.features.axes import Axis

MOST_COLUMNS = 40
# So many trees in all, whatever the number of classes; with fewer rounds, each takes a larger step.
TREES, FEWEST_ROUNDS = 60, 8


def out_of_fold(
    sample: Batch, axes: Sequence[Axis], folds: Folds, classes: int, seed: int
) -> Floats:
    """Linear predictions (outputs, rows); NaN for a row that no fold could predict."""
    from sklearn.ensemble import HistGradientBoostingClassifier

    values = np.array([axis.values(sample.frame) for axis in axes], float).T
    is_category = np.array([not axis.knots and axis.slots < 255 for axis in axes])
    outputs = 1 if classes == 2 else classes
    rounds = max(TREES * min(outputs, 2) // outputs, FEWEST_ROUNDS)
    raw = np.full((outputs, len(sample)), np.nan)

    def of_fold(fold: int) -> None:
        train, held = folds.train[fold, sample.segment], folds.held[fold, sample.segment]
        label, weight = sample.label[train], sample.weight[train]
        if len(np.unique(label)) < classes or not held.any():
            return
        columns = _most_telling(values[train], label, is_category)
        trees = HistGradientBoostingClassifier(
            learning_rate=min(6 / rounds, 0.4),
            max_iter=rounds,
            max_leaf_nodes=int(np.clip(len(label) ** 0.5 / 6, 3, 31)),
            min_samples_leaf=int(np.clip(len(label) / 20, 2, 20)),
            l2_regularization=1.0,
            categorical_features=is_category[columns],
            early_stopping=False,
            random_state=seed,
        )
        trees.fit(
            values[train][:, columns],
            label,
            None if np.ptp(weight) == 0 else weight / weight.mean(),
        )
        raw[:, held] = np.atleast_2d(trees.decision_function(values[held][:, columns]).T)

    # Not in threads: these trees swap the warning filters, which all threads share.
    for fold in range(len(folds)):
        of_fold(fold)
    return raw


def _most_telling(values: Floats, label: Ints, is_category: np.ndarray) -> Ints:
    """Of very many columns, the categories and the numbers whose means differ most by class."""
    known = ~np.isnan(values)
    gaps = np.where(known, values - np.nansum(values, axis=0) / known.sum(axis=0).clip(1), 0.0)
    sides = label == np.unique(label)[:, None]
    between = ((sides @ gaps) ** 2 / sides.sum(axis=1, keepdims=True)).sum(axis=0)
    share = np.where(is_category, 1.0, between / (np.square(gaps).sum(axis=0) + 1e-300))
    order = np.argsort(-share.round(9), kind="stable")
    chosen: Ints = order[known.sum(axis=0)[order] > 0][:MOST_COLUMNS]
    return np.sort(chosen)
