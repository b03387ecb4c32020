"""Where the table starts among a file's first rows, and whether it has a header."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from logitlab.arrays import Bools
from logitlab.errors import UserError
from logitlab.tables.cells import NOT_A_NUMBER, among, text
from logitlab.tables.column import ROW_NAMES
from logitlab.tables.dates import clock_times, dates
from logitlab.tables.numbers import numbers, plain_numbers
from logitlab.tables.words import key, tidy

HEAD_ROWS = 100


@dataclass(frozen=True)
class Layout:
    """The header, if any, and the rows that come before the data."""

    header: list[str] | None
    start: int  # of the data, among the rows given
    width: int
    reading: list[str]


def find_layout(
    name: str, rows: list[list[str]], wanted: Collection[str], has_header: bool | None
) -> Layout:
    """`rows` are the first that are not empty. `wanted` are names that a header would hold."""
    if not rows:
        raise UserError(f"{name} is empty.")
    width = Counter(len(row) for row in reversed(rows[len(rows) // 2 :])).most_common(1)[0][0]
    cells = text(pa.array([cell for row in rows for cell in (row + [""] * width)[:width]]))
    shape = (len(rows), width)
    keys = np.array(list(map(key, cells.to_pylist())), object).reshape(shape)
    valued = _is_value(cells).reshape(shape)
    word = ~valued & ~among(cells, NOT_A_NUMBER).reshape(shape)
    body = slice(len(rows) // 2, None)
    numeric = valued[body].sum(axis=0) > word[body].sum(axis=0)
    filled = (keys != "").sum(axis=1)
    sparse = filled <= (keys[body] != "").any(axis=0).sum() / 2

    def is_new(row: int, column: int) -> bool:
        return keys[row, column] not in keys[row + 1 :, column]

    names = set(map(key, wanted)) if has_header is not False else set()
    named = [
        sum(keys[row, at] in names and is_new(row, at) for at in word[row].nonzero()[0].tolist())
        for row in range(min(len(rows), 30))
    ]
    if any(named):
        top, headed = max(range(len(named)), key=lambda row: (named[row], filled[row])), True
    else:
        # A sparse row with numbers where the table has them is data with gaps, and no title.
        data = valued[:, numeric].any(axis=1) & ~word[:, numeric].any(axis=1)
        whole = np.array([len(row) == width for row in rows])
        data = (data if numeric.any() else filled > 1) & whole
        titles = ~data & (sparse | np.array([len(row) < width - 1 for row in rows]))
        top = int(np.argmin(titles))
        if width > 2 and list(keys[top, 1:]) in (
            [str(i + first) for i in range(width - 1)] for first in (0, 1, 2)
        ):
            headed = keys[top, 0] in ("", str(int(keys[top, 1]) - 1)) and width > 3
        elif numeric.any():
            headed = bool(word[top, numeric].sum() >= max(int(valued[top, numeric].sum()), 1))
        else:
            headed = 2 * sum(is_new(top, at) for at in range(width)) > width
    reading = [f"{top} title row{'s' * (top > 1)} skipped"] if top else []
    if not (headed if has_header is None else has_header):
        return Layout(None, top, width, [*reading, "no header, so the columns are c1, c2, …"])
    header = [tidy(cell) for cell in rows[top]]
    if len(header) == width - 1 > 1 and (keys[top + 1 :, -1] != "").mean() > 0.5:
        header = [ROW_NAMES, *header]  # as R writes it
    while len(header) > width and not header[-1]:
        header.pop()
    width = max(width, len(header))
    start, reading = top + 1, [*reading, "a header"]
    if more := _more_header_rows(keys[start:], word[start:], valued[start:]):
        what = "a row of units or labels" if more == 1 else f"{more} rows of labels"
        start, reading = start + more, [*reading, f"{what} below it skipped"]
    return Layout(header + [""] * (width - len(header)), start, width, reading)


def _more_header_rows(keys: np.ndarray, word: Bools, valued: Bools) -> int:
    """Of the rows below the header: units, or the questions and ids of a survey's export."""
    for row, cells in enumerate(keys[:2]):
        if all(cell.startswith('{"importid"') for cell in cells if cell):
            return row + 1
    if len(keys) and set(keys[0]) <= {"", "-", "–"}:
        return 1
    numeric = valued[2:].sum(axis=0) > 4 * word[2:].sum(axis=0)

    def is_labels(row: int) -> bool:
        cells = enumerate(keys[row])
        known = [cell in keys[2:, at] for at, cell in cells if cell not in ("", "-", "–")]
        return bool(word[row, numeric].any() and not valued[row].any() and not any(known))

    return next((row for row in range(2) if not is_labels(row)), 2) if numeric.any() else 0


def _is_value(cells: pa.Array) -> Bools:
    if (plain := plain_numbers(cells)) is not None:
        return ~np.isnan(plain)
    valued = ~np.isnan(numbers(cells))
    rest = cells.filter(~valued)
    readings = np.array([numbers(rest, "comma"), dates(rest), clock_times(rest)])
    valued[~valued] = ~np.isnan(readings).all(axis=0)
    return valued
