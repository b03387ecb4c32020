"""Numbers as people write them."""

import re
from contextlib import suppress
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from logitlab.arrays import Floats
from logitlab.tables.cells import (
    MIXED,
    NOT_A_NUMBER,
    among,
    floats,
    halves,
    is_numeric,
    matches,
    replaced,
    text,
)

Decimal = Literal["point", "comma"]

CURRENCY = r"(?:[A-Z]{0,2}\$|[€£¥₹₩₽₺]|USD|EUR|GBP|CHF|INR|CAD|AUD|JPY|CNY|SEK|PLN|BRL|Rs\.?)"
_NUMBER = r"^[+-]?((\d+|[1-9]\d{0,2}(T\d\d)*(T\d{3})+)(D\d*)?|D\d+)([eE][+-]?\d+)?$"
_PATTERNS = {
    "point": _NUMBER.replace("T", ",").replace("D", r"\.") + r"|^(?i:[+-]?inf(inity)?)$",
    "comma": _NUMBER.replace("T", r"\.").replace("D", ","),
}
# Such as `74 bhp`, `1,2 km/h`, `21°C` and `$1.5M`.
MEASURE = (
    r"^(?P<amount>[+−-]?[$€£]?[\d.,' ]*\d)[\s\pZ]?"
    r"(?P<unit>[\pL°‰℃℉](?:[\pL°/. ²³^]|/100){0,11}[23]?)$"
)


def plain_numbers(cells: pa.Array) -> Floats | None:
    """The quick way, for a column that holds only ordinary numbers and missing values."""
    if is_numeric(cells):
        return floats(cells)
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


def numbers(cells: pa.Array, decimal: Decimal = "point", measured: bool = False) -> Floats:
    """NaN where a cell is no number. Takes `$5`, `12%`, `(12)` and thousands marks; and, if they
    are `measured`, a unit after the number."""
    if pa.types.is_dictionary(cells.type):
        cells = cells.dictionary_decode()
    if cells.type == MIXED:
        typed, written = halves(cells)
        return np.asarray(np.fmax(floats(typed), numbers(written, decimal, measured)))
    if (decimal == "point" or is_numeric(cells)) and (plain := plain_numbers(cells)) is not None:
        return plain
    strings = text(cells)
    if measured:
        strings = replaced(strings, (MEASURE, r"\1"))
    strings = replaced(
        pc.utf8_normalize(strings, "NFKD"),
        (r"^\((.*)\)$", r"-\1"),
        (r"[−–]", "-"),
        (r"^([\d.,]*\d)-$", r"-\1"),
        (rf"^([+-]?){CURRENCY} ?| ?(?:{CURRENCY}|%)$", r"\1"),
        (r"[ '’](\d{3})\b", r"\1"),
    )
    strings = pc.if_else(matches(strings, _PATTERNS[decimal]), strings, None)
    strings = pc.replace_substring(strings, "," if decimal == "point" else ".", "")
    return _cast(pc.replace_substring(strings, ",", "."))


def unit_key(unit: str) -> str:
    """One spelling for `Year`, `years` and `years.`; but mega is not milli."""
    if re.fullmatch(r"M(Wh?|V|J|Pa|Hz|b)", unit):
        return unit
    unit = unit.lower().rstrip(". ")
    return unit.removesuffix("s") if len(unit) > 2 and "/" not in unit else unit
