"""What a cell's text means: a number, a date, a word, or nothing."""

import unicodedata
import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from logitlab.arrays import Bools, Floats, Hashes, Ints

Decimal = Literal["point", "comma"]

# Among words, these are missing too. The rest of NOT_A_NUMBER may be a category: "None", "NA".
BLANK = ["", "?"]
NOT_A_NUMBER = [
    *BLANK,
    *("na", "n/a", "n.a.", "nan", "nat", "<na>", "null", "none", "\\n", "-", "--", "–", "—", "."),
    *("#div/0!", "#n/a", "#value!", "#ref!", "#name?", "#num!", "#null!"),
]
_NUMBER = r"^[+-]?((\d+|[1-9]\d{0,2}(T\d\d)*(T\d{3})+)(D\d*)?|D\d+)([eE][+-]?\d+)?$"
_PATTERNS = {
    "point": _NUMBER.replace("T", ",").replace("D", r"\.") + r"|^(?i:[+-]?inf(inity)?)$",
    "comma": _NUMBER.replace("T", r"\.").replace("D", ","),
}
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY_AND_MONTH = r"^(?P<first>\d\d?)(?P<mark>[./-])(?P<second>\d\d?)[./-](?:\d{4}|\d\d)(?:[ ,T]|$)"
_DATE = (
    rf"(?i)^\d{{4}}[./-]\d\d?[./-]\d\d?([ T]|$)|^\d{{4}}-(0[1-9]|1[0-2])$|{_DAY_AND_MONTH}"
    rf"|^([a-z]+, )?(\d\d?[ -]{_MONTH}[ ,-]+\d\d|{_MONTH} \d\d?(st|nd|rd|th)?,? \d{{4}})"
)
_BEFORE_YEAR = rf"(?i)^(?P<start>\d\d?[./ -](?:\d\d?|{_MONTH})[./ -])"
# 00 to 39 are of this century and 69 to 99 of the last. The years between could be of either.
UNSURE_CENTURY = rf"{_BEFORE_YEAR}([45]\d|6[0-8])\b"


def text(cells: pa.Array) -> pa.Array:
    """Cells of any type as trimmed strings, with "" for a null."""
    if pa.types.is_boolean(cells.type):
        cells = pc.if_else(cells, "True", "False")
    elif pa.types.is_floating(cells.type):
        return _spelled(numbers(cells))
    return pc.utf8_trim_whitespace(pc.fill_null(cells.cast(pa.string()), ""))


def _spelled(values: Floats) -> pa.Array:
    whole = (values == np.round(values)) & (np.abs(values) < 1e18)
    integers = pa.array(np.where(whole, values, 0).astype(np.int64)).cast(pa.string())
    spelled = pc.if_else(whole, integers, pa.array(values, from_pandas=True).cast(pa.string()))
    return pc.fill_null(spelled, "")


def keys(strings: pa.Array) -> pa.Array:
    """One spelling for `Yes`, `yes ` and `YES`, and for an accent composed or not."""
    folded = pc.utf8_lower(pc.utf8_normalize(strings, "NFKD"))
    return pc.utf8_trim_whitespace(pc.replace_substring_regex(folded, r"\s\s+|[\t\r\n]", " "))


def key(name: str) -> str:
    return key_list([name])[0]


def key_list(names: Sequence[str]) -> list[str]:
    return list(keys(pa.array(names, pa.string())).to_pylist())


def tidy(name: str) -> str:
    return unicodedata.normalize("NFC", " ".join(name.split()))


def in_order(names: Sequence[str]) -> list[str]:
    """Sorted as numbers if they all are, and otherwise as words."""
    values = numbers(pa.array(names, pa.string()))
    by = key_list(names) if np.isnan(values).any() else values.tolist()
    return [name for _, name in sorted(zip(by, names, strict=True))]


def among(strings: pa.Array, marks: Sequence[str]) -> Bools:
    return _bools(
        pc.is_in(pc.utf8_lower(strings), pa.array([m.lower() for m in marks], pa.string()))
    )


def matches(strings: pa.Array, pattern: str) -> Bools:
    return _bools(pc.match_substring_regex(strings, pattern))


def _bools(flags: pa.Array) -> Bools:
    return np.asarray(flags.to_numpy(zero_copy_only=False), bool)


def is_numeric(cells: pa.Array) -> bool:
    kind = cells.type
    return bool(
        pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    )


def plain_numbers(cells: pa.Array) -> Floats | None:
    """The quick way, for a column that holds only ordinary numbers and missing values."""
    if is_numeric(cells):
        return np.asarray(cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False))
    if pa.types.is_string(cells.type):
        with suppress(pa.ArrowInvalid):
            return _cast(cells)
        strings = text(cells)
        with suppress(pa.ArrowInvalid):
            return _cast(pc.if_else(among(strings, NOT_A_NUMBER), None, strings))
    return None


def _cast(strings: pa.Array) -> Floats:
    strings[:32].cast(pa.float64())  # a cast that fails does so slowly, so it is tried on a few
    return np.asarray(strings.cast(pa.float64()).to_numpy(zero_copy_only=False))


def numbers(cells: pa.Array, decimal: Decimal = "point") -> Floats:
    """NaN where a cell is no number. Takes currency signs, `12%`, `(12)` and thousands marks."""
    if (decimal == "point" or is_numeric(cells)) and (plain := plain_numbers(cells)) is not None:
        return plain
    strings = pc.utf8_normalize(text(cells), "NFKD")
    percent = matches(strings, "%$")
    for pattern, replacement in (
        (r"^\((.*)\)$", r"-\1"),
        (r"[−–]", "-"),
        (r"^([\d.,]*\d)-$", r"-\1"),
        (r"^([+-]?)[$€£¥₹] ?| ?[$€£¥₹%]$", r"\1"),
        (r"[ '’](\d{3})\b", r"\1"),
    ):
        strings = pc.replace_substring_regex(strings, pattern, replacement)
    strings = pc.if_else(matches(strings, _PATTERNS[decimal]), strings, None)
    strings = pc.replace_substring(strings, "," if decimal == "point" else ".", "")
    return np.asarray(_cast(pc.replace_substring(strings, ",", ".")) / np.where(percent, 100, 1))


def dates(cells: pa.Array, dayfirst: bool = False) -> Floats:
    """Seconds since 1970 in UTC; NaN where a cell is no date."""
    encoded = text(cells).dictionary_encode()
    strings, seconds = encoded.dictionary, np.full(len(encoded.dictionary), np.nan)
    for years, century in ((r"[0-3]\d", 20), (r"\d\d", 19)):
        strings = pc.replace_substring_regex(
            strings, rf"{_BEFORE_YEAR}({years})\b", rf"\1{century}\2"
        )
    ordered = matches(strings, _DAY_AND_MONTH)
    for chosen, day_leads in ((matches(strings, _DATE) & ~ordered, False), (ordered, dayfirst)):
        if chosen.any():
            with warnings.catch_warnings(action="ignore"):
                found = pd.to_datetime(
                    strings.filter(chosen).to_pylist(),
                    format="mixed",
                    dayfirst=day_leads,
                    errors="coerce",
                    utc=True,
                )
            seconds[chosen] = (
                found.tz_localize(None).to_numpy() - np.datetime64(0, "s")
            ) / np.timedelta64(1, "s")
    return np.asarray(seconds[encoded.indices.to_numpy()])


def day_order(strings: pa.Array) -> tuple[Bools, Bools, Bools]:
    """Which dates must have the day first, which the month, and which could have either."""
    found = pc.extract_regex(strings, _DAY_AND_MONTH)
    first, second = (numbers(pc.struct_field(found, name)) for name in ("first", "second"))
    day_first = (first > 12) | (matches(strings, r"^\d\d?\.") & (second <= 12))
    return day_first, second > 12, (first <= 12) & (second <= 12) & (first != second) & ~day_first


@dataclass(frozen=True)
class Words:
    """A column of words, as codes into its spellings. The spelling "" is a missing value."""

    codes: Ints
    spellings: pa.Array

    @staticmethod
    def of(cells: pa.Array, coded: Decimal | None = None) -> "Words":
        """If the words are `coded` as numbers, then `1.0` is `1`, and `NA` is missing."""
        encoded = pc.dictionary_encode(cells, null_encoding="encode")
        spellings = text(encoded.dictionary)
        if coded:
            values = numbers(spellings, coded)
            spellings = pc.if_else(
                matches(spellings, "[.,eE]") & ~np.isnan(values), _spelled(values), spellings
            )
        missing = among(spellings, NOT_A_NUMBER if coded else BLANK)
        return Words(encoded.indices.to_numpy(), pc.if_else(missing, "", spellings))

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Ints | Bools | slice) -> "Words":
        return Words(self.codes[rows], self.spellings)

    @cached_property
    def keys(self) -> pa.Array:
        return keys(self.spellings)

    def strings(self) -> pa.Array:
        return self.spellings.take(self.codes)

    def missing(self) -> Bools:
        return among(self.spellings, [""])[self.codes]

    def index_in(self, levels: Sequence[str]) -> Ints:
        """Each row's place among `levels`, or −1."""
        found = pc.index_in(self.keys, keys(pa.array(levels, pa.string())))
        return np.asarray(pc.fill_null(found, -1).to_numpy()[self.codes])

    def counts(self, weight: Floats | None = None) -> dict[str, float]:
        """By spelling, of those that occur."""
        found: dict[str, float] = {}
        totals = np.bincount(self.codes, weight, len(self.spellings))
        for spelling, total in zip(
            self.spellings.filter(totals > 0).to_pylist(), totals[totals > 0], strict=True
        ):
            found[spelling] = found.get(spelling, 0.0) + float(total)
        return found


def merged(counts: dict[str, float]) -> dict[str, float]:
    """Counts by value, each under its commonest spelling."""
    commonest = sorted(counts, key=lambda spelling: (-counts[spelling], spelling))
    shown: dict[str, str] = {}
    totals: dict[str, float] = {}
    for spelling, same in zip(commonest, key_list(commonest), strict=True):
        name = shown.setdefault(same, tidy(spelling))
        totals[name] = totals.get(name, 0.0) + counts[spelling]
    return totals


def hashes(values: Floats | Words) -> Hashes:
    """The same for the same value, on any machine."""
    if isinstance(values, Words):
        spelled = values.keys.to_numpy(zero_copy_only=False)
        return np.asarray(pd.util.hash_array(spelled, categorize=False)[values.codes])
    return np.asarray(pd.util.hash_array(np.fmin(values + 0.0, np.inf)))  # one NaN, one zero
