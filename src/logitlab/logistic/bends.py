"""The Hessians that guide a solver's steps."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from logitlab.arrays import Floats, Ints
from logitlab.logistic import loss
from logitlab.logistic.design import Design, DesignRows


class Bend(NamedTuple):
    """One fit's Hessian. Of the levels that are kept as codes, it has only the diagonal."""

    columns: Ints
    blocks: Floats  # (1, outputs × columns, the same), or (outputs, columns, columns)
    levels: Floats  # (outputs, levels)


class Summand(NamedTuple):
    """What some rows add to a `Bend`'s blocks and levels. Unlike a design, it can be sent to a
    worker."""

    coupled: bool
    all_columns: int
    single: bool = False  # precision, which is twice as fast

    def of(
        self, rows: DesignRows, raw: Floats, weight: Floats, used: Ints
    ) -> tuple[Floats, Floats]:
        x = rows.x if len(used) == len(rows.x) else rows.x[used]
        x = x.astype(np.float32 if self.single else float, copy=False)
        hessian = loss.hessians(x, raw[None], weight[None], self.coupled)[0]
        if not rows.codes:
            return hessian, np.zeros((len(raw), 0))
        variances = loss.variances(loss.probabilities(raw))
        return hessian, rows.by_level(variances * weight, self.all_columns)


@dataclass(frozen=True)
class Around:
    """Each segment's Hessian at one model. A fold's is a sum of these, so the Hessians of all
    folds, each on its own rows, cost as much as one."""

    design: Design
    theta: Floats  # (outputs, columns)
    columns: Ints

    def bends(self, weights: Floats) -> list[Bend]:
        """For fits that give each segment so much weight in all, (fits, segments)."""
        totals = self.design.totals.sum(axis=1)
        has_rows = [sums is not None for sums in self._by_segment]
        shares = (weights / np.where(totals > 0, totals, 1.0))[:, has_rows]
        parts = zip(*filter(None, self._by_segment), strict=True)
        blocks, levels = (np.tensordot(shares, part, 1) for part in parts)
        return [Bend(self.columns, *sums) for sums in zip(blocks, levels, strict=True)]

    @cached_property
    def _by_segment(self) -> list[tuple[Floats, Floats] | None]:
        design, theta, columns = self.design, self.theta, self.columns
        summand = Summand(design.coupled, 1 + design.terms, single=design.fits_single)
        segments = len(design.totals)

        def of_block(block: DesignRows) -> list[tuple[Floats, Floats] | None]:
            sums: list[tuple[Floats, Floats] | None] = [None] * segments
            for segment in np.unique(block.segment).tolist():
                rows = block.where(block.segment == segment)
                sums[segment] = summand.of(rows, rows.raw(theta), rows.weight, columns)
            return sums

        return design.blocks.sum(of_block)
