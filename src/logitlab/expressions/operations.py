"""All that an expression can do."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Any, Literal

import numpy as np

from logitlab.arrays import Floats


@dataclass(frozen=True)
class Operation:
    """How an operation is done on whole columns. `scalar` has it for single values."""

    gives: Literal["number", "text", "boolean"] | None  # None for the type of its last argument
    # On floats, where a truth is 0 or 1 and NaN is missing. Text goes through `scalar`.
    vector: Callable[..., Any] | None = None
    is_partial: bool = False  # whether it is safe only inside the `case` that guards its domain


def _unless_missing(test: Callable[[Floats, Floats], Any]) -> Callable[..., Floats]:
    return lambda a, b: np.where(np.isnan(a) | np.isnan(b), np.nan, test(a, b))


def _calendar(unit: str, within: str | None) -> Callable[[Floats], Floats]:
    def count(seconds: Floats) -> Floats:
        moments = np.floor(np.nan_to_num(seconds)).astype("datetime64[s]").astype(f"M8[{unit}]")
        start = moments.astype(f"M8[{within}]") if within else np.datetime64("0001")
        counts: Floats = (moments - start).astype(float) + 1
        counts[np.isnan(seconds)] = np.nan
        return counts

    return count


OPERATIONS = {
    "add": Operation("number", np.add),
    "subtract": Operation("number", np.subtract),
    "multiply": Operation("number", np.multiply),
    "divide": Operation("number", np.divide),
    "negative": Operation("number", np.negative),
    "power": Operation("number", _unless_missing(np.power), is_partial=True),
    "exp": Operation("number", np.exp, is_partial=True),
    "ln": Operation("number", np.log, is_partial=True),
    "log10": Operation("number", np.log10, is_partial=True),
    "sqrt": Operation("number", np.sqrt, is_partial=True),
    "sin": Operation("number", np.sin),
    "cos": Operation("number", np.cos),
    "absolute": Operation("number", np.abs),
    "floor": Operation("number", np.floor),
    "sign": Operation("number", np.sign),
    # Of two or more, none of which is missing.
    "least": Operation(None, lambda *values: reduce(np.minimum, values)),
    "greatest": Operation(None, lambda *values: reduce(np.maximum, values)),
    "less": Operation("boolean", _unless_missing(np.less)),
    "at_most": Operation("boolean", _unless_missing(np.less_equal)),
    "greater": Operation("boolean", _unless_missing(np.greater)),
    "at_least": Operation("boolean", _unless_missing(np.greater_equal)),
    "equal": Operation("boolean", _unless_missing(np.equal)),
    "among": Operation("boolean"),
    "negate": Operation("boolean", lambda a: 1 - a),
    "both": Operation("boolean", lambda a, b: np.where((a == 0) | (b == 0), 0, a * b)),
    "either": Operation("boolean", lambda a, b: np.where((a == 1) | (b == 1), 1, a + b)),
    "is_null": Operation("boolean", np.isnan),
    "case": Operation(None),  # a test and its result, any number of times; then the default
    "coalesce": Operation(None, lambda a, b: np.where(np.isnan(a), b, a)),
    "nullif": Operation(None, lambda a, b: np.where(a == b, np.nan, a)),
    "year": Operation("number", _calendar("Y", None)),
    "month": Operation("number", _calendar("M", "Y")),
    "day": Operation("number", _calendar("D", "M")),
    "lower": Operation("text"),
    "upper": Operation("text"),
    "trim": Operation("text"),
    "length": Operation("number"),
    "substring": Operation("text"),
    "right": Operation("text"),
    "concat": Operation("text"),
    "replace": Operation("text"),
    "position": Operation("number"),
}
