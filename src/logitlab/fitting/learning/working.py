"""The model under construction: its members, their prior variances, and their coefficients."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from logitlab.arrays import Floats, Ints
from logitlab.features.proposals import Kind, Proposal
from logitlab.fitting.learning.rows import Residuals, Rows
from logitlab.logistic.design import Design
from logitlab.logistic.loss import grams
from logitlab.logistic.newton import Newton
from logitlab.logistic.objective import Bend, Objective
from logitlab.logistic.posterior import inverse_root

# What a kind's weights are before any row is seen. That belief is worth one degree of freedom.
USUAL: dict[Kind, Floats] = {
    "line": np.array([0.2]),
    "flag": np.array([0.4]),
    "levels": np.array([0.2]),
    "curve": np.array([0.03, 0.03, 0.005]),
    "pair": np.array([0.02, 0.005]),
}
# A member's weights are pulled towards the mean of its kind, worth so many degrees of freedom.
# In that mean, no member counts for more.
PULL = 6.0
# Rare values that predict perfectly would let a weight run away.
LARGEST = 30.0
# The least prior variance of a line that has a curve.
BENT_LINE = 0.2
UPDATES, STEPS = 3, 5
MOST_PIECES = 900
THINNED_ROWS = 4000


@dataclass(eq=False)
class Member:
    """A proposal that the model has taken up."""

    proposal: Proposal
    weights: Floats  # of the proposal's spectra
    theta: Floats  # (outputs, terms)
    is_wished: bool = False  # so that it stays, and with a say
    is_pooled: bool = False  # so that it stays, with the weights of its pool
    inflation: float = 1.0
    active: Ints = field(default_factory=lambda: np.zeros(0, int))  # the terms in the design
    x: Floats = field(default_factory=lambda: np.zeros((0, 0)))  # those terms

    @property
    def variances(self) -> Floats:
        return np.asarray(self.weights @ self.proposal.spectra)

    @property
    def has_pieces(self) -> bool:
        return self.proposal.kind in ("curve", "pair")


# The evidence that a member needs to stay, given how many of its rivals are left.
Bar = Callable[[Member, int], float]


class Working:
    """A fit that takes members up and lets them go, and learns their variances as it is
    refitted."""

    def __init__(self, rows: Rows) -> None:
        self.rows = rows
        self.members: dict[Proposal, Member] = {}
        self.intercept = Objective.of(rows.design(np.ones((1, len(rows)))), 1.0).null_model()[0]
        self.residuals = rows.residuals(self.intercept.repeat(len(rows), axis=1))
        self._roots = np.ones(
            (rows.outputs, 1, 1)
        )  # of the posterior, as `inverse_root` gives them
        self._places: dict[Member, Ints] = {}  # of their terms, in those roots

    def admit(self, proposal: Proposal, weights: Floats | None = None, **how: bool) -> None:
        weights = USUAL[proposal.kind] if weights is None else weights
        theta = np.zeros((self.rows.outputs, len(proposal.shapes)))
        self.members[proposal] = replace(
            self.members.get(proposal) or Member(proposal, weights, theta), weights=weights, **how
        )

    def of_kind(self, *kinds: Kind) -> list[Member]:
        return [member for member in self.members.values() if member.proposal.kind in kinds]

    def posed(
        self, members: Iterable[Member], more: Floats | None = None
    ) -> tuple[Objective, Floats, list[Member]]:
        """The objective of these members and of `more` terms, with its coefficients so far; and
        the members in the order of their terms, with the levels that are kept as codes last."""
        ordered = sorted(members, key=lambda member: member.proposal.is_coded)
        dense = [member for member in ordered if not member.proposal.is_coded]
        coded, rows = ordered[len(dense) :], self.rows
        more = np.zeros((0, len(rows))) if more is None else more
        x = np.vstack(
            [np.ones(len(rows)), *(member.x for member in dense if len(member.active)), more]
        )
        design = rows.design(x, [member.proposal for member in coded])

        def joined(first: Floats, of: Callable[[Member], Floats], between: Floats) -> Floats:
            own = [of(member)[..., member.active] for member in ordered]
            return np.concatenate([first, *own[: len(dense)], between, *own[len(dense) :]], axis=-1)

        factor = joined(np.zeros(1), lambda member: 1 / member.variances, np.ones(len(more)))
        theta = joined(
            self.intercept, lambda member: member.theta, np.zeros((rows.outputs, len(more)))
        )
        return replace(Objective.of(design, 1.0), factor=factor[None]), theta, ordered

    def refit(self) -> None:
        """One Hessian, on which the variances are updated a few times; then a few steps."""
        rows = self.rows
        sums = self._choose_terms()
        objective, theta, members = self.posed(self.members.values())
        design = objective.design
        (block,) = design.blocks.each()
        residuals = rows.residuals(block.raw(theta))
        hessians = thinned_grams(block.x, residuals.bend, rows.draw)
        target = np.matvec(hessians, theta[:, : design.dense]) + residuals.pull @ block.x.T
        ends = np.cumsum([1, *(len(member.active) for member in members)])
        self._places = dict(zip(members, map(np.arange, ends, ends[1:]), strict=True))
        for member in members:
            member.inflation = rows.inflation(
                block.x[:1] if member.proposal.is_coded else member.x, residuals
            )
        for update in range(UPDATES + 1):
            factor = np.concatenate(
                [[0.0], *(1 / member.variances[member.active] for member in members)]
            )
            self._roots = np.array(
                [inverse_root(own + np.diag(factor[: design.dense] + 1e-6)) for own in hessians]
            )
            if update < UPDATES:
                self._update_weights(target, sums)
        self._step(replace(objective, factor=factor[None]), theta, hessians, residuals)

    def _choose_terms(self) -> dict[Member, Residuals]:
        """A piece of a curve or a pair joins the design if the rows could move it. Gives the sums
        of the members that have terms outside the Hessian."""
        rows, members = self.rows, list(self.members.values())
        sums = {
            m: rows.sums(m.proposal, self.residuals)
            for m in members
            if m.has_pieces or m.proposal.is_coded
        }
        signals = {m: m.variances * sums[m].bend.mean(axis=0) for m in members if m.has_pieces}
        # Leaving a piece out costs about the same on any number of rows, so many rows can spare
        # more.
        least = float(np.clip(rows.cases / 15_000, 0.01, 1.0))
        ranked, most = (
            np.sort(np.concatenate([[], *signals.values()])),
            int(MOST_PIECES / rows.outputs**0.5),
        )
        least = max(least, ranked[-most]) if len(ranked) > most > 0 and rows.cases > most else least
        for member in members:
            active = np.arange(len(member.proposal.shapes))
            if member.has_pieces:
                strongest = np.sort(signals[member])[
                    -3 if member.is_wished and len(active) > 2 else -1
                ]
                active = (signals[member] >= min(least, strongest)).nonzero()[0]
            if not (member.proposal.is_coded or np.array_equal(active, member.active)):
                member.x = rows.terms(member.proposal, active)
                member.theta[:, np.setdiff1d(member.active, active)] = 0.0
            member.active = active
        return sums

    def _update_weights(self, target: Floats, sums: dict[Member, Residuals]) -> None:
        """Fellner and Schall's update: a weight becomes its share of Σθ² over its share of the
        degrees of freedom."""
        freedom = self.rows.freedom
        mean = np.vecmat(np.matvec(self._roots, target), self._roots)
        spread = np.einsum("kij,kij->kj", self._roots, self._roots)
        shares: dict[Member, Floats] = {}
        for member, places in self._places.items():
            if member.is_pooled:
                continue
            variances = member.variances[member.active]
            if member.proposal.is_coded:  # each level as if it stood alone
                own = sums[member]
                theta = (
                    (own.pull + own.bend * member.theta) * variances / (1 + variances * own.bend)
                )
                used = 1 - 1 / (1 + variances * own.bend)
            else:
                theta, used = mean[:, places], 1 - spread[:, places] / variances
            share = member.weights[:, None] * member.proposal.spectra[:, member.active] / variances
            squares = member.weights * (share @ (np.square(theta).sum(axis=0) / variances))
            shares[member] = np.array(
                [squares / member.inflation, share @ used.clip(0).sum(axis=0) * freedom]
            )
        for kind, usual in USUAL.items():
            of_kind = [member for member in shares if member.proposal.kind == kind]
            squares, used = np.reshape(
                [shares[member] for member in of_kind], (-1, 2, len(usual))
            ).swapaxes(0, 1)
            # A mean of logarithms, so that one wild effect does not roughen all the others.
            say = used / (1 + used / PULL)
            logs = np.log((squares + 1e-12) / (used + 1e-9))
            typical = np.exp(((say * logs).sum(axis=0) + np.log(usual)) / (say.sum(axis=0) + 1))
            for member, weights in zip(
                of_kind, (squares + PULL * typical) / (used + PULL), strict=True
            ):
                member.weights = weights.clip(usual / 4 if member.is_wished else 1e-8, LARGEST)
        # Or a curve's first wave would take over the trend, and pass for a bend.
        for line in (self.line_of(curve) for curve in self.of_kind("curve") if not curve.is_pooled):
            line.weights = np.maximum(line.weights, BENT_LINE)

    def line_of(self, curve: Member) -> Member:
        return self.members[self.rows.outline.proposals.simple_of(curve.proposal.variables)[0]]

    def _step(
        self, objective: Objective, theta: Floats, hessians: Floats, residuals: Residuals
    ) -> None:
        design: Design = objective.design
        (block,) = design.blocks.each()
        levels = block.by_level(residuals.bend, theta.shape[1])
        bend = Bend(np.arange(design.dense), hessians / self.rows.cases, levels / self.rows.cases)
        solver = Newton(objective, [bend])
        theta = solver.solve(
            objective, theta[None], 0.01 / self.rows.cases, STEPS + 5 * bool(design.levels)
        ).theta[0]
        self.intercept, self.residuals = theta[:, :1], self.rows.residuals(block.raw(theta))
        for member, places in self._places.items():
            member.theta[:, member.active] = theta[:, places]

    def weak(self, candidates: Sequence[Member], bar: Bar) -> dict[Member, float]:
        """Those of the `candidates` that would go, the weakest first, each with its evidence
        without the ones before it."""
        return self._sweep(candidates, bar)[0]

    def prune(self, candidates: Sequence[Member], bar: Bar) -> None:
        gone, theta = self._sweep(candidates, bar)
        self.intercept = theta[:, :1]
        for member in gone:
            member.theta[:] = 0.0
            del self.members[member.proposal]
        for member in self.members.values():
            if not member.proposal.is_coded:
                member.theta[:, member.active] = theta[:, self._places[member]]

    def _sweep(self, candidates: Sequence[Member], bar: Bar) -> tuple[dict[Member, float], Floats]:
        """Also gives the coefficients as they would be without those that go."""
        covariance = self._roots.swapaxes(1, 2) @ self._roots
        theta = np.zeros(covariance.shape[:2])
        theta[:, :1] = self.intercept
        for member, places in self._places.items():
            if not member.proposal.is_coded:
                theta[:, places] = member.theta[:, member.active]

        def take_out(member: Member) -> None:
            places = self._places[member]
            shift = np.linalg.solve(covariance[:, places[:, None], places], covariance[:, places])
            theta[:] -= np.vecmat(theta[:, places], shift)
            covariance[:] -= covariance[:, :, places] @ shift

        for member in self._places:  # those that went since the last refit
            if member.proposal not in self.members and not member.proposal.is_coded:
                take_out(member)
        gone, left = {}, len(candidates)
        free = [member for member in candidates if not (member.is_wished or member.is_pooled)]
        shaped = self.of_kind("curve", "pair")
        for member in sorted(
            free,
            key=lambda own: (not own.has_pieces, round(self._evidence(own, theta, covariance), 6)),
        ):
            if member.proposal.kind in ("line", "levels") and any(
                member.proposal.variables[0] in own.proposal.variables
                for own in shaped
                if own not in gone
            ):
                continue  # a curve or a pair keeps its columns' lines and levels
            if (evidence := self._evidence(member, theta, covariance)) <= bar(member, left):
                gone[member] = evidence
                left -= 1
                if not member.proposal.is_coded:
                    take_out(member)
        return gone, theta

    def _evidence(self, member: Member, theta: Floats, covariance: Floats) -> float:
        """The log Bayes factor of the model with the member against the model without it, at the
        best of a few multiples of its prior."""
        deviation = np.sqrt(member.variances[member.active])
        if member.proposal.is_coded:
            sums = self.rows.sums(member.proposal, self.residuals)
            pull, bend = (
                (sums.pull + sums.bend * member.theta) * deviation,
                sums.bend * deviation**2,
            )
        else:
            pull, information = self._likelihood(member, theta, covariance)
            bend, ways = np.linalg.eigh(information * np.outer(deviation, deviation))
            pull, bend = np.vecmat(pull * deviation, ways), bend.clip(0)
        multiples = 4.0 ** np.arange(-3, 2)[:, None]
        return float(
            self.rows.evidence(Residuals(pull / member.inflation**0.5, bend), multiples)
            .sum(axis=-1)
            .max()
        )

    def _likelihood(
        self, member: Member, theta: Floats, covariance: Floats
    ) -> tuple[Floats, Floats]:
        """What the rows say of a member's terms, as a gradient at 0 and a Hessian. A curve gets no
        credit for what its line could do."""
        lines = [self.line_of(member)] if member.proposal.kind == "curve" else []
        places = np.concatenate([self._places[own] for own in (*lines, member)])
        precision = np.linalg.inv(covariance[:, places[:, None], places])
        pull = np.matvec(precision, theta[:, places])
        information = precision - np.diag(
            np.concatenate([1 / own.variances[own.active] for own in (*lines, member)])
        )
        if not lines:
            return pull, information
        lean = information[:, 1:, :1] / np.maximum(information[:, :1, :1], 1e-6)
        return pull[:, 1:] - lean[..., 0] * pull[:, :1], information[
            :, 1:, 1:
        ] - lean @ information[:, :1, 1:]


def thinned_grams(x: Floats, bend: Floats, draw: Floats) -> Floats:
    """A Hessian for each output. Of many rows, those that the model is sure of add little to it,
    and a few stand in for them."""
    if x.shape[1] <= THINNED_ROWS or len(x) < 100:
        return grams(x, bend)
    hessians = np.zeros((len(bend), len(x), len(x)))
    for hessian, own in zip(hessians, bend, strict=True):
        (kept,) = (draw * own.mean() < own).nonzero()
        for rows in np.array_split(kept, 1 + len(kept) // 1024):
            hessian += grams(x.take(rows, axis=1), np.maximum(own[rows], own.mean()))
    return hessians
