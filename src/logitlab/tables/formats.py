"""Which reader a file goes to. A new format needs a module that gives a `Grid`, and a line here."""

from collections.abc import Collection
from pathlib import Path

import pandas as pd
import pyarrow as pa

from logitlab.errors import UserError
from logitlab.settings import Data
from logitlab.tables import parquet, workbook
from logitlab.tables.grid import Grid, HeldChunk
from logitlab.tables.values import tidy


def open_table(path: Path, data: Data, wanted: Collection[str], most_cells: float | None) -> Grid:
    """`most_cells` is the limit in memory, or None on an engine that holds no table."""
    if not path.exists():
        raise UserError(f"There is no file {path}.")
    if path.is_dir() and not parquet.files_in(path):
        raise UserError(f"{path} is a folder without Parquet files. Name the table's file.")
    path = path.absolute()
    if path.is_dir() or path.suffix.lower() in parquet.SUFFIXES:
        return parquet.read_parquet(path, most_cells)
    if not path.stat().st_size:
        raise UserError(f"{path.name} is empty.")
    if path.suffix.lower() in workbook.SUFFIXES:
        if most_cells is None:
            raise UserError(f"engine.kind=dask reads Parquet and delimited text, not {path.name}.")
        return workbook.read_workbook(path, data, wanted)
    from logitlab.tables.text import read_text, too_large  # its libraries take a while to load

    most_bytes = None if most_cells is None else int(8 * most_cells)
    if most_bytes and path.stat().st_size > most_bytes:
        raise too_large(path.name, most_bytes)
    return read_text(path, data, wanted, most_bytes)


def from_frame(frame: pd.DataFrame, name: str = "the DataFrame") -> Grid:
    # A column of mixed Python objects goes by its text, like a column of a file.
    series = (
        each.astype("string") if each.dtype == object or each.dtype.kind == "c" else each
        for _, each in frame.items()
    )
    columns = [parquet.plain(pa.chunked_array([each]).combine_chunks()) for each in series]
    chunk = HeldChunk(columns, range(1, len(frame) + 1))
    return Grid(name, [tidy(str(column)) for column in frame.columns], [chunk], [])
