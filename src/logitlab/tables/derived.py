"""The columns of data.derive, and the filter of data.where."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from msgspec.structs import replace

from logitlab.arrays import Floats
from logitlab.errors import UserError, suggestion
from logitlab.expressions.evaluation import Values, evaluate
from logitlab.expressions.nodes import Node, Type
from logitlab.expressions.parsing import parse, typed
from logitlab.tables.column import Column, Kind, Roles
from logitlab.tables.table import Names, Table
from logitlab.tables.words import TRUTH, Words

TYPES: dict[Kind, Type] = {
    "number": "number",
    "time": "number",
    "category": "text",
    "date": "date",
    "boolean": "boolean",
}
KINDS: dict[Type, Kind] = {kind: name for name, kind in TYPES.items() if name != "time"}
WHERE = "(data.where)"


def derived_columns(
    table: Table, roles: Roles, listed: dict[str, set[str]]
) -> tuple[dict[str, Column], Column | None]:
    """By name; and the filter. `listed` has the settings that list each column."""
    derived: dict[str, Column] = {}
    taken = {column.name: role for role, column in roles.given().items()}
    for written, text in table.data.derive.items():
        name = written if (at := table.find(written)) is None else table.names[at]
        if name in taken:
            raise UserError(f"data.derive cannot replace {name!r}, which is the {taken[name]}.")
        column = _column(table, name, text, derived, f"data.derive.{written}")
        if roles.target and roles.target.name in {source.name for source in column.sources}:
            raise UserError(
                f"data.derive.{written} ({text}) uses the target {roles.target.name!r}, which is "
                "not known when the model predicts."
            )
        derived[name] = _as_listed(column, listed.get(name, set()))
    if not table.data.where:
        return derived, None
    where = _column(table, WHERE, table.data.where, derived, "data.where")
    if tree(where).type != "boolean":
        raise UserError(f"data.where ({table.data.where}) must be true or false for each row.")
    return derived, where


def _column(table: Table, name: str, text: str, earlier: dict[str, Column], setting: str) -> Column:
    """As in SQL, a name is the table's column if it has one, and else an earlier derived column."""
    natural: dict[str, Column] = {}

    def named(word: str) -> Node:
        if (at := table.find(word)) is not None:
            source = natural[table.names[at]] = _natural(table, at)
            return Node("column", TYPES[source.kind], value=source.name)
        if (at := Names(list(earlier)).find(word)) is None:
            hint = suggestion(word, filter(None, [*table.names, *earlier]))
            raise UserError(f"{table.grid.name} has no column {word!r}. {hint}")
        source = natural[list(earlier)[at]] = list(earlier.values())[at]
        return tree(source)

    try:
        node = parse(text, named)
        leaves = {(leaf.value, leaf.type) for leaf in node.walk() if leaf.op == "column"}
        if not leaves:
            raise UserError("it uses no column.")
        have = {(raw.name, TYPES[raw.kind]) for source in natural.values() for raw in source.raw}
        retyped = [
            table.column(table.position(word, setting), KINDS[kind])
            for word, kind in sorted(leaves - have)
        ]
    except UserError as error:
        raise UserError(f"{setting} ({text}): {error}") from None
    kind = "number" if node.type == "boolean" else KINDS[node.type]
    return Column(name, kind, expression=text, sources=(*natural.values(), *retyped))


def _natural(table: Table, at: int) -> Column:
    cells = table.surveys[at]
    word = cells.example.get("word", (None, ""))[1].lower()
    is_boolean = word in TRUTH and cells.distinct <= 2 and not cells.count["number"]
    return table.column(at, "boolean" if is_boolean else None)


def _as_listed(column: Column, settings: set[str]) -> Column:
    if "presence" in settings:
        return replace(column, kind="presence")
    if "numeric" in settings and column.kind != "number":
        raise UserError(f"data.numeric lists {column.name!r}, whose expression gives no number.")
    if settings & {"categorical", "verbatim"}:
        if column.kind == "date":
            raise UserError(f"The derived date {column.name!r} cannot be a category.")
        is_number = column.kind == "number"
        return replace(column, kind="category", coded=is_number, exact="verbatim" in settings)
    return column


@lru_cache(maxsize=1024)
def tree(column: Column) -> Node:
    """A derived column's expression. A model's file holds its text, which is checked again here."""
    names = Names([source.name for source in column.sources])

    def named(word: str) -> Node:
        if (at := names.find(word)) is None:
            raise UserError(f"the model has no source {word!r}.")
        source = column.sources[at]
        return (
            tree(source)
            if source.expression
            else Node("column", TYPES[source.kind], value=source.name)
        )

    return parse(column.expression or "", named)


def value_tree(column: Column) -> Node:
    """With a truth as 0 or 1."""
    node = tree(column)
    return typed(node, "number") if node.type == "boolean" else node


def derive(column: Column, read: Callable[[Column], Floats | Words]) -> Floats | Words:
    cells = {(raw.name, TYPES[raw.kind]): read(raw) for raw in column.raw}

    def leaf(node: Node) -> Values:
        own = cells[node.value, node.type]
        if not isinstance(own, Words):
            return own
        return np.array([spelling or None for spelling in own.spellings], object)[own.codes]

    node = value_tree(column)
    values = evaluate(node, leaf)
    if column.kind in ("number", "date"):
        return values
    if node.type == "text":
        words = Words.of((text or "").strip() for text in values.tolist())
    else:
        distinct, codes = np.unique(values, return_inverse=True)
        spellings = [str(value + 0.0).removesuffix(".0") for value in distinct.tolist()]
        words = Words(codes, ["" if spelling == "nan" else spelling for spelling in spellings])
    return np.asarray(1.0 - words.missing()) if column.kind == "presence" else words
