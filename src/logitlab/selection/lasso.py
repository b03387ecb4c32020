"""The order in which the lasso lets terms in, as its penalty falls."""

from dataclasses import replace

import numpy as np

from logitlab.arrays import Floats
from logitlab.logistic.newton import SCORING
from logitlab.logistic.objective import Objective
from logitlab.logistic.path import path

STEPS, DEPTH = 30, 1e-3


def entry_order(objective: Objective, enough: int, tolerance: float = SCORING) -> Floats:
    """(fits, terms), higher for an earlier entry. NaN for those still out once `enough` are in."""
    lasso = replace(objective.at(0.0), l1_ratio=np.sign(objective.factor[0]))
    pull = np.abs(lasso.evaluate(lasso.null_model())[1][..., 1:]).max(axis=(1, 2)) * lasso.size
    order = np.full((len(lasso), lasso.design.terms), np.nan)
    lambdas = max(float(pull.max()), 1e-9) * np.geomspace(0.9, DEPTH, STEPS)
    for step, solution in enumerate(path(lasso, lambdas.tolist(), tolerance)):
        size = np.abs(solution.theta[..., 1:]).max(axis=1)
        # Of those that enter between two steps, the larger came first.
        order = np.where(np.isnan(order) & (size > 1e-9), STEPS - step + size / (1 + size), order)
        if np.count_nonzero(~np.isnan(order), axis=1).min() >= min(enough, order.shape[1]):
            break
    return order
