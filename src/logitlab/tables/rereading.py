"""Reading new rows as a model's training file was read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from logitlab.blocks import Engine
from logitlab.errors import UserError
from logitlab.settings import Data
from logitlab.tables.cells import NOT_A_NUMBER
from logitlab.tables.column import Column, FileLayout
from logitlab.tables.formats import open_table
from logitlab.tables.grid import Grid
from logitlab.tables.table import Table
from logitlab.tables.totals import refuse_totals_row
from logitlab.tables.words import Levels, key


@dataclass(frozen=True)
class Precedent:
    """What a model knows of the file that it was trained on."""

    columns: Sequence[Column]  # with the roles
    layout: FileLayout
    target: str
    classes: list[str]

    def open(self, path: Path, data: Data, most_cells: float | None, engine: Engine) -> Table:
        wanted = [source.name for column in self.columns for source in column.raw]

        def opened(header: bool | None) -> Grid:
            settings = data if header is None else msgspec.structs.replace(data, header=header)
            return open_table(path, settings, wanted, most_cells, self.layout.encoding)

        def has_names(grid: Grid) -> bool:
            return bool(set(map(key, grid.header or [])) & set(map(key, wanted)))

        grid = opened(None)
        if data.header is None and not has_names(grid) and not grid.name.endswith(".parquet"):
            if not self.layout.header:
                grid = replace(grid if path.is_dir() else opened(False), header=None)
            elif not path.is_dir() and has_names(named := opened(True)):  # names that are numbers
                grid = named
        return self.survey(grid, data, engine)

    def survey(self, grid: Grid, data: Data, engine: Engine) -> Table:
        sources = [source for column in self.columns for source in column.raw]
        shared = [
            mark for mark in sources[0].missing if all(mark in raw.missing for raw in sources)
        ]
        everywhere = msgspec.structs.replace(data, missing=(*shared, *data.marks))
        table = Table.of(grid, everywhere, engine)
        if not (grid.header or data.names):
            table = replace(table, names=self._by_position(table))
        refuse_totals_row(table, self.target)
        marks = {raw.name: raw.missing for raw in sources if table.find(raw.name) is not None}
        return table.marked(marks).marked(data.marks_by_column)

    def _by_position(self, table: Table) -> list[str]:
        """The training file's columns in order, with or without the target and empty columns."""
        named = [name for name in self.layout.names if name]
        used = [at for at, name in enumerate(table.names) if name]
        for places, names in (
            (range(len(table.names)), self.layout.names),
            (used, named),
            (range(max(used, default=-1) + 1), named),
        ):
            for candidate in (names, [name for name in names if name != self.target]):
                by_place = dict(zip(places, candidate, strict=False))
                placed = [by_place.get(at, "") for at in range(len(table.names))]
                if len(candidate) == len(places) and self._is_plausible(table, placed):
                    return placed
        raise UserError(
            f"{table.grid.name} has no header, so it needs the training file's {len(named)} "
            f"columns in their order, or all but the target {self.target!r}. It has {len(used)}, "
            "which do not fit. Add a header, or set data.names."
        )

    def _is_plausible(self, table: Table, names: list[str]) -> bool:
        """A column that is taken for the target must hold labels, or the rest would be shifted."""
        if self.target not in names[:-1]:
            return True
        cells, classes = table.surveys[names.index(self.target)], Levels(self.classes)
        examples = (cell for _, cell in [cells.last, *cells.example.values()])
        return all(classes.place(cell) >= 0 or cell.lower() in NOT_A_NUMBER for cell in examples)
