"""A Parquet file, or a folder of them."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from logitlab.errors import UserError, listing
from logitlab.tables.cells import readable
from logitlab.tables.column import ROW_NAMES
from logitlab.tables.grid import Grid
from logitlab.tables.words import tidy

SUFFIXES = (".parquet", ".pq", ".parq")
RUN_CELLS = 2**22


@dataclass(frozen=True)
class ParquetChunk:
    """Some row groups of one file."""

    path: Path
    groups: list[int]
    first_row: int
    order: list[int]  # where this file has each of the table's columns
    from_folders: list[object]
    categories: frozenset[int]  # of pandas; Parquet itself forgets those that are numbers
    is_alone: bool

    def read(self) -> Iterator[list[pa.Array]]:
        with _parquet(self.path) as file:
            rows = max(RUN_CELLS // len(self.order), 1)
            for batch in file.iter_batches(rows, self.groups, use_threads=False):
                columns = [
                    cells.dictionary_encode() if at in self.categories else cells
                    for at, cells in enumerate(map(batch.column, self.order))
                ]
                columns += [pa.repeat(value, len(batch)) for value in self.from_folders]
                yield list(map(readable, columns))

    def where(self, row: int) -> str:
        return f"row {self.first_row + row + 1}" + f" of {self.path.name}" * (not self.is_alone)


@contextmanager
def _parquet(path: Path) -> Iterator[pq.ParquetFile]:
    # Unless Arrow knows these types, a column of months comes as bare numbers.
    import pandas.core.arrays.arrow.extension_types  # type: ignore[import-not-found]  # noqa: F401

    try:
        with pq.ParquetFile(
            path, buffer_size=2**20, pre_buffer=False, page_checksum_verification=True
        ) as file:
            yield file
    except FileNotFoundError, PermissionError:
        raise
    except (pa.ArrowException, OSError) as error:
        raise UserError(
            f"{path.name} is damaged, or is not Parquet: {str(error).splitlines()[0]}"
        ) from None


def _partitions(folder: Path) -> dict[Path, dict[str, object]]:
    """The files, so ordered that part.10 follows part.9, each with its folders' `key=value`."""
    import pyarrow.dataset as ds

    listed = ds.dataset(folder, pa.schema([]), format="parquet").files
    files = [file for file in listed if file.lower().endswith(SUFFIXES)]
    if not files:
        raise UserError(f"{folder} is a folder without Parquet files. Name the table's file.")
    files.sort(key=lambda file: re.sub(r"\d+", lambda digits: digits[0].zfill(12), file))
    below = [Path(file).relative_to(folder).as_posix() for file in files]
    keys = dict.fromkeys(re.findall(r"(?m)(?:^|/)([^/=\n]+)=(?=.*/)", "\n".join(below)))
    hive = ds.partitioning(pa.schema(dict.fromkeys(keys, pa.string())), flavor="hive")
    values = (ds.get_partition_keys(hive.parse(name)) for name in below)
    return {Path(file): keys | given for file, given in zip(files, values, strict=True)}


def read_parquet(path: Path, most_cells: float | None) -> Grid:
    files = _partitions(path) if path.is_dir() else {path: {}}
    with _parquet(first := next(iter(files))) as file:
        names, about = file.schema_arrow.names, file.schema_arrow.pandas_metadata or {}
    from_folders = [name for name in files[first] if name not in names]
    declared = {
        column["name"]
        for column in about.get("columns", [])
        if column["pandas_type"] == "categorical"
    }
    categories = frozenset(at for at, name in enumerate(names) if name in declared)
    chunks: list[ParquetChunk] = []
    cells = 0
    for partition, by_key in files.items():
        with _parquet(partition) as file:
            present, metadata = file.schema_arrow.names, file.metadata
        if odd := sorted(set(present) ^ set(names)):
            raise UserError(
                f"The partitions {first.name} and {partition.name} have different columns: only "
                f"one of them has {listing([repr(name) for name in odd])}."
            )
        order = list(range(len(names)) if present == names else map(present.index, names))
        constants = [_partition_value(by_key[name]) for name in from_folders]
        chunks += [
            ParquetChunk(partition, groups, start, order, constants, categories, len(files) == 1)
            for groups, start in _row_groups(metadata, len(names))
        ]
        cells += metadata.num_rows * len(names)
    if most_cells and cells > most_cells:
        raise UserError(
            f"{path.name} has {cells:,} cells, and the limit in memory is {most_cells:,.0f}. "
            "Set engine.kind=dask, or raise engine.max_cells."
        )
    unnamed = ("__index_level_0__", "__null_dask_index__")
    header = [ROW_NAMES if name in unnamed else tidy(name) for name in [*names, *from_folders]]
    index = [tidy(name) for name in about.get("index_columns", []) if isinstance(name, str)]
    reading = "Parquet" + (f" in {len(files):,} files" if len(files) > 1 else "")
    return Grid(path.name, header, chunks, [reading], typed=True, index=index)


def _partition_value(written: object) -> object:
    """`year=2019` is a number, and `zip=02134` a code."""
    return int(str(written)) if re.fullmatch(r"0|-?[1-9]\d{0,17}", str(written)) else written


def _row_groups(metadata: pq.FileMetaData, columns: int) -> Iterator[tuple[list[int], int]]:
    """Enough of them at a time to be worth a task, with the first row of each lot."""
    groups, start, end = [], 0, 0
    for group in range(metadata.num_row_groups):
        groups.append(group)
        end += metadata.row_group(group).num_rows
        if (end - start) * columns >= RUN_CELLS / 2 or group == metadata.num_row_groups - 1:
            yield groups, start
            groups, start = [], end
