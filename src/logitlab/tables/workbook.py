"""Excel and OpenDocument workbooks, through calamine."""

from collections.abc import Collection
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from logitlab.errors import UserError, listing, suggestion
from logitlab.settings import Data
from logitlab.tables.cells import from_objects
from logitlab.tables.grid import Grid, HeldChunk
from logitlab.tables.layout import HEAD_ROWS, find_layout
from logitlab.tables.words import key

Sheet = dict[int, list[object]]  # by row number


def read_workbook(path: Path, data: Data, wanted: Collection[str]) -> Grid:
    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        names = book.sheet_names
        if data.sheet is not None and data.sheet not in names:
            raise UserError(
                f"{path.name} has no sheet {data.sheet!r}. {suggestion(data.sheet, names)}"
            )
        has_ranges = path.suffix.lower() not in (".ods", ".xlsb")  # calamine reads none of these
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=has_ranges)
            for name in ([data.sheet] if data.sheet else names)
        }
    except CalamineError as error:
        raise UserError(f"{path.name} cannot be read as a workbook: {error}.") from None
    filled = {name: _filled_rows(sheet) for name, sheet in sheets.items()}
    name = _choose(path.name, filled, wanted)
    numbers, rows = list(filled[name]), list(filled[name].values())
    layout = find_layout(path.name, list(map(_spelled, rows[:HEAD_ROWS])), wanted, data.header)
    body = dict(zip(numbers[layout.start :], rows[layout.start :], strict=True))
    merged = _fill_merged(sheets[name], body)
    columns = [from_objects([row[at] for row in body.values()]) for at in range(layout.width)]
    reading = [f"sheet {name!r} of a workbook", *layout.reading]
    reading += ["merged cells as filling their range"] * merged
    return Grid(path.name, layout.header, [HeldChunk(columns, list(body))], reading, typed=True)


def _filled_rows(sheet: CalamineSheet) -> Sheet:
    rows = enumerate(sheet.to_python(skip_empty_area=False), 1)
    return {number: list(row) for number, row in rows if any(str(cell).strip() for cell in row)}


def _fill_merged(sheet: CalamineSheet, body: Sheet) -> bool:
    """In place, and only below the header: a merged title stays one cell."""
    ranges = [
        (first, last) for first, last in sheet.merged_cell_ranges or [] if first[0] + 1 in body
    ]
    for (top, left), (bottom, right) in ranges:
        for row in filter(None, map(body.get, range(top + 1, bottom + 2))):
            width = len(row[left : right + 1])
            row[left : left + width] = body[top + 1][left : left + 1] * width
    return bool(ranges)


def _spelled(row: list[object]) -> list[str]:
    return [str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell) for cell in row]


def _choose(file: str, sheets: dict[str, Sheet], wanted: Collection[str]) -> str:
    """The one sheet that holds a table, or the one whose table has the wanted columns."""
    names = set(map(key, wanted))
    tables = [name for name, rows in sheets.items() if rows] or list(sheets)[:1]

    def has_wanted(name: str) -> bool:
        rows = list(sheets[name].values())[:30]
        return any(names.intersection(map(key, _spelled(row))) for row in rows)

    for fitting in (has_wanted, lambda name: len(sheets[name]) > 10):
        tables = list(filter(fitting, tables)) or tables
    if len(tables) > 1:
        raise UserError(f"{file} has tables on the sheets {listing(tables)}. Set data.sheet.")
    return tables[0]
