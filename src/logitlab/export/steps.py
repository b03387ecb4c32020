"""Named steps, each an expression of a row's cells and of earlier steps.

Beside the operations of `logitlab.expressions`, a step may use:

- `step`: an earlier step's value.
- `cell`, `number_cell`, `text_cell`, `date_cell`, `utc_date_cell`, `time_cell`: a row's cell.
- `stripped`, `tidied`, `unpadded`, `finite`: as in `runtime`.
- `sum` of any number of arguments; and `noted`, which is its argument with a comment.
- `double` and `flushed`, which change nothing but keep SQL's arithmetic like NumPy's.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import count

from logitlab.expressions.evaluation import folded
from logitlab.expressions.nodes import Node, Operand, node_of
from logitlab.expressions.operations import OPERATIONS

MOST_DEPTH = 10  # SQLite's parser holds a hundred open brackets and keywords
CHAINED = ("add", "subtract", "multiply", "concat", "both", "either")


@dataclass(frozen=True)
class Step:
    """A value that is worked out once for a row."""

    name: str  # of ASCII letters, digits and inner underscores, so it is a name in any language
    node: Node
    note: str = ""


class Steps:
    """Collects steps, and keeps their names apart."""

    def __init__(self) -> None:
        self.by_name: dict[str, Step] = {}

    def add(self, name: str, node: Node, note: str = "") -> Node:
        """Gives what later steps use for it."""
        if node.op == "step":
            return node
        plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
        stem = re.sub(r"[^a-z0-9]+", "_", plain)[:40].strip("_")
        stem = stem if stem[:1].isalpha() else f"x{stem}"
        numbered = (f"{stem}_{number}" if number > 1 else stem for number in count(1))
        free = next(candidate for candidate in numbered if candidate not in self.by_name)
        self.by_name[free] = Step(free, node, note)
        return Node("step", node.type, value=free)

    def inlined(self, name: str, expression: Node, column: Callable[[Node], Node]) -> Node:
        """`expression` with `column` for its columns. What it uses twice, and what lies too deep,
        become steps, so that the text grows only as the expression does."""
        nodes = expression.walk()
        uses = Counter(arg for node in nodes for arg in node.args)
        written: dict[Node, Node] = {}
        depths: dict[Node, float] = {}
        for node in nodes:
            if node.op == "column":
                written[node] = column(node)
                continue
            new = _simplified(replace(node, args=tuple(written[arg] for arg in node.args)))
            depth = _depth(new, depths)
            is_movable = new.args and not OPERATIONS[node.op].is_partial
            if is_movable and (uses[node] > 1 or depth > MOST_DEPTH):
                written[node] = self.add(f"{name}_part", new)
            else:
                written[node], depths[new] = new, depth
        return written[expression]


def applied(op: str, first: Operand, *others: Operand, value: str | None = None) -> Node:
    """One of the steps' own operations, which have the type of their first argument."""
    args = tuple(map(node_of, (first, *others)))
    return Node(op, args[0].type, args, value)


def _simplified(node: Node) -> Node:
    if node.args and all(arg.op == "constant" for arg in node.args):
        return folded(node)
    results = [*node.args[1::2], *node.args[-1:]]
    is_numeric_case = node.op == "case" and node.type not in ("text", "boolean")
    if is_numeric_case and all(result.op == "constant" for result in results):
        return applied("double", node)  # SQL would take them for exact decimals
    return node


def _depth(node: Node, depths: dict[Node, float]) -> float:
    """A chain such as `a + b + c` needs no brackets, so it may be longer."""
    args = node.args[0].args if node.op == "double" else node.args
    steps_down = [0.2 if node.op in CHAINED else 1.0, *[1.0] * len(args)]
    below = zip(args, steps_down, strict=False)
    return max((depths.get(arg, 0.0) + step_down for arg, step_down in below), default=0.0)
