"""From SQL, which sqlglot parses, to the listed operations. Anything else is refused by name."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import reduce
from itertools import islice
from typing import Any

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from logitlab.errors import UserError
from logitlab.expressions import functions
from logitlab.expressions.nodes import Node, Type, call, node_of, null, when

MOST_CHARACTERS, MOST_NODES = 10_000, 20_000
NAMES: dict[Type, str] = {
    "number": "a number",
    "text": "text",
    "date": "a date",
    "boolean": "true or false",
}
NULL = Node("null", "number")  # until its neighbours give it a type
COMPARISONS: dict[type, Callable[[Node, Node], Node]] = {
    exp.EQ: lambda a, b: call("equal", a, b),
    exp.NEQ: lambda a, b: call("negate", call("equal", a, b)),
    exp.LT: lambda a, b: call("less", a, b),
    exp.GT: lambda a, b: call("less", b, a),
    exp.LTE: lambda a, b: call("at_most", a, b),
    exp.GTE: lambda a, b: call("at_most", b, a),
}


def parse(text: str, column: Callable[[str], Node]) -> Node:
    """`column` gives what a name stands for."""
    if len(text) > MOST_CHARACTERS:
        raise UserError(f"it is longer than {MOST_CHARACTERS:,} characters.")
    logging.getLogger("sqlglot").setLevel(logging.ERROR)
    try:
        statements = sqlglot.parse(text, read="duckdb")
        if len(statements) != 1 or statements[0] is None:
            raise UserError("it must be one expression.")
        node = typed(_Reader(column).node(statements[0]))
        if next(islice(node.walk(), MOST_NODES, None), None):
            raise RecursionError
    except SqlglotError as error:
        (problem, *_) = getattr(error, "errors", None) or [{"highlight": text[-20:]}]
        raise UserError(
            f"it is no valid SQL near {problem['highlight']!r}. Put text in 'single quotes', and a "
            'name with spaces in "double quotes".'
        ) from None
    except RecursionError:
        raise UserError("it is nested too deeply.") from None
    return node


def typed(node: Node, kind: Type | None = None) -> Node:
    """`node` as `kind`, where that needs no guess."""
    if node is NULL:
        return null(kind or "number")
    if kind in (None, node.type):
        return node
    if (node.type, kind) == ("boolean", "number"):
        return when(node, 1.0, when(call("negate", node), 0.0))
    if node.op == "column" and kind in ("text", "number") and node.type != "date":
        return replace(node, type=kind)  # the cells are read again, as that
    if node.op == "constant" and (node.type, kind) == ("text", "date") and node.value:
        try:
            moment = datetime.fromisoformat(node.value).replace(tzinfo=None)
        except ValueError:
            raise UserError(f"{node.value!r} is no date like '2024-12-31'.") from None
        return Node("constant", "date", value=(moment - datetime(1970, 1, 1)).total_seconds())
    what = repr(node.value) if node.op in ("column", "constant") else "a part of it"
    raise UserError(f"{what} is {NAMES[node.type]}, where {NAMES[kind or 'number']} is needed.")


def alike(nodes: Sequence[Node]) -> list[Node]:
    """All as one type. A column gives way to a constant: `zip = '02134'` compares text."""
    known = sorted(
        (node for node in nodes if node is not NULL), key=lambda node: node.op == "column"
    )
    kinds = [node.type for node in known] or ["number"]
    kind: Type = "date" if "date" in kinds else kinds[0]
    kind = "number" if kind == "boolean" and "number" in kinds else kind
    return [typed(node, kind) for node in nodes]


def _unknown(tree: exp.Expr) -> UserError:
    return UserError(
        f"{tree.sql('duckdb')[:60]} is not among the operations that logitlab knows: arithmetic, "
        "comparisons, CASE, and common functions of numbers, text and dates."
    )


@dataclass(frozen=True)
class _Reader:
    column: Callable[[str], Node]

    def node(self, tree: Any) -> Node:
        kind = type(tree)
        if any(tree.args.get(option) for option in ("position", "symmetric", "collation")):
            raise _unknown(tree)
        if kind in COMPARISONS:
            return self._compare(kind, tree.this, tree.expression)
        if method := getattr(self, f"_{tree.key}", None):
            node: Node = method(tree)
            return node
        name = tree.name.lower() if isinstance(tree, exp.Anonymous) else tree.key
        if name not in functions.FUNCTIONS:
            raise _unknown(tree)
        kinds, build = functions.FUNCTIONS[name]
        slots = tree.expressions or map(tree.args.get, tree.arg_types)
        given = [slot for slot in slots if isinstance(slot, exp.Expr)]
        if not kinds.count("!") <= len(given) <= len(kinds.replace("!", "").split()):
            raise UserError(f"{tree.sql('duckdb')[:60]} has the wrong number of arguments.")
        wanted: Any = kinds.replace("!", "").split()
        return build(*(self.of(arg, kind) for arg, kind in zip(given, wanted, strict=False)))

    def of(self, tree: Any, kind: Type) -> Node:
        return typed(self.node(tree), kind)

    def _column(self, tree: exp.Column) -> Node:
        return self.column(".".join(part.name for part in tree.parts))

    def _literal(self, tree: exp.Literal) -> Node:
        if not tree.is_string and abs(float(tree.this)) > 1e300:
            raise UserError(f"{tree.this} is too large.")
        return node_of(tree.this if tree.is_string else float(tree.this))

    def _boolean(self, tree: exp.Boolean) -> Node:
        return node_of(bool(tree.this))

    def _null(self, tree: exp.Null) -> Node:
        return NULL

    def _paren(self, tree: exp.Paren) -> Node:
        return self.node(tree.this)

    def _sub(self, tree: exp.Sub) -> Node:
        a, b = self.node(tree.this), self.node(tree.expression)
        if "date" in (a.type, b.type):
            return functions.days_between(typed(b, "date"), typed(a, "date"))
        return typed(a, "number") - typed(b, "number")

    def _compare(self, kind: type, left: Any, right: Any) -> Node:
        a, b = alike([self.node(left), self.node(right)])
        if a.type == "text" and kind not in (exp.EQ, exp.NEQ):
            raise UserError("text can be equal or not, but databases disagree on its order.")
        return COMPARISONS[kind](*map(functions.comparable, (a, b)))

    def _between(self, tree: exp.Between) -> Node:
        low = self._compare(exp.GTE, tree.this, tree.args["low"])
        return call("both", low, self._compare(exp.LTE, tree.this, tree.args["high"]))

    def _in(self, tree: exp.In) -> Node:
        value, *choices = alike([self.node(member) for member in [tree.this, *tree.expressions]])
        if not choices or any(
            choice.op != "constant" or choice.value is None for choice in choices
        ):
            raise UserError("IN needs a list of plain values, such as ('a', 'b').")
        return call("among", *map(functions.comparable, (value, *choices)))

    def _is(self, tree: exp.Is) -> Node:
        if isinstance(tree.expression, exp.Null):
            holds = call("is_null", typed(self.node(tree.this)))
        else:
            sides = (self.of(side, "boolean") for side in (tree.this, tree.expression))
            holds = call("coalesce", call("equal", *sides), False)
        return call("negate", holds) if tree.args.get("negate") else holds

    def _like(self, tree: exp.Like | exp.ILike) -> Node:
        text, pattern = self.of(tree.this, "text"), self.of(tree.expression, "text")
        holds = functions.like(text, pattern, any_case=isinstance(tree, exp.ILike))
        return call("negate", holds) if tree.args.get("negate") else holds

    _ilike = _like

    def _case(self, tree: exp.Case) -> Node:
        branches = tree.args["ifs"]
        tests = [
            self._compare(exp.EQ, tree.this, branch.this)
            if tree.this
            else self.of(branch.this, "boolean")
            for branch in branches
        ]
        trees = [
            *(branch.args["true"] for branch in branches),
            tree.args.get("default") or exp.Null(),
        ]
        *results, node = alike(list(map(self.node, trees)))
        for test, result in zip(tests[::-1], results[::-1], strict=True):
            node = when(test, result, node)
        return node

    def _if(self, tree: exp.If) -> Node:
        return self._case(exp.Case(ifs=[tree], default=tree.args.get("false")))

    def _coalesce(self, tree: exp.Coalesce | exp.Least | exp.Greatest) -> Node:
        nodes = alike([self.node(member) for member in tree.iter_expressions()])
        if isinstance(tree, exp.Coalesce):
            return reduce(lambda a, b: call("coalesce", a, b), nodes)
        return functions.extreme(nodes, least=isinstance(tree, exp.Least))

    _least = _greatest = _coalesce

    def _nullif(self, tree: exp.Nullif) -> Node:
        return call("nullif", *alike([self.node(tree.this), self.node(tree.expression)]))

    def _concat(self, tree: exp.Concat) -> Node:
        pieces = (call("coalesce", self.of(piece, "text"), "") for piece in tree.expressions)
        return reduce(lambda a, b: call("concat", a, b), pieces)

    def _cast(self, tree: exp.Cast) -> Node:
        node, to = self.node(tree.this), tree.to
        if to.is_type(*exp.DataType.INTEGER_TYPES):
            if node.type == "number":
                raise UserError("databases round differently in a cast. Use round() or floor().")
            return typed(node, "number")
        if to.is_type("double", "float"):
            return typed(node, "number")
        if to.is_type(*exp.DataType.TEXT_TYPES):
            return typed(node, "text")
        is_whole_day = to.is_type("date") and node.op == "constant"
        if is_whole_day or to.is_type("timestamp", "timestampntz", "datetime"):
            return typed(node, "date")
        raise UserError(f"logitlab has no cast of this to {to.sql('duckdb')}.")

    def _extract(self, tree: exp.Extract) -> Node:
        return functions.date_part(tree.this.name, self.of(tree.expression, "date"))

    def _datediff(self, tree: exp.DateDiff) -> Node:
        start, end = self.of(tree.expression, "date"), self.of(tree.this, "date")
        return functions.date_diff(tree.text("unit"), start, end)

    def _tsordstodate(self, tree: exp.TsOrDsToDate) -> Node:
        return self.of(tree.this, "date")

    def _log(self, tree: exp.Log) -> Node:
        given = [self.of(member, "number") for member in (tree.this, tree.expression) if member]
        return functions.logarithm(given[-1], given[0] if len(given) > 1 else node_of(10))
