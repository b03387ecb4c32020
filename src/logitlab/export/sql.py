"""A description as one SELECT. Each part of its WITH holds the steps that need only earlier
parts."""

import csv
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from sqlglot import exp

from logitlab.errors import UserError
from logitlab.export import notation
from logitlab.export.description import Description
from logitlab.export.dialects import Dialect
from logitlab.export.notation import COMPARISON, WHOLE, WIDTH, Code, comment, infix, numeral
from logitlab.export.steps import Step
from logitlab.expressions.nodes import Node

# Stands for the layout's line breaks until the end, so that those within a string get no margin.
BREAK = "\0"
OPERATORS = notation.OPERATORS | {
    "equal": ("=", COMPARISON),
    "both": ("AND", notation.AND),
    "either": ("OR", notation.OR),
}
TYPES = {"text": "TEXT", "boolean": "BOOLEAN"}


def as_select(description: Description, dialect: Dialect, table: str) -> str:
    _refuse_same_names(description.columns, dialect)
    writer, layers = _Writer(dialect), _layers(description.steps)
    source = ".".join(map(dialect.quoted, _parts(table))) + " AS t"
    clauses = []
    for number, carried in enumerate(_carried(layers, list(description.outputs.values())), 1):
        steps = layers[number - 1]
        if len(carried) + len(steps) > (dialect.most_columns or float("inf")):
            raise UserError(
                f"The model needs more than the {dialect.most_columns:,} columns that a SELECT may "
                f"have in {dialect.name}. Select fewer inputs, or export it to Python."
            )
        columns = _wrapped([dialect.quoted(name) for name in carried])
        columns += [writer.column(step.name, step.node, step.note) for step in steps]
        body = BREAK.join(filter(None, [_select(columns, source), dialect.fence]))
        source = f"model_step_{number}"
        clauses.append(f"{source} AS {_bracketed(body)}")
    outputs = [writer.column(name, node) for name, node in description.outputs.items()]
    lines = [comment("--", line) for line in [*description.heading, *_remarks(dialect)]]
    lines += ["WITH " + f",{BREAK}".join(clauses), _select(outputs, source), ""]
    return BREAK.join(lines).replace(BREAK, "\n")


def _remarks(dialect: Dialect) -> list[str]:
    fenced = [
        f"{dialect.fence} has each step worked out once for a row. An outer WHERE cannot pass it,",
        "so choose the rows in the table or view that this reads.",
    ]
    return [*(fenced if dialect.fence else []), *dialect.remarks]


def _parts(table: str) -> list[str]:
    """`schema.table`, where a part in double quotes may hold a dot."""
    if not all(parts := next(csv.reader([table], delimiter="."), [""])):
        raise UserError(f"{table!r} is no table's name, such as customers or crm.customers.")
    return parts


def _refuse_same_names(columns: list[str], dialect: Dialect) -> None:
    """The database would give one column's values for both."""
    seen: dict[bytes, str] = {}
    for name in columns:
        known_as = name.encode()[: dialect.longest_name]
        other = seen.setdefault(known_as.lower() if dialect.ignores_case else known_as, name)
        if other != name:
            raise UserError(
                f"{dialect.name} cannot tell the columns {other!r} and {name!r} apart. Rename one "
                "and train again, or export the model to Python."
            )


def _needs(node: Node) -> set[str]:
    return {part.value for part in node.walk() if part.op == "step"}


def _layers(steps: list[Step]) -> list[list[Step]]:
    depths, layers = dict[str, int](), defaultdict(list)
    for step in steps:
        depths[step.name] = 1 + max(map(depths.__getitem__, _needs(step.node)), default=0)
        layers[depths[step.name]].append(step)
    return [layers[depth] for depth in sorted(layers)]


def _carried(layers: list[list[Step]], outputs: list[Node]) -> list[list[str]]:
    """For each layer, the earlier steps that it must hand on."""
    needed, carried = set[str]().union(*map(_needs, outputs)), []
    for depth in reversed(range(len(layers))):
        earlier = (step.name for layer in layers[:depth] for step in layer)
        carried.append([name for name in earlier if name in needed])
        needed.update(*(_needs(step.node) for step in layers[depth]))
    return carried[::-1]


def _wrapped(names: list[str]) -> list[str]:
    lines: list[str] = []
    for name in names:
        if lines and len(lines[-1]) + len(name) < WIDTH:
            lines[-1] += f", {name}"
        else:
            lines.append(name)
    return lines


def _indented(text: str) -> str:
    return (BREAK + text).replace(BREAK, BREAK + "  ")


def _bracketed(text: str) -> str:
    return f"({_indented(text)}{BREAK})"


def _select(columns: list[str], source: str) -> str:
    return f"SELECT{_indented(f',{BREAK}'.join(columns))}{BREAK}FROM {source}"


@dataclass(frozen=True)
class _Writer:
    """A method `_name` writes the operation of that name."""

    dialect: Dialect

    def column(self, name: str, node: Node, note: str = "") -> str:
        text = f"{self.code(node).within(notation.OR)} AS {self.dialect.quoted(name)}"
        return comment("--", note) + BREAK + text if note else text

    def code(self, node: Node) -> Code:
        if method := getattr(self, f"_{node.op}", None):
            code: Code = method(node)
            return code
        if node.op.endswith("_cell"):
            op = node.op.removeprefix("utc_")
            return Code(self.dialect.applied(op, [self._cell(node).text]))
        args = list(map(self.code, node.args))
        if node.op in OPERATORS:
            return infix(*OPERATORS[node.op], *args)
        if node.op == "flushed" and node.op not in self.dialect.templates:
            return args[0]
        texts = [arg.text for arg in args]
        if node.op in ("substring", "right"):
            texts[1:] = map(self.whole, node.args[1:])
        return Code(self.dialect.applied(node.op, texts))

    def whole(self, position: Node) -> str:
        if position.op == "constant":
            return str(int(position.value))
        return self.dialect.applied("whole", [self.code(position).text])

    def literal(self, value: Any) -> Code:
        if isinstance(value, str):
            return Code(self.dialect.string(value))
        if isinstance(value, bool):
            return Code(str(value).upper())
        text = repr(value)
        # DuckDB reads a decimal exactly, and then may miss the nearest float of a long one.
        is_long = isinstance(value, float) and len(text.lstrip("-0.")) > 15 and "e" not in text
        return numeral(text + "e0" * is_long)

    def _constant(self, node: Node) -> Code:
        if node.value is None:
            return Code(self.dialect.written(exp.cast(exp.null(), TYPES.get(node.type, "DOUBLE"))))
        return self.literal(node.value)

    def _cell(self, node: Node) -> Code:
        # Without its table, SQLite would take an unknown column's name for a string.
        return Code(f"t.{self.dialect.quoted(node.value)}")

    def _step(self, node: Node) -> Code:
        return Code(self.dialect.quoted(node.value))

    def _negative(self, node: Node) -> Code:
        return Code("-" + self.code(node.args[0]).within(WHOLE), notation.SIGN)

    def _negate(self, node: Node) -> Code:
        (test,) = node.args
        if test.op == "equal":
            return infix("<>", COMPARISON, *map(self.code, test.args))
        return Code("NOT " + self.code(test).within(WHOLE), notation.NOT)

    def _is_null(self, node: Node) -> Code:
        return Code(f"{self.code(node.args[0]).within(notation.SUM)} IS NULL", COMPARISON)

    def _concat(self, node: Node) -> Code:
        return Code("({} || {})".format(*(self.code(arg).text for arg in node.args)))

    def _among(self, node: Node) -> Code:
        choices = ", ".join(self.literal(choice).text for choice in node.value)
        symbol, right = ("IN", f"({choices})") if len(node.value) > 1 else ("=", choices)
        return infix(symbol, COMPARISON, self.code(node.args[0]), Code(right))

    def _greatest(self, node: Node) -> Code:
        name = node.op.upper()
        if self.dialect.name == "sqlite":
            name = {"GREATEST": "MAX", "LEAST": "MIN"}[name]
        return Code(f"{name}({', '.join(self.code(arg).text for arg in node.args)})")

    _least = _greatest

    def _case(self, node: Node) -> Code:
        *branches, default = (self.code(arg).text for arg in node.args)
        lines = [
            f"WHEN {test} THEN {result}"
            for test, result in zip(branches[::2], branches[1::2], strict=True)
        ]
        if node.args[-1].op != "constant" or node.args[-1].value is not None:
            lines.append(f"ELSE {default}")
        if len(lines) <= 2 and sum(map(len, lines)) < WIDTH:
            return Code(f"CASE {' '.join(lines)} END")
        return Code(f"CASE{_indented(BREAK.join(lines))}{BREAK}END")

    def _sum(self, node: Node) -> Code:
        lines: list[str] = []
        for place, part in enumerate(node.args):
            if part.op == "noted":
                lines.append(comment("--", part.value))
                (part,) = part.args
            code = self.code(part)
            # The first is a float, or SQL would add exact decimals, which it may round.
            first = self.dialect.applied("double", [code.text])
            lines.append(f"+ {code.within(notation.PRODUCT)}" if place else first)
        return Code(_bracketed(BREAK.join(lines)))
