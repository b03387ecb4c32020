"""Standard errors, intervals and tests for maximum-likelihood fits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import batched, groupby
from math import erfc, sqrt
from statistics import NormalDist
from typing import Literal

import numpy as np

from logitlab.arrays import Bools, Floats, Hashes, Ints
from logitlab.logistic import loss
from logitlab.logistic.design import BLOCK_CELLS, Design, DesignRows
from logitlab.logistic.objective import Objective
from logitlab.logistic.separation import grams, independent

Z_95 = NormalDist().inv_cdf(0.975)

# From the information matrix; or robust, for survey weights or for groups.
Errors = Literal["model", "robust", "by group"]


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
    def wald(contrasts: Floats, theta: Floats, covariance: Floats) -> Estimates:
        value = contrasts @ theta
        error = np.sqrt(np.vecdot(contrasts @ covariance, contrasts))
        p_value = np.array([two_sided(z) for z in value / error])
        low, high = value - Z_95 * error, value + Z_95 * error
        return Estimates(value, error, low, high, p_value, np.zeros(len(value), bool))


def two_sided(z: float) -> float:
    return erfc(abs(z) / sqrt(2))


@dataclass(frozen=True)
class Submodel:
    """A fit on some of a design's dense columns."""

    columns: Ints  # the intercept's first
    theta: Floats  # (outputs, columns)

    @property
    def against_first(self) -> Floats:
        """The log odds of each later class against the first, flattened."""
        return (self.theta if len(self.theta) == 1 else self.theta[1:] - self.theta[0]).ravel()

    @property
    def identified(self) -> slice:
        """Of the flattened coefficients: with several outputs, all but the first class's."""
        return slice(len(self.columns) * (len(self.theta) > 1), None)

    def scores(self, block: DesignRows) -> Floats:
        """Each row's gradient of the loss: (identified coefficients, rows)."""
        x = block.x[self.columns]
        return row_scores(x, self.theta @ x, block)[self.identified]


def sums_of(models: Sequence[Submodel], block: DesignRows) -> list[tuple[float, Floats, Floats]]:
    """Each model's loss, gradient and information, for its identified coefficients. Models of one
    shape are worked on together."""
    sums: dict[int, tuple[float, Floats, Floats]] = {}
    by_size = sorted(range(len(models)), key=lambda at: len(models[at].columns))
    for size, alike in groupby(by_size, lambda at: len(models[at].columns)):
        most = max(BLOCK_CELLS // (models[0].theta.shape[0] * size * len(block)), 1)
        for places in batched(alike, most, strict=False):
            stack = [models[at] for at in places]
            x = block.x[np.array([model.columns for model in stack])]
            raw = np.array([model.theta for model in stack]) @ x
            information = loss.hessians(x, raw, block.weight[None], True)[:, 0]
            losses, slope = loss.loss_and_slope(raw, block.label)
            gradient = ((slope * block.weight) @ x.mT).reshape(len(stack), -1)
            known = stack[0].identified
            by_model = losses @ block.weight, gradient[:, known], information[:, known, known]
            sums |= zip(places, zip(*by_model, strict=True), strict=True)
    return [sums[at] for at in range(len(models))]


def row_scores(x: Floats, raw: Floats, block: DesignRows) -> Floats:
    """(outputs × columns, rows)."""
    slope = loss.loss_and_slope(raw, block.label)[1] * block.weight
    return np.asarray(slope[:, None] * x).reshape(-1, len(block))


def covariances(design: Design, models: Sequence[Submodel], errors: Errors) -> list[Floats]:
    """Of each model's `against_first`, at its optimum."""
    informations = design.blocks.sum(lambda block: [sums[2] for sums in sums_of(models, block)])
    inverses = list(map(inverted, informations))
    if errors == "model":
        return inverses
    spreads, groups = score_spreads(
        design, lambda block: [model.scores(block) for model in models], errors
    )
    corrections = (
        groups / (groups - 1) * (design.rows - 1) / (design.rows - len(inverse)) if groups else 1
        for inverse in inverses
    )
    return [
        inverse @ spread @ inverse * correction
        for inverse, spread, correction in zip(inverses, spreads, corrections, strict=True)
    ]


def inverted(matrix: Floats) -> Floats:
    """A direction of which the rows say nothing gets a huge variance, never a negative one."""
    scale = np.sqrt(np.diag(matrix).clip(0)) + 1e-50
    unit = matrix / np.outer(scale, scale) + 1e-12 * np.eye(len(matrix))
    return np.asarray(np.linalg.inv(unit) / np.outer(scale, scale))


def score_spreads(
    design: Design, scores: Callable[[DesignRows], list[Floats]], errors: Errors
) -> tuple[list[Floats], int]:
    """Σ s·sᵀ for each of the `scores` (coefficients, rows), over rows or else over groups; and
    the number of those groups."""
    if errors != "by group":
        return design.blocks.sum(lambda block: [rows @ rows.T for rows in scores(block)]), 0

    def of_block(block: DesignRows) -> tuple[Hashes, list[Floats]]:
        assert block.group is not None
        return _by_group(block.group, scores(block))

    groups, sums = zip(*design.blocks.map(of_block).each(), strict=True)
    distinct, totals = _by_group(np.hstack(groups), list(map(np.hstack, zip(*sums, strict=True))))
    return [total @ total.T for total in totals], len(distinct)


def _by_group(group: Hashes, scores: list[Floats]) -> tuple[Hashes, list[Floats]]:
    order = group.argsort(kind="stable")
    groups, starts = np.unique(group[order], return_index=True)
    return groups, [np.add.reduceat(rows[:, order], starts, axis=1) for rows in scores]


@dataclass(frozen=True)
class Collinearity:
    """Which terms follow from others, exactly or nearly."""

    kept: Bools  # (1 + terms,)
    partners: dict[int, list[int]]  # each aliased term, and the terms that add up to it
    inflation: Floats  # (terms,): variance inflation factors, NaN where not kept
    gram: Floats

    def preferring_others(self, columns: Ints) -> Bools:
        """As `kept`, but of `columns` only those that add to all the others."""
        if not any(np.isin(terms, columns - 1).any() for terms in self.partners.values()):
            return self.kept
        order = np.argsort(np.isin(np.arange(len(self.gram)), columns), kind="stable")
        return independent(self.gram[order][:, order], np.ones(len(order), bool))[order.argsort()]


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
    return Collinearity(kept, partners, inflation[1:], gram)
