"""The effects that a fit has taken up, and the learning of their prior variances."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from logitlab.arrays import Floats, Ints
from logitlab.features.proposals import Kind, Proposal

# What a kind's weights are before any row is seen. That belief is worth one degree of freedom.
USUAL: dict[Kind, Floats] = {
    "line": np.array([1.0]),
    "flag": np.array([0.4]),
    "levels": np.array([0.2]),
    "curve": np.array([0.03, 0.03, 0.005]),
    "pair": np.array([0.02, 0.005]),
}
KINDS, COMPONENTS = list(USUAL), 3
# A member's weights are pulled towards the mean of its kind, worth so many degrees of freedom.
# In that mean, no member counts for more.
PULL = 6.0
# The same for a curve's three weights. That one curve is spiky says little of another.
CURVE_PULLS = np.array([6.0, 2.0, 0.1])
# Rare values that predict perfectly would let a weight run away.
SMALLEST, LARGEST = 1e-8, 30.0
# A line with a curve stays this free, or the first wave would take the trend and pass for a bend.
BENT_LINE = 0.2


@dataclass(eq=False)
class Member:
    """A proposal that the model has taken up."""

    proposal: Proposal
    weights: Floats  # of the proposal's spectra
    theta: Floats  # (outputs, terms)
    is_wished: bool = False  # by the user, so that it stays, and with a say
    is_pooled: bool = False  # so that it stays, with the weights of its pool
    components: int = COMPONENTS  # only so many of its first weights are in use
    inflation: float = 1.0  # see `Rows.inflation`
    active: Ints = field(default_factory=lambda: np.zeros(0, int))  # the terms in the design

    @property
    def variances(self) -> Floats:
        return np.asarray(self.weights @ self.proposal.spectra)

    @property
    def has_pieces(self) -> bool:
        return self.proposal.kind in ("curve", "pair")


class Priors:
    """The members' weights side by side, so that one update serves them all.

    Arrays by term have the members' active terms, one member after the other.
    """

    def __init__(self, members: Sequence[Member]) -> None:
        self._members = members
        sizes = np.array([len(member.active) for member in members], int)
        self._starts, self._owner = sizes.cumsum() - sizes, np.arange(len(sizes)).repeat(sizes)
        # A kind with fewer components has spectra of 0 for the others.
        self._spectra = np.zeros((COMPONENTS, sizes.sum()))
        self._weights, self._usual, self._least = np.ones((3, COMPONENTS, len(members)))
        self._is_used = np.arange(COMPONENTS)[:, None] < [member.components for member in members]
        bent = {
            member.proposal.variables
            for member in members
            if member.proposal.kind == "curve" and not member.is_pooled
        }
        for at, (member, start) in enumerate(zip(members, self._starts.tolist(), strict=True)):
            proposal, count = member.proposal, len(member.weights)
            spectra = proposal.spectra.take(member.active, axis=1)
            self._spectra[:count, start : start + len(member.active)] = spectra
            self._weights[:count, at], self._usual[:count, at] = (
                member.weights,
                USUAL[proposal.kind],
            )
            self._least[:, at] = self._usual[:, at] / 4 if member.is_wished else SMALLEST
            if proposal.kind == "line" and proposal.variables in bent:
                self._least[:, at] = BENT_LINE
        kinds = np.array([KINDS.index(member.proposal.kind) for member in members], int)
        self._is_learned = np.array([not member.is_pooled for member in members], bool)
        self._kinds = 1.0 * (kinds[:, None] == np.arange(len(KINDS)))
        self._pull = np.where(kinds == KINDS.index("curve"), CURVE_PULLS[:, None], PULL)
        self._inflation = np.array([member.inflation for member in members])

    @property
    def variances(self) -> Floats:
        """By term."""
        return np.asarray(self._components.sum(axis=0))

    @property
    def _components(self) -> Floats:
        return self._weights.take(self._owner, axis=1) * self._spectra

    def update(self, squares: Floats, freedom: Floats) -> None:
        """Fellner and Schall's update, from each term's θ² and its degrees of freedom: a weight
        becomes its share of the first over its share of the second."""
        components = self._components
        variances = components.sum(axis=0)
        by_term = components / variances * np.array([squares / variances, freedom])[:, None]
        squares, freedom = np.add.reduceat(by_term, self._starts, axis=-1)
        squares *= self._weights / self._inflation
        # A mean of logarithms, so that one wild effect does not roughen all the others.
        say = freedom / (1 + freedom / PULL) * self._is_learned
        logs = np.log((squares + 1e-12) / (freedom + 1e-9))
        of_kind, say_of_kind = np.array([say * logs, say]) @ self._kinds @ self._kinds.T
        typical = np.exp((of_kind + np.log(self._usual)) / (say_of_kind + 1))
        learned = (squares + self._pull * typical) / (freedom + self._pull)
        weights = np.where(self._is_learned, learned, self._weights).clip(self._least, LARGEST)
        self._weights = np.where(self._is_used, weights, SMALLEST)

    def hand_back(self) -> None:
        """Give each member its new weights."""
        for member, weights in zip(self._members, self._weights.T, strict=True):
            member.weights = weights[: len(member.weights)]
