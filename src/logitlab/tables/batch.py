"""Typed rows with their labels and their parts of the split, and their files."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from logitlab.arrays import Bools, Floats, Hashes, Ints
from logitlab.tables.table import Frame
from logitlab.tables.values import Words, hashes


@dataclass(frozen=True)
class Batch:
    frame: Frame
    label: Ints
    part: Ints
    row: Ints  # its place in the table, from 0
    weight: Floats
    group: Hashes | None

    def __len__(self) -> int:
        return len(self.row)

    def __getitem__(self, rows: Ints | Bools | slice) -> "Batch":
        frame: Frame = {name: values[rows] for name, values in self.frame.items()}
        group = None if self.group is None else self.group[rows]
        return Batch(
            frame, self.label[rows], self.part[rows], self.row[rows], self.weight[rows], group
        )

    def numbers(self, name: str) -> Floats:
        values = self.frame[name]
        assert isinstance(values, np.ndarray)
        return values

    def words(self, name: str) -> Words:
        values = self.frame[name]
        assert isinstance(values, Words)
        return values


def to_arrow(frame: Frame, compact: bool = False) -> pa.Table:
    """`compact` drops the spellings that no row has."""

    def column(values: Floats | Words) -> pa.Array:
        if not isinstance(values, Words):
            return pa.array(values)
        if compact:
            return values.strings().dictionary_encode()
        return pa.DictionaryArray.from_arrays(values.codes, values.spellings)

    return pa.table({name: column(values) for name, values in frame.items()})


def from_arrow(table: pa.Table) -> Frame:
    frame: Frame = {}
    for name, column in zip(table.column_names, table.columns, strict=True):
        values = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
        worded = pa.types.is_dictionary(values.type)
        frame[name] = (
            Words(values.indices.to_numpy(), values.dictionary) if worded else values.to_numpy()
        )
    return frame


def joined(tables: Sequence[pa.Table]) -> Frame:
    return from_arrow(pa.concat_tables(tables).unify_dictionaries())


def write_frame(frame: Frame, path: Path) -> None:
    table = to_arrow(frame)
    with path.open("wb") as file, pa.ipc.new_file(file, table.schema) as writer:
        writer.write_table(table)


def read_frame(path: Path) -> Frame:
    return from_arrow(pa.ipc.open_file(pa.memory_map(str(path))).read_all())


def digests(frame: Frame, names: Iterable[str], row: Ints) -> Hashes:
    """A checksum of each column's values and their places, which adds up over blocks."""
    place = hashes(row.astype(float)) | np.uint64(1)
    return np.array([hashes(frame[name]) @ place for name in names], np.uint64)
