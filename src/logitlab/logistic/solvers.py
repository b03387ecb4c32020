"""Other solvers for one ridge fit, on the same objective, to set beside Newton's method."""

import warnings
from collections.abc import Callable
from functools import partial

import numpy as np

from logitlab.arrays import Floats
from logitlab.logistic.newton import Solution, without_shift
from logitlab.logistic.objective import Objective
from logitlab.logistic.separation import grams

# A solver has stopped short if its J is this far above the minimum.
SHORT = 1e-7

Run = tuple[Floats, list[float]]


def solve_with(name: str, objective: Objective, best: Solution, most_steps: int) -> Solution:
    """Each fit by the named solver, judged against `best` and not by its own stopping rule."""
    runs = [SOLVERS[name](objective.fits([fit]), most_steps) for fit in range(len(objective))]
    theta = without_shift(np.concatenate([theta for theta, _ in runs]), objective)
    gap = objective.evaluate(theta)[0] - objective.evaluate(best.theta)[0]
    return Solution(theta, gap < SHORT, runs[0][1])


def _scipy(method: str, objective: Objective, most_steps: int) -> Run:
    from scipy.optimize import minimize

    start = np.zeros_like(objective.null_model())

    def value_and_gradient(flat: Floats) -> tuple[float, Floats]:
        value, gradient = objective.evaluate(flat.reshape(start.shape))
        return float(value[0]), gradient.ravel()

    history = [value_and_gradient(start)[0]]
    result = minimize(
        value_and_gradient,
        start.ravel(),
        jac=True,
        method=method,
        tol=1e-12,
        options={"maxfun" if method == "TNC" else "maxiter": most_steps},
        callback=lambda flat: history.append(value_and_gradient(flat)[0]),
    )
    return result.x.reshape(start.shape), history


def _gradient_descent(objective: Objective, most_steps: int) -> Run:
    """Batch descent with the step 1/L, where L bounds the curvature, so that J cannot rise."""
    from scipy.linalg import eigvalsh

    steepest = 0.25 if objective.design.outputs == 1 else 0.5
    rate = 1.0 / (steepest * eigvalsh(grams(objective)[0])[-1] + objective.l2.max())
    theta, history = np.zeros_like(objective.null_model()), []
    for _ in range(most_steps):
        value, gradient = objective.evaluate(theta)
        history.append(float(value[0]))
        if np.abs(gradient).max() < 1e-9:
            break
        theta -= rate * gradient
    return theta, history


def _sklearn(objective: Objective, most_steps: int) -> Run:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    blocks, free = list(objective.design.blocks.each()), objective.free[0]
    weight = np.hstack([objective.share[0, b.segment] * b.weight for b in blocks])
    # scikit-learn has one penalty for all terms, so each term's own goes into its units.
    root = np.sqrt(objective.factor[0, free][1:])
    terms = np.hstack([block.x[free][1:] for block in blocks]).T / root
    lam = objective.lam[0] / objective.size[0]
    model = LogisticRegression(alpha=lam, tol=1e-10, max_iter=most_steps)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(terms, np.hstack([block.label for block in blocks]), sample_weight=weight)
    start = np.zeros_like(objective.null_model())
    theta = start.copy()
    theta[0][:, free] = np.c_[model.intercept_, model.coef_ / root]
    return theta, [float(objective.evaluate(end)[0][0]) for end in (start, theta)]


SOLVERS: dict[str, Callable[[Objective, int], Run]] = {
    "newton-cg": partial(_scipy, "Newton-CG"),
    "tnc": partial(_scipy, "TNC"),
    "gradient-descent": _gradient_descent,
    "sklearn": _sklearn,
}
