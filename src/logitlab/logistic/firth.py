"""Firth's estimates for two classes: the likelihood times Jeffreys' prior, finite even under
separation. The intervals come from the profile of that penalised likelihood."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from scipy.linalg import solve_triangular
from scipy.optimize import minimize

from logitlab.arrays import Floats
from logitlab.logistic import loss
from logitlab.logistic.design import Block, Design
from logitlab.logistic.inference import Z_95, Estimates, two_sided
from logitlab.logistic.objective import Objective
from logitlab.logistic.path import fit

Function = Callable[[Floats], tuple[float, Floats]]


def firth(design: Design, contrasts: Floats, most_profiled: int) -> Estimates:
    """For independent terms. Those with the widest Wald intervals are profiled first."""
    objective = Objective.of(design, 0.0)
    theta = fit(objective.at(0.1)).theta[0, 0]
    for _ in range(2):  # the second round has the optimum's own curvature
        root = _inverse_root(objective, theta).T
        whitened = _whitened(objective, theta, root)
        found = minimize(whitened, np.zeros(len(theta)), jac=True, method="L-BFGS-B", tol=1e-14)
        theta = theta + root @ found.x
    root = _inverse_root(objective, theta).T
    estimates = Estimates.wald(contrasts, theta, root @ root.T)
    whitened = _whitened(objective, theta, root)
    at_zero = np.abs(contrasts[:, 0]) > 0
    on_terms = estimates.error / np.abs(contrasts).max(axis=1)
    for row in np.argsort(-np.where(at_zero, 0, on_terms), kind="stable")[:most_profiled]:
        value, error = estimates.value[row], estimates.error[row]
        if profile := _profile(whitened, contrasts[row] @ root / error, value / error):
            below, above, estimates.p_value[row] = profile
            estimates.low[row], estimates.high[row] = value + below * error, value + above * error
            estimates.profiled[row] = True
    return estimates


def _inverse_root(objective: Objective, theta: Floats) -> Floats:
    """L⁻¹, where L·Lᵀ is the Fisher information."""
    information = objective.hessians(theta[None, None])[0, 0] * objective.size[0]
    information[np.diag_indices(len(theta))] *= 1 + 1e-12
    lower = np.linalg.cholesky(information + 1e-300 * np.eye(len(theta)))
    return np.asarray(solve_triangular(lower, np.eye(len(theta)), lower=True))


def _whitened(objective: Objective, origin: Floats, root: Floats) -> Function:
    """The penalised negative log likelihood and its gradient, in units of standard errors."""

    @lru_cache(maxsize=1)
    def evaluate(point: bytes) -> tuple[float, Floats]:
        theta = origin + root @ np.frombuffer(point)
        inverse = _inverse_root(objective, theta)

        def of_block(block: Block) -> tuple[float, Floats]:
            raw = theta[None] @ block.x
            against, p = loss.probabilities(raw)
            leverage = np.square(inverse @ block.x).sum(axis=0) * p * against
            losses, slope = loss.loss_and_slope(raw, block.label)
            pull = (slope[0] + leverage * (p - 0.5)) * block.weight
            return float(losses @ block.weight), block.x @ pull

        value, gradient = objective.design.blocks.sum(of_block)
        return value + np.log(np.diag(inverse)).sum(), gradient @ root

    return lambda point: evaluate(point.tobytes())


def _profile(function: Function, direction: Floats, z: float) -> tuple[float, float, float] | None:
    """The interval's ends along `direction`, and the p-value of lying `z` lower; None on failure."""
    least = function(np.zeros(len(direction)))[0]
    options = {"maxiter": 200, "ftol": 1e-8}
    inside = {
        "type": "ineq",
        "fun": lambda point: least + Z_95**2 / 2 - function(point)[0],
        "jac": lambda point: -function(point)[1],
    }
    ends = [
        minimize(
            lambda point, way=way: (-way @ point, -way),
            Z_95 * way,
            jac=True,
            method="SLSQP",
            constraints=inside,
            options=options,
        )
        for way in (-direction, direction)
    ]
    at_zero = {"type": "eq", "fun": lambda point: direction @ point + z, "jac": lambda _: direction}
    null = minimize(
        function, -z * direction, jac=True, method="SLSQP", constraints=at_zero, options=options
    )
    if not all(result.success for result in (*ends, null)):
        return None
    return ends[0].fun, -ends[1].fun, two_sided(np.sqrt(2 * max(null.fun - least, 0.0)))
