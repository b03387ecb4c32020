"""The rules that give each column its type, or ask the user."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NoReturn

from msgspec.structs import replace

from logitlab.errors import UserError
from logitlab.settings import Data
from logitlab.tables.column import DURATION, Column, Kind
from logitlab.tables.dates import COMPACT, DAY, SERIALS
from logitlab.tables.grid import Grid, Place
from logitlab.tables.numbers import Decimal, unit_key
from logitlab.tables.survey import Survey

_DATE_NAME = re.compile(
    r"(?i)(?<!to[_ ])((?<!up)(?<!candi)(?<!man)(?<!vali)(?<!liqui)(?<!consoli)date(?![a-z])"
    r"|(?<![a-z])(date(?!d)|fecha|(dob|dt)(?![a-z])))|datum|birthday|timestamp|ed[_ ](at|on)$"
    r"|^(born|created|hired|joined|updated|sign(ed)?[_ ]?up|(first|last)[_ ]?(seen|login|visit))$"
)
_MEND = (
    "Mend the cell, or list it in data.missing, or list the column in data.categorical or "
    "data.drop."
)


@dataclass(frozen=True)
class Typist:
    """Decides for the columns of one file."""

    grid: Grid
    data: Data
    surveys: Sequence[Survey]

    def natural_kind(self, name: str, cells: Survey) -> Kind:
        """A few words among many numbers are mistakes, but `3+` among 0, 1 and 2 is a level."""
        count, rows, span = cells.count, cells.filled, cells.range
        if count["declared_category"] or count["twin_codes"]:
            return "category"
        serials = count["number"] if _are_serials(cells) else 0
        if count["date"] and count["date"] + serials > 0.8 * rows:
            return "date"
        if span and serials > 0.8 * rows and span.low > 10_000 and _DATE_NAME.search(name):
            return "date"
        if count["clock"] > 0.8 * rows:
            return "time" if cells.largest["clock"] <= DAY else "number"
        if _is_measured(cells):
            return "number"
        words = rows - count["number"]
        if count["number"] <= words or self._are_codes(cells):
            return "category"
        if self._lists_answers(cells):
            self._ask_about_answers(name, cells)
            return "category"
        varied = cells.integers.distinct > 10
        stray = words <= max(1, 0.002 * rows) or (
            varied and (words < 0.1 * rows or cells.words.distinct <= 3)
        )
        return "number" if stray else "category"

    def _are_codes(self, cells: Survey) -> bool:
        """Whole numbers like `007`; or a few, or some of one width, that are stored as text in a
        table whose other numbers are not."""
        count, span = cells.count, cells.range
        if not (span and span.whole):
            return False
        is_text = count["stored_as_text"] and count["number"] == count["rows"] and not cells.units
        is_one_width = span.low >= 1000 and len(f"{span.low:.0f}") == len(f"{span.high:.0f}")
        most = count["rows"] / 5 if is_one_width else min(count["rows"] / 5, 20)
        return bool(
            count["padded"] or (is_text and cells.distinct <= most and self._stores_numbers)
        )

    @cached_property
    def _stores_numbers(self) -> bool:
        return any(cells.count["stored_as_numbers"] for cells in self.surveys)

    @cached_property
    def _has_points(self) -> bool:
        """Whether some column can be read only with decimal points."""
        return any(cells.count["point"] for cells in self.surveys)

    @cached_property
    def _has_commas(self) -> bool:
        return any(
            cells.count["comma"] and not self._lists_answers(cells) for cells in self.surveys
        )

    def column(self, name: str, cells: Survey, kind: Kind, before: Column | None = None) -> Column:
        """`before` is how the training file had the column, which settles what this one cannot."""
        count = cells.count
        column = before or Column(name, kind)
        if count["opaque"]:
            raise UserError(f"{self.grid.name}: column {name!r} holds lists, records or bytes.")
        if kind == "date":
            self._only(name, cells, ["word", *["number"] * (not _are_serials(cells))], "a date")
            decimal: Decimal | None = "comma" if count["comma"] else None
            return replace(column, dayfirst=self._dayfirst(name, cells, before), decimal=decimal)
        if kind == "time":
            self._only(name, cells, ["other_word", "measure", "number", "date"], "a time of day")
            return column
        if kind == "number" and before and count["truth"] == cells.filled > 0:
            return replace(column, kind="boolean")  # where the model has learned from 1 and 0
        if kind == "number":
            return self._number(column, cells, before)
        coded = (
            before.coded if before else bool(count["number"]) and cells.filled == count["number"]
        )
        has_commas = coded and count["comma"] and not self._lists_answers(cells)
        return replace(column, coded=coded, decimal="comma" if has_commas else None)

    def _number(self, column: Column, cells: Survey, before: Column | None) -> Column:
        name, count = column.name, cells.count
        if column.unit == DURATION or (not before and count["clock"] > 0.8 * cells.filled):
            self._only(name, cells, ["other_word", "measure", "date"], "a duration")
            return replace(column, unit=DURATION)
        measured = bool(before.unit) if before else count["measure"] >= 0.1 * cells.filled
        strays = ["other_word", "clock", "date", "infinite", *["measure"] * (not measured)]
        self._only(name, cells, strays, "a finite number")
        unit = self._unit(name, cells, before)
        fractions = self._has_fractions(name, cells, before)
        decimal = self._decimal(name, cells, before)
        return replace(column, decimal=decimal, unit=unit, fractions=fractions)

    def _refuse(self, name: str, example: tuple[Place, str], problem: str) -> NoReturn:
        place, cell = example
        raise UserError(f"{self.grid.where(place, name)}: {cell[:60]!r} {problem}")

    def _only(self, name: str, cells: Survey, strays: Sequence[str], expected: str) -> None:
        if examples := [cells.example[kind] for kind in strays if kind in cells.example]:
            self._refuse(name, min(examples), f"is not {expected}. {_MEND}")

    def _lists_answers(self, cells: Survey) -> bool:
        """Whether `1,3` is two choices: such as other cells have alone, or in a file that writes
        its decimals with points."""
        count, largest = cells.count, cells.largest
        return (
            count["several_answers"] > count["half"]
            and count["several_answers"] + count["lone_answer"] == cells.filled
            and (
                largest["several_answers"] <= largest.get("lone_answer", 0) + 1
                or (self._has_points and cells.distinct <= 20 and largest["several_answers"] <= 12)
            )
        )

    def _ask_about_answers(self, name: str, cells: Survey) -> None:
        if not cells.count["word"] and (self.data.decimal == "comma" or self._has_commas):
            self._refuse(
                name,
                cells.example["several_answers"],
                "could be several answers, or have a decimal comma. List the column in "
                "data.categorical or in data.numeric.",
            )

    def _unit(self, name: str, cells: Survey, before: Column | None) -> str | None:
        units = sorted(cells.units, key=lambda unit: cells.units[unit])
        unit = before.unit if before else next(iter(units), None)
        if others := [other for other in units if unit_key(other) != unit_key(unit or units[0])]:
            self._refuse(
                name,
                cells.units[others[0]],
                f"is not in {unit or units[0]!r}, like the column's other values. Write them all "
                "in one unit, or list the column in data.categorical or data.drop.",
            )
        return unit

    def _has_fractions(self, name: str, cells: Survey, before: Column | None) -> bool:
        """Whether the bare numbers are fractions, where there are percentages to set them by."""
        bare = cells.largest.get("bare", 0.0 if cells.units else cells.range and cells.range.reach)
        marked = max(cells.largest.get(kind, 0.0) for kind in ("signed", "measure"))
        trained = max(map(abs, before.span)) if before and before.span else None
        percentages = "%" in cells.units
        if before and before.unit == "%":
            marked, percentages = marked or trained or 0.0, True
            # A row or two cannot show their scale, unless they lie below all that was trained on.
            if cells.filled < 5 and before.span and bare and bare >= before.span[0]:
                return self.data.percent == "fractions"
        elif before and before.fractions:
            return self.data.percent != "points"
        elif before and percentages:
            bare = trained
            if trained and trained <= 1 < marked:
                return self.data.percent != "points"
        if percentages and self.data.percent:
            return self.data.percent == "fractions"
        if not (bare and marked):
            return False
        example = cells.example.get("bare") or cells.example["number"]
        if percentages and bare <= 1 and marked > 2 * bare:
            if before and before.fractions:
                return True
            self._refuse(
                name,
                example,
                "could be a fraction, or in percentage points like other values of the column. "
                "Set data.percent=fractions (0.075 is 7.5%) or data.percent=points (7.5 is).",
            )
        # Beside `12k`, a bare 950 is less than a thousand.
        is_multiple = any(unit.lstrip("$€£") in ("k", "K", "M", "B") for unit in cells.units)
        if cells.count["measure"] and (is_multiple or not marked / 30 < bare < marked * 30):
            self._refuse(name, example, f"lacks the unit that the other cells have. {_MEND}")
        return False

    def _decimal(self, name: str, cells: Survey, before: Column | None) -> Decimal | None:
        count = cells.count
        if count["point"] and count["comma"]:
            rarer = "comma" if count["comma"] <= cells.filled / 2 else "point"
            self._refuse(
                name,
                cells.example.get(rarer, cells.example["comma"]),
                f"has a decimal {rarer}, unlike other cells of the column. Write them all one way.",
            )
        if count["comma"] or count["point"]:
            return "comma" if count["comma"] else "point" if count["unsure_comma"] else None
        unsure = next((kind for kind in ("unsure_comma", "unsure_point") if count[kind]), None)
        if not unsure:
            return None
        commas, points = self._has_commas, self._has_points
        if self.data.decimal:
            return self.data.decimal
        if unsure == "unsure_comma" and commas and not points:
            return "comma"
        shown = {mark for mark, is_shown in (("comma", commas), ("point", points)) if is_shown}
        if before and before.decimal and (not shown or before.decimal in shown):
            return before.decimal
        if unsure == "unsure_comma" or commas or (self.grid.semicolons and not points):
            self._refuse(
                name,
                cells.example[unsure],
                "has a mark that could be for decimals or for thousands, and no cell of the column "
                "tells. Set data.decimal=point (1,234.5) or data.decimal=comma (1.234,5).",
            )
        return None

    def _dayfirst(self, name: str, cells: Survey, before: Column | None) -> bool | None:
        count, example = cells.count, cells.example
        if count["unsure_century"]:
            self._refuse(
                name,
                example["unsure_century"],
                "could be in either century. Save the dates with four-digit years.",
            )
        known = before.dayfirst if before and self.data.dayfirst is None else self.data.dayfirst
        if count["late_end"] and not count["late_start"] and known is None:
            self._refuse(
                name,
                example["late_end"],
                "could have the year first. Save the dates with four-digit years, or set "
                "data.dayfirst=true or data.dayfirst=false if the year is last.",
            )
        if count["day_first"] and count["month_first"]:
            self._refuse(
                name,
                max(example["day_first"], example["month_first"]),
                "has its day and month the other way round from earlier dates. Write them all "
                "one way.",
            )
        if count["day_first"] or count["month_first"]:
            return bool(count["day_first"])
        if count["unsure_day"] and known is None:
            self._refuse(
                name,
                example["unsure_day"],
                "could have the day or the month first, and no date of the column tells. Set "
                "data.dayfirst=true or data.dayfirst=false.",
            )
        return known if count["unsure_day"] else None


def _are_serials(cells: Survey) -> bool:
    """Whether the numbers could be dates: as a spreadsheet counts them, or like 20221008."""
    if not (span := cells.range):
        return False
    is_compact = span.whole and all(
        COMPACT[0] < end < COMPACT[1] and 100 < end % 10_000 <= 1231 and 0 < end % 100 <= 31
        for end in (span.low, span.high, span.first, span.last)
    )
    return is_compact or SERIALS[0] < span.low <= span.high < SERIALS[1]


def _is_measured(cells: Survey) -> bool:
    """Numbers with a unit. Seats like `12A` and `14C`, or a few sizes, are a category."""
    count, units = cells.count, set(map(unit_key, cells.units))
    lettered = len(units) > 1 and all(len(unit) == 1 for unit in units) and not count["point"]
    return (
        count["measure"] >= 0.1 * cells.filled > count["other_word"]
        and cells.distinct > 10 * len(units)
        and len(units) <= 3
        and not lettered
    )
