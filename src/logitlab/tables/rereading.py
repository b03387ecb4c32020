"""Reading new rows as a model's training file was read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
import pyarrow as pa

from logitlab.blocks import Engine
from logitlab.errors import UserError
from logitlab.settings import Settings
from logitlab.tables import values
from logitlab.tables.columns import Column
from logitlab.tables.formats import open_table
from logitlab.tables.grid import Grid
from logitlab.tables.table import Table


@dataclass(frozen=True)
class FileLayout:
    """Enough to tell the columns of another file like it, where that has no header."""

    header: bool
    names: list[str]  # of every column, in order
    target: str
    classes: list[str]


def open_like(
    path: Path,
    settings: Settings,
    columns: Sequence[Column],
    before: FileLayout,
    missing: tuple[str, ...],
    engine: Engine,
) -> Table:
    data = msgspec.structs.replace(settings.data, missing=(*missing, *settings.data.missing))
    wanted = [column.name for column in columns]
    most_cells = settings.engine.most_cells

    def opened(header: bool | None) -> Grid:
        return open_table(path, msgspec.structs.replace(data, header=header), wanted, most_cells)

    def has_names(grid: Grid) -> bool:
        return bool(set(values.key_list(grid.header or [])) & set(values.key_list(wanted)))

    grid = opened(data.header)
    if data.header is None and not has_names(grid):
        if not before.header:
            grid = replace(opened(False), header=None)
        elif has_names(named := opened(True)):  # names that are numbers
            grid = named
    table = Table.of(grid, data, engine)
    table.refuse_totals_row()
    return table if grid.header or data.names else replace(table, names=_by_position(table, before))


def _by_position(table: Table, before: FileLayout) -> list[str]:
    """The training file's columns in their order, with or without the target and empty columns."""
    named = [name for name in before.names if name]
    used = [at for at, name in enumerate(table.names) if name]
    for places, names in (
        (range(len(table.names)), before.names),
        (used, named),
        (range(max(used, default=-1) + 1), named),
    ):
        for candidate in (names, [name for name in names if name != before.target]):
            by_place = dict(zip(places, candidate, strict=False))
            found = [by_place.get(at, "") for at in range(len(table.names))]
            if len(candidate) == len(places) and _is_plausible(table, found, before):
                return found
    raise UserError(
        f"{table.grid.name} has no header, so it needs the training file's {len(named)} columns in "
        f"their order, or all but the target {before.target!r}. It has {len(used)}, which do "
        "not fit. Add a header, or set data.names."
    )


def _is_plausible(table: Table, names: list[str], before: FileLayout) -> bool:
    """A column that is taken for the target must hold labels, or the rest would be shifted."""
    if before.target not in names:
        return True
    at = names.index(before.target)
    examples = [cell for _, cell in [table.surveys[at].last, *table.surveys[at].example.values()]]
    labels = values.Words.of(pa.array(examples), "point")
    return at == len(names) - 1 or bool(
        ((labels.index_in(before.classes) >= 0) | labels.missing()).all()
    )
