"""The steps from a row's cells to its place on each axis."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache

from msgspec.structs import replace

from logitlab.errors import UserError
from logitlab.export.spellings import Cleaning, as_typed, level_spellings
from logitlab.export.steps import Steps, applied
from logitlab.expressions.conversions import typed
from logitlab.expressions.nodes import Node, Type, among, call, node_of, null, when
from logitlab.features.axes import DATE_PARTS, Axis, Part
from logitlab.model import Model
from logitlab.tables.cells import BLANK, NOT_A_NUMBER
from logitlab.tables.column import DURATION, Column
from logitlab.tables.derived import source_of, value_tree
from logitlab.tables.words import Levels, amount

# A value or a line this near 0 is as good as 0, and PostgreSQL stops if its products vanish.
LEAST_VALUE, LEAST_LINE = 1e-100, 1e-12


class Inputs:
    """Adds a step when it is first asked for, so that only the columns in use are read."""

    def __init__(self, model: Model, steps: Steps) -> None:
        self._steps = steps
        self._columns = {column.name: column for column in model.columns}
        self._axes: dict[str, dict[Axis, None]] = {}
        for axis in (axis for effect in model.effects for axis in effect.axes):
            self._axes.setdefault(axis.column, {})[axis] = None
        self.read: dict[str, Column] = {}  # the table's own columns
        self.line, self.choices = cache(self._line), cache(self._choices)
        self._of_part, self._of_column = cache(self._part), cache(self._column)

    def value(self, axis: Axis) -> Node:
        """A number; or a category's cell, ready to be compared with `choices`."""
        return self._of_part(axis.column, axis.part)

    def _line(self, axis: Axis) -> Node:
        """The shape `line`, which products are made of."""
        line = call("coalesce", self.value(axis), axis.fill)
        if not axis.extends:
            line = call("least", call("greatest", line, axis.knots[0]), axis.knots[-1])
        line = applied("flushed", beyond(line, axis.center) / axis.scale, LEAST_LINE)
        return self._steps.add(f"{axis.name}_scaled", line)

    def _choices(self, axis: Axis) -> Sequence[tuple[str | float, ...]]:
        """For each level, what the axis's `value` may be."""
        column = self._columns[axis.column]
        if self.value(axis).type == "text":
            return level_spellings(column, axis, self._cleaning(column.name))
        amounts, levels = map(amount, axis.levels), Levels(axis.levels, axis.exact)
        return [
            (value,) if value is not None and levels.place(level) == slot else ()
            for slot, (level, value) in enumerate(zip(axis.levels, amounts, strict=True))
        ]

    def _cleaning(self, name: str) -> Cleaning:
        is_category = self._columns[name].kind == "category"
        return Cleaning.of(list(self._axes[name])) if is_category else Cleaning()

    def _part(self, name: str, part: Part | None) -> Node:
        # Without its span, an input is the same column as a derived one's source.
        value = self._of_column(replace(self._columns[name], span=None), self._cleaning(name))
        if part not in DATE_PARTS:
            return value
        label, expression = f"{name}_{part}", DATE_PARTS[part](Node("column", "number"))
        return self._steps.add(label, self._steps.inlined(label, expression, lambda _: value))

    def _column(self, column: Column, cleaning: Cleaning) -> Node:
        if column.expression:
            node = self._derived(column, cleaning)
        else:
            self.read.setdefault(column.name, column)
            node = self._cells(column, cleaning)
        if column.kind == "presence":
            node = applied("double", when(call("is_null", node), 0.0, 1.0))
        note = f"{column.name} = {column.expression}" if column.expression else ""
        return self._steps.add(column.label, node, note)

    def _derived(self, column: Column, cleaning: Cleaning) -> Node:
        def source(leaf: Node) -> Node:
            return self._of_column(source_of(column, leaf), Cleaning())

        node = self._steps.inlined(column.name, value_tree(column), source)
        if node.op == "double":  # one of a few constants
            return node
        if node.type != "text":
            return applied("finite", self._steps.add(f"{column.name}_part", node))
        return self._unpadded(column, call("nullif", _cleaned(node, cleaning), ""), cleaning)

    def _cells(self, column: Column, cleaning: Cleaning) -> Node:
        if column.kind in ("number", "date", "time"):
            op = "utc_date_cell" if column.kind == "date" and column.utc else f"{column.kind}_cell"
            node = Node(op, "number", value=column.name)
            for mark in _marks(column.missing, column.kind):
                node = call("nullif", node, mark)
            return node
        if column.kind != "boolean":
            return self._unpadded(column, self._text(column, cleaning), cleaning)
        text = self._steps.add(f"{column.name}_text", self._text(column, Cleaning(lower_case=True)))
        yes, no = among(text, ("true", "1", "1.0")), among(text, ("false", "0", "0.0"))
        return call("case", yes, True, no, False, null("boolean"))

    def _text(self, column: Column, cleaning: Cleaning) -> Node:
        text = _cleaned(Node("text_cell", "text", value=column.name), cleaning)
        marks = [*(NOT_A_NUMBER if column.coded else BLANK), *column.missing]
        if len(marks) == len(BLANK):
            for mark in marks:
                text = call("nullif", text, mark)
            return text
        spelled = (spelling for mark in marks for spelling in (mark, *list(as_typed(mark))[:2]))
        lowered = (result for mark in spelled for result in Cleaning(lower_case=True).results(mark))
        text = self._steps.add(f"{column.name}_text", text)
        compared = text if cleaning.lower_case else call("lower", text)
        return when(call("negate", among(compared, tuple(dict.fromkeys(lowered)))), text)

    def _unpadded(self, column: Column, text: Node, cleaning: Cleaning) -> Node:
        if not cleaning.no_padding:
            return text
        return applied("unpadded", self._steps.add(f"{column.name}_padded", text))


def beyond(value: Node, origin: float) -> Node:
    """`value` less `origin`, as a person would write it."""
    if origin == 0:
        return applied("flushed", value, LEAST_VALUE)
    return value - origin if origin > 0 else value + -origin


def _cleaned(text: Node, cleaning: Cleaning) -> Node:
    text = applied("tidied" if cleaning.single_spaces else "stripped", text)
    return call("lower", text) if cleaning.lower_case else text


def _marks(marks: Sequence[str], kind: Type) -> list[Node]:
    """Those of the user's marks for a missing value that a typed cell can hold."""
    nodes = []
    for mark in marks:
        with suppress(UserError):
            nodes.append(node_of(typed(node_of(mark), kind).value))
    return nodes


def expected(column: Column) -> str:
    """What a cell must hold."""
    if column.kind == "number" and column.unit:
        units = {DURATION: "seconds", "%": "percentage points"}
        return f"number, in {units.get(column.unit, column.unit)}"
    words = {"category": "text", "presence": "anything", "time": "time of day"}
    return words.get(column.kind, column.kind) + ", in UTC" * (column.kind == "date" and column.utc)
