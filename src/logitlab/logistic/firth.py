"""Firth's estimates for two classes: the likelihood times Jeffreys' prior, finite even under
separation. The intervals come from the profile of that penalised likelihood."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from scipy.linalg import solve_triangular
from scipy.optimize import minimize

from logitlab.arrays import Floats
from logitlab.logistic import loss
from logitlab.logistic.design import Design, DesignRows
from logitlab.logistic.inference import Z_95, Estimates, two_sided
from logitlab.logistic.objective import Objective
from logitlab.logistic.path import fit

Function = Callable[[Floats], tuple[float, Floats]]


def firth(design: Design, contrasts: Floats, most_profiled: int) -> Estimates:
    """For independent terms. Those with the widest Wald intervals are profiled first."""
    objective = Objective.of(design, 0.0)
    theta = fit(objective.at(0.1)).theta[0, 0]
    for _ in range(200):  # the curvature changes on the way, so the units are renewed
        root = _inverse_root(objective, theta).T
        options = {"maxiter": 12, "ftol": 1e-15, "gtol": 1e-7}
        whitened = _whitened(objective, theta, root)
        search = minimize(
            whitened, np.zeros(len(theta)), jac=True, method="L-BFGS-B", options=options
        )
        theta = theta + root @ search.x
        if search.nit < options["maxiter"]:
            break
    root = _inverse_root(objective, theta).T
    estimates = Estimates.wald(contrasts, theta, root @ root.T)
    whitened = _whitened(objective, theta, root)
    is_intercept = np.abs(contrasts[:, 0]) > 0
    doubt = np.where(is_intercept, 0, estimates.error / np.abs(contrasts).max(axis=1))
    rows = np.argsort(-doubt, kind="stable")[:most_profiled]
    ways = contrasts[rows] @ root / estimates.error[rows, None]
    least = whitened(np.zeros(len(theta)))[0]
    reaches = _reaches(whitened, least, np.vstack([-ways, ways])).reshape(2, -1).T
    for row, way, (below, above) in zip(rows, ways, reaches, strict=True):
        value, error = estimates.value[row], estimates.error[row]
        rise = _least_on_plane(whitened, way, -value / error) - least
        if np.isfinite([below, above, rise]).all():
            estimates.low[row], estimates.high[row] = value - below * error, value + above * error
            estimates.p_value[row] = two_sided(np.sqrt(2 * max(rise, 0.0)))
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

        def of_block(block: DesignRows) -> tuple[float, Floats]:
            raw = theta[None] @ block.x
            against, p = loss.probabilities(raw)
            leverage = np.square(inverse @ block.x).sum(axis=0) * p * against
            losses, slope = loss.loss_and_slope(raw, block.label)
            pull = (slope[0] + leverage * (p - 0.5)) * block.weight
            return float(losses @ block.weight), block.x @ pull

        value, gradient = objective.design.blocks.sum(of_block)
        return value + float(np.log(np.diag(inverse)).sum()), gradient @ root

    return lambda point: evaluate(point.tobytes())


def _reaches(function: Function, least: float, ways: Floats) -> Floats:
    """How far the 95% region extends along each way; NaN where the search fails."""
    inside = {
        "type": "ineq",
        "fun": lambda point: least + Z_95**2 / 2 - function(point)[0],
        "jac": lambda point: -function(point)[1],
    }

    def farthest(way: Floats, start: Floats) -> Floats:
        return _constrained(lambda point: (float(-way @ point), -way), start, inside)

    ends = np.array([farthest(way, Z_95 * way) for way in ways]).reshape(ways.shape)
    # Under separation the region can have several arms. Another search may have met a longer one.
    for at, way in enumerate(ways):
        reach = np.nan_to_num(ends @ way, nan=-np.inf)
        if reach.max() > reach[at] + 1e-3:
            ends[at] = farthest(way, ends[reach.argmax()])
    return np.asarray(np.vecdot(ends, ways))


def _least_on_plane(function: Function, way: Floats, place: float) -> float:
    plane = {"type": "eq", "fun": lambda point: way @ point - place, "jac": lambda _: way}
    point = _constrained(function, place * way, plane)
    return np.nan if np.isnan(point).any() else function(point)[0]


def _constrained(function: Function, start: Floats, constraint: dict[str, Any]) -> Floats:
    options = {"maxiter": 200, "ftol": 1e-8}
    search = minimize(
        function, start, jac=True, method="SLSQP", constraints=constraint, options=options
    )
    return np.asarray(search.x if search.success else start * np.nan)
