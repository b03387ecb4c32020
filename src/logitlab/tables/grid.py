"""What every file format gives: cells in chunks, and where each row stands in the file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import pyarrow as pa

from logitlab.blocks import Blocks, Engine

Place = tuple[int, int]  # a chunk, and a row within it


class Chunk(Protocol):
    """A stretch of a file that can be read on its own, here or by a Dask worker."""

    def read(self) -> Iterator[list[pa.Array]]:
        """Its columns, in one or more runs of rows."""

    def where(self, row: int) -> str:
        """Such as `line 12`."""


@dataclass(frozen=True)
class Cells:
    """A run of rows, by column."""

    columns: list[pa.Array]
    start: Place

    def __len__(self) -> int:
        return len(self.columns[0])


@dataclass(frozen=True)
class Grid:
    """A file's cells, before any of them has a meaning."""

    name: str
    header: list[str] | None
    chunks: Sequence[Chunk]
    reading: list[str]  # how the file was read, in words
    semicolons: bool = False
    worth_keeping: int = 0  # so many leading chunks, each one run of rows, are slow to read again
    typed: bool = False  # whether cells come with types of their own
    index: Sequence[str] = ()  # columns that were the index of a frame of pandas
    encoding: str | None = None  # a legacy code page

    def cells(self, engine: Engine) -> Blocks[Cells]:
        return Blocks(list(enumerate(self.chunks)), _unpack, engine)

    def where(self, place: Place, column: str | None = None) -> str:
        row = f"{self.name}, {self.chunks[place[0]].where(place[1])}"
        return row if column is None else f"{row}, column {column!r}"


def _unpack(numbered: tuple[int, Chunk]) -> Iterator[Cells]:
    row = 0
    for columns in numbered[1].read():
        if len(columns[0]):
            yield Cells(columns, (numbered[0], row))
            row += len(columns[0])


@dataclass(frozen=True)
class HeldChunk:
    """Cells that are already in memory."""

    columns: list[pa.Array]
    row_numbers: Sequence[int]

    def read(self) -> Iterator[list[pa.Array]]:
        yield self.columns

    def where(self, row: int) -> str:
        return f"row {self.row_numbers[row]}"
