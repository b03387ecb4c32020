"""An expression's value in every row."""

from collections.abc import Callable
from itertools import starmap
from typing import Any

import numpy as np
from numpy.typing import NDArray

from logitlab.expressions import scalar
from logitlab.expressions.nodes import Node
from logitlab.expressions.operations import OPERATIONS

# Floats with NaN for a missing value; or, for text, objects with None.
Values = NDArray[Any]


def evaluate(node: Node, column: Callable[[Node], Values]) -> Values:
    """`column` gives a column's values. The result of constants alone has one row."""
    with np.errstate(all="ignore"):
        values = _values(node, column)
    return values if node.type == "text" else np.where(np.isinf(values), np.nan, values)


def _values(node: Node, column: Callable[[Node], Values]) -> Values:
    kind = object if node.type == "text" else float
    if node.op == "column":
        return column(node)
    if node.op == "constant":
        return np.array([node.value], kind)
    args = [_values(arg, column) for arg in node.args]
    if node.op == "choose":
        return np.where(args[0] == 1, args[1], args[2])
    vector = OPERATIONS[node.op].vector
    if vector and all(arg.type != "text" for arg in node.args):
        return np.asarray(vector(*args), float)
    cells = (np.where(arg != arg, None, arg).tolist() for arg in np.broadcast_arrays(*args))
    return np.array(list(starmap(getattr(scalar, node.op), zip(*cells, strict=True))), kind)
