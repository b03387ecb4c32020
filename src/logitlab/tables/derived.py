"""The columns of data.derive, and the filter of data.where."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, lru_cache

import numpy as np
from msgspec.structs import replace

from logitlab.arrays import Floats
from logitlab.errors import UserError, suggestion
from logitlab.expressions.conversions import typed
from logitlab.expressions.evaluation import Values, evaluate
from logitlab.expressions.nodes import Node, Type
from logitlab.expressions.parsing import parse
from logitlab.tables.column import Column, Kind, Roles
from logitlab.tables.table import Names, Run, Table
from logitlab.tables.words import TRUTH, Words, key, tidy

TYPES: dict[Kind, Type] = {
    "number": "number",
    "time": "time",
    "category": "text",
    "date": "date",
    "boolean": "boolean",
}
KINDS: dict[Type, Kind] = {kind: name for name, kind in TYPES.items()}
WHERE = "(data.where)"


class _Located(UserError):
    """A mistake whose message names its expression already."""


def derived_columns(
    table: Table, roles: Roles, listed: dict[str, set[str]]
) -> tuple[dict[str, Column], Column | None]:
    """By name; and the filter. `listed` has the settings that list each column."""
    deriving, derived = _Deriving(table, listed), dict[str, Column]()
    taken = {column.name: role for role, column in roles.given().items()}
    for written, text in table.data.derive.items():
        name = written if (at := table.find(written)) is None else table.names[at]
        if name in taken:
            raise UserError(f"data.derive cannot replace {name!r}, which is the {taken[name]}.")
        if name in derived or not name.strip():
            raise UserError(f"data.derive.{written} ({text}) needs a name of its own.")
        column = replace(deriving.derived(written), name=name)
        if roles.target and roles.target.name in {source.name for source in column.raw}:
            raise UserError(
                f"data.derive.{written} ({text}) uses the target {roles.target.name!r}, which is "
                "not known when the model predicts."
            )
        derived[name] = _as_listed(column, listed.get(name, set()))
    if not table.data.where:
        return derived, None
    where = deriving.column(WHERE, table.data.where, "data.where")
    if tree(where).type != "boolean":
        raise UserError(f"data.where ({table.data.where}) must be true or false for each row.")
    return derived, where


@dataclass(frozen=True)
class _Deriving:
    """As in SQL, a name is the table's column if it has one, and else a derived column.

    Their order in data.derive does not matter, since DVC sees no change in another order.
    """

    table: Table
    listed: dict[str, set[str]]
    made: dict[str, Column | None] = field(default_factory=dict)  # None while it is being made

    def derived(self, name: str) -> Column:
        if name not in self.made:
            self.made[name] = None
            self.made[name] = self.column(name, self.table.data.derive[name], f"data.derive.{name}")
        if not (column := self.made[name]):
            raise UserError(f"{name!r} is derived from itself.")
        return column

    def column(self, name: str, text: str, setting: str) -> Column:
        sources: dict[str, Column] = {}

        def named(word: str) -> Node:
            source = self._source(word)
            sources[source.name] = source
            return _node(source)

        try:
            node = parse(text, named)
            leaves = {(leaf.value, leaf.type) for leaf in node.walk() if leaf.op == "column"}
            if not leaves:
                raise UserError("it uses no column.")
            # `tree` takes a name's first source, so the table's own reading stays in front.
            used = [
                source
                for source in sources.values()
                if source.expression or _leaf(source) in leaves
            ]
            dropped = sources.keys() - {source.name for source in used}
            read = {_leaf(raw) for source in used for raw in source.raw if raw.name not in dropped}
            read_again = [self._raw(word, KINDS[kind]) for word, kind in sorted(leaves - read)]
            for source in used:
                if source.kind == "category" and not source.expression:
                    self._refuse_other_spelling(source, _compared_with(node, source.name))
        except _Located:
            raise
        except UserError as error:
            raise _Located(f"{setting} ({text[:200]}): {error}") from None
        kind = "number" if node.type == "boolean" else KINDS[node.type]
        return Column(name, kind, expression=text, sources=(*used, *read_again))

    def _refuse_other_spelling(self, source: Column, texts: set[str]) -> None:
        """`city <> 'new york'` would hold for New York too, and nothing would show it."""
        keys = set(map(key, texts))
        if not keys or "verbatim" in self.listed.get(source.name, ()):
            return

        def alike(run: Run) -> Counter[str]:
            words = run.frame[source.name]
            assert isinstance(words, Words)
            return Counter({cell: n for cell, n in words.counts().items() if key(cell) in keys})

        spellings = self.table.runs([source]).sum(alike)
        matched = {key(text) for text in texts if text in spellings}
        for spelling, _ in spellings.most_common():
            if key(spelling) not in matched:
                text = min(text for text in texts if key(text) == key(spelling))
                raise UserError(
                    f"{source.name!r} is never {text!r}, but it is {spelling!r}. Text is compared "
                    "as it is spelled. If the two do differ, list the column in data.verbatim."
                )

    def _source(self, word: str) -> Column:
        table, derived = self.table, list(self.table.data.derive)
        if (at := table.find(tidy(word))) is not None:
            return self._raw(table.names[at], self._kind(at))
        if (at := Names(derived).find(word)) is not None:
            return self.derived(derived[at])
        hint = suggestion(word, filter(None, [*table.names, *derived]))
        raise UserError(
            f"{table.grid.name} has no column {word!r}. {hint} Text goes in 'single quotes'."
        )

    def _raw(self, name: str, kind: Kind | None) -> Column:
        return self.table.column(self.table.position(name, "data.derive"), kind)

    def _kind(self, at: int) -> Kind | None:
        """None for what the cells suggest. What lists a replaced column means its replacement."""
        name, cells = self.table.names[at], self.table.surveys[at]
        is_replaced = any(self.table.find(written) == at for written in self.table.data.derive)
        settings = set() if is_replaced else self.listed.get(name, set())
        if settings & {"categorical", "verbatim"}:
            return "category"
        if "numeric" in settings:
            return "number"
        word = cells.example.get("word", (None, ""))[1].lower()
        is_boolean = word in TRUTH and cells.distinct <= 2 and not cells.count["number"]
        return "boolean" if is_boolean else None


def _compared_with(expression: Node, name: str) -> set[str]:
    """The texts that a column itself is tested for, by `=`, `IN` or `nullif`."""
    texts: set[str] = set()
    for node in expression.walk():
        is_of_column = any(
            (arg.op, arg.type, arg.value) == ("column", "text", name) for arg in node.args
        )
        if is_of_column and node.op in ("among", "equal", "nullif"):
            texts.update(node.value or (arg.value for arg in node.args if arg.op == "constant"))
    return set(filter(None, texts))


def _as_listed(column: Column, settings: set[str]) -> Column:
    if "presence" in settings:
        return replace(column, kind="presence")
    if "numeric" in settings and column.kind != "number":
        raise UserError(f"data.numeric lists {column.name!r}, whose expression gives no number.")
    if settings & {"categorical", "verbatim"}:
        if column.kind in ("date", "time"):
            raise UserError(f"The derived {column.kind} {column.name!r} cannot be a category.")
        is_number = column.kind == "number"
        return replace(column, kind="category", coded=is_number, exact="verbatim" in settings)
    return column


def _leaf(source: Column) -> tuple[str, Type | None]:
    return source.name, TYPES.get(source.kind)


def _node(source: Column) -> Node:
    if source.expression:
        return tree(source)
    return Node("column", TYPES.get(source.kind, "number"), value=source.name)


def source_of(column: Column, leaf: Node) -> Column:
    """The table's column that a leaf of the expression reads."""
    for raw in column.raw:
        if _leaf(raw) == (leaf.value, leaf.type):
            return raw
    raise UserError(f"The derived column {column.name!r} lacks its source {leaf.value!r}.")


@lru_cache(maxsize=1024)
def tree(column: Column) -> Node:
    """A derived column's expression. A model's file holds its text, which is checked again here."""
    names = Names([source.name for source in column.sources])

    def named(word: str) -> Node:
        if (at := names.find(word)) is None:
            raise UserError(f"the model has no source {word!r}.")
        return _node(column.sources[at])

    try:
        return parse(column.expression or "", named)
    except UserError as error:
        raise UserError(
            f"The derived column {column.name!r} ({(column.expression or '')[:200]}): {error}"
        ) from None


def value_tree(column: Column) -> Node:
    """With a truth as 0 or 1."""
    node = tree(column)
    return typed(node, "number") if node.type == "boolean" else node


def derive(column: Column, read: Callable[[Column], Floats | Words]) -> Floats | Words:
    """`read` gives the values of one of the table's own columns."""

    @cache
    def cells(source: Column) -> Values:
        values = read(source)
        if not isinstance(values, Words):
            return values
        texts: Values = np.array([spelling or None for spelling in values.spellings], object)
        return texts.take(values.codes)

    node = value_tree(column)
    values = evaluate(node, lambda leaf: cells(source_of(column, leaf)))
    if column.kind not in ("category", "presence"):
        return values
    if node.type == "text":
        words = Words.of((text or "").strip() for text in values.tolist())
    else:
        distinct, codes = np.unique(values, return_inverse=True)
        spellings = [str(value + 0.0).removesuffix(".0") for value in distinct.tolist()]
        words = Words(codes, ["" if spelling == "nan" else spelling for spelling in spellings])
    return np.asarray(1.0 - words.missing()) if column.kind == "presence" else words
