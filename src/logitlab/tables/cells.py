"""Cells as a file or a frame gives them: Arrow arrays of text, or of the type that they came
with."""

import datetime
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from logitlab.arrays import Bools, Floats

# Among words, these are missing too. The rest of NOT_A_NUMBER may be a category: "None", "NA".
BLANK = ("", "?")
NOT_A_NUMBER = (
    *BLANK,
    *("na", "n/a", "n.a.", "nan", "nat", "<na>", "null", "none", "\\n", "-", "--", "–", "—", "."),
    *("#div/0!", "#n/a", "#value!", "#ref!", "#name?", "#num!", "#null!"),
)
# A column with both numbers and text. Each cell has one of the two, so no number is parsed again.
MIXED = pa.struct({"number": pa.float64(), "text": pa.string()})


def is_numeric(cells: pa.Array) -> bool:
    kind = cells.type
    return bool(
        pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    )


def is_moment(cells: pa.Array) -> bool:
    return bool(pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type))


def halves(cells: pa.Array) -> tuple[pa.Array, pa.Array]:
    """The numbers and the text of a `MIXED` column."""
    return pc.struct_field(cells, "number"), pc.struct_field(cells, "text")


def floats(cells: pa.Array) -> Floats:
    """Of a numeric array, with NaN for a null."""
    if pa.types.is_decimal(cells.type):  # Arrow's own cast misses the nearest float
        cells = cells.cast(pa.string())
    if cells.type != pa.float64():
        cells = cells.cast(pa.float64(), safe=False)
    return np.asarray(cells.to_numpy(zero_copy_only=False))


def text(cells: pa.Array) -> pa.Array:
    """Cells of any type as trimmed strings, with "" for a null."""
    if pa.types.is_dictionary(cells.type):
        return pc.fill_null(text(cells.dictionary).take(cells.indices), "")
    if cells.type == MIXED:
        return pc.binary_join_element_wise(*map(text, halves(cells)), "")
    if pa.types.is_decimal(cells.type) and cells.type.scale > 0:
        cells = pa.array(floats(cells))
    if pa.types.is_boolean(cells.type):
        cells = pc.if_else(cells, "True", "False")
    elif pa.types.is_floating(cells.type):
        values = floats(cells)
        whole = (values == np.round(values)) & (np.abs(values) < 1e18)
        integers = pa.array(np.where(whole, values, 0).astype(np.int64)).cast(pa.string())
        spelled = pc.if_else(np.isnan(values), None, cells.cast(pa.string()))
        cells = pc.if_else(whole, integers, spelled)
    return pc.utf8_trim_whitespace(pc.fill_null(cells.cast(pa.string()), ""))


def among(strings: pa.Array, marks: Sequence[str]) -> Bools:
    lowered = pa.array([mark.lower() for mark in marks], pa.string())
    return _bools(pc.is_in(pc.utf8_lower(strings), lowered))


def matches(strings: pa.Array, pattern: str) -> Bools:
    return _bools(pc.match_substring_regex(strings, pattern))


def replaced(strings: pa.Array, *rules: tuple[str, str]) -> pa.Array:
    """With each pattern replaced in turn. Finding that a pattern is absent is far quicker."""
    for pattern, replacement in rules:
        if matches(strings, pattern).any():
            strings = pc.replace_substring_regex(strings, pattern, replacement)
    return strings


def _bools(flags: pa.Array) -> Bools:
    return np.asarray(flags.to_numpy(zero_copy_only=False), bool)


def readable(cells: pa.Array) -> pa.Array:
    """A typed column, in one of the types that the rules know. Nested and binary values are left
    as they are, to be named."""
    kind = cells.type
    if kind == pa.uuid():
        return pa.array([cell and str(cell) for cell in cells.to_pylist()], pa.string())
    if isinstance(kind, pa.BaseExtensionType):
        if kind.extension_name in ("pandas.period", "pandas.interval"):
            return from_objects(cells.to_pandas().tolist())
        return readable(cells.storage)
    if pa.types.is_dictionary(kind):
        levels = readable(cells.dictionary)
        if is_opaque(levels) or levels.type == MIXED:
            return levels.take(cells.indices)
        return pa.DictionaryArray.from_arrays(cells.indices, levels)
    if pa.types.is_duration(kind):  # in seconds, whatever unit the file counts in
        return pa.array(cells.to_numpy(zero_copy_only=False) / np.timedelta64(1, "s"))
    if pa.types.is_float16(kind):
        return cells.cast(pa.float32())
    if pa.types.is_binary(kind) or pa.types.is_large_binary(kind):  # as Hive and Impala write text
        with suppress(pa.ArrowInvalid):
            return cells.cast(pa.string())
    textual = kind in (pa.null(), pa.large_string(), pa.string_view())
    return cells.cast(pa.string()) if textual else cells


def is_opaque(cells: pa.Array) -> bool:
    kind = cells.type
    return kind != MIXED and (
        pa.types.is_nested(kind) or pa.types.is_interval(kind) or "binary" in str(kind)
    )


def from_objects(objects: Sequence[object]) -> pa.Array:
    """Python's values, as a workbook or a column of objects has them. None and "" are blank."""
    kinds = set(map(type, objects))
    if kinds <= {str, type(None)}:
        return pa.array(objects, pa.string())
    if kinds & {list, dict, set, np.ndarray}:
        return pa.array([None if value is None else [] for value in objects], pa.list_(pa.null()))
    values = objects if kinds <= {int, float, type(None)} else list(map(_plain, objects))
    kinds = set(map(type, values)) - {type(None)}
    if kinds <= {int}:
        with suppress(OverflowError):
            return pa.array(values, pa.int64())
    numbers = [value if _is_exact(value) else None for value in values]
    strings = [None if value is None or _is_exact(value) else str(value) for value in values]
    if not any(strings):
        return pa.array(numbers, pa.float64())
    if not kinds & {int, float}:
        return pa.array(strings, pa.string())
    both = [pa.array(numbers, pa.float64()), pa.array(strings, pa.string())]
    return pa.StructArray.from_arrays(both, fields=list(MIXED))


def _is_exact(value: object) -> bool:
    return type(value) is float or (type(value) is int and abs(value) < 2**53)


def _plain(value: object) -> object:
    """Dates and times are left to become ISO text, which can be read in only one way."""
    if isinstance(value, np.number | np.bool_):
        value = value.item()
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    if isinstance(value, Decimal):
        return int(value) if value.is_finite() and value == int(value) else float(value)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, str):
        return str(value) or None
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    return getattr(value, "start_time", value)  # a period of pandas stands for its start
