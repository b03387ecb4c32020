"""A grid with named columns, surveyed, and the way from it to typed frames."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import repeat

import numpy as np
import pyarrow as pa

from logitlab.arrays import Floats
from logitlab.blocks import Blocks, Engine
from logitlab.errors import UserError, listing, suggestion
from logitlab.settings import Data
from logitlab.tables import values
from logitlab.tables.columns import Column, Typist, filled
from logitlab.tables.grid import Cells, Grid, HeldChunk
from logitlab.tables.layout import ROW_NAMES
from logitlab.tables.survey import Survey, blanked, survey

Frame = dict[str, Floats | values.Words]

_TOTAL = re.compile(
    r"(?i)(grand |sub)?(totals?|sum|summe|gesamt|totale|totaal|合计|合計|итого) ?:?"
)


@dataclass(frozen=True)
class Table:
    grid: Grid
    data: Data
    names: list[str]  # "" for a column with neither a name nor a value
    surveys: list[Survey]
    kept: dict[int, list[pa.Array]]  # chunks' columns, with plain decimals as numbers

    @staticmethod
    def of(grid: Grid, data: Data, engine: Engine) -> "Table":
        kept: dict[int, list[pa.Array]] = {}
        chunks_to_keep = grid.worth_keeping if engine.in_memory else 0

        def of_cells(cells: Cells) -> list[Survey]:
            columns = [blanked(each, data.missing) for each in cells.columns]
            numbers = list(map(values.plain_numbers, columns))
            found = list(map(survey, columns, numbers, repeat(cells.start)))
            if cells.start[0] < chunks_to_keep:
                kept[cells.start[0]] = [
                    pa.array(plain) if plain is not None and own.count["point"] else spelled
                    for spelled, plain, own in zip(cells.columns, numbers, found, strict=True)
                ]
            return found

        surveys = grid.cells(engine).sum(of_cells) if grid.chunks else None
        if not surveys:
            raise UserError(f"{grid.name} has a header, but no rows.")
        return Table(grid, data, _names(grid, data, surveys), surveys, kept)

    @property
    def rows(self) -> int:
        return self.surveys[0].count["rows"]

    @property
    def typist(self) -> Typist:
        return Typist(self.grid, self.data, self.surveys)

    @cached_property
    def _by_key(self) -> dict[str, int]:
        return dict(
            reversed(list(zip(values.key_list(self.names), range(len(self.names)), strict=True)))
        )

    @cached_property
    def _by_name(self) -> dict[str, int]:
        return {name: at for at, name in enumerate(self.names) if name}

    def find(self, name: str) -> int | None:
        """The column of this name, or else of this name in another case."""
        return self._by_name[name] if name in self._by_name else self._by_key.get(values.key(name))

    def position(self, name: str, setting: str) -> int:
        if (found := self.find(name)) is None:
            hint = (
                " It has no header; if it does, set data.header=true."
                if self.grid.header is None
                else ""
            )
            raise UserError(
                f"{self.grid.name} has no column {name!r}, which {setting} names. "
                f"{suggestion(name, filter(None, self.names))}{hint}"
            )
        return found

    def cells(self, engine: Engine, columns: Iterable[Column]) -> Blocks[Cells]:
        """To read `columns` from, without parsing the file again where that changes nothing."""
        spelled = (self.find(each.name) for each in columns if each.kind != "number")
        if any(at is not None and self.surveys[at].count["point"] for at in spelled):
            return self.grid.cells(engine)
        chunks = [
            HeldChunk(self.kept[at], ()) if at in self.kept else chunk
            for at, chunk in enumerate(self.grid.chunks)
        ]
        return replace(self.grid, chunks=chunks).cells(engine)

    def reader(self, columns: Sequence[Column]) -> Callable[[Cells], Frame]:
        places, missing = (
            [self.position(each.name, "the model") for each in columns],
            self.data.missing,
        )
        return lambda cells: {
            column.name: column.read(blanked(cells.columns[at], missing))
            for column, at in zip(columns, places, strict=True)
        }

    def as_before(self, columns: Sequence[Column]) -> list[Column]:
        """A model's columns, as this file spells them."""
        if absent := [repr(each.name) for each in columns if self.find(each.name) is None]:
            hint = suggestion(absent[0][1:-1], filter(None, self.names))
            raise UserError(
                f"{self.grid.name} lacks {listing(absent)}, which the model needs. {hint}"
            )
        return [
            self.typist.column(
                each.name, self.surveys[self.position(each.name, "")], each.kind, each
            )
            for each in columns
        ]

    def refuse_totals_row(self) -> None:
        last = [found.last[1] for found in self.surveys]
        place = self.surveys[0].last[0]
        summed = [
            name
            for name, found in zip(self.names, self.surveys, strict=True)
            if (span := found.range)
            and found.count["number"] > 5
            and found.last[1]
            and span.last == span.high > 2
            and np.isclose(span.total, 2 * span.last, rtol=1e-4)
        ]
        worded = [
            name
            for name, cell, found in zip(self.names, last, self.surveys, strict=True)
            if self.rows > 2
            and _TOTAL.fullmatch(cell)
            and (summed or found.count["word"] == 1 or "" in last)
        ]
        if worded or len(summed) >= (1 if self.rows > 30 else 2):
            raise UserError(
                f"{self.grid.where(place, (worded or summed)[0])}: this looks like a row of "
                "totals, which would count as one huge case. Remove it."
            )


def _names(grid: Grid, data: Data, surveys: list[Survey]) -> list[str]:
    header = grid.header or [""] * len(surveys)
    used = [bool(name or filled(found)) for name, found in zip(header, surveys, strict=True)]
    if not grid.header and any(used):  # the user counts an empty column between others
        first, last = np.flatnonzero(used)[[0, -1]].tolist()
        used = [first <= at <= last for at in range(len(used))]
    if data.names and len(data.names) != sum(used):
        raise UserError(
            f"data.names has {len(data.names)} names, but {grid.name} has {sum(used)} columns."
        )
    names, taken, turns = [], set(header), Counter[str]()
    for name, is_used, number in zip(header, used, np.cumsum(used), strict=True):
        if is_used and data.names:
            name = data.names[number - 1]
        elif is_used and grid.header and number == 1 and name in ("", "Unnamed: 0"):
            name = ROW_NAMES
        elif is_used and not name:
            name = f"c{number}"
        turns[name] += bool(name)
        if turns[name] > 1:
            while f"{name} ({turns[name]})" in taken:
                turns[name] += 1
            name = f"{name} ({turns[name]})"
        names.append(name)
    return names
