"""The rows that one fit learns from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, starmap

import numpy as np

from logitlab.arrays import Bools, Floats, Ints, uniform
from logitlab.blocks import Blocks
from logitlab.dataset.batch import Batch
from logitlab.features.axes import Axis, Places, corners
from logitlab.features.basis import Expansion
from logitlab.features.proposals import Proposal, Proposals
from logitlab.logistic import loss
from logitlab.logistic.design import Design, DesignRows
from logitlab.logistic.objective import Objective
from logitlab.scoring.scores import positives


@dataclass(frozen=True)
class Outline:
    """What all fits share. None of it depends on a label."""

    batch: Batch
    proposals: Proposals
    classes: int
    is_correlated: bool  # whether rows say less than their weights, being in groups or a survey
    dense: list[Proposal]  # the simple proposals, but for levels kept as codes
    terms: Floats  # theirs: (terms, rows)
    starts: Ints  # of each one's terms

    @staticmethod
    def of(batch: Batch, proposals: Proposals, classes: int, is_correlated: bool) -> Outline:
        dense = [proposal for proposal in proposals.simple if not proposal.is_coded]
        starts = np.cumsum([0, *(len(proposal.shapes) for proposal in dense)])
        terms = np.empty((starts[-1], len(batch)))
        for proposal, start, end in zip(dense, starts, starts[1:], strict=False):
            values = [proposal.basis.axes[0].values(batch.frame)]
            terms[start:end] = Expansion(proposal.basis, proposal.shapes).of(values)
        terms -= (terms @ batch.weight / batch.weight.sum())[:, None]
        return Outline(batch, proposals, classes, is_correlated, dense, terms, starts)

    @cached_property
    def squares(self) -> Floats:
        return np.square(self.terms)

    @cached_property
    def spans(self) -> dict[Proposal, slice]:
        return dict(zip(self.dense, starmap(slice, pairwise(self.starts)), strict=True))


@dataclass(frozen=True)
class Residuals:
    """The loss's first two derivatives by each row's linear predictions: (outputs, rows)."""

    pull: Floats
    bend: Floats


class Rows:
    """One fit's rows of the outline, and any proposal's terms and sums over them."""

    def __init__(self, outline: Outline, chosen: Bools) -> None:
        self.outline, self.index = outline, chosen.nonzero()[0]
        batch = outline.batch
        self.label, self.weight = batch.label[self.index], batch.weight[self.index]
        self.cases = float(self.weight.sum())
        self.outputs = 1 if outline.classes == 2 else outline.classes
        # K outputs have K − 1 degrees of freedom, each with K / (K − 1) of an output's curvature.
        self.freedom = 1.0 if self.outputs == 1 else 1 - 1 / self.outputs
        self.draw = uniform(batch.row[self.index], 0)
        self._group = (
            None
            if batch.group is None
            else np.unique(batch.group[self.index], return_inverse=True)[1]
        )
        self._values: dict[Axis, Floats | Ints] = {}
        self._places: dict[Axis, Places] = {}
        self._spreads: dict[Proposal, Floats] = {}

    def __len__(self) -> int:
        return len(self.index)

    def values(self, axis: Axis) -> Floats | Ints:
        if axis not in self._values:
            self._values[axis] = axis.values(self.outline.batch.frame)[self.index]
        return self._values[axis]

    def places(self, axis: Axis) -> Places:
        if axis not in self._places:
            self._places[axis] = axis.locate(self.values(axis))
        return self._places[axis]

    def terms(self, proposal: Proposal, chosen: Ints) -> Floats:
        """(chosen, rows), about centred. A line or levels come only whole."""
        if span := self.outline.spans.get(proposal):
            return self.outline.terms[span].take(self.index, axis=1)
        shapes = [proposal.shapes[at] for at in chosen.tolist()]
        terms = Expansion(proposal.basis, shapes).at(list(map(self.places, proposal.basis.axes)))
        terms -= (terms @ self.weight / self.cases)[:, None]
        return terms

    def design(self, x: Floats, coded: Sequence[Proposal] = ()) -> Design:
        """Of `x`, which begins with a row of ones, and of these categories' levels."""
        starts = np.cumsum([len(x), *(len(proposal.shapes) for proposal in coded)])
        codes = tuple(
            start + self.places(proposal.basis.axes[0]).slot
            for proposal, start in zip(coded, starts, strict=False)
        )
        block = DesignRows(x, self.label, self.weight, np.zeros(len(self), int), None, codes)
        totals = np.bincount(self.label, self.weight, self.outline.classes)[None] * 1.0
        return Design(
            Blocks.of([block]), np.zeros(starts[-1] - 1), totals, len(self), starts[-1] - len(x)
        )

    def residuals(self, raw: Floats) -> Residuals:
        p = loss.probabilities(raw)
        pull = (positives(self.outputs, self.label) - p[-self.outputs :]) * self.weight
        return Residuals(pull, loss.variances(p) * self.weight / self.freedom)

    @cached_property
    def intercept(self) -> Floats:
        """(outputs, 1): of the model without effects."""
        return np.asarray(Objective.of(self.design(np.ones((1, len(self)))), 1.0).null_model()[0])

    @cached_property
    def unexplained(self) -> Residuals:
        """Of the model without effects."""
        return self.residuals(self.intercept.repeat(len(self), axis=1))

    def sums(self, proposal: Proposal, residuals: Residuals) -> Residuals:
        """The gradient and the Hessian's diagonal for all the proposal's terms, (outputs, terms).

        Rows are summed by slot first, so the cost does not grow with the terms.
        """
        axes = proposal.basis.axes
        slots = [axis.slots for axis in axes]
        cells = corners(list(map(self.places, axes)), slots)
        both = np.vstack([residuals.pull, residuals.bend])
        by_slot = np.zeros((len(both), np.prod(slots)))
        for cell, share in cells:
            for total, values in zip(by_slot, both if share is None else both * share, strict=True):
                total += np.bincount(cell, values, len(total))
        pull, bend = np.split(by_slot.reshape(-1, *slots), 2)
        if proposal.is_coded:
            return Residuals(pull, bend)

        def summed(table: Floats, power: int) -> Floats:
            first, *second = (shapes**power for shapes in proposal.tables)
            return np.asarray(first @ table @ second[0].T if second else table @ first.T).reshape(
                len(table), -1
            )

        total = residuals.bend.sum(axis=1, keepdims=True)
        return Residuals(
            summed(pull, 1), np.maximum(summed(bend, 2) - summed(bend, 1) ** 2 / total, 0)
        )

    def curvature(self, proposal: Proposal, residuals: Residuals) -> Floats:
        """The Hessian's diagonal for all the proposal's terms. How it is spread over them hardly
        changes as the model does, so that is found once."""
        total = residuals.bend.sum()
        if proposal not in self._spreads:
            self._spreads[proposal] = self.sums(proposal, residuals).bend.mean(axis=0) / total
        return np.asarray(self._spreads[proposal] * total)

    def simple_sums(self, terms: Floats, squares: Floats, residuals: Residuals) -> Residuals:
        """As `sums`, for `terms` that span the whole outline."""
        pull, bend = np.zeros((2, self.outputs, terms.shape[1]))
        pull[:, self.index], bend[:, self.index] = residuals.pull, residuals.bend
        return Residuals(pull @ terms.T, bend @ squares.T)

    def inflation(self, terms: Floats, residuals: Residuals) -> float:
        """By how much groups or unequal weights raise the noise in these terms' gradients."""
        if not self.outline.is_correlated:
            return 1.0
        scores = terms[:3] * residuals.pull[-1]
        alone = (scores**2 / self.weight).sum()
        if self._group is not None:
            scores = np.array([np.bincount(self._group, score) for score in scores])
        return max(float(np.square(scores).sum() / (alone + 1e-300)), 1.0)

    def evidence(self, sums: Residuals, variances: Floats) -> Floats:
        """The gain in log marginal likelihood from each of some unrelated terms, with these prior
        `variances` (..., terms)."""
        variances = variances[..., None, :]
        signal = variances * sums.bend
        gain = sums.pull**2 * variances / (1 + signal) - self.freedom * np.log1p(signal)
        return np.asarray(gain.sum(axis=-2) / 2)
