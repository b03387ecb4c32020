"""From SQL, which sqlglot parses, to the listed operations. Anything else is refused by name."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from logitlab.errors import UserError
from logitlab.expressions import functions
from logitlab.expressions.conversions import NULL, alike, typed
from logitlab.expressions.evaluation import folded
from logitlab.expressions.nodes import DAY, Node, Type, among, call, node_of

MOST_CHARACTERS = 10_000
COMPARISONS = {
    "eq": "equal",
    "neq": "equal",
    "lt": "less",
    "gt": "greater",
    "lte": "at_most",
    "gte": "at_least",
}
SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": DAY, "week": 7 * DAY}
# Options that change what an operation means, and that nothing here follows.
OPTIONS = ("position", "symmetric", "collation", "format", "query", "unnest", "field", "zone")


def parse(text: str, column: Callable[[str], Node]) -> Node:
    """`column` gives what a name stands for."""
    if len(text) > MOST_CHARACTERS:
        raise UserError(f"it is longer than {MOST_CHARACTERS:,} characters.")
    logging.getLogger("sqlglot").setLevel(logging.ERROR)
    try:
        return _Reader(column).node(_statement(text))
    except RecursionError:
        raise UserError("it is nested too deeply. Derive a part of it as a column.") from None


def _statement(text: str) -> exp.Expr:
    try:
        statements = sqlglot.parse(text, read="duckdb")
    # sqlglot lets some calls with too few arguments fail in their own way.
    except (SqlglotError, LookupError, AttributeError, TypeError, ValueError) as error:
        if isinstance(error.__cause__, RecursionError):
            raise error.__cause__ from None
        (problem, *_) = getattr(error, "errors", None) or [{"highlight": text[-20:]}]
        raise UserError(
            f"it is no valid SQL near {problem['highlight']!r}. Put text in 'single quotes', and a "
            'name with spaces in "double quotes".'
        ) from None
    if len(statements) != 1 or statements[0] is None:
        raise UserError("it must be one expression.")
    return statements[0]


def _shown(tree: exp.Expr) -> str:
    return tree.sql("duckdb", unsupported_level=sqlglot.ErrorLevel.IGNORE)[:60]


def _unknown(tree: exp.Expr) -> UserError:
    if isinstance(tree, exp.Alias):
        return UserError(
            f'{tree.alias!r} follows without an operator. Put a name with spaces in "double '
            'quotes".'
        )
    return UserError(
        f"{_shown(tree)} is not among the operations that logitlab knows: arithmetic, "
        "comparisons, CASE, and common functions of numbers, text and dates."
    )


def _is_rounded(tree: exp.Expr) -> bool:
    rounding = (exp.Floor, exp.Ceil, exp.Round, exp.Trunc)
    return isinstance(tree, rounding) and not tree.args.get("decimals")


def _compared(key: str, left: Node, right: Node) -> Node:
    left, right = alike([left, right])
    if key not in ("eq", "neq"):
        if left.type == "text":
            raise UserError("text can be equal or not, but databases disagree on its order.")
        if left.type == "boolean":
            left, right = typed(left, "number"), typed(right, "number")
    holds = call(COMPARISONS[key], left, right)
    return call("negate", holds) if key == "neq" else holds


@dataclass(frozen=True)
class _Reader:
    """A method `_name` reads sqlglot's node of that name."""

    column: Callable[[str], Node]

    def node(self, tree: Any) -> Node:
        if any(tree.args.get(option) for option in OPTIONS):
            raise _unknown(tree)
        if tree.key in COMPARISONS:
            node = _compared(tree.key, *self.nodes(tree.this, tree.expression))
        else:
            node = getattr(self, f"_{tree.key}", self.function)(tree)
        if tree.args.get("negate"):
            node = call("negate", node)
        # So that `-1` and `12 * 7` count as plain values.
        return folded(node) if node.args and not tree.find(exp.Column) else node

    def nodes(self, *trees: Any) -> list[Node]:
        return list(map(self.node, trees))

    def of(self, tree: Any, kind: Type) -> Node:
        return typed(self.node(tree), kind)

    def moment(self, tree: Any) -> Node:
        node = self.node(tree)
        return node if node.type == "time" else typed(node, "date")

    def function(self, tree: exp.Expr) -> Node:
        name = tree.name.lower() if isinstance(tree, exp.Anonymous) else tree.key
        if name not in functions.FUNCTIONS:
            raise _unknown(tree)
        signature, build = functions.FUNCTIONS[name]
        kinds: Sequence[Any] = signature.replace("!", "").split()
        slots = [*map(tree.args.get, tree.arg_types), *tree.expressions]
        given = [slot for slot in slots if isinstance(slot, exp.Expr)]
        if not signature.count("!") <= len(given) <= len(kinds):
            raise UserError(f"{_shown(tree)} has the wrong number of arguments.")
        return build(
            *(
                self.moment(arg) if kind == "moment" else self.of(arg, kind)
                for arg, kind in zip(given, kinds, strict=False)
            )
        )

    def _column(self, tree: exp.Column) -> Node:
        return self.column(".".join(part.name for part in tree.parts))

    def _literal(self, tree: exp.Literal) -> Node:
        return typed(node_of(tree.this), "text" if tree.is_string else "number")

    def _boolean(self, tree: exp.Boolean) -> Node:
        return node_of(bool(tree.this))

    def _null(self, tree: exp.Null) -> Node:
        return NULL

    def _paren(self, tree: exp.Paren) -> Node:
        return self.node(tree.this)

    def _add(self, tree: exp.Add) -> Node:
        if isinstance(tree.expression, exp.Interval):
            return functions.shifted(self.of(tree.this, "date"), self.seconds(tree.expression))
        left, right = self.node(tree.this), self.node(tree.expression)
        if "date" in (left.type, right.type):
            date, days = (left, right) if left.type == "date" else (right, left)
            return functions.shifted(date, typed(days, "number") * DAY)
        return typed(left, "number") + typed(right, "number")

    def _sub(self, tree: exp.Sub) -> Node:
        if isinstance(tree.expression, exp.Interval):
            return functions.shifted(self.of(tree.this, "date"), -self.seconds(tree.expression))
        left, right = self.node(tree.this), self.node(tree.expression)
        if left.type == "date" and right.type == "number" and right is not NULL:
            return functions.shifted(left, right * -DAY)
        if "date" in (left.type, right.type):
            return (typed(left, "date") - typed(right, "date")) / DAY
        return typed(left, "number") - typed(right, "number")

    def seconds(self, tree: exp.Interval) -> Node:
        if not (length := SECONDS.get(tree.text("unit").lower().removesuffix("s"))):
            raise UserError(f"{_shown(tree)} has no fixed length. Count in days, hours or minutes.")
        return self.of(tree.this, "number") * length

    def _between(self, tree: exp.Between) -> Node:
        value, low, high = self.nodes(tree.this, tree.args["low"], tree.args["high"])
        return call("both", _compared("gte", value, low), _compared("lte", value, high))

    def _in(self, tree: exp.In) -> Node:
        value, *choices = alike(self.nodes(tree.this, *tree.expressions))
        if not choices or any(node.op != "constant" or node.value is None for node in choices):
            raise UserError("IN needs a list of plain values, such as ('a', 'b').")
        return among(value, tuple(choice.value for choice in choices))

    def _is(self, tree: exp.Is) -> Node:
        if isinstance(tree.expression, exp.Null):
            return call("is_null", self.node(tree.this))
        sides = (self.of(side, "boolean") for side in (tree.this, tree.expression))
        return call("coalesce", call("equal", *sides), False)

    def _nullsafeeq(self, tree: exp.NullSafeEQ | exp.NullSafeNEQ) -> Node:
        left, right = alike(self.nodes(tree.this, tree.expression))
        both_missing = call("both", call("is_null", left), call("is_null", right))
        return call("coalesce", call("equal", left, right), both_missing)

    def _nullsafeneq(self, tree: exp.NullSafeNEQ) -> Node:
        return call("negate", self._nullsafeeq(tree))

    def _like(self, tree: exp.Like | exp.ILike) -> Node:
        text, pattern = self.of(tree.this, "text"), self.of(tree.expression, "text")
        return functions.like(text, pattern, any_case=isinstance(tree, exp.ILike))

    _ilike = _like

    def _case(self, tree: exp.Case) -> Node:
        branches, subject = tree.args["ifs"], tree.this and self.node(tree.this)
        tests = [
            _compared("eq", subject, self.node(branch.this))
            if subject
            else self.of(branch.this, "boolean")
            for branch in branches
        ]
        return self.chosen(
            tests, [branch.args["true"] for branch in branches], tree.args.get("default")
        )

    def _if(self, tree: exp.If) -> Node:
        test = self.of(tree.this, "boolean")
        return self.chosen([test], [tree.args["true"]], tree.args.get("false"))

    def chosen(self, tests: list[Node], results: list[Any], default: Any) -> Node:
        *nodes, otherwise = alike(self.nodes(*results, default or exp.Null()))
        branches = (node for branch in zip(tests, nodes, strict=True) for node in branch)
        return call("case", *branches, otherwise)

    def _coalesce(self, tree: exp.Coalesce) -> Node:
        nodes = alike(self.nodes(tree.this, *tree.expressions))
        return reduce(lambda a, b: call("coalesce", a, b), nodes)

    def _least(self, tree: exp.Least | exp.Greatest) -> Node:
        nodes = alike(self.nodes(tree.this, *tree.expressions))
        return functions.extreme(nodes, least=isinstance(tree, exp.Least))

    _greatest = _least

    def _nullif(self, tree: exp.Nullif) -> Node:
        return call("nullif", *alike(self.nodes(tree.this, tree.expression)))

    def _concat(self, tree: exp.Concat) -> Node:
        pieces = (call("coalesce", self.of(piece, "text"), "") for piece in tree.expressions)
        return reduce(lambda a, b: call("concat", a, b), pieces)

    def _cast(self, tree: exp.Cast) -> Node:
        node, to = self.node(tree.this), tree.to
        if to.is_type(*exp.DataType.INTEGER_TYPES):
            if node.type != "boolean" and not _is_rounded(tree.this.unnest()):
                raise UserError("databases round differently in a cast. Use round() or floor().")
            return typed(node, "number")
        if to.is_type("double", "float"):
            return typed(node, "number")
        if to.is_type(*exp.DataType.TEXT_TYPES):
            return typed(node, "text")
        if to.is_type("date"):
            return functions.midnight(typed(node, "date"))
        if to.is_type("timestamp", "timestampntz", "datetime"):
            return typed(node, "date")
        if to.is_type("time"):
            return typed(node, "time")
        raise UserError(f"logitlab has no cast to {_shown(to)}.")

    def _extract(self, tree: exp.Extract) -> Node:
        return functions.date_part(tree.this.name, self.moment(tree.expression))

    def _datediff(self, tree: exp.DateDiff) -> Node:
        start, end = self.of(tree.expression, "date"), self.of(tree.this, "date")
        return functions.date_diff(tree.text("unit"), start, end)

    def _timestamptrunc(self, tree: exp.TimestampTrunc | exp.DateTrunc) -> Node:
        return functions.date_trunc(tree.text("unit"), self.of(tree.this, "date"))

    _datetrunc = _timestamptrunc

    def _tsordstodate(self, tree: exp.TsOrDsToDate) -> Node:
        return self.of(tree.this, "date")

    def _log(self, tree: exp.Log) -> Node:
        given = [self.of(member, "number") for member in (tree.this, tree.expression) if member]
        return functions.logarithm(given[-1], given[0] if len(given) > 1 else node_of(10))
