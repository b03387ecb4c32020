"""Whether new rows still look like the training rows, from coarse counts alone."""

from functools import cached_property

import numpy as np
import scipy
from msgspec import Struct
from msgspec.structs import replace

from logitlab.arrays import Floats, Ints
from logitlab.records import Record
from logitlab.tables.words import Levels, Words

# The usual bar for a population stability index that calls for a look.
LEAST_PSI = 0.1
# The chance that a table like the training rows is flagged anywhere.
FALSE_ALARMS = 0.04


class Bins(Record, frozen=True):
    """Rows between `edges`, or at each of `levels` and any other; and last, rows without a
    value."""

    rows: tuple[int, ...]
    edges: tuple[float, ...] | None = None
    levels: tuple[str, ...] = ()
    exact: bool = False

    def __post_init__(self) -> None:
        if (
            self.rows
            and len(self.rows) != len(self.levels if self.edges is None else self.edges) + 2
        ):
            raise ValueError("the counts do not fit their bins")

    @cached_property
    def _levels(self) -> Levels:
        return Levels(self.levels, self.exact)

    def places(self, values: Floats | Words) -> Ints:
        if isinstance(values, Words):
            place = values.index_in(self._levels)
            return np.where(place < 0, len(self.levels) + values.missing(), place)
        edges = self.edges or ()
        return np.where(np.isnan(values), len(edges) + 1, np.searchsorted(edges, values))

    def count(self, values: Floats | Words) -> Ints:
        return np.bincount(self.places(values), minlength=len(self.edges or self.levels) + 2)

    def counted(self, values: Floats | Words) -> "Bins":
        return replace(self, rows=tuple(self.count(values).tolist()))


class Drift(Struct, frozen=True):
    """The difference between two sets of counts."""

    psi: float
    by_chance: float  # the index that rows of one population would have on average
    p_value: float
    before: Floats  # shares
    after: Floats

    @staticmethod
    def of(before: Ints | tuple[int, ...], after: Ints) -> "Drift":
        counts = np.array([before, after], float)
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        counts = counts[:, counts.any(axis=0)]
        sizes, freedom = counts.sum(axis=1), counts.shape[1] - 1
        if not (freedom > 0 and sizes.all()):
            return Drift(0.0, 0.0, 1.0, *shares)
        expected = np.outer(sizes, counts.sum(axis=0)) / sizes.sum()
        # An empty bin is taken to hold half a row, or the index would be infinite.
        old, new = np.where(counts > 0, counts, np.minimum(expected, 0.5)) / sizes[:, None]
        # The G-test, with Williams's correction for few rows.
        sparse = (sizes.sum() * (1 / sizes).sum() - 1) * (
            sizes.sum() * (1 / counts.sum(axis=0)).sum() - 1
        )
        g = (
            2
            * scipy.special.xlogy(counts, counts / expected).sum()
            / (1 + sparse / (6 * sizes.sum() * freedom))
        )
        p_value = float(scipy.special.chdtrc(freedom, max(g, 0.0)))
        return Drift(
            float((new - old) @ np.log(new / old)),
            float(freedom * (1 / sizes).sum()),
            p_value,
            *shares,
        )

    def is_real(self, among: int) -> bool:
        """Whether it is beyond chance, as one of so many looks."""
        return self.p_value < FALSE_ALARMS / among

    def is_large(self, among: int) -> bool:
        return self.is_real(among) and self.psi - self.by_chance > LEAST_PSI
