"""A Parquet file, or a folder of them."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from logitlab.errors import UserError, listing
from logitlab.tables.grid import Grid
from logitlab.tables.layout import ROW_NAMES
from logitlab.tables.values import tidy

SUFFIXES = (".parquet", ".pq", ".parq")
RUN_CELLS = 2**22


@dataclass(frozen=True)
class ParquetChunk:
    path: Path
    groups: list[int]
    first_row: int
    names: list[str]
    from_folders: dict[str, str]

    def read(self) -> Iterator[list[pa.Array]]:
        with _parquet(self.path) as file:
            rows = max(RUN_CELLS // len(self.names), 1)
            for batch in file.iter_batches(rows, self.groups, self.names, use_threads=False):
                constants = [pa.repeat(value, len(batch)) for value in self.from_folders.values()]
                yield [*(plain(batch.column(name)) for name in self.names), *constants]

    def where(self, row: int) -> str:
        return f"row {self.first_row + row + 1} of {self.path.name}"


def plain(column: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    if pa.types.is_duration(column.type):  # in seconds, whatever unit the file counts in
        return pa.array(column.to_numpy(zero_copy_only=False) / np.timedelta64(1, "s"))
    if pa.types.is_nested(column.type) or "binary" in str(column.type):
        return pa.nulls(len(column), pa.string())
    textual = pa.types.is_null(column.type) or "string" in str(column.type)
    return column.cast(pa.string()) if textual else column


@contextmanager
def _parquet(path: Path) -> Iterator[pq.ParquetFile]:
    try:
        with pq.ParquetFile(
            path, buffer_size=2**20, pre_buffer=False, page_checksum_verification=True
        ) as file:
            yield file
    except (FileNotFoundError, PermissionError):
        raise
    except (pa.ArrowException, OSError) as error:
        raise UserError(
            f"{path.name} is damaged, or is not Parquet: {str(error).splitlines()[0]}"
        ) from None


def files_in(folder: Path) -> list[Path]:
    """In natural order, so that part.10 follows part.9."""
    found = [
        each
        for each in folder.rglob("[!._]*")
        if each.suffix.lower() in SUFFIXES and each.is_file()
    ]
    return sorted(
        found, key=lambda each: re.sub(r"\d+", lambda digits: digits[0].zfill(12), str(each))
    )


def read_parquet(path: Path, most_cells: float | None) -> Grid:
    files = files_in(path) if path.is_dir() else [path]
    chunks: list[ParquetChunk] = []
    cells = 0
    for each in files:
        with _parquet(each) as file:
            own, metadata = file.schema_arrow.names, file.metadata
        folders = each.relative_to(path).parts[:-1] if path.is_dir() else ()
        constants = dict(unquote(name).split("=", 1) for name in folders if "=" in name)
        constants = {name: value for name, value in constants.items() if name not in own}
        if each == files[0]:
            names, folder_names = own, list(constants)
        if odd := sorted({*own, *constants} ^ {*names, *folder_names}):
            raise UserError(
                f"The partitions {files[0].name} and {each.name} have different columns: only "
                f"one of them has {listing([repr(name) for name in odd])}."
            )
        constants = {name: constants[name] for name in folder_names}
        groups, start, end = [], 0, 0
        for group in range(metadata.num_row_groups):
            groups.append(group)
            end += metadata.row_group(group).num_rows
            if (end - start) * len(names) >= RUN_CELLS / 2 or group == metadata.num_row_groups - 1:
                chunks.append(ParquetChunk(each, groups, start, names, constants))
                groups, start = [], end
        cells += metadata.num_rows * len(names)
    if most_cells and cells > most_cells:
        raise UserError(
            f"{path.name} has {cells:,} cells, and the limit in memory is {most_cells:,.0f}. "
            "Set engine.kind=dask, or raise engine.max_cells."
        )
    index = ("__index_level_0__", "__null_dask_index__")
    header = [ROW_NAMES if name in index else tidy(name) for name in [*names, *folder_names]]
    return Grid(
        path.name,
        header,
        chunks,
        ["Parquet" + (f" in {len(files):,} files" if len(files) > 1 else "")],
    )
