"""J = mean log loss + (λ/m)·[(1 − l1_ratio)·½‖θ‖² + l1_ratio·‖θ‖₁], for many fits at once.

The fits share one design. Each has its own rows, λ and terms, and all advance together as rows of
one matrix product. `theta` is shaped (fits, outputs, 1 + terms); the intercept is not penalised.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from logitlab.arrays import Bools, Floats, Ints
from logitlab.logistic import loss
from logitlab.logistic.design import Block, Design

# Past this many coefficients, a multinomial Hessian keeps only each class's own block.
MOST_COUPLED = 1500


@dataclass(frozen=True)
class Objective:
    design: Design
    share: Floats  # (fits, parts, classes): what a row of weight 1 adds to the fit's mean
    size: Floats  # (fits,): m
    lam: Floats  # (fits,)
    l1_ratio: float
    free: Bools  # (fits, 1 + terms): the other coefficients are held at 0
    factor: Floats  # (1 + terms,): each column's multiple of the ridge penalty

    @staticmethod
    def of(
        design: Design,
        lam: float | Floats,
        l1_ratio: float = 0.0,
        train: Bools | None = None,
        balanced: bool = False,
    ) -> "Objective":
        """One fit for each row of `train` (fits, parts), or one fit to all the rows."""
        parts = np.ones((1, len(design.totals)), bool) if train is None else train
        by_class = parts @ design.totals
        size = by_class.sum(axis=1)
        share = np.broadcast_to(1.0 / size[:, None], by_class.shape)
        if balanced:
            share = 1.0 / (design.classes * np.where(by_class > 0, by_class, np.inf))
        return Objective(
            design,
            parts[:, :, None] * share[:, None],
            size,
            np.zeros(len(parts)) + lam,
            l1_ratio,
            np.ones((len(parts), 1 + design.terms), bool),
            np.r_[0.0, np.ones(design.terms)],
        )

    def __len__(self) -> int:
        return len(self.lam)

    def at(self, lam: float | Floats) -> "Objective":
        return replace(self, lam=np.zeros(len(self)) + lam)

    def fits(self, chosen: Ints | list[int]) -> "Objective":
        share, size, lam = self.share[chosen], self.size[chosen], self.lam[chosen]
        return replace(self, share=share, size=size, lam=lam, free=self.free[chosen])

    def only(self, columns: Ints) -> "Objective":
        """The objective on a smaller design. `columns` starts with the intercept's, 0."""
        design = self.design.only(columns[1:] - 1)
        return replace(self, design=design, free=self.free[:, columns], factor=self.factor[columns])

    @cached_property
    def l2(self) -> Floats:
        return np.outer(self.lam * (1.0 - self.l1_ratio) / self.size, self.factor)[:, None]

    @cached_property
    def l1(self) -> Floats:
        return np.outer(self.lam * self.l1_ratio / self.size, np.sign(self.factor))[:, None]

    @property
    def coupled(self) -> bool:
        outputs = self.design.outputs
        return outputs == 1 or outputs * (1 + self.design.terms) <= MOST_COUPLED

    def null_model(self) -> Floats:
        """The best fit without terms."""
        log_share = np.log(np.maximum((self.share * self.design.totals).sum(axis=1), 1e-12))
        theta = np.zeros((len(self), self.design.outputs, 1 + self.design.terms))
        binary = self.design.outputs == 1
        theta[..., 0] = np.diff(log_share) if binary else log_share - log_share.mean(1)[:, None]
        return theta

    def evaluate(self, theta: Floats, fits: Ints | slice = slice(None)) -> tuple[Floats, Floats]:
        """J, and the gradient of all but its L1 part, in one pass. `theta` holds only `fits`."""
        share = self.share[fits]
        flat = theta.reshape(-1, theta.shape[-1])

        def of_block(block: Block) -> tuple[Floats, Floats]:
            raw = (flat @ block.x).reshape(*theta.shape[:2], -1)
            losses, slope = loss.loss_and_slope(raw, block.label)
            weight = row_weights(share, block)
            slope *= weight[:, None]
            return np.vecdot(losses, weight), slope.reshape(len(flat), -1) @ block.x.T

        value, gradient = self.design.blocks.sum(of_block)
        ridge = self.l2[fits] * theta
        value += 0.5 * inner(ridge, theta)
        if self.l1_ratio:
            value += self.l1_penalty(theta, fits)
        ridge += gradient.reshape(theta.shape)
        return value, ridge * self.free[fits, None]

    def l1_penalty(self, theta: Floats, fits: Ints | slice = slice(None)) -> Floats:
        return np.asarray((self.l1[fits] * np.abs(theta)).sum(axis=(1, 2)))

    def hessians(self, theta: Floats, fits: Ints | slice = slice(None)) -> Floats:
        """The mean loss's, without the penalty, in one pass. `theta` holds only `fits`."""
        share, coupled = self.share[fits], self.coupled

        return self.design.blocks.sum(
            lambda b: loss.hessians(b.x, theta @ b.x, row_weights(share, b), coupled)
        )


def row_weights(share: Floats, block: Block) -> Floats:
    """(fits, rows)."""
    cell = block.part * share.shape[2] + block.label
    weight: Floats = share.reshape(len(share), -1).take(cell, axis=1, mode="clip")
    weight *= block.weight
    return weight


def inner(a: Floats, b: Floats) -> Floats:
    """One inner product for each fit."""
    return np.asarray(np.vecdot(a.reshape(len(a), -1), b.reshape(len(b), -1)))
