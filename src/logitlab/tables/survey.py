"""What a column's cells look like, as counts that add up over the chunks of a file."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import get_args

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from logitlab.arrays import Bools, Floats, Hashes, Ints
from logitlab.tables import dates
from logitlab.tables.cells import (
    BLANK,
    MIXED,
    NOT_A_NUMBER,
    among,
    floats,
    halves,
    is_moment,
    is_numeric,
    is_opaque,
    matches,
    replaced,
    text,
)
from logitlab.tables.grid import Place
from logitlab.tables.numbers import CURRENCY, MEASURE, Decimal, numbers
from logitlab.tables.words import EARNEST_ROWS, TRUTH, Words, hashes

SKETCHED = 4096
MOST_UNITS = 8
GLANCE = 256
_NUMBER_START = rf"^([^A-Za-z]|{CURRENCY}|(?i:inf))"


@dataclass(frozen=True)
class Sketch:
    """The smallest hashes of a column's values. They count those values in bounded memory."""

    hashes: Hashes = field(default_factory=lambda: np.zeros(0, np.uint64))
    counts: Floats = field(default_factory=lambda: np.zeros(0))

    @staticmethod
    def of(hashes: Hashes, counts: Floats | Ints) -> Sketch:
        distinct, index = np.unique(hashes, return_inverse=True)
        return Sketch(distinct[:SKETCHED].copy(), np.bincount(index, counts)[:SKETCHED] * 1.0)

    def __add__(self, other: Sketch) -> Sketch:
        if not len(other.hashes):
            return self
        return Sketch.of(np.r_[self.hashes, other.hashes], np.r_[self.counts, other.counts])

    @property
    def distinct(self) -> int:
        if len(self.hashes) < SKETCHED:
            return len(self.hashes)
        return round(SKETCHED * 2**64 / int(self.hashes[-1]))

    def rows_with(self, word: str) -> int:
        """0 also where the word is not among those that were kept."""
        return int(self.counts[self.hashes == hashes(Words.of([word]), exact=True)].sum())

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
    def of(known: Floats) -> Range:
        whole = bool(known[0] == round(known[0]) and (known == np.round(known)).all())
        steps = np.diff(known) if whole else np.zeros(1)
        first, last, low, high, total = map(
            float, (known[0], known[-1], known.min(), known.max(), known.sum())
        )
        return Range(
            first, last, low, high, total, whole, bool((steps > 0).all()), bool((steps < 0).all())
        )

    def __add__(self, later: Range) -> Range:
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

    @property
    def reach(self) -> float:
        return max(-self.low, self.high)


@dataclass(frozen=True)
class Survey:
    """`count`, `example` and `largest` are by kind of cell: see `_kinds`."""

    count: Counter[str]
    example: dict[str, tuple[Place, str]]  # the first cell of the kind
    last: tuple[Place, str]
    largest: dict[str, float] = field(default_factory=dict)
    units: dict[str, tuple[Place, str]] = field(default_factory=dict)  # the first cell with each
    words: Sketch = field(default_factory=Sketch)
    integers: Sketch = field(default_factory=Sketch)
    range: Range | None = None

    def __add__(self, later: Survey) -> Survey:
        return Survey(
            self.count + later.count,
            later.example | self.example,
            later.last,
            later.largest
            | {kind: max(size, later.largest.get(kind, 0)) for kind, size in self.largest.items()},
            later.units | self.units,
            self.words + later.words,
            self.integers + later.integers,
            self.range + later.range if self.range and later.range else self.range or later.range,
        )

    @property
    def filled(self) -> int:
        return sum(self.count[kind] for kind in ("number", "date", "word", "opaque"))

    @property
    def distinct(self) -> int:
        return self.words.distinct + self.integers.distinct


def survey(cells: pa.Array, plain: Floats | None, start: Place, typed: bool = False) -> Survey:
    """`plain` are the cells' plain numbers, if that is all they hold. In a `typed` file, text is
    text because someone chose so."""
    last = ((start[0], start[1] + len(cells) - 1), _cell(cells, len(cells) - 1))
    looked = Survey(Counter(rows=len(cells)), {}, last)

    def example(flags: Bools) -> tuple[Place, str]:
        row = int(flags.argmax())
        return (start[0], start[1] + row), _cell(cells, row)

    def note(kind: str, flags: Bools) -> None:
        if rows := int(np.count_nonzero(flags)):
            looked.count[kind], looked.example[kind] = rows, example(flags)

    if cells.type == MIXED:
        amounts, written = halves(cells)
        both = survey(amounts, floats(amounts), start) + survey(written, None, start)
        both.count["rows"] = len(cells)
        return replace(both, last=last)
    if is_opaque(cells):
        note("opaque", cells.is_valid().to_numpy(zero_copy_only=False))
        return looked
    if is_moment(cells):
        seconds = dates.dates(cells)
        note("date", dated := ~np.isnan(seconds))
        return replace(looked, words=Sketch.of(hashes(seconds[dated]), np.ones(dated.sum())))
    is_text = pa.types.is_string(cells.type)
    looked.count["stored_as_text" if is_text else "stored_as_numbers"] = int(
        typed and (is_text or is_numeric(cells))
    )
    if plain is not None and _is_evident(cells, plain):
        note("number", ~np.isnan(plain))
        looked.count["point"] = int(is_text and bool((plain > np.floor(plain)).any()))
    else:
        encoded = text(cells).dictionary_encode()
        codes, strings = encoded.indices.to_numpy(), encoded.dictionary
        uses, (kinds, sizes) = np.bincount(codes), _kinds(strings)
        for kind, flags in kinds.items():
            if flags.any():
                note(kind, flags[codes])
                looked.largest[kind] = float(np.fmax.reduce(np.abs(sizes[flags])))
        if "several_answers" in looked.count:
            looked.largest["several_answers"] = float(_largest_answers(strings).max())
        for unit, code in _units(strings, kinds["measure"] | kinds["signed"]).items():
            looked.units[unit] = example(codes == code)
        word, number = kinds["word"] | kinds["date"], kinds["number"]
        looked.count["letters"] = int(pc.utf8_length(strings).to_numpy()[word] @ uses[word])
        looked.count["declared_category"] = pa.types.is_dictionary(cells.type)
        looked.count["twin_codes"] = _are_twin_codes(
            strings.filter(number), sizes[number], uses[number], typed
        )
        spelled = Words(np.arange(word.sum()), strings.filter(word).to_pylist())
        looked = replace(looked, words=Sketch.of(hashes(spelled, exact=True), uses[word]))
        plain = np.where(number, sizes, np.nan)[codes]
    note("infinite", np.isinf(plain))
    known = plain[np.isfinite(plain)]
    span = Range.of(known) if len(known) else None
    # A long column of measurements needs only to be told from a handful of codes.
    counted = known if span and span.whole else known[:GLANCE]
    return replace(looked, integers=Sketch.of(hashes(counted), np.ones(len(counted))), range=span)


def _cell(cells: pa.Array, row: int) -> str:
    if is_opaque(cells):
        return ""
    if not (pa.types.is_string(cells.type) or is_numeric(cells)):
        return str(text(cells[row : row + 1])[0].as_py())
    value = cells[row].as_py()
    return "" if value is None or value != value else str(value).strip()


def _is_evident(cells: pa.Array, plain: Floats) -> bool:
    """Whether plain numbers need no closer look: not 19 digits, `007`, all like `1.234`, or one
    value in two spellings."""
    if pa.types.is_floating(cells.type):
        return True
    if (np.abs(plain) >= 2**53).any():
        return False
    if is_numeric(cells):
        return True
    if not (fractional := (plain > np.floor(plain)).nonzero()[0]).size:
        return not matches(cells, r"^\s*(0\d|-?[1-9]\d{0,2}\.\d{3}\s*$)").any()
    if all(
        re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", _cell(cells, row)) for row in fractional[:8].tolist()
    ):
        return False
    glanced = fractional[: 8 * GLANCE]
    values = len(set(plain[glanced].tolist()))
    return 2 * values > len(glanced) or len(cells.take(glanced).unique()) == values


def _are_twin_codes(spellings: pa.Array, amounts: Floats, uses: Ints, typed: bool) -> bool:
    """Whether a column of repeated values spells one of them in two ways, as `345.1` and `345.10`.
    In a text file, that may be the habit of one source, which pads all its values alike."""
    fractional = amounts > np.floor(amounts)
    values, index = np.unique(amounts[fractional], return_inverse=True)
    if len(values) == len(index) or 3 * len(amounts) > uses.sum():
        return False
    decimals = pc.utf8_length(pc.replace_substring_regex(spellings, r"^[^.]*\.?", "")).to_numpy()
    rows, is_padded = uses[fractional], decimals[fractional] == decimals.max()
    has_twin = np.bincount(index, rows >= EARNEST_ROWS) > 1
    total, padded = np.bincount(index, rows), np.bincount(index, rows * is_padded)
    share = padded[has_twin].sum() / max(total[has_twin].sum(), 1)
    is_never_padded = (padded == 0) & (total * share > 10)
    return typed or bool(has_twin.any() and is_never_padded.any())


def _units(strings: pa.Array, marked: Bools) -> dict[str, int]:
    """A few of the units and signs, each with the first of the `strings` that has it."""
    if not marked.any():
        return {}
    pattern = rf"^[^\pL]*?({CURRENCY}|%)[^\pL]*(.*)$|^[^\pL°‰℃℉]*(.*)$"
    units = replaced(strings.filter(marked), (pattern, r"\1\2\3")).dictionary_encode()
    firsts = np.unique(units.indices.to_numpy(), return_index=True)[1][:MOST_UNITS]
    names = units.dictionary[:MOST_UNITS].to_pylist()
    return dict(zip(names, marked.nonzero()[0][firsts].tolist(), strict=True))


def _kinds(strings: pa.Array) -> tuple[dict[str, Bools], Floats]:
    """Which of the distinct `strings` are of each kind, and the amount that each spells."""
    absent = among(strings, NOT_A_NUMBER)
    if not matches(strings, r"(?i)\p{Nd}|^[+-]?inf").any():
        none = np.zeros(len(strings), bool)
        kinds = dict.fromkeys(("number", "date", "measure", "signed"), none)
        kinds |= {"word": ~absent, "other_word": ~absent, "truth": among(strings, list(TRUTH))}
        return kinds | {"absent_word": absent & ~among(strings, BLANK)}, none * 1.0
    date, clock = ~np.isnan(dates.dates(strings)), dates.clock_times(strings)
    point, comma = np.full((2, len(strings)), np.nan)
    if (possible := ~date & matches(strings, _NUMBER_START)).any():
        for amounts, decimal in zip((point, comma), get_args(Decimal), strict=True):
            amounts[possible] = numbers(strings.filter(possible), decimal, measured=True)
    by_point, by_comma = ~np.isnan(point), ~np.isnan(comma)
    measure = (by_point | by_comma) & matches(strings, MEASURE)
    absent |= matches(strings, r"(?i)^(null|nan) [a-z/]+$")  # `null bhp`, from joining the unit on
    # As floats, such ids would collide.
    too_long = matches(strings, r"^-?\d{16,}$") & (np.abs(point) >= 2**53)
    number = (by_point | by_comma) & ~measure & ~too_long
    either = by_point & by_comma & (point != comma)
    has_comma, signed = matches(strings, ","), number & matches(strings, f"{CURRENCY}|%")
    day_first, month_first, either_day = dates.day_order(strings)
    sizes = np.where(by_point, point, np.where(by_comma, comma, clock))
    return {
        "number": number,
        "point": by_point & ~by_comma,
        "comma": by_comma & ~by_point,
        "unsure_comma": either & has_comma,  # 1,234
        "unsure_point": either & ~has_comma,  # 1.234
        "padded": matches(strings, r"^0\d+$"),
        "signed": signed,  # $5, 7.5%
        "measure": measure,  # 74 bhp
        "bare": number & ~signed,
        "lone_answer": matches(strings, r"^\d\d?$"),
        "several_answers": _largest_answers(strings) > 0,  # 1,3
        "half": matches(strings, r",5$"),
        "clock": ~np.isnan(clock),
        "date": date,
        "day_first": date & day_first,
        "month_first": date & month_first,
        "unsure_day": date & either_day,
        "unsure_century": date & matches(strings, dates.UNSURE_CENTURY),
        "late_end": date & matches(strings, dates.LATE_END),
        "late_start": date & matches(strings, dates.LATE_START),
        "absent_word": absent & ~among(strings, BLANK),
        "word": ~(number | date | absent),
        "other_word": ~(number | date | absent | measure | too_long) & np.isnan(clock),
    }, sizes


def _largest_answers(strings: pa.Array) -> Ints:
    """Of a cell that could be a list of different choices, the largest of them; otherwise 0."""
    largest = np.zeros(len(strings), int)
    listed = matches(strings, r"^[1-9]\d?(,[1-9]\d?)+$")
    choices = (cell.split(",") for cell in strings.filter(listed).to_pylist())
    largest[listed] = [max(map(int, ticks)) * (len(set(ticks)) == len(ticks)) for ticks in choices]
    return largest
