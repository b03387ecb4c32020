"""Each operation on single values, where None is SQL's NULL.

An exported module gets a copy of the functions that it needs, so they use only what it imports,
and no syntax that Python 3.11 lacks.
"""

import datetime
import math
import operator
from collections.abc import Callable
from typing import Any


def strict(function: Callable[..., Any]) -> Callable[..., Any]:
    """Missing if any argument is, or if the result is out of range."""
    out_of_range = (OverflowError, ValueError)

    def guarded(*arguments: Any) -> Any:
        try:
            return None if None in arguments else function(*arguments)
        except out_of_range:
            return None

    return guarded


def moment(seconds: float) -> datetime.datetime:
    return datetime.datetime(1970, 1, 1) + datetime.timedelta(seconds=math.floor(seconds))


def both(a: bool | None, b: bool | None) -> bool | None:
    return False if a is False or b is False else a and b


def either(a: bool | None, b: bool | None) -> bool | None:
    return True if a or b else None if a is None else b


def coalesce(a: Any, b: Any) -> Any:
    return b if a is None else a


def nullif(a: Any, b: Any) -> Any:
    return None if a == b else a


def is_null(a: Any) -> bool:
    return a is None


add = strict(operator.add)
subtract = strict(operator.sub)
multiply = strict(operator.mul)
divide = strict(operator.truediv)
negative = strict(operator.neg)
power = strict(math.pow)
exp = strict(math.exp)
ln = strict(math.log)
log10 = strict(math.log10)
sqrt = strict(math.sqrt)
sin = strict(math.sin)
cos = strict(math.cos)
absolute = strict(abs)
floor = strict(lambda x: float(math.floor(x)))
sign = strict(lambda x: float((x > 0) - (x < 0)))
least = strict(min)
greatest = strict(max)
less = strict(operator.lt)
at_most = strict(operator.le)
greater = strict(operator.gt)
at_least = strict(operator.ge)
equal = strict(operator.eq)
negate = strict(operator.not_)
among = strict(lambda x, choices: x in choices)
year = strict(lambda seconds: float(moment(seconds).year))
month = strict(lambda seconds: float(moment(seconds).month))
day = strict(lambda seconds: float(moment(seconds).day))
lower = strict(str.lower)
upper = strict(str.upper)
trim = strict(lambda text: text.strip(" "))
length = strict(lambda text: float(len(text)))
substring = strict(lambda text, start, count: text[int(start) - 1 :][: int(count)])
right = strict(lambda text, count: text[-int(count) :])
concat = strict(operator.add)
replace = strict(str.replace)
position = strict(lambda text, part: text.find(part) + 1.0)
