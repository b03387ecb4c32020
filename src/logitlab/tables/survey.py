"""What a column's cells look like, as counts that add up over the chunks of a file."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from logitlab.arrays import Bools, Floats, Hashes, Ints
from logitlab.tables import values
from logitlab.tables.grid import Place

SKETCHED = 4096


@dataclass(frozen=True)
class Sketch:
    """The smallest hashes of a column's values. They count those values in bounded memory."""

    hashes: Hashes = field(default_factory=lambda: np.zeros(0, np.uint64))
    counts: Floats = field(default_factory=lambda: np.zeros(0))

    @staticmethod
    def of(hashes: Hashes, counts: Floats | Ints) -> "Sketch":
        distinct, index = np.unique(hashes, return_inverse=True)
        return Sketch(distinct[:SKETCHED].copy(), np.bincount(index, counts)[:SKETCHED] * 1.0)

    def __add__(self, other: "Sketch") -> "Sketch":
        if not len(other.hashes):
            return self
        return Sketch.of(np.r_[self.hashes, other.hashes], np.r_[self.counts, other.counts])

    @property
    def distinct(self) -> int:
        if len(self.hashes) < SKETCHED:
            return len(self.hashes)
        return round(SKETCHED * 2**64 / int(self.hashes[-1]))

    @property
    def all_different(self) -> bool:
        return bool((self.counts == 1).all())


@dataclass(frozen=True)
class Range:
    """Of the finite numbers, read with a decimal point."""

    first: float
    last: float
    low: float
    high: float
    total: float
    whole: bool
    rising: bool
    falling: bool

    @staticmethod
    def of(known: Floats) -> "Range":
        whole = bool(known[0] == round(known[0]) and (known == np.round(known)).all())
        steps = np.diff(known) if whole else np.zeros(1)
        first, last, low, high, total = map(
            float, (known[0], known[-1], known.min(), known.max(), known.sum())
        )
        return Range(
            first, last, low, high, total, whole, bool((steps > 0).all()), bool((steps < 0).all())
        )

    def __add__(self, later: "Range") -> "Range":
        return Range(
            self.first,
            later.last,
            min(self.low, later.low),
            max(self.high, later.high),
            self.total + later.total,
            self.whole and later.whole,
            self.rising and later.rising and self.last < later.first,
            self.falling and later.falling and self.last > later.first,
        )


@dataclass(frozen=True)
class Survey:
    """`count` and `example` are by kind of cell: see `survey`."""

    count: Counter[str]
    example: dict[str, tuple[Place, str]]  # the first cell of the kind
    first: Place
    last: tuple[Place, str]
    words: Sketch
    integers: Sketch
    range: Range | None

    def __add__(self, later: "Survey") -> "Survey":
        return Survey(
            self.count + later.count,
            later.example | self.example,
            self.first,
            later.last,
            self.words + later.words,
            self.integers + later.integers,
            self.range + later.range if self.range and later.range else self.range or later.range,
        )


def survey(cells: pa.Array, numbers: Floats | None, start: Place) -> Survey:
    """`numbers` are the cells' plain numbers, if that is all they hold."""
    count, example, words = Counter(rows=len(cells)), {}, Sketch()

    def note(kind: str, flags: Bools) -> None:
        if found := int(np.count_nonzero(flags)):
            row = int(flags.argmax())
            count[kind], example[kind] = found, ((start[0], start[1] + row), _cell(cells, row))

    if numbers is not None and _is_evident(cells, numbers):
        note("number", ~np.isnan(numbers))
        count["point"] = int(
            pa.types.is_string(cells.type) and bool((numbers > np.floor(numbers)).any())
        )
    else:
        encoded = values.text(cells).dictionary_encode()
        codes, strings = encoded.indices.to_numpy(), encoded.dictionary
        numbers, kinds = _kinds(strings)
        for kind, flags in kinds.items():
            if flags.any():
                note(kind, flags[codes])
        uses, word = np.bincount(codes), kinds["word"] | kinds["date"]
        count["letters"] = int(pc.utf8_length(strings).to_numpy()[word] @ uses[word])
        words = Sketch.of(values.hashes(values.Words(word.nonzero()[0], strings)), uses[word])
        numbers = numbers[codes]
    note("infinite", np.isinf(numbers))
    known = numbers[np.isfinite(numbers)]
    found = Range.of(known) if len(known) else None
    # A long column of measurements needs only to be told from a handful of codes.
    counted = known if found and found.whole else known[:256]
    integers = Sketch.of(values.hashes(counted), np.ones(len(counted)))
    last = ((start[0], start[1] + len(cells) - 1), _cell(cells, len(cells) - 1))
    return Survey(count, example, start, last, words, integers, found)


def _cell(cells: pa.Array, row: int) -> str:
    value = (
        cells[row].as_py() if not pa.types.is_temporal(cells.type) else cells[row].cast(pa.string())
    )
    return "" if value is None else str(value).strip()


def _is_evident(cells: pa.Array, numbers: Floats) -> bool:
    """Whether plain numbers need no closer look: they are not `007`, nor all like `1.234`."""
    if values.is_numeric(cells):
        return True
    if not (fractional := (numbers > np.floor(numbers)).nonzero()[0][:8]).size:
        return not values.matches(cells, r"^\s*(0\d|-?[1-9]\d{0,2}\.\d{3}\s*$)").any()
    return not all(
        re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", _cell(cells, row)) for row in fractional.tolist()
    )


def _kinds(strings: pa.Array) -> tuple[Floats, dict[str, Bools]]:
    point, comma = values.numbers(strings), values.numbers(strings, "comma")
    by_point, by_comma = ~np.isnan(point), ~np.isnan(comma)
    number, date = by_point | by_comma, ~np.isnan(values.dates(strings))
    either = by_point & by_comma & (point != comma)
    has_comma = values.matches(strings, ",")
    day_first, month_first, either_day = values.day_order(strings)
    absent = values.among(strings, values.NOT_A_NUMBER)
    return np.where(by_point, point, comma), {
        "number": number,
        "point": by_point & ~by_comma,
        "comma": by_comma & ~by_point,
        "unsure_comma": either & has_comma,  # 1,234
        "unsure_point": either & ~has_comma,  # 1.234
        "padded": values.matches(strings, r"^0\d+$"),
        "date": date & ~number,
        "day_first": date & day_first,
        "month_first": date & month_first,
        "unsure_day": date & either_day,
        "unsure_century": date & values.matches(strings, values.UNSURE_CENTURY),
        "absent_word": absent & ~values.among(strings, values.BLANK),
        "word": ~(number | date | absent),
    }


def blanked(cells: pa.Array, marks: Sequence[str]) -> pa.Array:
    """With the user's own marks for a missing value, such as -999, made empty."""
    if not marks:
        return cells
    strings = values.text(cells)
    missing = values.among(strings, marks) | np.isin(
        values.numbers(cells), values.numbers(pa.array(marks))
    )
    return (
        pc.if_else(missing, None, cells)
        if values.is_numeric(cells)
        else pc.if_else(missing, "", strings)
    )
