"""The axis of an effect: a number with its knots, or a category with its levels.

An axis has slots: each knot and then a missing value; or each level, any other level, and a missing
value. A number lies between two slots, and a function of it is linear between them. So every term,
and every fitted effect, is a table.
"""

import re
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from itertools import groupby
from math import pi
from operator import itemgetter
from typing import Annotated, Literal, NamedTuple

import numpy as np
from msgspec import Meta

from logitlab.arrays import Bools, Floats, Ints
from logitlab.expressions.evaluation import evaluate
from logitlab.expressions.nodes import DAY, Node, call
from logitlab.records import Record
from logitlab.tables.words import Frame, Levels, Words

YEAR = 365.2425 * DAY
MISSING, OTHER = "(missing)", "(other)"
Part = Literal[
    "year",
    "season",
    "weekday",
    "hour",
    "season_sin",
    "season_cos",
    "weekend",
    "hour_sin",
    "hour_cos",
    "presence",
]
# Of a date or a time of day, from its seconds.
DATE_PARTS: dict[Part, Callable[[Node], Node]] = {
    "year": lambda seconds: seconds / YEAR + 1970,
    "season": lambda seconds: seconds / YEAR % 1 * 12 + 1,  # 1 is New Year, and 7.5 mid-July
    "weekday": lambda seconds: (call("floor", seconds / DAY) + 3) % 7 + 1,  # 1 is Monday
    "hour": lambda seconds: seconds % DAY / 3600,
    "season_sin": lambda seconds: call("sin", seconds * (2 * pi) / YEAR),
    "season_cos": lambda seconds: call("cos", seconds * (2 * pi) / YEAR),
    "weekend": lambda seconds: call("floor", (call("floor", seconds / DAY) + 3) % 7 / 5),
    "hour_sin": lambda seconds: call("sin", seconds % DAY * (2 * pi) / DAY),
    "hour_cos": lambda seconds: call("cos", seconds % DAY * (2 * pi) / DAY),
}
_SHAPE = re.compile(r"(line\^|wave|rise|fall|hat|level)(\d{1,6})|(line|missing|second)")


class Places(NamedTuple):
    """Where rows lie on an axis: at a slot, or a fraction of the way from it to the next."""

    slot: Ints
    fraction: Floats | None


class Axis(Record, frozen=True, cache_hash=True):
    """A column, or a part of a date, in its own units."""

    column: str
    part: Part | None = None
    knots: tuple[float, ...] = ()  # none for a category
    extends: bool = False  # whether a line goes on beyond the knots; otherwise all is level there
    center: float = 0.0  # the shape `line` is (value − center) / scale
    scale: Annotated[float, Meta(gt=0)] = 1.0
    fill: float = 0.0  # what a missing number is taken for
    levels: tuple[str, ...] = ()  # the reference first
    pooled: bool = False  # whether training rows had other levels
    exact: bool = False  # whether case and zeros tell levels apart
    shares: tuple[float, ...] = ()  # of the rows at each slot, by which a pair's shapes are centred

    def __post_init__(self) -> None:
        if len(self.knots) == 1 or any(
            a >= b for a, b in zip(self.knots, self.knots[1:], strict=False)
        ):
            raise ValueError(f"the knots of {self.column!r} do not rise")
        if self.shares and len(self.shares) != self.slots:
            raise ValueError(f"the shares of {self.column!r} do not fit its slots")

    @property
    def name(self) -> str:
        if self.part == "presence":
            return f"has_{self.column.lower()}"
        return f"{self.column}:{self.part}" if self.part else self.column

    @property
    def slots(self) -> int:
        return len(self.knots) + 1 if self.knots else len(self.levels) + 2

    @property
    def grid(self) -> Floats | Ints:
        """A value at each slot."""
        return np.array([*self.knots, np.nan]) if self.knots else np.arange(self.slots)

    @property
    def labels(self) -> list[float | str]:
        return [*self.knots, MISSING] if self.knots else [*self.levels, OTHER, MISSING]

    @cached_property
    def _levels(self) -> Levels:
        return Levels(self.levels, self.exact)

    @cached_property
    def _knots(self) -> Floats:
        return np.array(self.knots)

    def values(self, frame: Frame) -> Floats | Ints:
        """Numbers, with NaN for a missing one; or a category's slots."""
        cells = frame[self.column]
        if isinstance(cells, Words):
            other, place = len(self.levels), self._levels.place
            slots = [
                (at if (at := place(spelling)) >= 0 else other) if spelling else other + 1
                for spelling in cells.spellings
            ]
            return np.array(slots, np.intp).take(cells.codes)
        if self.part in DATE_PARTS:
            return evaluate(DATE_PARTS[self.part](Node("column", "number")), lambda _: cells)
        return cells

    def locate(self, values: Floats | Ints) -> Places:
        if not self.knots:
            return Places(values.astype(np.intp, copy=False), None)
        knots = self._knots
        slot = knots[1:-1].searchsorted(values)
        low = knots.take(slot)
        fraction = (values - low) / (knots.take(slot + 1) - low)
        if not self.extends:
            fraction = np.minimum(np.maximum(fraction, 0.0), 1.0)
        if (absent := np.isnan(values)).any():
            slot[absent], fraction[absent] = len(knots), 0.0
        return Places(slot, fraction)

    def line(self, values: Floats | Ints) -> Floats:
        filled = np.where(np.isnan(values), self.fill, values)
        if not self.extends:
            filled = filled.clip(self.knots[0], self.knots[-1])
        filled -= self.center
        filled *= 1 / self.scale
        return filled

    def table(self, shapes: Sequence[str]) -> Floats:
        """Each shape's value at each slot: (shapes, slots)."""
        table, start = np.empty((len(shapes), self.slots)), 0
        for kind, run in groupby(map(parse_shape, shapes), itemgetter(0)):
            numbers = np.array([number for _, number in run])
            table[start : start + len(numbers)] = self._shapes(kind, numbers[:, None])
            start += len(numbers)
        return table - (table @ self.shares)[:, None] if self.shares else table

    def _shapes(self, kind: str, numbers: Ints) -> Floats | Bools:
        slot = np.arange(self.slots)
        if kind == "line":
            return self.line(self.grid)
        if kind in ("level", "hat", "missing"):
            return np.equal(slot, self.slots - 1 if kind == "missing" else numbers)
        if kind == "second":  # of two levels; a value that is neither lies between them
            return np.where(slot < 2, slot, 0.5)
        if kind == "wave":
            at_knots = np.sqrt(2) * np.cos(pi * numbers * (slot[:-1] + 0.5) / len(self.knots))
        else:
            at_knots = 1.0 * ((slot[:-1] >= numbers) == (kind == "rise"))
        return np.concatenate([at_knots, at_knots @ self._filling], axis=1)

    @cached_property
    def _filling(self) -> Floats:
        """(knots, 1): each knot's share in a missing value."""
        slot = np.arange(len(self.knots))
        return np.maximum(1 - np.abs(slot - np.interp(self.fill, self._knots, slot)), 0)[:, None]


@cache
def parse_shape(shape: str) -> tuple[str, int]:
    """`wave3` is the third wave, and `line^2` the line's square."""
    if not (parts := _SHAPE.fullmatch(shape)):
        raise ValueError(f"there is no shape {shape!r}")
    return (parts[1].rstrip("^"), int(parts[2])) if parts[1] else (shape, 1)


def looked_up(table: Floats, places: Sequence[Places]) -> Floats:
    """(..., rows), from `table` (..., slots) with one or two axes of slots."""
    flat = table.reshape(*table.shape[: table.ndim - len(places)], -1)
    (cell, along), width = places[-1], table.shape[-1]
    if len(places) == 1:
        return _between(flat, cell, along)
    row, across = places[0]
    cell = row * width + cell
    near = _between(flat, cell, along)
    return near if across is None else _towards(near, _between(flat, cell + width, along), across)


def _between(flat: Floats, cell: Ints, fraction: Floats | None) -> Floats:
    """After an axis's last slot comes any cell at all, but with a fraction of 0."""
    low = flat.take(cell, axis=-1, mode="clip")
    if fraction is None:
        return low
    return _towards(low, flat.take(cell + 1, axis=-1, mode="clip"), fraction)


def _towards(low: Floats, high: Floats, fraction: Floats) -> Floats:
    """In place."""
    high -= low
    high *= fraction
    low += high
    return low


def corners(places: Sequence[Places], slots: Sequence[int]) -> list[tuple[Ints, Floats | None]]:
    """The cells of a flattened table that rows lie between, each with its weight."""
    cells: list[tuple[Ints, Floats | None]] = []
    for (slot, fraction), size in zip(places, slots, strict=True):
        ends = (
            [(slot, None)]
            if fraction is None
            else [(slot, 1 - fraction), (np.minimum(slot + 1, size - 1), fraction)]
        )
        cells = [
            (outer * size + inner, a if b is None else b if a is None else a * b)
            for outer, a in cells
            for inner, b in ends
        ] or list(ends)
    return cells
