"""An expression's value in every row."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from logitlab.expressions import scalar
from logitlab.expressions.nodes import Node
from logitlab.expressions.operations import OPERATIONS

# Floats with NaN for a missing value; or, for text, objects with None.
Values = NDArray[Any]
ROWS_AT_ONCE = 16_384  # every node's values are held, so a long expression needs room for few rows


def evaluate(expression: Node, column: Callable[[Node], Values]) -> Values:
    """`column` gives a column's values. The result of constants alone has one row."""
    nodes = expression.walk()
    columns = {node: column(node) for node in nodes if node.op == "column"}
    rows = max(map(len, columns.values()), default=1)
    pieces = []
    for start in range(0, rows or 1, ROWS_AT_ONCE):
        values = {node: cells[start : start + ROWS_AT_ONCE] for node, cells in columns.items()}
        with np.errstate(all="ignore"):
            for node in nodes:
                if node not in columns:
                    values[node] = _applied(node, [values[arg] for arg in node.args])
        pieces.append(values[expression])
    result = np.concatenate(pieces)
    return result if expression.type == "text" else np.where(np.isinf(result), np.nan, result)


def folded(node: Node) -> Node:
    """An expression without columns, as its result."""
    (value,) = evaluate(node, lambda _: np.empty(0)).tolist()
    if value != value:
        value = None
    is_truth = node.type == "boolean" and value is not None
    return Node("constant", node.type, value=bool(value) if is_truth else value)


def _applied(node: Node, args: list[Values]) -> Values:
    dtype = object if node.type == "text" else float
    if node.op == "constant":
        return np.array([node.value], dtype)
    if node.op == "case":
        return np.select([test == 1 for test in args[:-1:2]], args[1::2], args[-1])
    vector = OPERATIONS[node.op].vector
    if vector and all(arg.type != "text" for arg in node.args):
        return np.asarray(vector(*args), float)
    # Text repeats itself, so each distinct row is worked out once.
    function = cache(
        (lambda cell: scalar.among(cell, node.value))
        if node.op == "among"
        else getattr(scalar, node.op)
    )
    gap = np.array(None)
    cells = (np.where(arg != arg, gap, arg).tolist() for arg in np.broadcast_arrays(*args))
    return np.array(list(map(function, *cells, strict=True)), dtype)
