"""Effects that are each too weak to earn a place may earn one together, under one prior."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from logitlab.arrays import Floats
from logitlab.features.proposals import Kind, Proposal
from logitlab.fitting.learning.members import Member
from logitlab.fitting.learning.rows import Residuals, Rows
from logitlab.fitting.learning.screening import simple_evidence
from logitlab.fitting.learning.working import NEAR, Working
from logitlab.logistic import loss
from logitlab.logistic.newton import Newton
from logitlab.logistic.objective import Objective
from logitlab.logistic.posterior import inverse_root

STRAIGHT: dict[Kind, Floats] = {
    "line": np.array([1.0]),
    "flag": np.array([2.0]),
    "levels": np.array([1.0]),
}
# Each curve is a random walk: about its line, or on its own.
WALK: dict[Kind, Floats] = STRAIGHT | {"curve": np.array([1e-6, 0.6, 0.05])}
CURVED: list[dict[Kind, Floats]] = [WALK, WALK | {"line": np.array([0.01])}]
SCALES = 3.0 ** np.arange(-7, 3)
TRIED_WAVES = 8
# A pool needs some evidence; one of curves needs good evidence, where lines gain nothing.
SOME_EVIDENCE, GOOD_EVIDENCE = 0.5, 2.0
# In log likelihood: by how much curves must predict better than lines.
LEAST_GAIN = 1.5
# A pool is tried if so many times its foreseen evidence would be enough.
HOPEFUL = 1.5
# Beyond this many rows × columns × outputs, a curve that matters shows on its own.
MOST_CURVED_CELLS = 100_000
# Rows × pieces², beyond which a pool would take long and add little.
MOST_WORK = 5e8
# Of the log likelihood: much, in itself and as a share; and next to nothing.
MUCH, MUCH_SHARE, LITTLE_SHARE = 8.0, 0.01, 0.0005


@dataclass(frozen=True)
class Pool:
    """Proposals with their weights, and what they would add to a model."""

    weights: dict[Proposal, Floats]
    evidence: float
    fit: Fit
    terms: dict[Proposal, Floats]  # each with the prior variance `scale`
    scale: float

    def worth(self, proposals: Iterable[Proposal]) -> float:
        """The log likelihood that these would take with them, if the loss were a parabola."""
        pull, bend = self.fit.residuals.pull, self.fit.residuals.bend
        effect = sum(self.scale * pull @ x.T @ x for x in map(self.terms.__getitem__, proposals))
        return float((bend * np.square(effect)).sum() / 2)


@dataclass(frozen=True)
class Base:
    """The model's strong members alone, to which a pool is added."""

    rows: Rows
    x: Floats  # a row of ones, then their dense terms
    coded: list[Proposal]
    precision: Floats  # of those terms, then of the coded levels
    theta: Floats

    @staticmethod
    def of(model: Working, members: Sequence[Member]) -> Base:
        dense = [member for member in members if not member.proposal.is_coded]
        coded = [member for member in members if member.proposal.is_coded]
        precisions, thetas = [np.zeros(1)], [model.intercept]
        for member in dense + coded:
            # Or the pool would get the credit for making up a prior that is too tight.
            least = 0.0 if member.has_pieces else np.square(member.theta).mean()
            precisions.append(1 / np.maximum(member.variances[member.active], least))
            thetas.append(member.theta[:, member.active])
        x = np.vstack([np.ones(len(model.rows)), *map(model.terms_of, dense)])
        proposals = [member.proposal for member in coded]
        return Base(model.rows, x, proposals, np.concatenate(precisions), np.hstack(thetas))

    def fitted(self) -> Fit:
        rows, dense = self.rows, len(self.x)
        objective = Objective.of(rows.design(self.x, self.coded), 1.0)
        objective = replace(objective, factor=self.precision[None])
        theta = Newton(objective).solve(objective, self.theta[None], NEAR / rows.cases).theta
        (block,) = objective.design.blocks.each()
        raw, precision = block.raw(theta[0]), self.precision[:dense] + 1e-6
        residuals = rows.residuals(raw)
        hessians = loss.grams(self.x, residuals.bend) + np.diag(precision)
        roots = np.array(list(map(inverse_root, hessians)))
        volume = np.log(roots.diagonal(0, 1, 2) * np.sqrt(precision)).sum() * rows.freedom
        total = float(objective.evaluate(theta)[0][0] * rows.cases)
        return Fit(replace(self, theta=theta[0]), raw, residuals, roots, float(volume), total)

    def with_terms(self, terms: Floats) -> Base:
        at = np.full(len(terms), len(self.x))
        return replace(
            self,
            x=np.vstack([self.x, terms]),
            precision=np.insert(self.precision, at, 1.0),
            theta=np.insert(self.theta, at, 0.0, axis=1),
        )


@dataclass(frozen=True)
class Fit:
    """A `Base` at its minimum."""

    base: Base
    raw: Floats
    residuals: Residuals
    roots: Floats  # as `inverse_root` gives them
    volume: float  # the logarithm of the posterior's, over the prior's
    loss: float  # with the penalty

    def evidence_over(self, other: Fit, inflation: float) -> float:
        """The log Bayes factor, by Laplace's approximation."""
        return (other.loss - self.loss) / inflation + self.volume - other.volume

    @property
    def left_out(self) -> float:
        """The log likelihood of each row if it is left out, summed."""
        rows, pull, bend = self.base.rows, self.residuals.pull, self.residuals.bend
        leverage = np.array([np.square(root @ self.base.x).sum(axis=0) for root in self.roots])
        leverage /= np.maximum(rows.weight, 1.0)
        raw = self.raw - leverage * pull / np.maximum(1 - leverage * bend, 1e-6)
        return -float(loss.loss_and_slope(raw, rows.label)[0] @ rows.weight)

    def foreseen(self, terms: Floats, inflation: float) -> Floats:
        """The gain in evidence from more `terms` at each of `SCALES`, if the loss were a
        parabola."""
        pulls, bends = [], []
        for pull, bend, root in zip(
            self.residuals.pull, self.residuals.bend, self.roots, strict=True
        ):
            shared = root @ (self.base.x @ (terms * bend).T)
            curvatures, ways = np.linalg.eigh(loss.grams(terms, bend) - shared.T @ shared)
            pulls.append(terms @ pull @ ways)
            bends.append(curvatures.clip(0))
        sums = Residuals(np.array(pulls) / inflation**0.5, np.array(bends))
        return np.asarray(self.base.rows.evidence(sums, SCALES[:, None]).sum(axis=-1))


def best_pool(model: Working, weak: dict[Member, float]) -> Pool | None:
    """Of the `weak` members and all that the model lacks: as lines, or as curves."""
    rows, proposals = model.rows, model.rows.outline.proposals
    strong = [member for member in model.members.values() if member not in weak]
    taken = {member.proposal for member in strong}
    simple = [proposal for proposal in rows.outline.dense if proposal not in taken]
    curves: list[Proposal] = []
    cells = rows.cases * len(proposals.variables) * rows.outputs
    if cells < MOST_CURVED_CELLS and len(proposals.bendable) < 200:
        curves = [curve for curve in map(proposals.curve, proposals.bendable) if curve not in taken]
    # Leaving a weak term out costs a nat or so, which many rows do not feel.
    terms = sum(len(proposal.shapes) for proposal in simple + curves)
    pieces = sum(len(member.active) for member in strong if member.has_pieces)
    if len(simple + curves) < 3 or terms < rows.cases / 500 or len(rows) * pieces**2 > MOST_WORK:
        return None
    alone, rival = Base.of(model, strong).fitted(), 0.0
    # Columns that each go with the label are no noise, even if they stand in for each other.
    if not simple or np.mean(_evidence_alone(model, simple) > SOME_EVIDENCE) < 2 / 3:
        rival = _of_a_few(model, strong, alone, weak, len(simple))
    straight = _tried(model, alone, rival, simple, STRAIGHT) if len(simple) > 2 else None
    tried = (_tried(model, alone, rival, simple + curves, mix) for mix in CURVED if curves)
    curved = max(filter(None, tried), key=lambda pool: round(pool.fit.left_out, 6), default=None)
    if straight and curved:
        return curved if curved.fit.left_out > straight.fit.left_out + LEAST_GAIN else straight
    return curved if curved and curved.evidence > GOOD_EVIDENCE else straight


def worth_keeping(pool: Pool, model: Working, proven: dict[Member, bool]) -> list[Proposal]:
    """A pool would shelter noise. So a column goes if it shows nothing, alone or beside the others,
    unless the faint ones together are worth much; and so do those that are worth next to nothing.

    `proven` says of each weak member whether it could have stayed without the pool."""
    by_column: dict[tuple[int, ...], list[Proposal]] = {}
    for proposal in pool.weights:
        by_column.setdefault(proposal.variables, []).append(proposal)
    dense = model.rows.outline.dense
    alone = _evidence_alone(model, dense)
    strong = [proposal for proposal, member in model.members.items() if member not in proven]
    needed = {(at,) for proposal in strong for at in proposal.variables}
    unproven = by_column.keys() - needed
    unproven -= {member.proposal.variables for member in proven if proven[member]}
    silent, faint = (
        unproven - {proposal.variables for proposal in compress(dense, alone > bar)}
        for bar in (SOME_EVIDENCE, GOOD_EVIDENCE)
    )
    worth = pool.worth(proposal for proposal in pool.weights if proposal.variables in faint)
    gone = silent if worth < max(MUCH, MUCH_SHARE * pool.fit.loss) else set()
    others = [column for column in by_column if column not in gone and column not in needed]
    worths = np.array([pool.worth(by_column[column]) for column in others]).round(9)
    order = np.argsort(worths, kind="stable")
    gone |= {others[at] for at in order[worths[order].cumsum() < LITTLE_SHARE * pool.fit.loss]}
    return [proposal for proposal in pool.weights if proposal.variables not in gone]


def _of_a_few(
    model: Working, strong: list[Member], alone: Fit, weak: dict[Member, float], choices: int
) -> float:
    """The rival explanation: only the best few matter, and picking them has its price."""
    ranked = sorted(weak, key=lambda member: -round(weak[member], 6))
    evidence, places = np.array([weak[member] for member in ranked]), 1 + np.arange(len(ranked))
    price = np.log(np.maximum((choices - places + 1) / places, 1.0))
    summed = float(np.cumsum(evidence - price).max(initial=0.0))
    # A parabola understates what several sizeable effects do together, so they are fitted.
    few = ranked[: np.count_nonzero(evidence > np.maximum(price / 2, 1.0))]
    if len(few) < 2:
        return summed
    inflation = float(np.mean([member.inflation for member in few]))
    fitted = Base.of(model, strong + few).fitted().evidence_over(alone, inflation)
    return max(summed, fitted - float(price[: len(few)].sum()))


def _evidence_alone(model: Working, proposals: Sequence[Proposal]) -> Floats:
    """For each, with no other column."""
    outline = model.rows.outline
    evidence = simple_evidence(model.rows, model.rows.unexplained).max(axis=0)
    by_proposal = dict(zip(outline.dense, evidence.tolist(), strict=True))
    return np.array([by_proposal[proposal] for proposal in proposals])


def _tried(
    model: Working, alone: Fit, rival: float, proposals: Sequence[Proposal], mix: dict[Kind, Floats]
) -> Pool | None:
    """At the scale with the most evidence, if that is enough beyond the `rival` explanation's."""
    rows, scaled = alone.base.rows, []
    for proposal in proposals:
        variances = mix[proposal.kind] @ proposal.spectra
        variances = variances[:TRIED_WAVES] if proposal.kind == "curve" else variances
        scaled.append(rows.terms(proposal, np.arange(len(variances))) * np.sqrt(variances)[:, None])
    x = np.vstack(scaled)
    inflation = float(np.mean(list(map(model.inflation, scaled[:50]))))
    if len(x) > len(rows):  # under one prior, only their span matters
        x = span_of(x)
    foreseen = alone.foreseen(x, inflation)
    if HOPEFUL * foreseen.max() < rival + SOME_EVIDENCE:
        return None
    base, pooled = alone.base.with_terms(x), slice(len(alone.base.x), len(alone.base.x) + len(x))
    best = None
    # A parabola understates large effects, so the best scale is the foreseen one or a larger.
    for scale in SCALES[foreseen.argmax() :]:
        precision = base.precision.copy()
        precision[pooled] = 1 / scale
        fit = replace(base, precision=precision).fitted()
        base = fit.base
        evidence = fit.evidence_over(alone, inflation) - rival
        if best and evidence < best.evidence:
            break
        weights = {proposal: mix[proposal.kind] * scale for proposal in proposals}
        best = Pool(weights, evidence, fit, dict(zip(proposals, scaled, strict=True)), scale)
    return best if best and best.evidence > SOME_EVIDENCE else None


def span_of(x: Floats) -> Floats:
    """As many terms as there are rows, with the same products of any two rows as `x` has."""
    sizes, ways = np.linalg.eigh(x.T @ x)
    return np.asarray(ways.T * np.sqrt(sizes.clip(0))[:, None])
