"""What each column of a training table is for: an input, a role in the study, or nothing."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from msgspec.structs import replace

from logitlab.errors import UserError, listing
from logitlab.settings import Split
from logitlab.tables.column import ROW_NAMES, Column, FileLayout, Kind, Roles
from logitlab.tables.schema import Reason, Schema
from logitlab.tables.table import Table
from logitlab.tables.totals import refuse_totals_row
from logitlab.tables.useless import ID_NAME, MOST_LEVELS, reason_to_leave_out

MOST_CLASSES = 100
MOST_SPARE = 200
FORCED: dict[str, Kind] = {
    "categorical": "category",
    "verbatim": "category",
    "numeric": "number",
    "presence": "presence",
}
# How programs write a missing label. `None` and `-` may well be a class.
NO_LABEL = ("NA", "N/A", "NaN", "NULL", "<NA>", "#N/A", "\\N")


def assign(table: Table, split: Split) -> Schema:
    data = table.data
    table = table.marked(data.marks_by_column)
    refuse_totals_row(table, data.target)
    listed = _listed(table)
    roles = _roles(table, split, listed)
    derived: dict[str, Column] = {}
    if data.derive or data.where:
        from logitlab.tables.derived import derived_columns  # sqlglot takes a while to load

        derived, where = derived_columns(table, roles, listed)
        roles = replace(roles, where=where)
    taken = {column.name for column in roles.given().values()}
    inputs, left_out = [], dict[str, Reason]()
    for name in dict.fromkeys([*filter(None, table.names), *derived]):
        settings = listed.get(name, set())
        if name in taken:
            continue
        if "drop" in settings:
            left_out[name] = "dropped"
        elif data.keep and "keep" not in settings:
            left_out[name] = "not kept"
        elif isinstance(outcome := derived.get(name) or _input(table, name, settings), Column):
            inputs.append(outcome)
        else:
            left_out[name] = outcome
    if not inputs:
        reasons = listing([f"{name!r} ({reason})" for name, reason in left_out.items()])
        raise UserError(
            f"{table.grid.name} has no column to learn from. {reasons and f'Left out: {reasons}.'}"
        )
    return Schema(
        inputs,
        roles,
        left_out,
        list(_spare(table, left_out, derived)),
        [name for name, settings in listed.items() if "categorical" in settings],
        FileLayout(table.names, table.grid.header is not None, table.grid.encoding),
        _reading(table, inputs),
    )


def _listed(table: Table) -> dict[str, set[str]]:
    """For each column, the settings that list it."""
    data, listed = table.data, dict[str, set[str]]()
    for setting in ("drop", "keep", *FORCED):
        for name in getattr(data, setting):
            if name not in data.derive or table.find(name) is not None:
                name = table.names[table.position(name, f"data.{setting}")]
            listed.setdefault(name, set()).add(setting)
    for name, settings in listed.items():
        if len({FORCED[setting] for setting in settings & set(FORCED)}) > 1:
            both = listing([f"data.{setting}" for setting in sorted(settings & set(FORCED))])
            raise UserError(f"{both} each list {name!r}, which can have only one type.")
    return listed


def _input(table: Table, name: str, settings: set[str]) -> Column | Reason:
    at = table.position(name, "")
    cells, header = table.surveys[at], table.grid.header
    forced = next((FORCED[setting] for setting in settings if setting in FORCED), None)
    if not settings and (name == ROW_NAMES or name in table.grid.index):
        return "row names"
    kind = forced or table.typist.natural_kind(name, cells)
    if not forced and (reason := reason_to_leave_out(name, cells, kind)):
        return reason
    if header and not header[at] and cells.filled < 0.05 * table.rows and cells.example:
        place, cell = min(cells.example.values())
        raise UserError(
            f"{table.grid.where(place, name)}: {cell[:60]!r} stands in a column without a "
            f"name, so the row may be shifted. Mend it, or set data.drop=[{name}]."
        )
    # The numbers of many shops have no order to learn from.
    is_code = ID_NAME.search(name) and cells.range and cells.range.whole and cells.distinct > 20
    if not forced and kind == "number" and is_code:
        kind = "category"
    if kind == "category" and cells.distinct > MOST_LEVELS:
        raise UserError(
            f"Column {name!r} has about {cells.distinct:,} levels, and the limit is "
            f"{MOST_LEVELS:,}. Group them, or list the column in data.drop."
        )
    return replace(table.column(at, kind), exact="verbatim" in settings)


def _spare(
    table: Table, left_out: dict[str, Reason], derived: dict[str, Column]
) -> Iterator[Column]:
    """What the user left out of the model may still serve to break its scores down."""
    chosen = [name for name, reason in left_out.items() if reason in ("dropped", "not kept")]
    for name in chosen[:MOST_SPARE]:
        with suppress(UserError):
            if isinstance(column := derived.get(name) or _input(table, name, set()), Column):
                yield column


def _roles(table: Table, split: Split, listed: dict[str, set[str]]) -> Roles:
    data = table.data
    settings = {
        "data.target": data.target,
        "data.weight": data.weight,
        "data.id": data.id,
        "split.group": split.group,
        "split.time": split.time,
    }
    columns: dict[str, Column] = {}
    for setting, given in settings.items():
        if given is None:
            continue
        if given in data.derive and table.find(given) is None:
            raise UserError(f"{setting} needs a column of the table, but {given!r} is derived.")
        at, role = table.position(given, setting), setting.partition(".")[2]
        name = table.names[at]
        lists = listed.get(name, set())
        for other, column in columns.items():
            if column.name == name and (other, role) != ("id", "group"):
                raise UserError(f"{setting} names {name!r}, which is already the {other}.")
        if role == "target":
            column = _target(table, at, declared=bool(lists & {"categorical", "verbatim"}))
        elif role == "time":
            natural = table.typist.natural_kind(name, table.surveys[at])
            kind: Kind = "date" if table.surveys[at].count["date"] else "number"
            column = replace(table.column(at, "time" if natural == "time" else kind), utc=True)
        else:
            column = table.column(at, "number" if role == "weight" else "category")
        columns[role] = replace(column, exact="verbatim" in lists)
    return Roles(**columns)


def _target(table: Table, at: int, declared: bool) -> Column:
    name, cells = table.names[at], table.surveys[at]
    count, span, classes = cells.count, cells.range, cells.distinct
    if not declared and count["number"] > 20 * count["word"] and cells.integers.distinct > 1:
        if table.typist.natural_kind(name, cells) == "number":
            table.column(at, "number")  # names a stray word's line
        if span and not count["word"] and classes > (30 if span.whole else 10):
            raise UserError(
                f"The target {name!r} looks continuous, with values from {span.low:g} to "
                f"{span.high:g}. A logistic model predicts classes: cut it into some first. If "
                "these are classes, list it in data.categorical."
            )
    refuse_many_classes(name, classes)
    column = table.column(at, "category")
    word = cells.example.get("word", (None, ""))[1]
    if classes == 2 and word.lower() in ("yes", "no", "y", "n", "true", "false", "t", "f"):
        return replace(column, coded=True)
    # Beside `EU` and `AS`, `NA` is North America.
    if count["absent_word"] and classes > 1 and not re.fullmatch("[A-Z]{2}", word):
        return replace(column, missing=(*column.missing, *NO_LABEL))
    return column


def refuse_many_classes(target: str, classes: int) -> None:
    if classes > MOST_CLASSES:
        raise UserError(
            f"The target {target!r} has {classes:,} classes, and the limit is {MOST_CLASSES}. "
            "Merge some, or check data.target."
        )


def _reading(table: Table, inputs: list[Column]) -> list[str]:
    reading = list(table.grid.reading)
    if table.data.names:
        reading = [*(note for note in reading if "c1, c2" not in note), "names from data.names"]
    if any(column.decimal == "comma" for column in inputs):
        reading.append("decimal commas")
    for dayfirst, part in ((True, "day"), (False, "month")):
        if any(column.dayfirst is dayfirst for column in inputs):
            reading.append(f"dates with the {part} first")
    if serial := [
        repr(column.name)
        for column in inputs
        if column.kind == "date"
        and not column.expression
        and table.surveys[table.position(column.name, "")].count["number"]
    ]:
        reading.append(f"numbers such as 44842 or 20221008 as dates ({listing(serial, 3)})")
    if repeated := [
        repr(name) for name, uses in Counter(table.grid.header or ()).items() if name and uses > 1
    ]:
        reading.append(f"repeated names kept apart by a number ({listing(repeated, 3)})")
    return reading
