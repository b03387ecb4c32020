"""The effects that all fits learned, as one mapping, and each fit's own penalty for each term."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from logitlab.arrays import Bools, Floats, significant
from logitlab.blocks import in_parallel
from logitlab.dataset.batch import Batch
from logitlab.features.basis import Basis
from logitlab.features.mapping import Mapping
from logitlab.features.proposals import Proposal, Proposals
from logitlab.features.terms import mapping_of, term_of
from logitlab.fitting.learning.rows import Outline, Rows
from logitlab.fitting.learning.search import Outcome, search

# Of one column's terms, in the mapping.
ORDER = ["line", "levels", "flag", "curve", "pair"]


@dataclass(frozen=True)
class Learned:
    """What several fits learned."""

    mapping: Mapping
    penalties: Floats  # (fits, terms): infinite for the terms that a fit does not have
    # (fits, outputs, 1 + terms): where the learning ended. None if an effect has a direction,
    # whose terms are others than those it was learned with.
    theta: Floats | None


def learn(
    batch: Batch,
    proposals: Proposals,
    classes: int,
    train: Bools,
    is_correlated: bool,
    at_once: int | None = None,
) -> Learned:
    """For each row of `train` (fits, segments), from those rows of `batch` alone."""
    outline = Outline.of(batch, proposals, classes, is_correlated)
    outcomes = in_parallel(
        lambda segments: search(Rows(outline, segments[batch.segment])), train, at_once
    )
    return _united(proposals, outcomes)


def _united(proposals: Proposals, outcomes: Sequence[Outcome]) -> Learned:
    taken = sorted({proposal for fit in outcomes for proposal in fit.variances}, key=_place)
    bases, terms, variances = dict[Basis, int](), [], []
    theta = [np.array([fit.intercept for fit in outcomes])]
    for proposal in taken or proposals.simple[:1]:  # a design needs a term, even if no fit has any
        absent = np.zeros((len(outcomes[0].intercept), len(proposal.shapes)))
        by_fit = np.array([fit.variances.get(proposal, absent[0]) for fit in outcomes])
        is_used = by_fit.any(axis=0) | (not taken)
        basis, shapes, by_fit = proposals.final_terms(proposal, by_fit, is_used)
        place = bases.setdefault(basis, len(bases))
        direction = proposals.wishes.direction[proposal.variables[0]]
        terms += [term_of(basis, place, shape, direction) for shape in shapes]
        variances.append(by_fit)
        theta.append(np.array([fit.theta.get(proposal, absent) for fit in outcomes])[..., is_used])
    coded = sum(
        len(proposal.shapes) for proposal in taken or proposals.simple[:1] if proposal.is_coded
    )
    return Learned(
        mapping_of(list(bases), terms, coded),
        _penalties(np.hstack(variances)),
        None if any(proposals.wishes.direction) else np.concatenate(theta, axis=-1),
    )


def _place(proposal: Proposal) -> tuple[object, ...]:
    variables = proposal.variables
    return proposal.is_coded, len(variables), variables, ORDER.index(proposal.kind)


def _penalties(variances: Floats) -> Floats:
    """To three digits, so that another processor's last bits change nothing."""
    distinct, index = np.unique(variances, return_inverse=True)
    rounded = [
        significant(1 / variance, 3) if variance else np.inf for variance in distinct.tolist()
    ]
    return np.array(rounded)[index].reshape(variances.shape)
