"""What each column of a training table is for: an input, a role in the study, or nothing."""

from collections import Counter

from msgspec import Struct
from msgspec.structs import replace

from logitlab.errors import UserError, listing
from logitlab.settings import Split
from logitlab.tables.columns import MOST_LEVELS, Column, Kind, distinct, filled, reason_to_leave_out
from logitlab.tables.layout import ROW_NAMES
from logitlab.tables.table import Table

MOST_CLASSES = 100
# Beside these, as beside 0 and 1, `NA` is a missing label and no third class.
ANSWERS = ("yes", "no", "y", "n", "true", "false", "t", "f")


class Roles(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    target: Column | None = None
    weight: Column | None = None
    id: Column | None = None
    group: Column | None = None
    time: Column | None = None

    def given(self) -> dict[str, Column]:
        return {role: each for role in self.__struct_fields__ if (each := getattr(self, role))}

    def beside(self, inputs: list[Column]) -> list[Column]:
        """The inputs and these, each once: one column may be both the id and the group."""
        return list({each.name: each for each in [*inputs, *self.given().values()]}.values())


class Schema(Struct, frozen=True):
    inputs: list[Column]
    roles: Roles
    left_out: dict[str, str]  # with the reason
    names: list[str]  # of every column of the file, in order
    header: bool
    reading: list[str]

    @property
    def columns(self) -> list[Column]:
        return self.roles.beside(self.inputs)


def assign(table: Table, split: Split) -> Schema:
    data, typist = table.data, table.typist
    table.refuse_totals_row()
    roles = _roles(table, split)
    lists = {
        "drop": data.drop,
        "categorical": data.categorical,
        "numeric": data.numeric,
        "presence": data.presence,
    }
    listed = {
        table.position(name, f"data.{setting}"): setting
        for setting, names in reversed(lists.items())
        for name in names
    }
    forced: dict[str, Kind] = {
        "categorical": "category",
        "numeric": "number",
        "presence": "presence",
    }
    taken = {each.name for each in roles.given().values()}
    inputs, left_out = [], {}
    for at, (name, found) in enumerate(zip(table.names, table.surveys, strict=True)):
        if not name or name in taken:
            continue
        kind = forced.get(listed.get(at, "")) or typist.natural_kind(found)
        if listed.get(at) == "drop":
            left_out[name] = "listed in data.drop"
        elif name == ROW_NAMES:
            left_out[name] = "row names"
        elif at not in listed and (reason := reason_to_leave_out(name, found, kind)):
            left_out[name] = reason
        elif table.grid.header and not table.grid.header[at] and filled(found) < 0.05 * table.rows:
            place, cell = min(found.example.values())
            raise UserError(
                f"{table.grid.where(place, name)}: {cell[:60]!r} stands in a column without a "
                f"name, so the row may be shifted. Mend it, or set data.drop=[{name}]."
            )
        elif kind == "category" and distinct(found) > MOST_LEVELS:
            raise UserError(
                f"Column {name!r} has about {distinct(found):,} levels, and the limit is "
                f"{MOST_LEVELS:,}. Group them, or list the column in data.drop."
            )
        else:
            inputs.append(typist.column(name, found, kind))
    if not inputs:
        reasons = listing([f"{name!r} ({reason})" for name, reason in left_out.items()])
        raise UserError(
            f"{table.grid.name} has no column to learn from. {reasons and f'Left out: {reasons}.'}"
        )
    return Schema(
        inputs, roles, left_out, table.names, table.grid.header is not None, _reading(table, inputs)
    )


def _roles(table: Table, split: Split) -> Roles:
    data, typist = table.data, table.typist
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
        at, role = table.position(given, setting), setting.partition(".")[2]
        name, found = table.names[at], table.surveys[at]
        kind: Kind = "number" if role == "weight" else "category"
        if role == "time":
            kind = "date" if found.count["date"] else "number"
        if shared := [
            other
            for other, each in columns.items()
            if each.name == name and (other, role) != ("id", "group")
        ]:
            raise UserError(f"{setting} names {name!r}, which is already the {shared[0]}.")
        if role == "target":
            _check_target(table, at)
        columns[role] = typist.column(name, found, kind)
        _, word = found.example.get("word", (None, ""))
        if role == "target" and found.words.distinct == 2 and word.lower() in ANSWERS:
            columns[role] = replace(columns[role], coded=True)
    return Roles(**columns)


def _check_target(table: Table, at: int) -> None:
    name, found = table.names[at], table.surveys[at]
    if (
        found.count["number"] > 20 * found.count["word"]
        and table.typist.natural_kind(found) == "number"
    ):
        table.typist.column(name, found, "number")  # names a stray word's line
    classes = distinct(found)
    if found.range and not found.count["word"] and classes > (30 if found.range.whole else 10):
        raise UserError(
            f"The target {name!r} looks continuous, with values from {found.range.low:g} to "
            f"{found.range.high:g}. A logistic model predicts classes: cut it into some first."
        )
    if classes > MOST_CLASSES:
        raise UserError(
            f"The target {name!r} has {classes:,} classes, and the limit is {MOST_CLASSES}."
        )


def _reading(table: Table, inputs: list[Column]) -> list[str]:
    reading = list(table.grid.reading)
    if table.data.names:
        reading = [*(each for each in reading if "c1, c2" not in each), "names from data.names"]
    if any(column.decimal == "comma" for column in inputs):
        reading.append("decimal commas")
    for dayfirst, part in ((True, "day"), (False, "month")):
        if any(column.dayfirst is dayfirst for column in inputs):
            reading.append(f"dates with the {part} first")
    if repeated := [
        repr(name) for name, uses in Counter(table.grid.header or ()).items() if name and uses > 1
    ]:
        reading.append(f"repeated names kept apart by a number ({listing(repeated, 3)})")
    return reading
