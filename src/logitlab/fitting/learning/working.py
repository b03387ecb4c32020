"""The model under construction: its members, their prior variances, and their coefficients."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise, starmap

import numpy as np

from logitlab.arrays import Floats, Ints
from logitlab.features.proposals import Kind, Proposal
from logitlab.fitting.learning.evidence import Bar, Trial
from logitlab.fitting.learning.held_terms import HeldTerms
from logitlab.fitting.learning.members import COMPONENTS, SMALLEST, USUAL, Member, Priors
from logitlab.fitting.learning.rows import Rows
from logitlab.logistic.bends import Bend
from logitlab.logistic.newton import Newton
from logitlab.logistic.objective import Objective
from logitlab.logistic.posterior import inverse_root

UPDATES, STEPS = 3, 5
# In log likelihood: how far from its minimum a fit may be left.
NEAR = 0.01
MOST_PIECES = 900
# A piece of a curve or a pair must have a degree of freedom for so many rows: while effects are
# still being chosen, and in the last refit.
ROWS_PER_SIGNAL = (7000, 15_000)


class Working:
    """A fit that takes members up and lets them go, and learns their variances as it is
    refitted."""

    def __init__(self, rows: Rows) -> None:
        self.rows, self._terms = rows, HeldTerms(rows)
        self.members: dict[Proposal, Member] = {}
        self.intercept, self.residuals = rows.intercept, rows.unexplained
        self._straight = rows.unexplained  # the residuals before any curve or pair
        # As of the last refit: the posterior, as `inverse_root` gives it, and each member's place.
        self._roots = np.ones((rows.outputs, 1, 1))
        self._places: dict[Member, Ints] = {}
        self._covariance: Floats | None = None
        self._evidence: dict[Member, float] = {}  # with all those members in

    def admit(
        self,
        proposal: Proposal,
        weights: Floats | None = None,
        *,
        is_wished: bool = False,
        is_pooled: bool = False,
    ) -> None:
        """A member that is already in keeps its coefficients."""
        weights = USUAL[proposal.kind] if weights is None else weights
        theta = np.zeros((self.rows.outputs, len(proposal.shapes)))
        member = self.members.get(proposal) or Member(proposal, weights, theta)
        self.members[proposal] = replace(
            member, weights=weights, is_wished=is_wished or member.is_wished, is_pooled=is_pooled
        )

    def of_kind(self, *kinds: Kind) -> list[Member]:
        return [member for member in self.members.values() if member.proposal.kind in kinds]

    def terms_of(self, member: Member) -> Floats:
        """(active terms, rows), of a member that was in the last refit, and is not coded."""
        return self._terms.x[self._places[member]]

    def refit(self, is_last: bool = False) -> None:
        """One Hessian, on which the variances are updated a few times; then a few steps."""
        rows, members = self.rows, self._arrange(is_last)
        coded = [member.proposal for member in members if member.proposal.is_coded]
        self._evidence, self._covariance = {}, None
        design, order = rows.design(self._terms.x, coded), self._order(members)
        (block,), theta = design.blocks.each(), self._theta(1 + design.terms)
        self.residuals = rows.residuals(block.raw(theta))
        gradient = block.totals(self.residuals.pull, theta.shape[1])
        hessians = self._terms.hessians(self.residuals.bend)
        of_levels = block.by_level(self.residuals.bend, theta.shape[1])
        for member in members if rows.outline.is_correlated else ():
            places = [0] if member.proposal.is_coded else self._places[member][:3]
            member.inflation = self.inflation(block.x[places])

        # Where the rows alone pull the coefficients. Coded levels count as if each stood alone.
        dense, priors = design.dense, Priors(members)
        target = gradient + np.hstack(
            [np.matvec(hessians, theta[:, :dense]), of_levels * theta[:, dense:]]
        )
        precision = np.zeros(theta.shape[1])
        for update in range(UPDATES + 1):
            precision[order] = 1 / priors.variances
            ridge = np.diag(precision[:dense] + 1e-6)
            self._roots = np.array([inverse_root(hessian + ridge) for hessian in hessians])
            if update < UPDATES and members:
                mean, spread = self._posterior(target, of_levels + precision[dense:])
                freedom = (1 - spread * precision).clip(0).sum(axis=0) * rows.freedom
                priors.update(np.square(mean).sum(axis=0)[order], freedom[order])
        priors.hand_back()

        objective = replace(Objective.of(design, 1.0), factor=precision[None])
        bend = Bend(np.arange(dense), hessians / rows.cases, of_levels / rows.cases)
        steps = STEPS + 5 * bool(coded)
        solution = Newton(objective, [bend]).solve(objective, theta[None], NEAR / rows.cases, steps)
        self.residuals = rows.residuals(block.raw(solution.theta[0]))
        self._keep(solution.theta[0])
        if not any(member.has_pieces and not member.is_wished for member in members):
            self._straight = self.residuals

    def inflation(self, terms: Floats) -> float:
        """See `Rows.inflation`. Curves and pairs can learn the groups by heart, and then hide how
        alike a group's rows are."""
        return self.rows.inflation(terms, self._straight)

    def _posterior(self, target: Floats, of_levels: Floats) -> tuple[Floats, Floats]:
        """Each coefficient's mean and variance. `of_levels` is the coded levels' precision."""
        roots, dense = self._roots, self._roots.shape[-1]
        mean = np.vecmat(np.matvec(roots, target[:, :dense]), roots)
        spread = np.einsum("kij,kij->kj", roots, roots)
        return np.hstack([mean, target[:, dense:] / of_levels]), np.hstack([spread, 1 / of_levels])

    def _arrange(self, is_last: bool) -> list[Member]:
        """Give the members their terms and places, with the coded levels last."""
        self._choose_terms(is_last)
        dense = [member for member in self.members.values() if not member.proposal.is_coded]
        coded = [member for member in self.members.values() if member.proposal.is_coded]
        places = self._terms.hold({member.proposal: member.active for member in dense})
        ends = np.cumsum([len(self._terms.x), *(len(member.active) for member in coded)])
        places += starmap(np.arange, pairwise(ends))
        self._places = dict(zip(dense + coded, places, strict=True))
        return dense + coded

    def _order(self, members: Sequence[Member]) -> Ints:
        return np.concatenate([np.zeros(0, int), *map(self._places.__getitem__, members)])

    def _choose_terms(self, is_last: bool) -> None:
        """A piece of a curve or a pair joins the design if the rows could move it."""
        rows = self.rows
        signals = {
            member: member.variances * rows.curvature(member.proposal, self.residuals)
            for member in self.of_kind("curve", "pair")
        }
        # Leaving a piece out costs about the same on any number of rows, so many rows can spare
        # more.
        least = min(max(rows.cases / ROWS_PER_SIGNAL[is_last], 0.01), 1.0)
        ranked = np.sort(np.concatenate([[], *signals.values()]))
        most = int(MOST_PIECES / rows.outputs**0.5)
        if len(ranked) > most and rows.cases > most:
            least = max(least, ranked[-most])
        for member in self.members.values():
            if member.has_pieces:
                fewest = 3 if member.is_wished and len(signals[member]) > 2 else 1
                is_active = signals[member] >= min(least, np.sort(signals[member])[-fewest])
                member.theta *= is_active
                member.active = is_active.nonzero()[0]
            elif not len(member.active):
                member.active = np.arange(len(member.proposal.shapes))

    def _theta(self, columns: int) -> Floats:
        """The first so many coefficients, in their places."""
        theta = np.zeros((self.rows.outputs, columns))
        theta[:, :1] = self.intercept
        for member, places in self._places.items():
            if places[0] < columns:
                theta[:, places] = member.theta[:, member.active]
        return theta

    def _keep(self, theta: Floats) -> None:
        self.intercept = theta[:, :1]
        for member, places in self._places.items():
            if places[0] < theta.shape[1]:
                member.theta[:, member.active] = theta[:, places]

    def weak(self, candidates: Sequence[Member], bar: Bar) -> dict[Member, float]:
        """Those of the `candidates` that would go, the weakest first, each with its evidence
        without the ones before it."""
        return self._trial().sweep(candidates, bar, self.of_kind("curve", "pair"))

    def prune(self, candidates: Sequence[Member], bar: Bar) -> None:
        """Let the weak ones go."""
        trial = self._trial()
        gone = trial.sweep(candidates, bar, self.of_kind("curve", "pair"))
        self._keep(trial.theta)
        self.let_go(gone)

    def smooth(self) -> None:
        """Each curve loses the roughness that the rows do not call for."""
        curves = [curve for curve in self.of_kind("curve") if not curve.is_pooled]
        trial = self._trial()
        for curve, weights in [(curve, trial.smoothest(curve)) for curve in curves]:
            curve.components = len(weights)
            curve.weights = np.r_[weights, [SMALLEST] * (COMPONENTS - len(weights))]

    def let_go(self, members: Iterable[Member]) -> None:
        for member in members:
            member.theta[:] = 0.0
            del self.members[member.proposal]

    def _trial(self) -> Trial:
        rows, simple_of = self.rows, self.rows.outline.proposals.simple_of
        lines = {
            curve: self.members[simple_of(curve.proposal.variables)[0]]
            for curve in self.of_kind("curve")
        }
        if self._covariance is None:
            self._covariance = np.array([root.T @ root for root in self._roots])
        trial = Trial(
            rows,
            self._places,
            self._theta(self._roots.shape[-1]),
            self._covariance,
            lines,
            lambda member: rows.sums(member.proposal, self.residuals),
            self._evidence,
        )
        for member in self._places:  # those that went since the last refit
            if member.proposal not in self.members:
                trial.take_out(member)
        return trial
