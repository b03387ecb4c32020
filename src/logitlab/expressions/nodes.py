"""The tree of an expression, and short ways to write one."""

from dataclasses import dataclass
from typing import Any, Literal

from logitlab.expressions.operations import OPERATIONS

# A date is held as seconds since 1970, and a time as seconds since midnight.
Type = Literal["number", "text", "date", "time", "boolean"]
DAY = 86_400


@dataclass(frozen=True, eq=False)
class Node:
    """An operation on `args`. `value` is a column's name, a constant, or the choices of `among`.

    One node may serve several others, so nodes are told apart by identity.
    """

    op: str
    type: Type
    args: tuple[Node, ...] = ()
    value: Any = None

    def walk(self) -> list[Node]:
        """Every node once, each after its arguments."""
        done: dict[Node, None] = {}
        waiting = [(self, False)]
        while waiting:
            node, is_ready = waiting.pop()
            if is_ready:
                done[node] = None
            elif node not in done:
                waiting += [(node, True), *((arg, False) for arg in reversed(node.args))]
        return list(done)

    def __add__(self, other: Node | float) -> Node:
        return call("add", self, other)

    def __sub__(self, other: Node | float) -> Node:
        return call("subtract", self, other)

    def __mul__(self, other: Node | float) -> Node:
        return call("multiply", self, other)

    def __neg__(self) -> Node:
        return call("negative", self)

    def __truediv__(self, other: Node | float) -> Node:
        """Missing where the divisor is 0."""
        divisor = node_of(other)
        if not _is_never_zero(divisor):
            divisor = call("nullif", divisor, 0.0)
        return call("divide", self, divisor)

    def __mod__(self, period: float) -> Node:
        """From 0 up to `period`, also for a negative number."""
        return self - call("floor", self / period) * period


Operand = Node | float | str | bool


def _is_never_zero(node: Node) -> bool:
    if node.op == "nullif":
        return node.args[1].op == "constant" and node.args[1].value == 0
    return node.op == "constant" and bool(node.value)


def node_of(value: Operand) -> Node:
    if isinstance(value, Node):
        return value
    if isinstance(value, bool):
        return Node("constant", "boolean", value=value)
    if isinstance(value, str):
        return Node("constant", "text", value=value)
    return Node("constant", "number", value=float(value))


def null(kind: Type) -> Node:
    return Node("constant", kind)


def call(op: str, *args: Operand) -> Node:
    nodes = tuple(map(node_of, args))
    return Node(op, OPERATIONS[op].gives or nodes[-1].type, nodes)


def when(condition: Node, then: Operand, otherwise: Operand | None = None) -> Node:
    return call(
        "case", condition, then, null(node_of(then).type) if otherwise is None else otherwise
    )


def among(node: Node, choices: tuple[float | str, ...]) -> Node:
    return Node("among", "boolean", (node,), choices)
