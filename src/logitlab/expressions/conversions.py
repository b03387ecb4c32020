"""Giving a node the type that its place in an expression needs."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, date, datetime, time

from logitlab.errors import UserError
from logitlab.expressions.nodes import Node, Type, call, null

NAMES: dict[Type, str] = {
    "number": "a number",
    "text": "text",
    "date": "a date",
    "time": "a time of day",
    "boolean": "true or false",
}
EXAMPLES = {"number": " within ±1e300", "date": " like '2024-12-31'", "time": " like '09:30'"}
NULL = Node("constant", "number")  # until its neighbours give it a type
LARGEST = 1e300
# A column's cells can be read as another type: `left(zip, 2)` takes the text of a number.
READ_AGAIN = {("number", "text"), ("text", "number"), ("text", "date")}


def typed(node: Node, kind: Type) -> Node:
    """`node` as `kind`, where that needs no guess."""
    if node is NULL:
        return null(kind)
    if kind == node.type:
        return node
    if (node.type, kind) == ("boolean", "number"):
        return call("case", node, 1.0, call("negate", node), 0.0, null("number"))
    if (node.type, kind) == ("time", "number"):
        return node * 1.0
    if node.op == "column" and (node.type, kind) in READ_AGAIN:
        return replace(node, type=kind)
    if node.op == "constant" and node.type == "text" and node.value is not None:
        return Node("constant", kind, value=_meaning(node.value, kind))
    is_named = node.op in ("column", "constant")
    what = repr(node.value) if is_named else "a part of it"
    example = EXAMPLES[kind] if node.op == "constant" and kind in ("date", "time") else ""
    raise UserError(f"{what} is {NAMES[node.type]}, where {NAMES[kind]}{example} is needed.")


def _meaning(text: str, kind: Type) -> float | bool:
    with suppress(ValueError, KeyError):
        if kind == "boolean":
            return {"true": True, "false": False}[text.lower()]
        if kind == "date":
            return datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp()
        if kind == "time":
            return datetime.combine(date(1970, 1, 1), time.fromisoformat(text), UTC).timestamp()
        if abs(float(text)) <= LARGEST:
            return float(text)
    raise UserError(f"{text!r} is not {NAMES[kind]}{EXAMPLES.get(kind, '')}.")


def alike(nodes: Sequence[Node]) -> list[Node]:
    """All as one type. As in SQL, text gives way: `signup > '2024-01-01'` compares dates."""
    kinds = {node.type for node in nodes if node is not NULL}
    order: list[Type] = ["date", "time", "number", "boolean", "text"]
    kind = next((kind for kind in order if kind in kinds), None)
    return [typed(node, kind) for node in nodes] if kind else list(nodes)
