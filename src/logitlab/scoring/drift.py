"""Whether new rows still look like the training rows, from coarse counts alone."""

from functools import cached_property
from typing import Annotated

import numpy as np
import scipy
from msgspec import Meta, Struct
from msgspec.structs import replace

from logitlab.arrays import Floats, Ints
from logitlab.records import Record
from logitlab.tables.words import Levels, Words


class Bins(Record, frozen=True):
    """Rows between `edges`, or at each of `levels` and any other; and last, rows without a
    value."""

    rows: tuple[Annotated[int, Meta(ge=0)], ...]
    edges: tuple[float, ...] | None = None
    levels: tuple[str, ...] = ()
    exact: bool = False
    # Where rows come in groups or with a survey's weights: the independent rows they are worth.
    worth: Annotated[int, Meta(gt=0)] | None = None

    def __post_init__(self) -> None:
        if self.rows and len(self.rows) != self.size:
            raise ValueError("the counts do not fit their bins")
        if self.edges and list(self.edges) != sorted(self.edges):
            raise ValueError("the edges of some counts do not rise")

    @property
    def size(self) -> int:
        return len(self.levels if self.edges is None else self.edges) + 2

    @cached_property
    def _levels(self) -> Levels:
        return Levels(self.levels, self.exact)

    def places(self, values: Floats | Words) -> Ints:
        if isinstance(values, Words):
            place = values.index_in(self._levels)
            return np.where(place < 0, len(self.levels) + values.missing(), place)
        edges = self.edges or ()
        return np.where(np.isnan(values), len(edges) + 1, np.searchsorted(edges, values))

    def count(self, values: Floats | Words, weight: Floats | None = None) -> Floats:
        return np.bincount(self.places(values), weight, self.size) * 1.0

    def counted(self, values: Floats | Words, weight: Floats | None = None) -> Bins:
        return replace(self, rows=tuple(map(round, self.count(values, weight).tolist())))


class Drift(Struct, frozen=True):
    """The difference between two sets of counts."""

    psi: float  # the population stability index: Σ (after − before) · log(after / before)
    by_chance: float  # the index that rows of one population would have on average
    p_value: float
    before: Floats  # shares
    after: Floats

    @staticmethod
    def of(before: Floats, after: Floats, worth: tuple[float, float]) -> Drift:
        """The counts on either side are `worth` so many independent rows."""
        counts, sizes = np.array([before, after], float), np.array(worth, float)
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-300)
        counts = (shares * sizes[:, None])[:, shares.any(axis=0)]
        freedom = counts.shape[1] - 1
        if not (freedom > 0 and counts.any(axis=1).all()):
            return Drift(0.0, 0.0, 1.0, *shares)
        expected = np.outer(sizes, counts.sum(axis=0)) / sizes.sum()
        # An empty bin is taken to hold half a row, or the index would be infinite.
        old, new = np.where(counts > 0, counts, np.minimum(expected, 0.5)) / sizes[:, None]
        return Drift(
            float((new - old) @ np.log(new / old)),
            float(freedom * (1 / sizes).sum()),
            min(2 * _over_all_bins(counts, expected), 2 * _in_any_bin(counts), 1.0),
            *shares,
        )

    @property
    def beyond_chance(self) -> float:
        return max(self.psi - self.by_chance, 0.0)


def _over_all_bins(counts: Floats, expected: Floats) -> float:
    """The p-value of the G-test, with Williams's correction for few rows."""
    total, freedom = counts.sum(), counts.shape[1] - 1
    sides, bins = (total * (1 / counts.sum(axis=axis)).sum() - 1 for axis in (1, 0))
    g = 2 * scipy.special.xlogy(counts, counts / expected).sum()
    corrected = max(g, 0.0) / (1 + sides * bins / (6 * total * freedom))
    return float(scipy.special.chdtrc(freedom, corrected))


def _in_any_bin(counts: Floats) -> float:
    """The least binomial tail of one side's share of a bin, times the number of looks. One nearly
    empty bin makes Williams's correction hide everything; this test still sees the others."""
    shares = counts.sum(axis=1, keepdims=True) / counts.sum()
    tails = scipy.special.betainc(np.maximum(counts, 1e-300), counts[::-1] + 1, shares)
    return float(tails.min() * counts.size)


def independent_rows(total: float, squares: float, groups: int, counts_cases: bool) -> float:
    """From the sum of the weights and of their squares. A group counts as one row, since all its
    rows may be alike."""
    rows = total if counts_cases else total**2 / squares
    return min(rows, groups or rows)
