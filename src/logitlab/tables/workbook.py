"""Excel and OpenDocument workbooks, through calamine."""

from collections.abc import Collection
from pathlib import Path

import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook

from logitlab.errors import UserError, listing, suggestion
from logitlab.settings import Data
from logitlab.tables import values
from logitlab.tables.grid import Grid, HeldChunk
from logitlab.tables.layout import HEAD_ROWS, find_layout

SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")

Sheet = dict[int, list[str]]  # by row number


def read_workbook(path: Path, data: Data, wanted: Collection[str]) -> Grid:
    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        names = book.sheet_names
        if data.sheet is not None and data.sheet not in names:
            raise UserError(
                f"{path.name} has no sheet {data.sheet!r}. {suggestion(data.sheet, names)}"
            )
        sheets = {name: _sheet(book, name) for name in ([data.sheet] if data.sheet else names)}
    except CalamineError as error:
        raise UserError(f"{path.name} cannot be read as a workbook: {error}.") from None
    name = _choose(path.name, sheets, wanted)
    numbers, rows = list(sheets[name]), list(sheets[name].values())
    layout = find_layout(path.name, rows[:HEAD_ROWS], wanted, data.header)
    body = rows[layout.start :]
    columns = [pa.array([row[at] for row in body], pa.string()) for at in range(layout.width)]
    chunk = HeldChunk(columns, numbers[layout.start :])
    return Grid(
        path.name, layout.header, [chunk], [f"sheet {name!r} of a workbook", *layout.reading]
    )


def _sheet(book: CalamineWorkbook, name: str) -> Sheet:
    rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
    spelled = ([_spelled(cell) for cell in row] for row in rows)
    return {number: row for number, row in enumerate(spelled, 1) if any(map(str.strip, row))}


def _spelled(cell: object) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _choose(file: str, sheets: dict[str, Sheet], wanted: Collection[str]) -> str:
    """The one sheet that holds a table, or the one whose table has the wanted columns."""
    names = set(values.key_list(list(wanted)))
    tables = [name for name, rows in sheets.items() if rows] or list(sheets)[:1]

    def has_wanted(name: str) -> bool:
        rows = list(sheets[name].values())[:30]
        return any(names.intersection(values.key_list(row)) for row in rows)

    for fitting in (has_wanted, lambda name: len(sheets[name]) > 10):
        tables = list(filter(fitting, tables)) or tables
    if len(tables) > 1:
        raise UserError(f"{file} has tables on the sheets {listing(tables)}. Set data.sheet.")
    return tables[0]
