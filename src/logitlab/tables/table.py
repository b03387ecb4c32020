"""A grid with named columns, surveyed, and the way from it to typed frames."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate

import msgspec
import numpy as np
import pyarrow as pa

from logitlab.blocks import Blocks, Engine
from logitlab.errors import UserError, listing, suggestion
from logitlab.settings import Data
from logitlab.tables.cells import is_opaque
from logitlab.tables.column import ROW_NAMES, Column, Kind, sources_of
from logitlab.tables.grid import Cells, Grid, HeldChunk, Place
from logitlab.tables.numbers import plain_numbers
from logitlab.tables.reading import blanked, read
from logitlab.tables.survey import Survey, survey
from logitlab.tables.typist import Typist
from logitlab.tables.words import Frame, key


@dataclass(frozen=True)
class Run:
    """Typed rows that follow each other in the table."""

    frame: Frame
    rows: range  # their places in the table, from 0
    start: Place


@dataclass(frozen=True)
class Table:
    """A file or a frame, with a survey of each of its columns."""

    grid: Grid
    data: Data
    engine: Engine
    names: list[str]  # "" for a column with neither a name nor a value
    surveys: list[Survey]
    marks: list[tuple[str, ...]]  # each column's, for a missing value
    firsts: dict[Place, int]  # the first row of each run of cells
    kept: dict[int, list[pa.Array]]  # chunks' columns, with plain decimals as numbers

    @staticmethod
    def of(grid: Grid, data: Data, engine: Engine) -> Table:
        kept: dict[int, list[pa.Array]] = {}
        chunks_to_keep = grid.worth_keeping if engine.in_memory else 0

        def of_cells(cells: Cells) -> tuple[list[Survey], Counter[Place]]:
            looks = [_look(column, data.marks, cells.start, grid.typed) for column in cells.columns]
            if cells.start[0] < chunks_to_keep:
                kept[cells.start[0]] = [
                    spelled if plain is None else plain
                    for spelled, (_, plain) in zip(cells.columns, looks, strict=True)
                ]
            return [looked for looked, _ in looks], Counter({cells.start: len(cells)})

        if not (totals := grid.cells(engine).sum(of_cells) if grid.chunks else None):
            raise UserError(f"{grid.name} has a header, but no rows.")
        surveys, lengths = totals
        firsts = dict(zip(lengths, accumulate(lengths.values(), initial=0), strict=False))
        names, marks = _names(grid, data, surveys), [data.marks] * len(surveys)
        return Table(grid, data, engine, names, surveys, marks, firsts, kept)

    def marked(self, by_column: Mapping[str, Sequence[str]]) -> Table:
        """With more marks for a missing value in some columns, which are surveyed again."""
        marks = list(self.marks)
        for name, more in by_column.items():
            at = self.position(name, "data.missing")
            marks[at] = tuple(dict.fromkeys([*marks[at], *more]))
        if not (changed := [at for at in range(len(marks)) if marks[at] != self.marks[at]]):
            return self
        typed, surveys = self.grid.typed, list(self.surveys)
        anew = self.grid.cells(self.engine).sum(
            lambda cells: [
                _look(cells.columns[at], marks[at], cells.start, typed)[0] for at in changed
            ]
        )
        for at, looked in zip(changed, anew, strict=True):
            surveys[at] = looked
        return replace(self, surveys=surveys, marks=marks)

    @property
    def rows(self) -> int:
        return self.surveys[0].count["rows"]

    @cached_property
    def typist(self) -> Typist:
        return Typist(self.grid, self.data, self.surveys)

    @cached_property
    def _places(self) -> Names:
        return Names(self.names)

    def find(self, name: str) -> int | None:
        return self._places.find(name)

    def position(self, name: str, setting: str) -> int:
        if (at := self.find(name)) is None:
            hint = " It has no header; if it does, set data.header=true." * (not self.grid.header)
            raise UserError(
                f"{self.grid.name} has no column {name!r}, which {setting} names. "
                f"{suggestion(name, filter(None, self.names))}{hint}"
            )
        return at

    def column(self, at: int, kind: Kind | None = None) -> Column:
        """As `kind`, or as its cells suggest."""
        name, cells = self.names[at], self.surveys[at]
        column = self.typist.column(name, cells, kind or self.typist.natural_kind(name, cells))
        return msgspec.structs.replace(column, missing=self.marks[at])

    def as_before(self, columns: Sequence[Column]) -> list[Column]:
        """A model's columns, as this file spells them."""
        self._places.require(sources_of(columns), self.grid.name)
        return list(map(self._as_before, columns))

    def _as_before(self, column: Column) -> Column:
        if column.expression:
            sources = tuple(map(self._as_before, column.sources))
            return msgspec.structs.replace(column, sources=sources)
        at = self.position(column.name, "the model")
        before = msgspec.structs.replace(column, missing=self.marks[at])
        return self.typist.column(column.name, self.surveys[at], column.kind, before)

    def cells(self, spelled: Iterable[str] = ()) -> Blocks[Cells]:
        """Without parsing the file again, unless a column of decimals is needed as `spelled`."""
        places = (self.find(name) for name in spelled)
        if any(at is not None and self.surveys[at].count["point"] for at in places):
            return self.grid.cells(self.engine)
        chunks = [
            HeldChunk(self.kept[at], ()) if at in self.kept else chunk
            for at, chunk in enumerate(self.grid.chunks)
        ]
        return replace(self.grid, chunks=chunks).cells(self.engine)

    def runs(self, columns: Sequence[Column]) -> Blocks[Run]:
        sources = sources_of(columns)
        places = {source.name: self.position(source.name, "the model") for source in sources}
        firsts = self.firsts

        def typed(cells: Cells) -> Run:
            frame = {
                column.name: read(column, lambda name: cells.columns[places[name]])
                for column in columns
            }
            first = firsts[cells.start]
            return Run(frame, range(first, first + len(cells)), cells.start)

        return self.cells(source.name for source in sources if source.kind != "number").map(typed)


class Names:
    """Finds a column by its name, or else by that name in another case."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self._by_name = {name: at for at, name in reversed(list(enumerate(names))) if name}

    @cached_property
    def _by_key(self) -> dict[str, int]:
        return {key(name): at for name, at in self._by_name.items()}

    def find(self, name: str) -> int | None:
        return self._by_name[name] if name in self._by_name else self._by_key.get(key(name))

    def require(self, columns: Sequence[Column], table: str) -> None:
        names = dict.fromkeys(column.name for column in columns)
        # `a` does not stand in for `A` where the model has both.
        taken = {None} | {self._by_name[name] for name in names if name in self._by_name}
        others = (name for name in names if name not in self._by_name)
        if absent := [name for name in others if self.find(name) in taken]:
            hint = suggestion(absent[0], filter(None, self._names))
            lacking = listing(list(map(repr, absent)))
            raise UserError(f"{table} lacks {lacking}, which the model needs. {hint}")


def _look(
    cells: pa.Array, marks: Sequence[str], start: Place, typed: bool
) -> tuple[Survey, pa.Array | None]:
    """The survey; and the cells as numbers, if they are plain decimals."""
    cells = cells if is_opaque(cells) else blanked(cells, marks)
    plain = plain_numbers(cells)
    looked = survey(cells, plain, start, typed)
    return looked, pa.array(plain) if plain is not None and looked.count["point"] else None


def _names(grid: Grid, data: Data, surveys: list[Survey]) -> list[str]:
    header = grid.header or [""] * len(surveys)
    used = [bool(name or cells.filled) for name, cells in zip(header, surveys, strict=True)]
    if not grid.header and any(used):  # the user counts an empty column between others
        first, last = np.flatnonzero(used)[[0, -1]].tolist()
        used = [first <= at <= last for at in range(len(used))]
    if data.names and len(data.names) != sum(used):
        raise UserError(
            f"data.names has {len(data.names)} names, but {grid.name} has {sum(used)} columns."
        )
    names = []
    for name, is_used, number in zip(header, used, np.cumsum(used), strict=True):
        if is_used and data.names:
            name = data.names[number - 1]
        elif is_used and grid.header and number == 1 and name in ("", "Unnamed: 0"):
            name = ROW_NAMES
        elif is_used and not name:
            name = f"c{number}"
        names.append(name)
    return kept_apart(names)


def kept_apart(names: Sequence[str]) -> list[str]:
    """A repeated name gets a number: `x`, `x (2)`."""
    distinct, taken, turns = [], set(names), Counter[str]()
    for name in names:
        turns[name] += bool(name)
        while turns[name] > 1 and f"{name} ({turns[name]})" in taken:
            turns[name] += 1
        distinct.append(f"{name} ({turns[name]})" if turns[name] > 1 else name)
    return distinct
