"""Standard errors, intervals and p-values for the maximum-likelihood fit."""

from dataclasses import dataclass
from math import erfc, sqrt
from statistics import NormalDist

import numpy as np

from logitlab.arrays import Bools, Floats, Hashes
from logitlab.logistic import loss
from logitlab.logistic.design import Block, Design
from logitlab.logistic.objective import Objective
from logitlab.logistic.separation import grams, independent

Z_95 = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class Estimates:
    """One value for each contrast."""

    value: Floats
    error: Floats
    low: Floats
    high: Floats
    p_value: Floats
    profiled: Bools

    @staticmethod
    def wald(contrasts: Floats, theta: Floats, covariance: Floats) -> "Estimates":
        value = contrasts @ theta
        error = np.sqrt(np.vecdot(contrasts @ covariance, contrasts))
        p_value = np.array([two_sided(z) for z in value / error])
        low, high = value - Z_95 * error, value + Z_95 * error
        return Estimates(value, error, low, high, p_value, np.zeros(len(value), bool))


def two_sided(z: float) -> float:
    return erfc(abs(z) / sqrt(2))


def maximum_likelihood(
    design: Design, theta: Floats, contrasts: Floats, grouped: bool, counts: bool = True
) -> Estimates:
    """Wald estimates at the optimum `theta`, for each class against the first in turn.

    With groups, or with weights that are not `counts` of cases, the errors are the sandwich's.
    """
    objective = Objective.of(design, 0.0)
    information = objective.hessians(theta[None])[0, 0] * objective.size[0]
    skipped = 0 if design.outputs == 1 else theta.shape[1]
    covariance = np.linalg.inv(information[skipped:, skipped:])
    if grouped:
        scores = _group_scores(design, theta)[:, skipped:]
        groups, size = scores.shape
        small_sample = groups / (groups - 1) * (design.rows - 1) / (design.rows - size)
        covariance = covariance @ (scores.T @ scores) @ covariance * small_sample
    elif not counts:
        spread = design.blocks.sum(lambda block: (rows := _row_scores(block, theta)) @ rows.T)
        covariance = covariance @ spread[skipped:, skipped:] @ covariance
    against_first = theta if design.outputs == 1 else theta[1:] - theta[0]
    each_class = np.kron(np.eye(len(against_first)), contrasts)
    return Estimates.wald(each_class, against_first.ravel(), covariance)


def _row_scores(block: Block, theta: Floats) -> Floats:
    """Each row's gradient of the loss: (coefficients, rows)."""
    slope = loss.loss_and_slope(theta @ block.x, block.label)[1] * block.weight
    return np.asarray(slope[:, None] * block.x).reshape(theta.size, -1)


def _group_scores(design: Design, theta: Floats) -> Floats:
    """The loss's gradient, summed within each group."""

    def by_group(group: Hashes, scores: Floats) -> tuple[Hashes, Floats]:
        groups, index = np.unique(group, return_inverse=True)
        return groups, np.array([np.bincount(index, each) for each in scores])

    def of_block(block: Block) -> tuple[Hashes, Floats]:
        assert block.group is not None
        return by_group(block.group, _row_scores(block, theta))

    groups, scores = zip(*design.blocks.map(of_block).each(), strict=True)
    return by_group(np.hstack(groups), np.hstack(scores))[1].T


@dataclass(frozen=True)
class Collinearity:
    kept: Bools  # (1 + terms,)
    partners: dict[int, list[int]]  # each aliased term, and the terms that add up to it
    inflation: Floats  # (terms,): variance inflation factors, NaN where not kept


def collinearity(objective: Objective) -> Collinearity:
    gram = grams(objective)[0]
    kept, length = independent(gram, objective.free[0]), np.sqrt(np.diag(gram))
    inverse = np.linalg.inv(gram[kept][:, kept] / np.outer(length[kept], length[kept]))
    terms, partners = kept.nonzero()[0] - 1, {}
    for column in (objective.free[0] & ~kept).nonzero()[0]:
        weights = np.abs(inverse @ (gram[kept, column] / length[kept]))
        partners[int(column) - 1] = terms[(weights > 1e-6 * length[column]) & (terms >= 0)].tolist()
    inflation = np.full(len(gram), np.nan)
    inflation[kept] = np.diag(inverse)
    return Collinearity(kept, partners, inflation[1:])


def effective_terms(objective: Objective, theta: Floats) -> float:
    """The degrees of freedom that the penalty leaves, for each output."""
    blocks = objective.hessians(theta)[0]
    used = (theta[0] != 0).reshape(len(blocks), -1)
    l2 = np.tile(objective.l2[0], (len(theta[0]), 1)).reshape(len(blocks), -1)
    total = 0.0
    for block, kept, ridge in zip(blocks, used, l2, strict=True):
        hessian = block[kept][:, kept]
        penalised = hessian + np.diag(ridge[kept] + 1e-10 * np.diag(hessian) + 1e-300)
        total += float(np.trace(np.linalg.solve(penalised, hessian)))
    return max(total / len(theta[0]) - 1, 0.0)
