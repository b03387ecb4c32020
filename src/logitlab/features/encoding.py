"""One column's way to numbers: the inputs, before any expansion."""

from collections.abc import Callable
from functools import cached_property
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta, Struct

from logitlab.arrays import Floats, Ints
from logitlab.tables.columns import Column
from logitlab.tables.values import Words

DAY, YEAR = 86_400, 365.2425 * 86_400
DatePart = Literal["year", "season_sin", "season_cos", "weekend", "hour_sin", "hour_cos"]
DATE_PARTS: dict[DatePart, Callable[[Floats], Floats]] = {
    "year": lambda seconds: 1970 + seconds / YEAR,
    "season_sin": lambda seconds: np.sin(2 * np.pi * seconds / YEAR),
    "season_cos": lambda seconds: np.cos(2 * np.pi * seconds / YEAR),
    "weekend": lambda seconds: (seconds // DAY + 3) % 7 // 5,
    "hour_sin": lambda seconds: np.sin(2 * np.pi * (seconds % DAY) / DAY),
    "hour_cos": lambda seconds: np.cos(2 * np.pi * (seconds % DAY) / DAY),
}
MISSING, OTHER = "(missing)", "(other)"


class Record(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, dict=True):
    pass


class Number(Record, frozen=True):
    """The input (value − center) / scale, with `fill` for a missing value."""

    name: str
    fill: float
    center: float = 0.0
    scale: Annotated[float, Meta(gt=0)] = 1.0
    date_part: DatePart | None = None
    knots: tuple[float, ...] = ()  # of its spline, as inputs

    def values(self, column: Floats) -> Floats:
        return DATE_PARTS[self.date_part](column) if self.date_part else column


class Encoding(Record, frozen=True):
    column: Column
    numbers: tuple[Number, ...] = ()
    levels: tuple[str, ...] = ()  # the reference first
    pooled: bool = False  # whether all other levels share an input
    missing: bool = False  # whether missing values have an input

    @cached_property
    def flags(self) -> list[str]:
        """The levels with an input of their own. Of just two, the first needs none."""
        levels = [*self.levels, *[OTHER] * self.pooled]
        return [*(levels if len(levels) > 2 else levels[1:]), *[MISSING] * self.missing]

    @cached_property
    def names(self) -> list[str]:
        if self.column.kind == "presence":
            return [self.column.label]
        return [
            *(each.name for each in self.numbers),
            *(f"{self.column.name}={flag}" for flag in self.flags),
        ]

    def codes(self, words: Words) -> Ints:
        """A level's place; then one code for any other level, and one for a missing value."""
        index = words.index_in(self.levels)
        if self.column.coded and (index < 0).any():  # a spreadsheet, or pandas, makes 02134 2134
            index = np.where(
                index < 0, words.index_in([each.lstrip("0") or "0" for each in self.levels]), index
            )
        return np.where(
            words.missing(), len(self.levels) + 1, np.where(index < 0, len(self.levels), index)
        )

    def encode(self, column: Floats | Words, out: Floats) -> None:
        """Fill `out` (inputs, rows)."""
        if isinstance(column, Words):
            known = len(self.levels) + self.pooled
            places = [*range(0 if known > 2 else 1, known), *[len(self.levels) + 1] * self.missing]
            np.equal(np.array(places)[:, None], self.codes(column), out=out, casting="unsafe")
            return
        if self.column.kind == "presence":
            out[0] = column
            return
        (absent,) = np.isnan(column).nonzero()
        for row, number in zip(out, self.numbers, strict=False):
            np.subtract(number.values(column), number.center, out=row)
            row[absent] = number.fill - number.center
            row *= 1 / number.scale
        if self.missing:
            out[-1] = np.isnan(column)

    def unfamiliar(self, column: Floats | Words) -> int:
        """How many values are of a level, or missing, where the training rows had none such."""
        if not isinstance(column, Words):
            return 0 if self.missing else int(np.isnan(column).sum())
        codes = self.codes(column)
        return int(
            np.count_nonzero(
                (codes >= len(self.levels)) & ((codes == len(self.levels)) | (not self.missing))
            )
        )
