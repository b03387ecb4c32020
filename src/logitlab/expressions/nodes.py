"""The tree of an expression, and short ways to write one."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from logitlab.expressions.operations import OPERATIONS

Type = Literal["number", "text", "date", "boolean"]
DAY = 86_400


@dataclass(frozen=True)
class Node:
    """An operation on `args`; or a `column` or a `constant`, which `value` names or holds."""

    op: str
    type: Type
    args: "tuple[Node, ...]" = ()
    value: Any = None

    def walk(self) -> "Iterator[Node]":
        yield self
        for arg in self.args:
            yield from arg.walk()

    def __add__(self, other: "Node | float") -> "Node":
        return call("add", self, other)

    def __sub__(self, other: "Node | float") -> "Node":
        return call("subtract", self, other)

    def __mul__(self, other: "Node | float") -> "Node":
        return call("multiply", self, other)

    def __truediv__(self, other: "Node | float") -> "Node":
        """Missing where the divisor is 0."""
        divisor = node_of(other)
        if not (divisor.op == "constant" and divisor.value):
            divisor = call("nullif", divisor, 0.0)
        return call("divide", self, divisor)

    def __mod__(self, period: float) -> "Node":
        """From 0 up to `period`, also for a negative number."""
        return self - call("floor", self / period) * period


def node_of(value: Node | float | str | bool) -> Node:
    if isinstance(value, Node):
        return value
    if isinstance(value, bool):
        return Node("constant", "boolean", value=value)
    if isinstance(value, str):
        return Node("constant", "text", value=value)
    return Node("constant", "number", value=float(value))


def null(kind: Type) -> Node:
    return Node("constant", kind)


def call(op: str, *args: Node | float | str | bool) -> Node:
    nodes = tuple(map(node_of, args))
    return Node(op, OPERATIONS[op].gives or nodes[-1].type, nodes)


def when(
    condition: Node, then: Node | float | str, otherwise: Node | float | str | None = None
) -> Node:
    return call(
        "choose", condition, then, null(node_of(then).type) if otherwise is None else otherwise
    )
