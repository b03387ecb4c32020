"""SQL's functions, written in the listed operations. Outside its domain, each gives NULL."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from logitlab.errors import UserError, suggestion
from logitlab.expressions.nodes import DAY, Node, call, node_of, null, when

BEYOND = 1e308  # stands in for a missing number, and is more than any other
MOST_EXPONENT = 700.0
DAYS_BEFORE_1970 = 719_162  # from the year 1
FAR = 10**6  # a position beyond the end of any text


def extreme(nodes: Sequence[Node], least: bool) -> Node:
    """LEAST and GREATEST pass over a NULL, which not all databases do by themselves."""
    kind = nodes[0].type
    if kind == "text":
        raise UserError("text has no least or greatest, since databases disagree on its order.")
    if kind == "boolean":
        raise UserError("true and false have no least or greatest. Use AND or OR.")
    op, loser = ("least", BEYOND) if least else ("greatest", -BEYOND)
    filled = [call("coalesce", node, loser) for node in nodes]
    while len(filled) > 1:  # SQLite's functions take at most 127 arguments
        filled = [call(op, *filled[:100]), *filled[100:]]
    return replace(call("nullif", filled[0], loser), type=kind)


def logarithm(x: Node, base: Node) -> Node:
    if base.op == "constant" and base.value == 10:
        return when(call("greater", x, 0.0), call("log10", x))
    return _ln(x) / _ln(base)


def _ln(x: Node) -> Node:
    return when(call("greater", x, 0.0), call("ln", x))


def _exponential(x: Node) -> Node:
    """PostgreSQL stops at a result that is too large, or too small."""
    too_small, fits = call("less", x, -MOST_EXPONENT), call("less", x, MOST_EXPONENT)
    return call("case", too_small, 0.0, fits, call("exp", x), null("number"))


def _power(x: Node, y: Node) -> Node:
    if y.op == "constant" and y.value is not None and y.value >= 0 and y.value.is_integer():
        return call("power", x, y)
    negative = call("both", call("less", x, 0.0), call("equal", y, call("floor", y)))
    zero = call("both", call("equal", x, 0.0), call("at_least", y, 0.0))
    is_defined = call("either", call("greater", x, 0.0), call("either", zero, negative))
    return when(is_defined, call("power", x, y))


def _cut(x: Node, digits: Node | None = None, *, half: float) -> Node:
    """Towards zero, after a `half` is added away from it."""
    places = _whole(digits, -15, 15) if digits else 0
    size, scale = call("absolute", x), 10.0 ** abs(places)
    scaled = size * scale if places > 0 else size / scale if places else size
    whole = call("sign", x) * call("floor", scaled + half if half else scaled)
    return whole / scale if places > 0 else whole * scale if places else whole


def _whole(node: Node, low: int, high: int = FAR) -> int:
    if (
        node.op != "constant"
        or node.value is None
        or node.value % 1
        or not low <= node.value <= high
    ):
        raise UserError(
            f"a count or a position must be a plain whole number, from {low} to {high:,}."
        )
    return int(node.value)


def _substring(text: Node, start: Node, count: Node | None = None) -> Node:
    return call("substring", text, _whole(start, 1), _whole(count, 0) if count else FAR)


def _text_of(node: Node) -> str:
    if node.op != "constant" or not node.value:
        raise UserError("what is searched for must be plain text, such as 'abc'.")
    return str(node.value)


def _contains(text: Node, part: Node) -> Node:
    return call("greater", call("position", text, _text_of(part)), 0.0)


def _split_part(text: Node, separator: Node, place: Node) -> Node:
    def next_separator(rest: Node) -> Node:
        return call("coalesce", call("nullif", call("position", rest, separator), 0.0), FAR)

    width = len(_text_of(separator))
    for _ in range(_whole(place, 1, 20) - 1):
        text = call("substring", text, next_separator(text) + width, FAR)
    return call("substring", text, 1, next_separator(text) - 1)


def _starts_with(text: Node, start: Node) -> Node:
    return call("equal", call("substring", text, 1, len(_text_of(start))), start)


def _ends_with(text: Node, end: Node) -> Node:
    return call("equal", call("right", text, len(_text_of(end))), end)


def like(text: Node, pattern: Node, any_case: bool) -> Node:
    """Not as LIKE, which ignores case in some databases."""
    written = _text_of(pattern)
    core = written.strip("%")
    if "%" in core or "_" in core or not core:
        raise UserError("LIKE takes only the patterns 'abc%', '%abc' and '%abc%', without _.")
    text, sought = (
        (call("lower", text), node_of(core.lower())) if any_case else (text, node_of(core))
    )
    if written.startswith("%"):
        return _contains(text, sought) if written.endswith("%") else _ends_with(text, sought)
    return _starts_with(text, sought) if written.endswith("%") else call("equal", text, sought)


def shifted(date: Node, seconds: Node) -> Node:
    return replace(date + seconds, type="date")


def midnight(date: Node) -> Node:
    return replace(_count(date, DAY) * DAY, type="date")


def _count(amount: Node, unit: int) -> Node:
    return call("floor", amount / unit)


def _day_of_year(date: Node) -> Node:
    past = call("year", date) - 1
    leap_days = _count(past, 4) - _count(past, 100) + _count(past, 400)
    return _count(date, DAY) + (DAYS_BEFORE_1970 + 1) - (past * 365 + leap_days)


DATE_PARTS: dict[str, Callable[[Node], Node]] = {
    "year": partial(call, "year"),
    "quarter": lambda date: call("floor", (call("month", date) + 2) / 3),
    "month": partial(call, "month"),
    "day": partial(call, "day"),
    "doy": _day_of_year,
    "dow": lambda date: (_count(date, DAY) + 4) % 7,
    "isodow": lambda date: (_count(date, DAY) + 3) % 7 + 1,
    "hour": lambda date: _count(date, 3600) % 24,
    "minute": lambda date: _count(date, 60) % 60,
}
_COUNTS: dict[str, Callable[[Node], Node]] = {
    "year": partial(call, "year"),
    "month": lambda date: call("year", date) * 12 + call("month", date),
    "day": partial(_count, unit=DAY),
    "hour": partial(_count, unit=3600),
    "minute": partial(_count, unit=60),
}
# For each unit that a date can be cut to: the part that counts the days within it.
_DAY_WITHIN = {"year": "doy", "month": "day", "week": "isodow", "day": None}
_SYNONYMS = {"dayofweek": "dow", "dayofweekiso": "isodow", "dayofyear": "doy"}


def date_part(name: str, date: Node) -> Node:
    """Of a date, or of a time of day."""
    part = _SYNONYMS.get(name.lower(), name.lower())
    parts = ["hour", "minute"] if date.type == "time" else list(DATE_PARTS)
    if part not in parts:
        raise UserError(f"a {date.type} has no part {part!r}. {suggestion(part, parts)}")
    return DATE_PARTS[part](date)


def date_trunc(name: str, date: Node) -> Node:
    """The midnight at which the date's year, month, week or day began."""
    if (unit := name.lower()) not in _DAY_WITHIN:
        raise UserError(f"date_trunc has no unit {unit!r}. {suggestion(unit, _DAY_WITHIN)}")
    if not (part := _DAY_WITHIN[unit]):
        return midnight(date)
    return shifted(midnight(date), (DATE_PARTS[part](date) - 1) * -DAY)


def date_diff(unit: str, start: Node, end: Node) -> Node:
    """How many times the calendar's unit turns between the two."""
    if not (count := _COUNTS.get(unit.lower().removesuffix("s"))):
        raise UserError(f"date_diff has no unit {unit!r}. {suggestion(unit, _COUNTS)}")
    return count(end) - count(start)


# By sqlglot's name: the types of the arguments, with ! for those that are needed; and the meaning.
# A moment is a date or a time of day.
FUNCTIONS: dict[str, tuple[str, Callable[..., Node]]] = {
    "mul": ("number! number!", lambda a, b: a * b),
    "div": ("number! number!", lambda a, b: a / b),
    "mod": ("number! number!", lambda a, b: a - _cut(a / b, half=0) * b),
    "neg": ("number!", lambda x: -x),
    "pow": ("number! number!", _power),
    "abs": ("number!", partial(call, "absolute")),
    "sign": ("number!", partial(call, "sign")),
    "floor": ("number!", partial(call, "floor")),
    "ceil": ("number!", lambda x: -call("floor", -x)),
    "trunc": ("number! number", partial(_cut, half=0)),
    "round": ("number! number", partial(_cut, half=0.5)),
    "sqrt": ("number!", lambda x: when(call("at_least", x, 0.0), call("sqrt", x))),
    "exp": ("number!", _exponential),
    "ln": ("number!", _ln),
    "sin": ("number!", partial(call, "sin")),
    "cos": ("number!", partial(call, "cos")),
    "pi": ("", lambda: node_of(3.141592653589793)),
    "and": ("boolean! boolean!", partial(call, "both")),
    "or": ("boolean! boolean!", partial(call, "either")),
    "not": ("boolean!", partial(call, "negate")),
    **{name: ("text!", partial(call, name)) for name in ("lower", "upper", "trim", "length")},
    "substring": ("text! number! number", _substring),
    "left": ("text! number!", lambda text, count: _substring(text, node_of(1), count)),
    "right": ("text! number!", lambda text, count: call("right", text, _whole(count, 1))),
    "dpipe": ("text! text!", partial(call, "concat")),
    "replace": (
        "text! text! text!",
        lambda text, old, new: call("replace", text, _text_of(old), new),
    ),
    "contains": ("text! text!", _contains),
    "strposition": ("text! text!", lambda text, part: call("position", text, _text_of(part))),
    "splitpart": ("text! text! number!", _split_part),
    "startswith": ("text! text!", _starts_with),
    "endswith": ("text! text!", _ends_with),
    "date": ("date!", midnight),
    "timetounix": ("date!", lambda date: date * 1.0),
    "date_part": ("text! moment!", lambda part, date: date_part(_text_of(part), date)),
    **{
        name: ("moment!", partial(date_part, name))
        for name in ("year", "quarter", "month", "day", "hour", "minute", *_SYNONYMS)
    },
}
