"""From cells to the values of a column whose type is settled."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from logitlab.arrays import Floats
from logitlab.tables.cells import (
    BLANK,
    NOT_A_NUMBER,
    among,
    floats,
    is_moment,
    is_numeric,
    matches,
    text,
)
from logitlab.tables.column import DURATION, Column
from logitlab.tables.dates import clock_times, dates, from_serials
from logitlab.tables.numbers import numbers
from logitlab.tables.words import Levels, Words


def read(column: Column, cells_of: Callable[[str], pa.Array]) -> Floats | Words:
    """`cells_of` gives the cells of the table's column of that name."""
    if column.expression:
        from logitlab.tables.derived import derive  # sqlglot takes a while to load

        return derive(column, lambda source: read(source, cells_of))
    cells = blanked(cells_of(column.name), column.missing)
    if column.kind == "number":
        return _amounts(cells, column)
    if column.kind == "date":
        return _moments(cells, column)
    if column.kind == "time":
        return clock_times(cells)
    words = _words(cells, column)
    if column.kind == "boolean":
        return np.array([0.0, 1.0, np.nan])[words.index_in(Levels(["false", "true"]))]
    return np.asarray(1.0 - words.missing()) if column.kind == "presence" else words


def blanked(cells: pa.Array, marks: Sequence[str]) -> pa.Array:
    """With the user's own marks for a missing value, such as -999, made empty."""
    if not marks:
        return cells
    amounts, moments = _values_of(tuple(marks))
    if is_numeric(cells):
        absent = np.isin(floats(cells), amounts.astype("f4" if cells.type == "float32" else "f8"))
    else:
        encoded = text(cells).dictionary_encode()
        spellings = encoded.dictionary
        is_mark = among(spellings, marks)
        if len(amounts):
            values = numbers(spellings)
            unread = np.isnan(values)
            is_mark[unread] |= np.isin(numbers(spellings.filter(unread), "comma"), amounts)
            is_mark |= np.isin(values, amounts)
        absent = is_mark[encoded.indices.to_numpy()]
        if len(moments):
            absent |= np.isin(dates(cells), moments)
    return cells.take(pa.array(np.arange(len(cells)), mask=absent)) if absent.any() else cells


@lru_cache
def _values_of(marks: tuple[str, ...]) -> tuple[Floats, Floats]:
    """The numbers among them, and the dates."""
    amounts, moments = numbers(pa.array(marks)), dates(pa.array(marks))
    return amounts[~np.isnan(amounts)], moments[~np.isnan(moments)]


def _amounts(cells: pa.Array, column: Column) -> Floats:
    if column.unit == DURATION:
        return np.asarray(np.fmax(clock_times(cells), numbers(cells)))
    values = numbers(cells, column.decimal or "point", measured=bool(column.unit))
    if not column.fractions:
        return values
    signed = False if is_numeric(cells) else matches(text(cells), "%$")
    if column.unit == "%":
        return np.where(signed, values, values * 100)
    return np.where(signed, values / 100, values)


def _moments(cells: pa.Array, column: Column) -> Floats:
    seconds = dates(cells, bool(column.dayfirst), column.utc)
    if is_moment(cells) or not np.isnan(seconds).any():
        return seconds
    return np.where(
        np.isnan(seconds), from_serials(numbers(cells, column.decimal or "point")), seconds
    )


def _words(cells: pa.Array, column: Column) -> Words:
    if not (pa.types.is_string(cells.type) or pa.types.is_integer(cells.type)):
        cells = text(cells)
    encoded = pc.dictionary_encode(cells, null_encoding="encode")
    spellings = [
        "" if cell is None else str(cell).strip() for cell in encoded.dictionary.to_pylist()
    ]
    absent = frozenset(NOT_A_NUMBER if column.coded else BLANK)
    spellings = ["" if spelling.lower() in absent else spelling for spelling in spellings]
    if column.decimal == "comma":
        spellings = [re.sub(r"^(-?\d+),(\d+)$", r"\1.\2", spelling) for spelling in spellings]
    return Words(encoded.indices.to_numpy(), spellings)
