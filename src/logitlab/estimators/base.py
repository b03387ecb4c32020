"""What all the estimators share: checks of their input, and predictions from log odds."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from functools import cache
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_array, check_consistent_length, check_scalar
from sklearn.utils.multiclass import check_classification_targets
from threadpoolctl import ThreadpoolController

from logitlab.arrays import Floats, Ints
from logitlab.logistic import loss
from logitlab.scoring.scores import predicted

_libraries = cache(ThreadpoolController)


def one_blas_thread() -> AbstractContextManager[object]:
    """The blocks already run on threads, and BLAS's own would fight them for the cores."""
    limit: AbstractContextManager[object] = _libraries().limit(limits=1, user_api="blas")
    return limit


class LogisticClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier whose predictions all follow from its log odds."""

    def decision_function(self, X: ArrayLike) -> Floats:
        """The log odds of the second class; with more classes, a score for each."""
        raw = self._raw(X)
        return raw[0] if len(raw) == 1 else raw.T

    def predict_proba(self, X: ArrayLike) -> Floats:
        """(rows, classes), in the order of `classes_`."""
        return loss.probabilities(self._raw(X)).T

    def predict_log_proba(self, X: ArrayLike) -> Floats:
        """The logarithm of `predict_proba`."""
        return np.log(self.predict_proba(X))

    def predict(self, X: ArrayLike) -> Any:
        """The likeliest class. Of two, the second wins a tie."""
        index = predicted(self._raw(X))
        return self.classes_[index]

    def _raw(self, X: ArrayLike) -> Floats:
        """The linear predictions: (outputs, rows)."""
        raise NotImplementedError

    def _labels_and_weights(self, y: Any, sample_weight: Any) -> tuple[Ints, Floats]:
        """Sets `classes_`, which the labels count from 0."""
        check_classification_targets(y)
        self.classes_, label = np.unique(y, return_inverse=True)
        weight = np.ones(len(y))
        if sample_weight is not None:
            weight = check_array(
                sample_weight,
                ensure_2d=False,
                dtype=np.float64,
                ensure_non_negative=True,
                input_name="sample_weight",
            )
            check_consistent_length(weight, y)
            if weight.ndim != 1 or not weight.any():
                raise ValueError("sample_weight must have one weight for each row, not all zero.")
        if np.count_nonzero(np.bincount(label, weight)) < 2:
            raise ValueError("y has only one class with any weight; at least two are needed.")
        return label, weight


def check_penalty(lambdas: Iterable[float], l1_ratio: float = 0.0) -> None:
    for value, name, most in [*((lam, "lam", 1e300) for lam in lambdas), (l1_ratio, "l1_ratio", 1)]:
        if np.isnan(check_scalar(value, name, Real, min_val=0, max_val=most)):
            raise ValueError(f"{name} must be a number, not NaN.")
