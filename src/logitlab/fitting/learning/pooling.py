"""Effects that are each too weak to earn a place may earn one together, under one prior."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy

from logitlab.arrays import Bools, Floats
from logitlab.features.proposals import Kind, Proposal
from logitlab.fitting.learning.screening import simple_evidence
from logitlab.fitting.learning.working import Member, Working
from logitlab.logistic import loss
from logitlab.logistic.newton import Newton
from logitlab.logistic.objective import Objective
from logitlab.logistic.posterior import inverse_root

STRAIGHT: dict[Kind, Floats] = {
    "line": np.array([1.0]),
    "flag": np.array([2.0]),
    "levels": np.array([1.0]),
}
# Each curve is a random walk.
CURVED: dict[Kind, Floats] = STRAIGHT | {
    "line": np.array([0.01]),
    "curve": np.array([1e-6, 0.6, 0.05]),
}
SCALES = 3.0 ** np.arange(-7, 3)
TRIED_WAVES = 8
# In log likelihood: what a pool must gain, and by how much curves must predict better than lines.
LEAST_EVIDENCE, LEAST_GAIN = 2.0, 1.5
# Beyond this many rows × columns, a curve that matters shows on its own.
MOST_CURVED_CELLS = 100_000
# Rows × pieces², beyond which a pool would take long and add little.
MOST_WORK = 5e8


@dataclass(frozen=True)
class Pool:
    """Proposals with their weights, and what they would add to a model."""

    weights: dict[Proposal, Floats]
    evidence: float
    left_out: float  # the log likelihood of each row if it is left out, summed


def best_pool(model: Working, weak: dict[Member, float]) -> Pool | None:
    """Of the `weak` members and all that the model lacks: as lines, or as curves."""
    rows, proposals = model.rows, model.rows.outline.proposals
    strong = [member for member in model.members.values() if member not in weak]
    taken = {member.proposal for member in strong}
    simple = [own for own in rows.outline.dense if own not in taken]
    bendable = [at for at in range(len(proposals.variables)) if proposals.may_bend(at)]
    is_small = rows.cases * len(proposals.variables) < MOST_CURVED_CELLS and len(bendable) < 200
    curves = [own for own in map(proposals.curve, bendable if is_small else ()) if own not in taken]
    # Leaving a weak term out costs a nat or so, which many rows do not feel.
    if (
        len(simple + curves) < 3
        or sum(len(own.shapes) for own in simple + curves) < rows.cases / 500
    ):
        return None
    if (
        len(rows) * sum(len(member.active) for member in strong if member.has_pieces) ** 2
        > MOST_WORK
    ):
        return None
    # Or the pool would get the credit for making up a prior that is too tight.
    strong = [
        own
        if own.has_pieces
        else replace(own, weights=np.maximum(own.weights, np.square(own.theta).mean()))
        for own in strong
    ]
    objective, theta, _ = model.posed(strong)
    alone = _judged(model, objective, theta)[0]
    # Columns that each go with the label are no noise, even if they stand in for each other.
    if not simple or _associated(model, simple).mean() < 2 / 3:
        alone += _of_a_few(list(weak.values()), len(simple))
    straight = _tried(model, strong, simple, STRAIGHT, alone) if len(simple) > 2 else None
    curved = _tried(model, strong, simple + curves, CURVED, alone) if curves else None
    if straight and curved:
        return curved if curved.left_out > straight.left_out + LEAST_GAIN else straight
    return straight or curved


def _of_a_few(evidence: Sequence[float], choices: int) -> float:
    """The rival explanation: only the best few matter, and picking them has its price."""
    places = 1 + np.arange(len(evidence))
    price = np.log(np.maximum((choices - places + 1) / places, 1.0))
    return float(np.cumsum(np.sort(evidence)[::-1] - price).max(initial=0.0))


def _associated(model: Working, proposals: Sequence[Proposal]) -> Bools:
    """Whether each, with no other column, clearly tells of the label."""
    outline = model.rows.outline
    evidence = simple_evidence(model.rows, Working(model.rows).residuals).max(axis=0)
    by_proposal = dict(zip(outline.dense, evidence.tolist(), strict=True))
    return np.array([by_proposal[own] > LEAST_EVIDENCE for own in proposals])


def _tried(
    model: Working,
    strong: Sequence[Member],
    proposals: Sequence[Proposal],
    mix: dict[Kind, Floats],
    alone: float,
) -> Pool | None:
    """At the scale with the most evidence, if that is enough."""
    rows, pieces = model.rows, []
    for own in proposals:
        variances = (mix[own.kind] @ own.spectra)[: TRIED_WAVES if own.kind == "curve" else None]
        pieces.append(rows.terms(own, np.arange(len(variances))) * np.sqrt(variances)[:, None])
    x = np.vstack(pieces)
    inflation = np.mean([rows.inflation(own, model.residuals) for own in pieces[:50]])
    if len(x) > len(rows):  # under one prior, only their span matters
        x = scipy.linalg.qr(x, mode="r", check_finite=False)[0][: len(rows)]
    objective, theta, _ = model.posed(strong, x)
    pooled = np.arange(objective.design.dense - len(x), objective.design.dense)
    best = None
    for scale in SCALES:
        factor = objective.factor.copy()
        factor[0, pooled] = 1 / scale
        evidence, left_out, theta = _judged(model, replace(objective, factor=factor), theta)
        if best and (evidence - alone) / inflation < best.evidence:
            break
        weights = {own: mix[own.kind] * scale / inflation for own in proposals}
        best = Pool(weights, float((evidence - alone) / inflation), left_out)
    return best if best and best.evidence > LEAST_EVIDENCE else None


def _judged(model: Working, objective: Objective, start: Floats) -> tuple[float, float, Floats]:
    """Laplace's log marginal likelihood, the log likelihood of rows left out, and the minimum."""
    rows = model.rows
    theta = Newton(objective).solve(objective, start[None], 0.01 / rows.cases).theta
    (block,) = objective.design.blocks.each()
    raw, precision = block.raw(theta[0]), objective.factor[0, : len(block.x)] + 1e-6
    residuals = rows.residuals(raw)
    evidence = -objective.evaluate(theta)[0][0] * rows.cases
    for own, pull, bend in zip(raw, residuals.pull, residuals.bend, strict=True):
        root = inverse_root(loss.grams(block.x, bend) + np.diag(precision))
        evidence += rows.freedom * np.log(np.diag(root) * np.sqrt(precision)).sum()
        leverage = np.square(root @ block.x).sum(axis=0) / np.maximum(rows.weight, 1.0)
        own -= leverage * pull / np.maximum(1 - leverage * bend, 1e-6)
    return float(evidence), -float(loss.loss_and_slope(raw, rows.label)[0] @ rows.weight), theta[0]
