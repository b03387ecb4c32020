"""The dense terms of a model under construction, and their Hessians."""

from collections.abc import Mapping

import numpy as np

from logitlab.arrays import Floats, Ints
from logitlab.features.proposals import Proposal
from logitlab.fitting.learning.rows import Rows
from logitlab.logistic.loss import grams

ABSENT = -1
# A Hessian serves on while the rows' curvatures differ from its own by less than this share.
STALE = 0.1
# Beyond so many rows and terms, some rows stand in for the others in a Hessian.
THINNED_ROWS, THINNED_TERMS = 4000, 60
RUN_ROWS, SPARE_TERMS = 1024, 1000


class HeldTerms:
    """A term is computed when it joins, and keeps its place while others come and go."""

    def __init__(self, rows: Rows) -> None:
        self._rows, self._count = rows, 1
        self._room = np.ones((1, len(rows)))
        self._places: dict[Proposal, Ints] = {}  # of all its terms
        self._hessians: Floats = np.zeros((rows.outputs, 0, 0))
        self._bend: Floats = np.zeros((rows.outputs, 1))
        self._in_hessians = np.array([ABSENT])  # each term's place there

    @property
    def x(self) -> Floats:
        """(1 + terms, rows), with a row of ones first."""
        return self._room[: self._count]

    def hold(self, wanted: Mapping[Proposal, Ints]) -> list[Ints]:
        """Just these terms of these proposals. Gives their places in `x`."""
        known = {
            proposal: self._places.get(proposal, np.full(len(proposal.shapes), ABSENT))
            for proposal in wanted
        }
        before = np.concatenate([[0], *(known[name][terms] for name, terms in wanted.items())])
        after = self._rearranged(before)
        self._places, places, start = {}, [], 1
        for proposal, terms in wanted.items():
            places.append(after[start : start + len(terms)])
            is_new = before[start : start + len(terms)] == ABSENT
            if is_new.any():
                self._room[places[-1][is_new]] = self._rows.terms(proposal, terms[is_new])
            self._places[proposal] = np.full(len(proposal.shapes), ABSENT)
            self._places[proposal][terms] = places[-1]
            start += len(terms)
        return places

    def _rearranged(self, before: Ints) -> Ints:
        """New terms, and those beyond the new end, take the places that fell free."""
        count, after = len(before), before.copy()
        if count > len(self._room):  # memory that is never written to costs nothing
            spare = min(10 * count, SPARE_TERMS)
            held, self._room = self.x, np.empty((count + spare, len(self._rows)))
            self._room[: len(held)] = held
        is_beyond = before >= count
        is_moved, is_free = is_beyond | (before == ABSENT), np.ones(count, bool)
        is_free[before[~is_moved]] = False
        after[is_moved] = is_free.nonzero()[0]
        self._room[after[is_beyond]] = self._room[before[is_beyond]]
        in_hessians = np.empty(count, int)
        in_hessians[after] = np.where(before == ABSENT, ABSENT, self._in_hessians[before])
        self._count, self._in_hessians = count, in_hessians
        return after

    def hessians(self, bend: Floats) -> Floats:
        """One for each output, for about the curvatures `bend` (outputs, rows)."""
        known, (new,) = self._in_hessians, (self._in_hessians == ABSENT).nonzero()
        is_stale = np.abs(bend - self._bend).sum() > STALE * bend.sum()
        if is_stale or 3 * len(new) > len(known) or len(known) < THINNED_TERMS:
            self._bend, self._hessians = bend, self._sums(bend)
        else:
            self._hessians = self._hessians.take(known, axis=1).take(known, axis=2)
            if len(new):
                across = self._sums(self._bend, new)
                self._hessians[:, new], self._hessians[:, :, new] = across, across.swapaxes(1, 2)
        self._in_hessians = np.arange(len(known))
        return self._hessians

    def _sums(self, bend: Floats, chosen: Ints | None = None) -> Floats:
        """Σ bend·x·xᵀ for each output, or only its `chosen` rows."""
        x, sums = self.x, []
        for weights in map(self._thinned, bend):
            (rows,) = weights.nonzero()
            total = np.zeros((len(x) if chosen is None else len(chosen), len(x)))
            for run in np.array_split(rows, 1 + len(rows) // RUN_ROWS):
                terms = x.take(run, axis=1)
                if chosen is None:
                    total += grams(terms, weights[run])
                else:
                    total += (terms[chosen] * weights[run]) @ terms.T
            sums.append(total)
        return np.array(sums)

    def _thinned(self, bend: Floats) -> Floats:
        """Rows that the model is sure of add little to a Hessian, and a few stand in for them."""
        if len(bend) <= THINNED_ROWS or self._count < THINNED_TERMS:
            return bend
        usual = bend.mean()
        return np.asarray(np.maximum(bend, usual) * (self._rows.draw * usual < bend))
