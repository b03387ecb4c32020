"""The rows that models are fitted to."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from logitlab.arrays import Floats, Hashes, Ints
from logitlab.blocks import Blocks

# A block this size stays in the processor's cache between the two products of a pass.
BLOCK_CELLS = 2**17


@dataclass(frozen=True)
class Block:
    x: Floats  # (1 + terms, rows): a row of ones, then the centred terms
    label: Ints
    weight: Floats
    part: Ints  # every fit or score takes whole parts: see `Folds`
    group: Hashes | None = None

    def rows(self, chosen: slice | Ints) -> "Block":
        group = None if self.group is None else self.group[chosen]
        return Block(
            self.x[:, chosen], self.label[chosen], self.weight[chosen], self.part[chosen], group
        )


@dataclass(frozen=True)
class Design:
    """Centred terms in blocks. Centring only moves the intercept, and spares the conditioning.

    Coefficients on a design, `theta`, are shaped (..., outputs, 1 + terms).
    """

    blocks: Blocks[Block]
    center: Floats  # (terms,)
    totals: Floats  # (parts, classes): sums of weights
    rows: int

    @staticmethod
    def of(blocks: Blocks[Block], center: Floats, parts: int, classes: int) -> "Design":
        def count(block: Block) -> tuple[Floats, int]:
            cell = block.part * classes + block.label
            return np.bincount(cell, block.weight, parts * classes) * 1.0, len(cell)

        blocks = blocks.kept()
        totals, rows = blocks.sum(count)
        return Design(blocks, center, totals.reshape(parts, classes), rows)

    @staticmethod
    def from_arrays(
        terms: Floats, label: Ints, weight: Floats | None = None, part: Ints | None = None
    ) -> "Design":
        """`terms` is (rows, terms), and `label` counts the classes from 0."""
        weights = np.ones(len(label)) if weight is None else weight
        parts = np.zeros(len(label), int) if part is None else part
        center = weights @ terms / weights.sum()
        blocks = Blocks.of(block_slices(*terms.shape)).map(
            lambda at: Block(centred(terms[at].T, center), label[at], weights[at], parts[at])
        )
        return Design.of(blocks, center, int(parts.max()) + 1, max(int(label.max()) + 1, 2))

    @property
    def terms(self) -> int:
        return len(self.center)

    @property
    def classes(self) -> int:
        return int(self.totals.shape[1])

    @property
    def outputs(self) -> int:
        return 1 if self.classes == 2 else self.classes

    @property
    def tall(self) -> bool:
        """Whether there are so many rows that all folds have nearly one Hessian."""
        return self.rows > 20 * self.outputs * (1 + self.terms)

    @cached_property
    def variance(self) -> Floats:
        squares = self.blocks.sum(lambda b: np.einsum("ij,ij,j->i", b.x, b.x, b.weight))
        return np.asarray(squares[1:] / self.totals.sum())

    @cached_property
    def counts_cases(self) -> bool:
        """Whether the weights are whole, so that each can be a number of cases."""
        return not self.blocks.sum(lambda block: np.count_nonzero(block.weight % 1))

    @property
    def events(self) -> float:
        """Cases of the rarest class."""
        by_class = self.totals.sum(axis=0)
        return float(by_class.min() * (1 if self.counts_cases else self.rows / by_class.sum()))

    def transformed(self, linear: Callable[[Floats], Floats]) -> "Design":
        """A design of other terms: `linear` maps (terms, rows) to them."""
        blocks = self.blocks.map(lambda b: replace(b, x=np.vstack([b.x[:1], linear(b.x[1:])])))
        return replace(self, blocks=blocks.kept(), center=linear(self.center[:, None])[:, 0])

    def only(self, terms: Ints) -> "Design":
        columns = np.concatenate([[0], 1 + terms])
        blocks = self.blocks.map(lambda block: replace(block, x=block.x.take(columns, axis=0)))
        return replace(self, blocks=blocks.kept(), center=self.center[terms])

    def uncentred(self, theta: Floats) -> Floats:
        """The same model, with the intercept that goes with the terms as they were given."""
        shifted = theta.copy()
        shifted[..., 0] -= theta[..., 1:] @ self.center
        return shifted


def centred(terms: Floats, center: Floats) -> Floats:
    x = np.empty((1 + len(terms), terms.shape[1]))
    x[0] = 1.0
    np.subtract(terms, center[:, None], out=x[1:])
    return x


def block_slices(rows: int, terms: int) -> Iterator[slice]:
    """Even cuts into blocks of about `BLOCK_CELLS`."""
    count = -(-rows // int(np.clip(BLOCK_CELLS // (terms + 1), 1024, 8192)))
    count += count > 1 and count % 2  # so that two cores get equal shares
    cuts = [rows * index // count for index in range(count + 1)] if rows else []
    return (slice(a, b) for a, b in pairwise(cuts))
