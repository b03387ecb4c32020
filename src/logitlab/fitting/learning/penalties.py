"""The effects that all fits learned, as one mapping, and each fit's own penalty for each term."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from logitlab.arrays import Bools, Floats, significant
from logitlab.blocks import in_parallel
from logitlab.dataset.batch import Batch
from logitlab.features.basis import Basis, Shapes
from logitlab.features.mapping import Mapping, Term
from logitlab.features.proposals import Proposal, Proposals
from logitlab.features.terms import mapping_of
from logitlab.fitting.learning.rows import Outline, Rows
from logitlab.fitting.learning.search import search


def learn(
    batch: Batch, proposals: Proposals, classes: int, train: Bools, is_correlated: bool
) -> tuple[Mapping, Floats]:
    """For each row of `train` (fits, segments), from those rows of `batch` alone.

    The penalties (fits, terms) are infinite for the terms that a fit does not have.
    """
    outline = Outline.of(batch, proposals, classes, is_correlated)
    learned = in_parallel(lambda segments: search(Rows(outline, segments[batch.segment])), train)
    return _united(proposals, learned)


def _united(
    proposals: Proposals, learned: Sequence[dict[Proposal, Floats]]
) -> tuple[Mapping, Floats]:
    terms: dict[tuple[Basis, Shapes], tuple[Term, Floats]] = {}
    # A design needs a term, even if no fit has any.
    every = {own for fit in learned for own in fit} or {proposals.simple[0]}
    kinds = ["line", "levels", "flag", "curve", "pair"]
    coded = 0
    for proposal in sorted(
        every,
        key=lambda own: (own.is_coded, len(own.variables), own.variables, kinds.index(own.kind)),
    ):
        coded += len(proposal.shapes) * proposal.is_coded
        for fit, own in enumerate(learned):
            if proposal in own or not any(learned):
                basis, chosen = proposals.terms(
                    proposal, own.get(proposal, np.ones(len(proposal.shapes)))
                )
                for term, variance in chosen:
                    penalties = terms.setdefault(
                        (basis, term.shapes), (term, np.full(len(learned), np.inf))
                    )[1]
                    # Rounded, so that another processor's last bits change nothing.
                    penalties[fit] = significant(1 / variance, 3) if proposal in own else np.inf
    bases = {basis: at for at, basis in enumerate(dict.fromkeys(basis for basis, _ in terms))}
    placed = (replace(term, basis=bases[basis]) for (basis, _), (term, _) in terms.items())
    return mapping_of(list(bases), placed, coded), np.array([own for _, own in terms.values()]).T
