"""The rows that models are fitted to."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from logitlab.arrays import Bools, Floats, Hashes, Ints
from logitlab.blocks import Blocks

# A block this size stays in the processor's cache between the two products of a pass.
BLOCK_CELLS = 2**17
ROUGH_CELLS = 2**21
# Past this many coefficients, a multinomial Hessian keeps only each class's own block.
MOST_COUPLED = 1500


@dataclass(frozen=True)
class DesignRows:
    """One block of a design.

    A category with thousands of levels would fill `x` with zeros. Its terms come after those of
    `x` instead, uncentred, and `codes` says which of them is 1 in each row.
    """

    x: Floats  # (1 + dense terms, rows): a row of ones, then the centred terms
    label: Ints
    weight: Floats
    segment: Ints  # every fit or score takes whole segments: see `Folds`
    group: Hashes | None = None
    codes: tuple[Ints, ...] = ()

    def __len__(self) -> int:
        return len(self.label)

    def __getitem__(self, rows: slice | Ints) -> DesignRows:
        group = None if self.group is None else self.group[rows]
        marks = self.label[rows], self.weight[rows], self.segment[rows], group
        return DesignRows(self.x[:, rows], *marks, tuple(codes[rows] for codes in self.codes))

    def where(self, wanted: Bools) -> DesignRows:
        return self if wanted.all() else self[wanted.nonzero()[0]]

    def raw(self, theta: Floats) -> Floats:
        """The linear predictions (..., rows) of `theta` (..., columns)."""
        flat = theta.reshape(-1, theta.shape[-1])
        raw: Floats = (self._alike(flat[:, : len(self.x)]) @ self.x).astype(float, copy=False)
        for codes in self.codes:
            raw += flat.take(codes, axis=1)
        return raw.reshape(*theta.shape[:-1], len(self))

    def totals(self, values: Floats, columns: int) -> Floats:
        """Σ value × term for every column, (..., columns), of `values` (..., rows)."""
        dense = (self._alike(values.reshape(-1, len(self))) @ self.x.T).astype(float, copy=False)
        dense = dense.reshape(*values.shape[:-1], -1)
        return np.concatenate([dense, self.by_level(values, columns)], -1) if self.codes else dense

    def _alike(self, values: Floats) -> Floats:
        return values.astype(self.x.dtype, copy=False)

    def by_level(self, values: Floats, columns: int) -> Floats:
        """As `totals`, for the terms of `codes` alone."""
        sums = np.zeros((*values.shape[:-1], columns))
        for at in np.ndindex(values.shape[:-1]):
            for codes in self.codes:
                sums[at] += np.bincount(codes, values[at], columns)
        return sums[..., len(self.x) :]

    def only(self, columns: Ints) -> DesignRows:
        """`columns` rise from the intercept's, and have all or none of a category's levels."""
        codes = tuple(
            np.searchsorted(columns, category)
            for category in self.codes
            if np.isin(category[:1], columns).all()
        )
        return replace(self, x=self.x.take(columns[columns < len(self.x)], axis=0), codes=codes)


@dataclass(frozen=True)
class Design:
    """Centred terms in blocks. Centring only moves the intercept, and spares the conditioning.

    Rows are best in the order of their segments, so that most blocks need no cutting by fold.
    Coefficients on a design, `theta`, are shaped (..., outputs, 1 + terms).
    """

    blocks: Blocks[DesignRows]
    center: Floats  # (terms,)
    totals: Floats  # (segments, classes): sums of weights
    rows: int
    levels: int = 0  # so many of the last terms are kept as codes
    held: bool = True  # whether the blocks stay in memory, or are made anew for each pass
    # Of a large table, a sample whose weights stand for all rows. It guides a solver's steps.
    outline: Design | None = None

    @staticmethod
    def of(blocks: Blocks[DesignRows], center: Floats, segments: int, classes: int) -> Design:
        def count(block: DesignRows) -> tuple[Floats, int]:
            cell = block.segment * classes + block.label
            return np.bincount(cell, block.weight, segments * classes) * 1.0, len(cell)

        blocks = blocks.kept()
        totals, rows = blocks.sum(count)
        return Design(blocks, center, totals.reshape(segments, classes), rows)

    @staticmethod
    def from_arrays(
        terms: Floats, label: Ints, weight: Floats | None = None, segment: Ints | None = None
    ) -> Design:
        """`terms` is (rows, terms), and `label` counts the classes from 0."""
        weights = np.ones(len(label)) if weight is None else weight
        segments = np.zeros(len(label), int) if segment is None else segment
        center = weights @ terms / weights.sum()
        order = segments.argsort(kind="stable")
        blocks = Blocks.of(order[at] for at in block_slices(*terms.shape)).map(
            lambda at: DesignRows(
                centred(terms[at].T, center), label[at], weights[at], segments[at]
            )
        )
        return Design.of(blocks, center, int(segments.max()) + 1, max(int(label.max()) + 1, 2))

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
    def coupled(self) -> bool:
        return self.outputs == 1 or self.outputs * self.dense <= MOST_COUPLED

    @property
    def tall(self) -> bool:
        """Whether there are so many rows that all folds have nearly one Hessian."""
        return self.rows > 20 * self.outputs * self.dense

    @property
    def dense(self) -> int:
        """The columns of `x`: the intercept, and the terms that are not kept as codes."""
        return 1 + self.terms - self.levels

    @cached_property
    def variance(self) -> Floats:
        """Of the dense terms."""
        squares = self.blocks.sum(lambda b: np.einsum("ij,ij,j->i", b.x, b.x, b.weight))
        return np.asarray(squares[1:] / self.totals.sum())

    @property
    def fits_single(self) -> bool:
        """Whether the terms are of a size that single precision can square."""
        return bool(self.variance.max(initial=0) < 1e6)

    @cached_property
    def rough(self) -> Design:
        """For fits that may stay a millionth above their minima. With many terms, a pass is twice
        as fast in single precision. A large table has no room for the copy."""
        is_worth_it = self.held and not self.outline and self.rows * self.dense > ROUGH_CELLS
        if not (is_worth_it and self.fits_single):
            return self
        return self.with_rows(lambda block: replace(block, x=block.x.astype(np.float32)))

    def with_rows(self, change: Callable[[DesignRows], DesignRows], **fields: Any) -> Design:
        blocks = self.blocks.map(change)
        outline = self.outline and self.outline.with_rows(change, **fields)
        return replace(
            self, blocks=blocks.kept() if self.held else blocks, outline=outline, **fields
        )

    def transformed(self, linear: Callable[[Floats], Floats]) -> Design:
        """A design of other terms: `linear` maps (terms, rows) to them."""
        return self.with_rows(
            lambda block: replace(block, x=np.vstack([block.x[:1], linear(block.x[1:])])),
            center=linear(self.center[:, None])[:, 0],
        )

    def only(self, terms: Ints) -> Design:
        columns = np.concatenate([[0], 1 + terms])
        levels = int(np.count_nonzero(columns >= self.dense))
        return self.with_rows(
            lambda block: block.only(columns), center=self.center[terms], levels=levels
        )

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
