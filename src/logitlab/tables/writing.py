"""Tables as files. Users' text stays text, also in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa

from logitlab.errors import UserError
from logitlab.tables.words import Words

_FORMULA = re.compile(r"(?![+-][\d.]*$)(\s*[=+@-]|[\t\r])")
SUFFIXES = {".tsv": "\t", ".tab": "\t", ".parquet": None, ".pq": None, ".parq": None}


def inert(text: str) -> str:
    """With an apostrophe before what a spreadsheet would run as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def small_csv(columns: Mapping[str, Sequence[Any]]) -> bytes:
    """Of Python's own values, with quotes only where they are needed."""
    rows = [columns, *zip(*columns.values(), strict=True)]
    safe = ([inert(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows(safe)
    return text.getvalue().encode()


def arrow_table(columns: Mapping[str, Any]) -> pa.Table:
    def array(values: Any) -> pa.Array:
        if not isinstance(values, Words):
            return values if isinstance(values, pa.Array) else pa.array(values)
        spellings = pa.array(values.spellings, pa.string())
        return pa.DictionaryArray.from_arrays(values.codes.astype(np.int32), spellings)

    return pa.table({name: array(values) for name, values in columns.items()})


class Format:
    """What a file's suffix calls for. `encode` may run anywhere; `write` joins its pieces."""

    def __init__(self, path: Path | None) -> None:
        name = path.name.lower() if path else ""
        self._zipped, suffix = name.endswith(".gz"), Path(name.removesuffix(".gz")).suffix
        if suffix in (".xlsx", ".xls", ".ods", ".json", ".jsonl", ".feather", ".zip"):
            raise UserError(f"logitlab writes .csv, .tsv, .csv.gz and .parquet, not {suffix}.")
        self._separator = SUFFIXES.get(suffix, ",")

    def encode(self, columns: Mapping[str, Any]) -> pa.Table | tuple[bytes, bytes]:
        """Text comes as its header and its rows."""
        import pyarrow.csv

        table = arrow_table(columns)
        if self._separator is None:
            return pa.table(list(map(_decoded, table.columns)), names=table.column_names)
        names = list(map(inert, table.column_names))
        table = pa.table([_inert(column.combine_chunks()) for column in table.columns], names=names)

        def written(rows: pa.Table, with_header: bool) -> bytes:
            options = pyarrow.csv.WriteOptions(
                include_header=with_header, delimiter=self._separator
            )
            pyarrow.csv.write_csv(rows, text := pa.BufferOutputStream(), options)
            content = text.getvalue()
            return bytes(pa.compress(content, "gzip", asbytes=True) if self._zipped else content)

        return written(table[:0], True), written(table, False)

    def write(self, pieces: Iterable[pa.Table | tuple[bytes, bytes]], file: IO[bytes]) -> None:
        with ExitStack() as stack:
            writer = None
            for number, piece in enumerate(pieces):
                if isinstance(piece, tuple):
                    file.writelines(piece[bool(number) :])
                    continue
                import pyarrow.parquet as pq

                writer = writer or stack.enter_context(pq.ParquetWriter(file, piece.schema))
                writer.write_table(piece.cast(writer.schema))


def _decoded(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return column.cast(column.type.value_type) if pa.types.is_dictionary(column.type) else column


def _inert(cells: pa.Array) -> pa.Array:
    if pa.types.is_string(cells.type):
        cells = cells.dictionary_encode()
    if not (pa.types.is_dictionary(cells.type) and pa.types.is_string(cells.type.value_type)):
        return cells
    return pa.array(map(inert, cells.dictionary.to_pylist()), pa.string()).take(cells.indices)
