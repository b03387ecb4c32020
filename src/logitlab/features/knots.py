"""Where a number's axis gets its knots. They reach Git, so none is a value that only a few rows
have."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from math import floor, log10

import numpy as np

from logitlab.arrays import Floats, Ints
from logitlab.tables.words import FEWEST_SHARING

# An effect is level beyond so large a share of the rows, at either end.
TAIL = 0.002
ENDS, AROUND_HALF = np.array([TAIL, 1 - TAIL]), np.array([0.5 - 5e-13, 0.5 + 5e-13])
FEWEST, MOST = 12, 32
# A column of few values has a knot at each, if there are enough rows for each.
MOST_VALUES, ROWS_PER_VALUE = 128, 50


@dataclass(frozen=True)
class Spread:
    """The different values of a number, rising, with their weights and their rows."""

    values: Floats
    mass: Floats
    rows: Ints

    @staticmethod
    def of(numbers: Floats, weight: Floats) -> Spread:
        known = ~np.isnan(numbers)
        values, index = np.unique(numbers[known], return_inverse=True)
        return Spread(values, np.bincount(index, weight[known]) * 1.0, np.bincount(index))

    @cached_property
    def median(self) -> float:
        if not len(self.values):
            return 0.0
        low, high = self.values[self._reached.searchsorted(self._reached[-1] * AROUND_HALF)]
        return float(low + high) / 2

    @cached_property
    def _reached(self) -> Floats:
        return self.mass.cumsum()

    def reaching(self, shares: Floats) -> Ints:
        """The first value at which each of these `shares` of the weight is reached."""
        return np.asarray(self._reached[:-1].searchsorted((shares - 1e-9) * self._reached[-1]))

    def knots(self, count: int | None = None) -> tuple[float, ...]:
        """At most `count`, or as many as the rows allow. A rare value gives way to the point half
        way to its neighbour, so that a change of units moves the knots with it."""
        values, cases = self.values, float(self._reached[-1])
        if count is None and len(values) <= min(MOST_VALUES, cases / ROWS_PER_VALUE):
            count = MOST_VALUES
        count = count or int(min(max(cases**0.5 / 2, FEWEST), MOST))
        first, last = self.reaching(ENDS).tolist()
        if last == first:  # nearly all rows have one value
            first, last = 0, len(values) - 1
        chosen = first + _spaced(self.mass[first : last + 1], count)
        inward = np.where(chosen < (first + last) / 2, chosen + 1, chosen - 1)
        neighbours = np.where(self.rows[chosen] < FEWEST_SHARING, inward, chosen)
        knots, width = (values[chosen] + values[neighbours]) / 2, values[last] - values[first]
        if knots[0] == knots[-1]:  # of two rare values
            knots = values[first] + width * np.array([0.25, 0.75])
        decimals = _decimals(usual_gap(knots), 9)
        return tuple(sorted({round(knot, decimals) + 0.0 for knot in knots.tolist()}))

    def edges(self, bins: int) -> tuple[float, ...]:
        """Between values, so that the bins hold about equal shares of the rows."""
        values = self.values
        below = np.unique(self.reaching(np.arange(1, bins) / bins).clip(max=len(values) - 2))
        gaps = zip(values[below].tolist(), values[below + 1].tolist(), strict=True)
        return (
            tuple(tidy((low + high) / 2, high - low, 2) for low, high in gaps)
            if len(values) > 1
            else ()
        )


def usual_gap(knots: Sequence[float] | Floats) -> float:
    """Between neighbours. Unlike the range, a wild value does not stretch it."""
    gaps = np.sort(np.diff(np.unique(knots)))
    return float(gaps[(len(gaps) - 1) // 2])


def _spaced(mass: Floats, count: int) -> Ints:
    """At quantiles, closer in the tails; a value that most rows share does not take them all."""
    if len(mass) <= count:
        return np.arange(len(mass))
    if count == 2:
        return np.array([0, len(mass) - 1])
    for _ in range(5 * bool(mass.max() * count > mass.sum())):
        mass = np.minimum(mass, mass.sum() / count)
    middle = mass.cumsum() - mass / 2
    reached = (middle - middle[0]) / (middle[-1] - middle[0])
    return np.asarray(reached.searchsorted(_shares(count)))


@cache
def _shares(count: int) -> Floats:
    return (1 - np.cos(np.linspace(0, np.pi, count))) / 2 - 1e-9


def tidy(value: float, unit: float, digits: int) -> float:
    """Rounded to so many digits of `unit`."""
    return round(float(value), _decimals(unit, digits)) + 0.0 if unit > 0 else float(value)


def _decimals(unit: float, digits: int) -> int:
    return digits - 1 - floor(log10(unit))


def round_span(low: float, high: float) -> tuple[float, float]:
    """Round numbers just outside the two."""
    step = 10.0 ** (floor(log10(high - low or abs(high) or 1.0)) - 1)
    return tidy((np.ceil(low / step) - 1) * step, step, 2), tidy(
        (floor(high / step) + 1) * step, step, 2
    )
