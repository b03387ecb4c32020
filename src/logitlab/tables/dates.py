"""Dates, and times of day, as people write them."""

import warnings
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from logitlab.arrays import Bools, Floats
from logitlab.tables.cells import is_moment, matches, replaced, text
from logitlab.tables.numbers import numbers

DAY = 86_400
# A spreadsheet counts days from 30 December 1899. These are the years 1908 to 2119.
SERIAL_1970, SERIALS = 25_569, (3000, 80_000)
COMPACT = (1900_01_00, 2100_01_01)  # year, month and day in one number

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY_AND_MONTH = r"^(?P<first>\d\d?)(?P<mark>[./-])(?P<second>\d\d?)[./-](?:\d{4}|\d\d)(?:[ ,T]|$)"
_DATE = (
    rf"(?i)^\d{{4}}[./-]\d\d?[./-]\d\d?([ T]|$)|^\d{{4}}[/-](0[1-9]|1[0-2])$|{_DAY_AND_MONTH}"
    rf"|^([a-z]+, )?(\d\d?[ -]{_MONTH}[ ,-]+\d\d|{_MONTH} \d\d?(st|nd|rd|th)?,? \d{{4}})"
)
_BEFORE_YEAR = rf"(?i)^(?P<start>\d\d?[./ -](?:\d\d?|{_MONTH})[./ -])"
# 00 to 39 are of this century and 69 to 99 of the last. The years between could be of either.
UNSURE_CENTURY = rf"{_BEFORE_YEAR}([45]\d|6[0-8])\b"
# Evidence for 21-06-30 being of 2021: some "years" of 30 or 31, and no "day" that late.
LATE_END, LATE_START = r"^\d\d[./-]\d\d[./-]3[01]\b", r"^(\d\d?[./-])?3[01][./-]"
_ISO_OR_BLANK = r"^(\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d{1,6})?)?)?)?$"
_LIKE_A_DATE = rf"(?i)\d[./-] ?\d+[./-] ?\d|\d{{4}}[/年-]|[/-]\d{{4}}|^\d{{8}}T|{_MONTH}"
# A month stands for its first day, and a short year gets its century.
_SPELLED_OUT = (
    (r"(:\d\d(?:\.\d+)?(?: ?[AP]M)?) [A-Z]{2,3}T\b", r"\1"),  # EST does not say which zone it is
    (rf"(?i)^[a-z]{{3}} ({_MONTH}) +(\d\d?) ([\d:]+) (.* )?(\d{{4}})$", r"\2 \1 \5 \3 \4"),  # C's
    (rf"(?i)^(\d\d?)({_MONTH})(\d{{4}}|\d\d)(?::|\b)", r"\1-\2-\3 "),  # SAS's 25APR2021:10:30
    (r"^(\d{4})(?:年|\. )(\d\d?)(?:月|\. )(\d\d?)[日.]", r"\1-\2-\3 "),
    (r"^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)", r"\1-\2-\3T\4:\5:\6"),
    (r" +$", ""),
    (rf"(?i)^({_MONTH})(?:[ /-](\d{{4}})|-(\d\d))$", r"1-\1-\2\3"),
    (rf"(?i)^(\d{{4}})[ /-]({_MONTH})$", r"1-\2-\1"),
    (r"^(0?[1-9]|1[0-2])[/-]((?:19|20)\d\d)$", r"\2-\1-1"),
    (rf"{_BEFORE_YEAR}([0-3]\d)\b", r"\120\2"),
    (rf"{_BEFORE_YEAR}(\d\d)\b", r"\119\2"),
)
_ZONE = r"(:\d\d(?:\.\d+)?(?: ?[AaPp][Mm])?) ?(?:Z|(?:UTC|GMT)?[+-]\d\d?(?::?\d\d)?|UTC|GMT)$"
_TIME_OF_DAY = r"[ ,T]+(?P<time>(?:[01]?\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d+)?)?(?i: ?[AP]M)?)$"
_CLOCK = (
    r"(?i)^(?:(?P<days>\d+) days?,? "
    r")?(?P<hour>\d{1,3}):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:\.\d+)?))?"
    r" ?(?P<half>[ap]\.?m\.?)?$"
)


def dates(cells: pa.Array, dayfirst: bool = False, utc: bool = False) -> Floats:
    """Seconds since 1970; NaN where a cell is no date. A zoned time goes by its own clock, unless
    `utc`."""
    if is_moment(cells):
        if getattr(cells.type, "tz", None) and not utc:
            cells = pc.local_timestamp(cells)
        return _seconds(cells.to_numpy(zero_copy_only=False))
    strings = text(cells)
    if matches(strings, _ISO_OR_BLANK).all():
        with suppress(pa.ArrowInvalid):  # such as 30 February
            return dates(pc.if_else(pc.equal(strings, ""), None, strings).cast(pa.timestamp("us")))
    encoded = strings.dictionary_encode()
    if not matches(encoded.dictionary, _LIKE_A_DATE).any():
        return np.full(len(cells), np.nan)
    strings = replaced(encoded.dictionary, *_SPELLED_OUT, *[(_ZONE, r"\1")] * (not utc))
    # Many moments have few days and few times between them, and each of those is parsed once.
    days = replaced(strings, (_TIME_OF_DAY, ""))
    times = pc.struct_field(pc.extract_regex(strings, _TIME_OF_DAY), "time")
    seconds = _days(days, dayfirst) + np.nan_to_num(clock_times(times))
    return np.asarray(seconds[encoded.indices.to_numpy()])


def _days(cells: pa.Array, dayfirst: bool) -> Floats:
    encoded = cells.dictionary_encode()
    strings, seconds = encoded.dictionary, np.full(len(encoded.dictionary), np.nan)
    ordered = matches(strings, _DAY_AND_MONTH)
    for chosen, day_leads in ((matches(strings, _DATE) & ~ordered, False), (ordered, dayfirst)):
        if chosen.any():
            seconds[chosen] = _parsed(strings.filter(chosen).to_pylist(), day_leads)
    return np.asarray(seconds[encoded.indices.to_numpy()])


def _parsed(strings: list[str], dayfirst: bool) -> Floats:
    import pandas as pd

    with warnings.catch_warnings(action="ignore"):
        moments = pd.to_datetime(
            strings, format="mixed", dayfirst=dayfirst, errors="coerce", utc=True
        )
    return _seconds(moments.tz_localize(None).to_numpy())


def _seconds(moments: np.ndarray) -> Floats:
    return np.asarray((moments - np.datetime64(0, "s")) / np.timedelta64(1, "s"))


def from_serials(serials: Floats) -> Floats:
    """Of dates that are written as numbers: a spreadsheet's 44842, or 20221008."""
    seconds = np.round((serials - SERIAL_1970) * DAY)
    if (compact := serials > COMPACT[0]).any():
        digits = text(pa.array(serials[compact]))
        seconds[compact] = dates(pc.replace_substring_regex(digits, r"(..)(..)$", r"-\1-\2"))
    return seconds


def clock_times(cells: pa.Array) -> Floats:
    """Seconds since midnight, of `14:05`, `2:05 pm` or `1 day, 2:05:00`; NaN where a cell is no
    time."""
    encoded = text(cells).dictionary_encode()
    if not matches(encoded.dictionary, _CLOCK).any():
        return np.full(len(cells), np.nan)
    parts = pc.extract_regex(encoded.dictionary, _CLOCK)
    days, hour, minute, second = (
        numbers(pc.struct_field(parts, name)) for name in ("days", "hour", "minute", "second")
    )
    half = text(pc.struct_field(parts, "half"))
    hour = np.where(matches(half, "."), hour % 12 + 12 * matches(half, "(?i)^p"), hour)
    seconds = DAY * np.nan_to_num(days) + 3600 * hour + 60 * minute + np.nan_to_num(second)
    return np.asarray(seconds[encoded.indices.to_numpy()])


def day_order(strings: pa.Array) -> tuple[Bools, Bools, Bools]:
    """Which dates must have the day first, which the month, and which could have either."""
    parts = pc.extract_regex(strings, _DAY_AND_MONTH)
    first, second = (numbers(pc.struct_field(parts, name)) for name in ("first", "second"))
    day_first = (first > 12) | (matches(strings, r"^\d\d?\.") & (second <= 12))
    return day_first, second > 12, (first <= 12) & (second <= 12) & (first != second) & ~day_first
