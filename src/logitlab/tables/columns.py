"""The rules that give each column its type, or leave it out, or ask the user."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa
from msgspec import Struct

from logitlab.arrays import Floats
from logitlab.errors import UserError
from logitlab.settings import Data
from logitlab.tables import values
from logitlab.tables.grid import Grid
from logitlab.tables.survey import Survey

MOST_LEVELS = 100_000
Kind = Literal["number", "category", "date", "presence"]

_ID_NAME = re.compile(r"(?i:(^|[\s_.-])(id|index|key)$|^(no\.?|#|row)$)|[a-z](Id|ID)$")


class Column(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    name: str
    kind: Kind
    coded: bool = False  # a category whose levels are numbers
    decimal: values.Decimal | None = None  # where the file had commas in its numbers
    dayfirst: bool | None = None  # where the file's dates began with a day or a month

    @property
    def label(self) -> str:
        return f"has_{self.name.lower()}" if self.kind == "presence" else self.name

    def read(self, cells: pa.Array) -> Floats | values.Words:
        if self.kind == "number":
            return values.numbers(cells, self.decimal or "point")
        if self.kind == "date":
            return values.dates(cells, bool(self.dayfirst))
        words = values.Words.of(cells, (self.decimal or "point") if self.coded else None)
        return np.asarray(1.0 - words.missing()) if self.kind == "presence" else words


@dataclass(frozen=True)
class Typist:
    """Decides for the columns of one file."""

    grid: Grid
    data: Data
    surveys: Sequence[Survey]

    def natural_kind(self, found: Survey) -> Kind:
        """A few words among many numbers are mistakes, but `3+` among 0, 1 and 2 is a level."""
        count = found.count
        rows = filled(found)
        if count["date"] > 0.8 * rows:
            return "date"
        words = rows - count["number"]
        if count["number"] <= words or (count["padded"] and (found.range and found.range.whole)):
            return "category"
        varied = found.integers.distinct > 10
        stray = words <= max(1, 0.002 * rows) or (
            varied and (words < 0.1 * rows or found.words.distinct <= 3)
        )
        return "number" if stray else "category"

    def column(self, name: str, found: Survey, kind: Kind, before: Column | None = None) -> Column:
        """`before` is how the training file had the column, which settles what this one cannot."""
        count = found.count
        if kind == "date":
            self._only(name, found, ("word", "number"), "a date")
            return Column(name, kind, dayfirst=self._dayfirst(name, found, before))
        if kind == "number":
            self._only(name, found, ("word", "date", "infinite"), "a finite number")
            return Column(name, kind, decimal=self._decimal(name, found, before))
        coded = (
            before.coded if before else bool(count["number"]) and not count["word"] + count["date"]
        )
        return Column(name, kind, coded, "comma" if coded and count["comma"] else None)

    def _only(self, name: str, found: Survey, strays: Sequence[str], expected: str) -> None:
        if examples := [found.example[kind] for kind in strays if kind in found.example]:
            place, cell = min(examples)
            raise UserError(
                f"{self.grid.where(place, name)}: {cell[:60]!r} is not {expected}. Mend the cell, "
                "or list it in data.missing, or list the column in data.categorical or data.drop."
            )

    def _decimal(self, name: str, found: Survey, before: Column | None) -> values.Decimal | None:
        count = found.count
        if count["point"] and count["comma"]:
            rarer = "comma" if count["comma"] <= count["number"] / 2 else "point"
            place, cell = found.example.get(rarer, found.example["comma"])
            raise UserError(
                f"{self.grid.where(place, name)}: {cell!r} has a decimal {rarer}, unlike other "
                "cells of the column. Write them all one way."
            )
        if count["comma"] or count["point"]:
            return "comma" if count["comma"] else "point" if count["unsure_comma"] else None
        if not (
            unsure := next((kind for kind in ("unsure_comma", "unsure_point") if count[kind]), None)
        ):
            return None
        commas, points = (
            any(each.count[kind] for each in self.surveys) for kind in ("comma", "point")
        )
        if self.data.decimal:
            return self.data.decimal
        if unsure == "unsure_comma" and commas and not points:
            return "comma"
        european = commas or (self.grid.semicolons and not points)
        if (
            before
            and before.decimal
            and (points or commas) in (False, (before.decimal == "comma") == commas)
        ):
            return before.decimal
        if unsure == "unsure_point" and not european:
            return None
        place, cell = found.example[unsure]
        raise UserError(
            f"{self.grid.where(place, name)}: the mark in {cell!r} could be for decimals or for "
            "thousands, and no cell of the column tells. Set data.decimal=point (1,234.5) or "
            "data.decimal=comma (1.234,5)."
        )

    def _dayfirst(self, name: str, found: Survey, before: Column | None) -> bool | None:
        count = found.count
        if count["unsure_century"]:
            place, cell = found.example["unsure_century"]
            raise UserError(
                f"{self.grid.where(place, name)}: the year of {cell!r} could be in either "
                "century. Save the dates with four-digit years."
            )
        if count["day_first"] and count["month_first"]:
            place, cell = max(found.example["day_first"], found.example["month_first"])
            raise UserError(
                f"{self.grid.where(place, name)}: {cell!r} has its day and month the other way "
                "round from earlier dates. Write them all one way."
            )
        if count["day_first"] or count["month_first"]:
            return bool(count["day_first"])
        known = before.dayfirst if before and self.data.dayfirst is None else self.data.dayfirst
        if count["unsure_day"] and known is None:
            place, cell = found.example["unsure_day"]
            raise UserError(
                f"{self.grid.where(place, name)}: {cell!r} could have the day or the month first, "
                "and no date of the column tells. Set data.dayfirst=true or data.dayfirst=false."
            )
        return known if count["unsure_day"] else None


def filled(found: Survey) -> int:
    return found.count["number"] + found.count["date"] + found.count["word"]


def distinct(found: Survey) -> int:
    return found.words.distinct + found.integers.distinct


def reason_to_leave_out(name: str, found: Survey, kind: Kind) -> str | None:
    rows, span = filled(found), found.range
    if not rows:
        return "empty"
    if rows == found.count["rows"] and distinct(found) == 1 and (not span or span.low == span.high):
        return "constant"
    if kind == "category" and rows >= 10:
        share = distinct(found) / (rows + found.count["absent_word"])
        if found.count["letters"] > 30 * rows and share > 0.5:
            return "free text"
        if share > 0.9:
            return "an identifier or free text: nearly every row has its own value"
        if distinct(found) > MOST_LEVELS:
            return f"more than {MOST_LEVELS:,} different values"
    if kind == "number" and span and span.whole and rows >= 10 and found.integers.all_different:
        if _ID_NAME.search(name):
            return "an identifier: its name says so, and every row has its own value"
        # Measurements this close together would have had some value twice.
        width = span.high - span.low + 1
        shuffled = 1.5 if rows >= 50 or span.low in (0, 1) else 0
        if rows <= width <= (max(2, rows / 10) if span.rising or span.falling else shuffled) * rows:
            return "a row counter"
    return None
