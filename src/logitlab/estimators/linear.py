"""The solver, the λ path and the elimination that the stages run, as scikit-learn estimators."""

import warnings
from collections.abc import Callable
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_selection import SelectorMixin
from sklearn.metrics import get_scorer
from sklearn.model_selection import check_cv
from sklearn.utils import Tags, check_array, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from logitlab.arrays import Bools, Floats, Ints
from logitlab.dataset.splits import Folds
from logitlab.estimators.base import LogisticClassifier, check_penalty, one_blas_thread
from logitlab.fitting.selecting import Gain, select
from logitlab.fitting.study import Study
from logitlab.fitting.tuning import tune
from logitlab.logistic.design import Design
from logitlab.logistic.elimination import Units
from logitlab.logistic.objective import Objective
from logitlab.logistic.path import fit, lambda_grid, lambda_range
from logitlab.logistic.separation import GUARD_LAMBDA, fit_unpenalised
from logitlab.scoring.held_out import held_out_scores
from logitlab.scoring.scores import known_mean
from logitlab.settings import Compute


class _LinearClassifier(LogisticClassifier):
    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    @property
    def penalty(self) -> str:
        """`SelectFromModel` keeps every coefficient that is not 0 if this is "l1"."""
        return {0: "l2", 1: "l1"}.get(getattr(self, "l1_ratio", 0), "elasticnet")

    def _raw(self, X: ArrayLike) -> Floats:
        check_is_fitted(self, "coef_")
        terms = validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=False)
        return np.asarray(terms @ self.coef_.T + self.intercept_).T

    def _rows(self, X: Any, y: Any, sample_weight: Any) -> tuple[Floats, Ints, Floats]:
        terms, y = validate_data(self, X, y, accept_sparse="csr", dtype=np.float64)
        if issparse(terms):
            rows, columns = terms.shape
            if rows * columns > Compute().max_cells:
                raise ValueError(
                    f"The solver is dense, and {rows:,} rows × {columns:,} columns are more than "
                    f"its {Compute().max_cells:,.0f} cells. AdditiveLogit takes a category with "
                    "thousands of levels as it is, without one-hot encoding."
                )
            terms = terms.toarray()
        return terms, *self._labels_and_weights(y, sample_weight)

    def _keep(self, design: Design, theta: Floats, converged: bool = True) -> Self:
        if not converged:
            warnings.warn("The solver stopped short of the minimum.", ConvergenceWarning, 3)
        theta = design.uncentred(theta)
        self.intercept_, self.coef_ = theta[:, 0], theta[:, 1:]
        return self


class Logit(_LinearClassifier):
    """Binary or multinomial logistic regression with a ridge, lasso or elastic-net penalty.

    Parameters
    ----------
    lam : float, default=1.0
        λ: `alpha` of `LogisticRegression`, or 1/C. If it is 0 and the classes are separated, a
        warning says so, and the fit is that at λ = 1e-6 on standardised columns.
    l1_ratio : float, default=0.0
        0 is the ridge, and 1 the lasso.

    Attributes
    ----------
    coef_ : ndarray of shape (1 or n_classes, n_features)
    intercept_ : ndarray of shape (1 or n_classes,)
    classes_ : ndarray of shape (n_classes,)
    n_iter_ : int
    """

    def __init__(self, lam: float = 1.0, l1_ratio: float = 0.0) -> None:
        self.lam = lam
        self.l1_ratio = l1_ratio

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """A weight of 3 equals three copies of the row."""
        check_penalty([self.lam], self.l1_ratio)
        with one_blas_thread():
            design = Design.from_arrays(*self._rows(X, y, sample_weight))
            objective = Objective.of(design, self.lam, self.l1_ratio)
            plain = None if self.lam else fit_unpenalised(objective)
            solution = plain.solution if plain else fit(objective)
        if plain and plain.kinds[0] != "none":
            warnings.warn(
                f"No finite optimum was found at lam=0 (separation: {plain.kinds[0]}). This is the "
                f"fit at lam={GUARD_LAMBDA} on standardised columns.",
                ConvergenceWarning,
                2,
            )
        self.n_iter_ = len(solution.history)
        return self._keep(design, solution.theta[0], bool(solution.converged[0]))


class LogitCV(_LinearClassifier):
    """`Logit` at the λ with the lowest cross-validated log loss.

    Parameters
    ----------
    lambdas : int or array-like, default=40
        The values to try, or how many to spread over a wide range.
    cv : int, splitter or iterable, default=5
        As in scikit-learn: a number means stratified folds without shuffling.
    l1_ratio : float, default=0.0
    rule : {"min", "one_se"}, default="min"
        `one_se` takes the largest λ within one standard error of the best.

    Attributes
    ----------
    lambda_ : float
    cv_results_ : dict of ndarray
        `lambda`, in the order given, and the negative log loss as `mean_test_score`,
        `std_test_score` and `split<k>_test_score`.
    coef_path_ : ndarray of shape (n_lambdas, 1 or n_classes, n_features)
    intercept_path_ : ndarray of shape (n_lambdas, 1 or n_classes)
    coef_, intercept_, classes_ : as in `Logit`
    """

    def __init__(
        self, lambdas: int | ArrayLike = 40, cv: Any = 5, l1_ratio: float = 0.0, rule: str = "min"
    ) -> None:
        self.lambdas = lambdas
        self.cv = cv
        self.l1_ratio = l1_ratio
        self.rule = rule

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Weights count in the fits and in the scores. `groups` goes to the splitter."""
        counted = isinstance(self.lambdas, Integral)
        if counted:
            check_scalar(self.lambdas, "lambdas", Integral, min_val=1)
        lambdas = np.ones(1) if counted else check_array(self.lambdas, ensure_2d=False, dtype=float)
        check_penalty(lambdas, self.l1_ratio)
        one_se = _is_one_se(self.rule, "min")
        with one_blas_thread():
            study = _study(*self._rows(X, y, sample_weight), self.cv, groups, self.l1_ratio)[0]
            if isinstance(self.lambdas, Integral):
                lambdas = lambda_grid(lambda_range(study.objective(1.0)), int(self.lambdas))
            rising, place = np.unique(lambdas, return_inverse=True)
            tuning = tune(study, rising[::-1], one_se)
            # At a tiny λ the minimum is flat, and one more step takes out the trace of the path.
            theta, chosen = tuning.theta[:1], study.objective(tuning.chosen[0]).fits([0])
            if tuning.chosen[0]:
                theta = fit(chosen, 0.0, theta, most_steps=1).theta
        self.lambda_ = float(tuning.chosen[0])
        self.cv_results_ = {"lambda": lambdas, **_results(-tuning.losses[:, -1 - place])}
        along = study.design.uncentred(tuning.thetas[0, -1 - place])
        self.intercept_path_, self.coef_path_ = along[..., 0], along[..., 1:]
        return self._keep(study.design, theta[0], tuning.converged)


class LogitRFECV(SelectorMixin, _LinearClassifier):  # type: ignore[misc]
    """Recursive elimination of `Logit`'s smallest coefficients, with a cross-validated size.

    It is both a classifier and a feature selector.

    Parameters
    ----------
    lam : float, default=1.0
    cv : int, splitter or iterable, default=5
    scoring : str or callable, default="roc_auc"
        Any scikit-learn scorer. `roc_auc` (with more classes, the mean of each against the rest),
        `neg_log_loss` and `accuracy` are much the fastest.
    step : int, default=1
        How many columns go at a time.
    rule : {"best", "one_se"}, default="best"
        `one_se` takes the smallest size within one standard error of the best.

    Attributes
    ----------
    support_ : ndarray of shape (n_features,)
    ranking_ : ndarray of shape (n_features,)
        1 for the kept columns; the sooner a column went, the higher.
    n_features_ : int
    cv_results_ : dict of ndarray
        `n_features`, rising, `mean_test_score`, `std_test_score` and `split<k>_test_score`.
    coef_, intercept_, classes_ : as in `Logit`, with 0 for the columns that went
    """

    def __init__(
        self,
        lam: float = 1.0,
        cv: Any = 5,
        scoring: str | Callable[..., float] | None = "roc_auc",
        step: int = 1,
        rule: str = "best",
    ) -> None:
        self.lam = lam
        self.cv = cv
        self.scoring = scoring
        self.step = step
        self.rule = rule

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Weights count in the fits and in the scores. `groups` goes to the splitter."""
        check_penalty([self.lam])
        check_scalar(self.step, "step", Integral, min_val=1)
        one_se = _is_one_se(self.rule, "best")
        with one_blas_thread():
            terms, label, weight = self._rows(X, y, sample_weight)
            study, segment = _study(terms, label, weight, self.cv, groups, 0.0)
            gain = self._gain(
                study.design, terms, label, None if sample_weight is None else weight, segment
            )
            sizes = [*range(terms.shape[1], 1, -self.step), 1]
            units = Units.single(terms.shape[1])
            selection = select(study, np.array([float(self.lam)]), units, sizes, gain, one_se)
        self.support_ = selection.kept[0]
        self.ranking_ = 1 + np.maximum(selection.survival[0] - selection.chosen[0], 0)
        self.n_features_ = int(self.support_.sum())
        self.cv_results_ = {"n_features": selection.sizes, **_results(selection.gains)}
        return self._keep(study.design, selection.theta[0])

    def _gain(
        self, design: Design, terms: Floats, label: Ints, weight: Floats | None, segment: Ints
    ) -> Gain:
        scoring = self.scoring or "accuracy"
        if scoring in ("roc_auc", "accuracy", "neg_log_loss"):
            sign = -1 if scoring == "neg_log_loss" else 1
            name = str(scoring).removeprefix("neg_")
            return lambda theta, held: sign * held_out_scores(design, theta, held, name)
        scorer, model = get_scorer(scoring), Logit(self.lam)
        model.classes_ = self.classes_

        def of_fold(variants: Floats, rows: Bools) -> list[float]:
            weights = {} if weight is None else {"sample_weight": weight[rows]}
            X, y = terms[rows], self.classes_[label[rows]]
            return [scorer(model._keep(design, theta), X, y, **weights) for theta in variants]

        return lambda theta, held: np.array(
            list(map(of_fold, theta, held[:, segment], strict=True))
        )

    def _get_support_mask(self) -> Bools:
        check_is_fitted(self, "support_")
        return np.asarray(self.support_)


def _study(
    terms: Floats, label: Ints, weight: Floats, cv: Any, groups: Any, l1_ratio: float
) -> tuple[Study, Ints]:
    """Rows that every split treats alike form one segment. Also gives each row's segment."""
    splits = list(check_cv(cv, label, classifier=True).split(terms, label, groups))
    inside = np.zeros((2, len(splits), len(label)), bool)
    segment = np.zeros(len(label), int)
    for fold, sides in enumerate(splits):
        for side, rows in enumerate(sides):
            inside[side, fold, rows] = True
        segment = 4 * segment + 2 * inside[0, fold] + inside[1, fold]
        segment = (np.bincount(segment) > 0).cumsum()[segment] - 1
    example = np.empty(segment.max() + 1, int)
    example[segment] = np.arange(len(segment))
    design = Design.from_arrays(terms, label, weight, segment)
    return Study(design, Folds(*inside[..., example]), l1_ratio), segment


def _results(scores: Floats) -> dict[str, Floats]:
    mean = known_mean(scores)
    spread = np.sqrt(known_mean((scores - mean) ** 2))
    splits = {f"split{fold}_test_score": row for fold, row in enumerate(scores)}
    return {"mean_test_score": mean, "std_test_score": spread, **splits}


def _is_one_se(rule: str, other: str) -> bool:
    if rule not in (other, "one_se"):
        raise ValueError(f"rule must be {other!r} or 'one_se', not {rule!r}.")
    return rule == "one_se"
