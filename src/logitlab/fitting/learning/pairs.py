"""Finding the pairs of columns that act together."""

import numpy as np

from logitlab.features.axes import looked_up
from logitlab.features.proposals import Proposal
from logitlab.fitting.learning.members import Member
from logitlab.fitting.learning.rows import Residuals
from logitlab.fitting.learning.screening import SCALES, Lead
from logitlab.fitting.learning.working import Working

# Of a pair's spectra, when it is first tried.
MIX = np.array([0.7, 0.3])
SCREENED_WAVES = 5
# The share of the prior chance that all pairs have alike.
EVEN = 0.3
# Rows × (shapes of all screened columns)², for each output.
MOST_WORK, FEWEST_PAIRED, MOST_PAIRED = 6e8, 16, 100
RUN_ROWS = 1024


def paired_variables(model: Working) -> dict[int, float]:
    """With the variance of each one's effect. Of many variables, those with the largest."""
    rows, proposals = model.rows, model.rows.outline.proposals
    by_variable: dict[int, list[Member]] = {}
    for member in model.members.values():
        if not member.proposal.is_coded:
            by_variable.setdefault(member.proposal.variables[0], []).append(member)
    strength = np.zeros(len(proposals.variables))
    for variable, members in by_variable.items():
        effect = sum(member.theta[:, member.active] @ model.terms_of(member) for member in members)
        strength[variable] = (np.square(effect) @ rows.weight).mean() / rows.cases
    affordable = np.sqrt(MOST_WORK / rows.cases / rows.outputs) / SCREENED_WAVES
    # Of many more columns than there is room for, those without an effect would be a lottery.
    is_hopeful = (strength > 0) | (len(strength) <= 2 * MOST_PAIRED)
    ranked = np.argsort(-strength.round(9), kind="stable")
    strongest = list(filter(proposals.may_pair, ranked[is_hopeful[ranked]].tolist()))
    chosen = strongest[: int(np.clip(affordable, FEWEST_PAIRED, MOST_PAIRED))]
    return {variable: float(strength[variable]) for variable in sorted(chosen)}


class PairScreen:
    """Scores every pair of some variables at once, by their first few shapes."""

    def __init__(self, model: Working, strengths: dict[int, float]) -> None:
        self._model, variables = model, np.array(list(strengths))
        self._first, self._second = first, second = np.triu_indices(len(variables), 1)
        self._pairs = list(zip(variables[first].tolist(), variables[second].tolist(), strict=True))
        # Columns that matter alone are likelier to matter together.
        sizes = np.array(list(strengths.values())) + 1e-9
        together = sizes[first] * sizes[second]
        self._prices = -np.log(EVEN / len(first) + (1 - EVEN) * together / together.sum())
        self._by_pair: dict[tuple[int, ...], float] = dict(
            zip(self._pairs, self._prices.tolist(), strict=True)
        )
        terms, priors = [], []
        for side in map(model.rows.outline.proposals.side, strengths):
            count = SCREENED_WAVES if side.axis.knots else None
            terms.append(looked_up(side.table[:count], [model.rows.places(side.axis)]))
            priors.append(side.size / side.turns[:count] ** 2)
        self._x, prior = np.vstack(terms), np.concatenate(priors)
        self._prior = np.outer(prior, prior).ravel()
        self._starts = np.cumsum([0, *map(len, priors)])[:-1]

    def price(self, pair: Proposal) -> float:
        """Of choosing this pair among all: minus the logarithm of its prior chance."""
        return self._by_pair[pair.variables]

    def leads(self, most: int, tried: set[Proposal]) -> list[Lead]:
        """The likeliest pairs that have not been `tried`."""
        rows, size, scales = self._model.rows, len(self._x), SCALES[1:6]
        evidence = rows.evidence(self._sums(), scales[:, None] * self._prior)
        evidence = np.add.reduceat(evidence.reshape(-1, size, size), self._starts, 1)
        evidence = np.add.reduceat(evidence, self._starts, 2)[:, self._first, self._second]
        ranked = np.argsort((self._prices - evidence.max(axis=0)).round(6), kind="stable")
        known = {pair.variables for pair in tried}
        new = [at for at in ranked[: most + len(known)].tolist() if self._pairs[at] not in known]
        return [
            Lead(
                rows.outline.proposals.pair(*self._pairs[at]),
                float(evidence[:, at].max()),
                scales[evidence[:, at].argmax()] * MIX,
            )
            for at in new[:most]
        ]

    def _sums(self) -> Residuals:
        """The gradient and the curvature of every product of two shapes."""
        residuals, size = self._model.residuals, len(self._x)
        pull, bend = np.zeros((2, len(residuals.pull), size, size))
        for output, (pulls, bends) in enumerate(zip(residuals.pull, residuals.bend, strict=True)):
            center = self._x @ bends / bends.sum()
            for run in (slice(start, start + RUN_ROWS) for start in range(0, len(pulls), RUN_ROWS)):
                x = self._x[:, run] - center[:, None]
                pull[output] += (x * pulls[run]) @ x.T
                x *= x * np.sqrt(bends[run])
                bend[output] += x @ x.T
        return Residuals(pull.reshape(len(pull), -1), bend.reshape(len(pull), -1))
