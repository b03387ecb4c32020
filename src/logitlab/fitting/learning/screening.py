"""Which proposals look worth a try, by what the model's residuals say of each alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from logitlab.arrays import Floats
from logitlab.features.proposals import Proposal
from logitlab.fitting.learning.rows import Residuals, Rows
from logitlab.fitting.learning.working import Working

SCALES = 4.0 ** np.arange(-6, 2)
# Mixes of a curve's spectra: smooth, rough, and single values.
CURVE_MIXES = np.array([[1, 0.01, 0.001], [1, 1, 0.1], [0.1, 0.3, 1]])
MOST_BENT = 100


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
    if outline.is_correlated:
        inflation = [rows.inflation(rows.terms(p, np.arange(0)), residuals) for p in outline.dense]
        sums = Residuals(sums.pull / np.sqrt(inflation).repeat(np.diff(outline.starts)), sums.bend)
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
    bendable = outline.proposals.bendable
    if len(bendable) <= MOST_BENT:
        return bendable
    lines = [outline.proposals.simple_of([variable])[0] for variable in bendable]
    terms = [outline.spans[line].start for line in lines]
    sums = rows.simple_sums(outline.squares, outline.squares, model.residuals)
    signal = (sums.pull[:, terms] ** 2 / (sums.bend[:, terms] ** 2 + 1e-300)).sum(axis=0)
    signal += [
        1e3 * np.square(model.members[line].theta).sum() if line in model.members else 0
        for line in lines
    ]
    return [bendable[at] for at in np.sort(np.argsort(-signal, kind="stable")[:MOST_BENT])]
