"""Excel and OpenDocument workbooks, through calamine."""

from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZipFile

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, MergedCellsNotSupported

from logitlab.errors import UserError, listing, suggestion
from logitlab.settings import Data
from logitlab.tables.cells import from_objects
from logitlab.tables.grid import Grid, HeldChunk
from logitlab.tables.layout import HEAD_ROWS, find_layout
from logitlab.tables.words import key

Sheet = dict[int, list[object]]  # by row number
Merged = tuple[tuple[int, int], tuple[int, int]]  # the first and the last cell, from (0, 0)
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def read_workbook(path: Path, data: Data, wanted: Collection[str]) -> Grid:
    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        names = book.sheet_names
        if data.sheet is not None and data.sheet not in names:
            raise UserError(
                f"{path.name} has no sheet {data.sheet!r}. {suggestion(data.sheet, names)}"
            )
        sheets = {name: _load(book, name, path) for name in ([data.sheet] if data.sheet else names)}
    except CalamineError as error:
        raise UserError(f"{path.name} cannot be read as a workbook: {error}.") from None
    filled = {name: _filled_rows(sheet) for name, (sheet, _) in sheets.items()}
    name = _choose(path.name, filled, wanted)
    numbers, rows = list(filled[name]), list(filled[name].values())
    layout = find_layout(path.name, list(map(_spelled, rows[:HEAD_ROWS])), wanted, data.header)
    body = dict(zip(numbers[layout.start :], rows[layout.start :], strict=True))
    merged = _fill_merged(sheets[name][1], body)
    columns = [from_objects([row[at] for row in body.values()]) for at in range(layout.width)]
    reading = [f"sheet {name!r} of a workbook", *layout.reading]
    reading += ["merged cells as filling their range"] * merged
    return Grid(path.name, layout.header, [HeldChunk(columns, list(body))], reading, typed=True)


def _load(book: CalamineWorkbook, name: str, path: Path) -> tuple[CalamineSheet, Iterable[Merged]]:
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        return book.get_sheet_by_name(name, load_merged_cells=False), _ods_ranges(path, name)
    return sheet, sheet.merged_cell_ranges or []


def _filled_rows(sheet: CalamineSheet) -> Sheet:
    rows = enumerate(sheet.to_python(skip_empty_area=False), 1)
    return {number: list(row) for number, row in rows if any(str(cell).strip() for cell in row)}


def _ods_ranges(path: Path, sheet: str) -> Iterator[Merged]:
    """calamine reads none of OpenDocument's, nor of an .xlsb file's."""
    with ZipFile(path) as archive:
        content = archive.read("content.xml") if "content.xml" in archive.namelist() else b""
    if b"-spanned" not in content:
        return

    def count(element: ElementTree.Element, what: str) -> int:
        return int(element.get(f"{_ODS}number-{what}", 1)) or 1  # pandas writes 0 for 1

    tables = ElementTree.fromstring(content).iter(f"{_ODS}table")
    top = 0
    for row in next(table for table in tables if table.get(f"{_ODS}name") == sheet).iter(
        f"{_ODS}table-row"
    ):
        left = 0
        for cell in row:
            height, width = count(cell, "rows-spanned"), count(cell, "columns-spanned")
            if height * width > 1:
                yield (top, left), (top + height - 1, left + width - 1)
            left += count(cell, "columns-repeated")
        top += count(row, "rows-repeated")


def _fill_merged(ranges: Iterable[Merged], body: Sheet) -> bool:
    """In place, and only below the header: a merged title stays one cell."""
    ranges = [(first, last) for first, last in ranges if first[0] + 1 in body]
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
