"""A DataFrame of pandas as a table."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from logitlab.blocks import Threads
from logitlab.settings import Data
from logitlab.tables.cells import from_objects, is_moment, is_numeric, is_opaque, readable
from logitlab.tables.column import Column
from logitlab.tables.grid import Grid, HeldChunk
from logitlab.tables.reading import read
from logitlab.tables.table import Names, Table, kept_apart
from logitlab.tables.words import Frame, tidy

NAME = "the DataFrame"


def from_frame(frame: pd.DataFrame, name: str = NAME) -> Grid:
    (names, index), labels = _names(frame), frame.columns.tolist()
    cells = [_cells(frame, labels, at, index) for at in range(len(names))]
    return _grid(name, names, cells, names[frame.shape[1] :])


def read_frame(frame: pd.DataFrame, columns: Sequence[Column]) -> Frame:
    """A model's `columns`. No other column is touched."""
    (header, index), labels = _names(frame), frame.columns.tolist()
    names, sources = Names(kept_apart(header)), [raw for column in columns for raw in column.raw]
    names.require(sources, NAME)
    cells = {raw.name: _cells(frame, labels, names.find(raw.name) or 0, index) for raw in sources}
    return _read(cells, columns, NAME)


def read_records(rows: Sequence[Mapping[Any, Any]], columns: Sequence[Column]) -> Frame:
    """The same, from dicts. A key that only some of them lack is a missing value."""
    sources = [raw for column in columns for raw in column.raw]
    keys = (
        list({key: None for row in rows for key in row}) if rows else [raw.name for raw in sources]
    )
    names = Names([tidy(str(key)) for key in keys])
    names.require(sources, "the row")
    chosen = {raw.name: keys[names.find(raw.name) or 0] for raw in sources}
    return _read(
        {name: from_objects([row.get(key) for row in rows]) for name, key in chosen.items()},
        columns,
        "the rows",
    )


def _read(cells: dict[str, pa.Array], columns: Sequence[Column], name: str) -> Frame:
    """Only cells that could mean several things are surveyed, so that one row is read quickly."""
    doubtful = [
        column
        for column in columns
        if not all(_is_clear(raw, cells[raw.name]) for raw in column.raw)
    ]
    if doubtful:
        marks = {raw.name: raw.missing for column in doubtful for raw in column.raw}
        grid = _grid(name, list(marks), [cells[source] for source in marks])
        settled = Table.of(grid, Data(), Threads()).marked(marks).as_before(doubtful)
        columns = list({column.name: column for column in [*columns, *settled]}.values())
    return {column.name: read(column, cells.__getitem__) for column in columns}


def _is_clear(column: Column, cells: pa.Array) -> bool:
    if not len(cells):
        return True
    if column.kind == "number":
        is_float = pa.types.is_floating(cells.type)
        return (
            is_numeric(cells)
            and column.unit != "%"
            and not (is_float and pc.any(pc.is_inf(cells)).as_py())
        )
    if column.kind in ("date", "time"):
        return column.kind == "date" and is_moment(cells)
    return not is_opaque(cells)


def _grid(name: str, names: list[str], cells: list[pa.Array], index: Sequence[str] = ()) -> Grid:
    chunks = [HeldChunk(cells, range(1, len(cells[0]) + 1))] if cells else []
    return Grid(name, names, chunks, [], typed=True, index=index)


def _names(frame: pd.DataFrame) -> tuple[list[str], list[int]]:
    """The columns' names, then those of the index's named levels; and which levels those are."""
    names = [tidy(str(name)) for name in frame.columns.tolist()]
    levels = {
        at: tidy(str(name))
        for at, name in enumerate(frame.index.names)
        if name is not None and str(name) not in names
    }
    return [*names, *levels.values()], list(levels)


def _cells(frame: pd.DataFrame, labels: list[Any], at: int, index: list[int]) -> pa.Array:
    values: Any
    if at >= len(labels):
        values = frame.index.get_level_values(index[at - len(labels)])
    else:  # by name is quicker
        values = frame[labels[at]] if frame.columns.is_unique else frame.iloc[:, at]
    dtype = values.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "biuf":  # Arrow is slow to inspect a Series
        return readable(pa.array(values.to_numpy(), from_pandas=True))
    if isinstance(dtype, pd.SparseDtype):
        values = values.sparse.to_dense()
    if isinstance(dtype, pd.CategoricalDtype) and dtype.categories.dtype.kind in "OSU":
        levels = pa.array(list(map(str, dtype.categories)), pa.string())
        codes = values.array.codes
        return pa.DictionaryArray.from_arrays(pa.array(codes, mask=codes < 0), levels)
    if (
        values.dtype == object
        or dtype.kind == "c"
        or isinstance(dtype, pd.PeriodDtype | pd.IntervalDtype)
    ):
        return from_objects(values.to_numpy(object, na_value=None).tolist())
    cells = pa.array(values.array if hasattr(values.array, "__arrow_array__") else values)
    return readable(cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells)
