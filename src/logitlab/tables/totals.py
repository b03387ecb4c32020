"""A last row that adds up the others would count as one huge case."""

import re
from math import isclose

from logitlab.errors import UserError
from logitlab.tables.survey import Survey
from logitlab.tables.table import Table

_TOTAL = re.compile(
    r"(?i)(grand |sub)?(totals?|sum|summe|gesamt|totale|totaal|合计|合計|итого) ?:?"
)


def refuse_totals_row(table: Table, target: str | None) -> None:
    named = [(name, cells) for name, cells in zip(table.names, table.surveys, strict=True) if name]
    has_blank = any(not cells.last[1] for _, cells in named)
    numeric = [name for name, cells in named if cells.range and cells.last[1]]
    summed = [name for name, cells in named if _adds_up(cells)]
    worded = [
        name
        for name, cells in named
        if table.rows > 2
        and _TOTAL.fullmatch(cells.last[1])
        and cells.words.rows_with(cells.last[1]) <= 1  # and so no level, like a `Total` loss
        and (summed or cells.count["word"] == 1 or has_blank)
    ]
    at = table.find(target) if target else None
    unlabelled = at is not None and not table.surveys[at].last[1] and table.rows > 30
    mostly = 2 * len(summed) > len(numeric) and (len(summed) > 1 or (has_blank and table.rows > 30))
    if worded or (summed and (unlabelled or mostly)):
        raise UserError(
            f"{table.grid.where(table.surveys[0].last[0], (worded or summed)[0])}: this looks like "
            "a row of totals, which would count as one huge case. Remove it."
        )


def _adds_up(cells: Survey) -> bool:
    span = cells.range
    return bool(
        span
        and cells.count["number"] > 5
        and cells.last[1]
        and span.last == span.high > 2
        and isclose(span.total, 2 * span.last, rel_tol=1e-4)
    )
