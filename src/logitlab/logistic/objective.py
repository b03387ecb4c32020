"""J = mean log loss + (λ/m)·[(1 − l1_ratio)·½ Σ factor·θ² + l1_ratio·‖θ‖₁], for many fits at once.

The fits share one design. Each has its own rows, λ, terms and factors, and all advance together as
rows of one matrix product. `theta` is shaped (fits, outputs, 1 + terms); the intercept is not
penalised.
"""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from logitlab.arrays import Bools, Floats, Ints
from logitlab.logistic import loss
from logitlab.logistic.bends import Around, Bend, Summand
from logitlab.logistic.design import Design, DesignRows


@dataclass(frozen=True)
class Objective:
    """What a solver minimises."""

    design: Design
    share: Floats  # (fits, segments): what a row of weight 1 adds to the fit's mean
    size: Floats  # (fits,): m
    lam: Floats  # (fits,)
    l1_ratio: Floats  # (1 + terms,)
    free: Bools  # (fits, 1 + terms): the other coefficients are held at 0
    factor: Floats  # (fits, 1 + terms): each column's multiple of the ridge penalty
    bounded: Bools  # (1 + terms,): coefficients that may not be negative
    around: Around | None = None  # Hessians near the minima, for a solver to begin with

    @staticmethod
    def of(
        design: Design, lam: float | Floats, l1_ratio: float = 0.0, train: Bools | None = None
    ) -> Objective:
        """One fit for each row of `train` (fits, segments), or one fit to all the rows."""
        segments = np.ones((1, len(design.totals)), bool) if train is None else train
        size = segments @ design.totals.sum(axis=1)
        penalised = np.r_[0.0, np.ones(design.terms)]
        return Objective(
            design,
            segments / size[:, None],
            size,
            np.zeros(len(segments)) + lam,
            l1_ratio * penalised,
            np.ones((len(segments), 1 + design.terms), bool),
            np.tile(penalised, (len(segments), 1)),
            np.zeros(1 + design.terms, bool),
        )

    def __len__(self) -> int:
        return len(self.lam)

    def at(self, lam: float | Floats) -> Objective:
        return replace(self, lam=np.zeros(len(self)) + lam)

    def fits(self, chosen: Ints | list[int]) -> Objective:
        by_fit = ("share", "size", "lam", "free", "factor")
        return replace(self, **{name: getattr(self, name)[chosen] for name in by_fit})

    def without(self, terms: Bools) -> Objective:
        """With `terms` (terms,) or (fits, terms) held at 0."""
        return replace(self, free=self.free & ~np.insert(terms, 0, False, axis=-1))

    def only(self, columns: Ints) -> Objective:
        """The objective on a smaller design. `columns` starts with the intercept's, 0."""
        by_column = ("l1_ratio", "free", "factor", "bounded")
        cut = {name: getattr(self, name)[..., columns] for name in by_column}
        return replace(self, design=self.design.only(columns[1:] - 1), around=None, **cut)

    @property
    def in_outline(self) -> Objective:
        """On the design's sample, if it has one."""
        return replace(self, design=self.design.outline or self.design)

    @cached_property
    def l2(self) -> Floats:
        strength = (self.lam / self.size)[:, None] * (1.0 - self.l1_ratio)
        return np.asarray(strength * self.factor)[:, None]

    @cached_property
    def l1(self) -> Floats:
        return np.outer(self.lam / self.size, self.l1_ratio)[:, None]

    @cached_property
    def kinks(self) -> Bools:
        """(1 + terms,): coefficients that can come to rest at exactly 0."""
        return np.asarray((self.l1_ratio > 0) | self.bounded)

    @cached_property
    def is_smooth(self) -> bool:
        return not self.kinks.any()

    def null_model(self) -> Floats:
        """The best fit without terms."""
        log_share = np.log(np.maximum(self.share @ self.design.totals, 1e-12))
        theta = np.zeros((len(self), self.design.outputs, 1 + self.design.terms))
        binary = self.design.outputs == 1
        theta[..., 0] = np.diff(log_share) if binary else log_share - log_share.mean(1)[:, None]
        return theta

    def evaluate(self, theta: Floats, fits: Ints | slice = slice(None)) -> tuple[Floats, Floats]:
        """J, and the gradient of all but its L1 part, in one pass. `theta` holds only `fits`."""
        share, columns = self.share[fits], theta.shape[-1]

        def of_block(block: DesignRows) -> tuple[Floats, Floats]:
            losses, slope = loss.loss_and_slope(block.raw(theta), block.label)
            weight = row_weights(share, block)
            slope *= weight[:, None]
            return np.vecdot(losses, weight), block.totals(slope, columns)

        value, gradient = self.design.blocks.sum(of_block)
        ridge = self.l2[fits] * theta
        value += 0.5 * inner(ridge, theta)
        if not self.is_smooth:
            value += (self.l1[fits] * np.abs(theta)).sum(axis=(1, 2))
        ridge += gradient
        return value, ridge * self.free[fits, None]

    def hessians(self, theta: Floats, fits: Ints | slice = slice(None)) -> Floats:
        """The mean loss's over the dense columns, without the penalty, in one pass. `theta` holds
        only `fits`."""
        share, coupled = self.share[fits], self.design.coupled
        return self.design.blocks.sum(
            lambda b: loss.hessians(b.x, b.raw(theta), row_weights(share, b), coupled)
        )

    def bends(self, theta: Floats, fits: Ints, needed: Bools) -> list[Bend]:
        """As `hessians`, but only over each fit's `needed` columns (fits, 1 + terms)."""
        share, of_fit = self.share[fits], Summand(self.design.coupled, theta.shape[-1]).of
        chosen = [mask[: self.design.dense].nonzero()[0] for mask in needed]
        sums = self.design.blocks.sum(
            lambda block: list(
                map(
                    partial(of_fit, block),
                    block.raw(theta),
                    row_weights(share, block),
                    chosen,
                    strict=True,
                )
            )
        )
        return [Bend(used, *totals) for used, totals in zip(chosen, sums, strict=True)]


def places_of(chosen: Ints, outputs: int, columns: int) -> Ints:
    """Where the `chosen` columns' coefficients stand, once (outputs, columns) is flattened."""
    return (chosen + columns * np.arange(outputs)[:, None]).ravel()


def row_weights(share: Floats, block: DesignRows) -> Floats:
    """(fits, rows)."""
    weight: Floats = share.take(block.segment, axis=1, mode="clip")
    weight *= block.weight
    return weight


def inner(a: Floats, b: Floats) -> Floats:
    """One inner product for each fit."""
    return np.asarray(np.vecdot(a.reshape(len(a), -1), b.reshape(len(b), -1)))
