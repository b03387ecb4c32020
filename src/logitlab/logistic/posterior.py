"""How uncertain a penalised fit's coefficients are, with the penalty read as a normal prior."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from logitlab.arrays import Floats, Ints
from logitlab.logistic import loss
from logitlab.logistic.inference import Errors, row_scores, score_spreads
from logitlab.logistic.objective import Objective
from logitlab.logistic.wide import is_wide

# A term that the lasso or λ = 0 leaves without a ridge has this precision, over its variance.
VAGUE = 1e-6
# A learned penalty is known to within a factor of about four.
LOG_PENALTY_VARIANCE = 2.0


@dataclass(frozen=True)
class Posterior:
    """Of one fit. With several outputs, it is of each one's difference from their mean."""

    # For each group of columns: (outputs, columns, columns), or a diagonal for levels as codes.
    covariances: list[Floats]
    freedom: float  # the degrees of freedom that the penalty leaves, for each output


def inverse_root(matrix: Floats) -> Floats:
    """L⁻¹, where L·Lᵀ is the positive definite `matrix`. Its inverse is then L⁻ᵀ·L⁻¹."""
    for damping in (1e-13, 1e-9, 1e-5, 1.0):
        damped = matrix + np.diag(damping * np.diag(matrix) + 1e-300)
        lower, failed = scipy.linalg.lapack.dpotrf(damped.T, 1, 1, 1)  # lower, cleaned, in place
        if not failed:
            break
    return np.asarray(scipy.linalg.lapack.dtrtri(lower, 1, 0, 1)[0])


def posterior(
    objective: Objective,
    theta: Floats,
    groups: Sequence[Ints],
    errors: Errors,
    is_learned: bool = False,
) -> Posterior:
    """For the minimum `theta` (outputs, columns), with only the columns in `groups` in the
    model."""
    design, outputs, size = objective.design, len(theta), objective.size[0]
    needed = np.zeros(theta.shape[1], bool)
    needed[np.concatenate([[0], *groups])] = True
    precision = objective.l2[0, 0] * size
    precision[1 : design.dense] += VAGUE * design.variance
    if is_wide(objective) and needed.sum() > design.rows:
        return _from_rows(objective, theta, groups, needed.nonzero()[0], precision)
    (bend,) = objective.bends(theta[None], np.array([0]), needed[None])
    count, place = len(bend.columns), needed.cumsum() - 1
    prior = np.tile(
        precision[bend.columns] + VAGUE * (bend.columns == 0), outputs // len(bend.blocks)
    )
    roots = [inverse_root(block * size + np.diag(prior)) for block in bend.blocks]
    inverses = np.array([root.T @ root for root in roots])
    freedom = float((1 - inverses.diagonal(0, 1, 2) * prior).sum())
    # How the coefficients move with log λ: Kass and Steffey's allowance for a learned prior.
    shift = np.matvec(inverses, prior * theta[:, bend.columns].reshape(len(inverses), -1))
    if errors != "model":
        inverses = _robust(objective, theta, bend.columns, inverses, prior, errors)
    if is_learned:
        inverses = inverses + LOG_PENALTY_VARIANCE * shift[:, :, None] * shift[:, None]
    whole = _of_differences(inverses, outputs, count)
    information = bend.levels * size
    of_levels = 1 / (information + precision[design.dense :] + 1e-300)
    freedom += float((information * of_levels)[:, needed[design.dense :]].sum())
    covariances = [
        of_levels[:, group - design.dense]
        if group[0] >= design.dense
        else whole[:, place[group][:, None], place[group]]
        for group in groups
    ]
    return Posterior(covariances, max(freedom / max(outputs - 1, 1) - 1, 0.0))


def _robust(
    objective: Objective,
    theta: Floats,
    columns: Ints,
    inverses: Floats,
    prior: Floats,
    errors: Errors,
) -> Floats:
    """The rows' own scatter takes the place of the information, and the prior stays."""
    blocks = len(inverses)
    spreads, groups = score_spreads(
        objective.design,
        lambda block: np.split(row_scores(block.x[columns], block.raw(theta), block), blocks),
        errors,
    )
    middle = np.array(spreads) * (groups / (groups - 1) if groups > 1 else 1) + np.diag(prior)
    return np.asarray(inverses @ middle @ inverses)


def _of_differences(inverses: Floats, outputs: int, columns: int) -> Floats:
    """(outputs, columns, columns). What all classes share is not identified, and is taken out."""
    if len(inverses) == outputs:
        return inverses if outputs == 1 else inverses * (1 - 1 / outputs) ** 2
    coupled = inverses.reshape(outputs, columns, outputs, columns)
    coupled = coupled - coupled.mean(axis=0, keepdims=True)
    return np.asarray(np.einsum("kikj->kij", coupled - coupled.mean(axis=2, keepdims=True)))


def _from_rows(
    objective: Objective, theta: Floats, groups: Sequence[Ints], columns: Ints, precision: Floats
) -> Posterior:
    """With more terms than rows: V − V·Xᵀ·(W⁻¹ + X·V·Xᵀ)⁻¹·X·V, for the prior's variances V."""
    rows = list(objective.design.blocks.each())
    x = np.hstack([block.x[columns] for block in rows])
    bends = np.hstack([loss.variances(loss.probabilities(b.raw(theta))) * b.weight for b in rows])
    deviation = np.where(columns, precision[columns], 1e-4) ** -0.5
    by_output, freedom = [], 0.0
    for bend in bends:
        scaled = x * deviation[:, None] * np.sqrt(bend)
        explained = scaled @ inverse_root(scaled.T @ scaled + np.eye(len(bend))).T
        freedom += float(np.square(explained).sum())
        by_output.append(
            [
                (np.eye(len(at)) - explained[at] @ explained[at].T)
                * np.outer(deviation[at], deviation[at])
                for at in (np.searchsorted(columns, group) for group in groups)
            ]
        )
    covariances = [
        _of_differences(np.array(blocks), len(theta), len(blocks[0]))
        for blocks in zip(*by_output, strict=True)
    ]
    return Posterior(covariances, max(freedom / len(theta) - 1, 0.0))
