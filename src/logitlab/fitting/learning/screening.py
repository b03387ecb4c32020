"""Which proposals look worth a try, by what the model's residuals say of each alone."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from logitlab.arrays import Floats
from logitlab.features.axes import looked_up
from logitlab.features.proposals import Proposal
from logitlab.fitting.learning.rows import Residuals, Rows
from logitlab.fitting.learning.working import Working

SCALES = 4.0 ** np.arange(-6, 2)
# Mixes of a curve's spectra: smooth, rough, and single values.
CURVE_MIXES = np.array([[1, 0.01, 0.001], [1, 1, 0.1], [0.1, 0.3, 1]])
PAIR_MIX = np.array([0.7, 0.3])
SCREENED_WAVES = 5
# The share of the prior chance that all pairs have alike.
EVEN = 0.3
MOST_BENT = 100
# Rows × (shapes of all screened columns)², for each output.
PAIR_WORK, FEWEST_PAIRED, MOST_PAIRED = 6e8, 16, 100


@dataclass(frozen=True)
class Lead:
    """A proposal, with the evidence for it at the best of a few priors."""

    proposal: Proposal
    evidence: float
    weights: Floats


def _ranked(leads: Sequence[Lead]) -> list[Lead]:
    return sorted(leads, key=lambda lead: -round(lead.evidence, 6))


def simple_evidence(rows: Rows, residuals: Residuals) -> Floats:
    """(scales, proposals), for each of the outline's dense proposals."""
    outline = rows.outline
    sums = rows.simple_sums(outline.terms, outline.squares, residuals)
    return np.add.reduceat(rows.evidence(sums, SCALES[:, None]), outline.starts[:-1], axis=1)


def simple_leads(model: Working, most: int) -> list[Lead]:
    """The likeliest lines and levels that the model lacks."""
    rows, outline = model.rows, model.rows.outline
    if not outline.dense:
        return []
    evidence = simple_evidence(rows, model.residuals)
    best, order = evidence.argmax(axis=0), np.argsort(-evidence.max(axis=0).round(6), kind="stable")
    new = [
        at
        for at in order[: most + len(model.members)].tolist()
        if outline.dense[at] not in model.members
    ]
    return [
        Lead(outline.dense[at], evidence[best[at], at], SCALES[best[at], None]) for at in new[:most]
    ]


def curve_leads(model: Working) -> list[Lead]:
    rows, proposals = model.rows, model.rows.outline.proposals
    leads, weights = [], SCALES[:, None, None] * CURVE_MIXES
    for proposal in map(proposals.curve, _likely_bent(model)):
        if proposal not in model.members:
            evidence = rows.evidence(
                rows.sums(proposal, model.residuals), weights @ proposal.spectra
            ).sum(axis=-1)
            leads.append(
                Lead(proposal, float(evidence.max()), weights.reshape(-1, 3)[evidence.argmax()])
            )
    return _ranked(leads)


def _likely_bent(model: Working) -> list[int]:
    """Of very many numbers, those in the model and those whose square the residuals follow."""
    rows, outline = model.rows, model.rows.outline
    lines = [
        own
        for own in outline.dense
        if own.kind == "line" and outline.proposals.may_bend(own.variables[0])
    ]
    if len(lines) > MOST_BENT:
        terms = [outline.spans[own].start for own in lines]
        sums = rows.simple_sums(outline.squares, outline.squares, model.residuals)
        signal = (sums.pull[:, terms] ** 2 / (sums.bend[:, terms] ** 2 + 1e-300)).sum(axis=0)
        signal += [
            1e3 * np.square(own.theta).sum() if (own := model.members.get(line)) else 0
            for line in lines
        ]
        lines = [lines[at] for at in np.sort(np.argsort(-signal, kind="stable")[:MOST_BENT])]
    return [own.variables[0] for own in lines]


def paired_variables(model: Working) -> dict[int, float]:
    """With the variance of each one's effect. Of many variables, those with the largest."""
    rows, proposals = model.rows, model.rows.outline.proposals
    shares: dict[int, Floats] = defaultdict(lambda: np.zeros((rows.outputs, len(rows))))
    for member in model.members.values():
        if not member.proposal.is_coded:
            shares[member.proposal.variables[0]] += member.theta[:, member.active] @ member.x
    strength = np.zeros(len(proposals.variables))
    strength[list(shares)] = [
        (np.square(own) @ rows.weight).mean() / rows.cases for own in shares.values()
    ]
    most = np.clip(
        np.sqrt(PAIR_WORK / rows.cases / rows.outputs) / SCREENED_WAVES, FEWEST_PAIRED, MOST_PAIRED
    )
    order = np.argsort(-strength.round(9), kind="stable").tolist()
    return {
        at: float(strength[at])
        for at in sorted([at for at in order if proposals.may_pair(at)][: int(most)])
    }


class PairScreen:
    """Scores every pair of some variables at once, by their first few shapes."""

    def __init__(self, model: Working, variables: dict[int, float]) -> None:
        self._model, self._variables = model, list(variables)
        # Columns that matter alone are likelier to matter together.
        first, second = np.triu_indices(len(variables), 1)
        sizes = np.array(list(variables.values())) + 1e-9
        together = sizes[first] * sizes[second]
        self._prices = -np.log(EVEN / len(first) + (1 - EVEN) * together / together.sum())
        pairs = zip(first.tolist(), second.tolist(), self._prices.tolist(), strict=True)
        self._by_pair: dict[tuple[int, ...], float] = {
            (self._variables[a], self._variables[b]): price for a, b, price in pairs
        }
        sides = list(map(model.rows.outline.proposals.side, variables))
        shapes = [side.shapes[: SCREENED_WAVES if side.axis.knots else None] for side in sides]
        tables = [side.axis.table(own) for side, own in zip(sides, shapes, strict=True)]
        self._x = np.vstack(
            [
                looked_up(table, [model.rows.places(side.axis)])
                for side, table in zip(sides, tables, strict=True)
            ]
        )
        prior = np.concatenate(
            [
                side.size / side.turns[: len(own)] ** 2
                for side, own in zip(sides, shapes, strict=True)
            ]
        )
        self._prior = np.outer(prior, prior).ravel()
        self._starts = np.cumsum([0, *map(len, shapes)])[:-1]

    def price(self, pair: Proposal) -> float:
        """Of choosing this pair among all: minus the logarithm of its prior chance."""
        return self._by_pair[pair.variables]

    def leads(self, most: int) -> list[Lead]:
        model, size, scales = self._model, len(self._x), SCALES[1:6]
        pull, bend = np.zeros((2, model.rows.outputs, size, size))
        for output, (pulls, bends) in enumerate(
            zip(model.residuals.pull, model.residuals.bend, strict=True)
        ):
            center = self._x @ bends / bends.sum()
            for rows in (slice(start, start + 2048) for start in range(0, len(pulls), 2048)):
                x = self._x[:, rows] - center[:, None]
                pull[output] += (x * pulls[rows]) @ x.T
                x *= x * np.sqrt(bends[rows])
                bend[output] += x @ x.T
        sums = Residuals(pull.reshape(len(pull), -1), bend.reshape(len(pull), -1))
        evidence = model.rows.evidence(sums, scales[:, None] * self._prior).reshape(-1, size, size)
        evidence = np.add.reduceat(np.add.reduceat(evidence, self._starts, 1), self._starts, 2)
        first, second = np.triu_indices(len(self._variables), 1)
        evidence, leads = evidence[:, first, second], list[Lead]()
        taken = {member.proposal.variables for member in model.of_kind("pair")}
        for at in np.argsort((self._prices - evidence.max(axis=0)).round(6), kind="stable")[
            : most + len(taken)
        ].tolist():
            if (pair := (self._variables[first[at]], self._variables[second[at]])) not in taken:
                proposal = model.rows.outline.proposals.pair(*pair)
                leads.append(
                    Lead(
                        proposal, evidence[:, at].max(), scales[evidence[:, at].argmax()] * PAIR_MIX
                    )
                )
        return leads[:most]
