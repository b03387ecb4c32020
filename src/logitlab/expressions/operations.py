"""All that an expression can do. Each operation also has a function of its name in `scalar`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from logitlab.arrays import Floats


@dataclass(frozen=True)
class Operation:
    """How an operation is written in SQL, and done on whole columns."""

    gives: Literal["number", "text", "boolean"] | None  # None for the type of its last argument
    sql: str  # as DuckDB has it, with :a, :b and :c for the arguments
    # On floats, where a truth is 0 or 1 and NaN is missing. Text goes through `scalar`.
    vector: Callable[..., Any] | None = None


def _unless_missing(test: Callable[[Floats, Floats], Any]) -> Callable[..., Floats]:
    return lambda a, b: np.where(np.isnan(a + b), np.nan, test(a, b))


def _calendar(unit: str, within: str | None) -> Callable[[Floats], Floats]:
    def count(seconds: Floats) -> Floats:
        moments = np.floor(np.nan_to_num(seconds)).astype("datetime64[s]").astype(f"M8[{unit}]")
        start = moments.astype(f"M8[{within}]") if within else np.datetime64("0001")
        return np.where(np.isnan(seconds), np.nan, (moments - start).astype(float) + 1)

    return count


OPERATIONS = {
    "add": Operation("number", ":a + :b", np.add),
    "subtract": Operation("number", ":a - :b", np.subtract),
    "multiply": Operation("number", ":a * :b", np.multiply),
    "divide": Operation("number", ":a / :b", np.divide),
    "power": Operation("number", "POWER(:a, :b)", _unless_missing(np.power)),
    "exp": Operation("number", "EXP(:a)", np.exp),
    "ln": Operation("number", "LN(:a)", np.log),
    "log10": Operation("number", "LOG10(:a)", np.log10),
    "sqrt": Operation("number", "SQRT(:a)", np.sqrt),
    "sin": Operation("number", "SIN(:a)", np.sin),
    "cos": Operation("number", "COS(:a)", np.cos),
    "absolute": Operation("number", "ABS(:a)", np.abs),
    "floor": Operation("number", "FLOOR(:a)", np.floor),
    "sign": Operation("number", "SIGN(:a)", np.sign),
    "less": Operation("boolean", ":a < :b", _unless_missing(np.less)),
    "at_most": Operation("boolean", ":a <= :b", _unless_missing(np.less_equal)),
    "equal": Operation("boolean", ":a = :b", _unless_missing(np.equal)),
    "among": Operation("boolean", ":a IN (:b)"),
    "negate": Operation("boolean", "NOT :a", lambda a: 1 - a),
    "both": Operation("boolean", ":a AND :b", lambda a, b: np.where((a == 0) | (b == 0), 0, a * b)),
    "either": Operation(
        "boolean", ":a OR :b", lambda a, b: np.where((a == 1) | (b == 1), 1, a + b)
    ),
    "is_null": Operation("boolean", ":a IS NULL", np.isnan),
    "choose": Operation(None, "CASE WHEN :a THEN :b ELSE :c END"),
    "coalesce": Operation(None, "COALESCE(:a, :b)", lambda a, b: np.where(np.isnan(a), b, a)),
    "nullif": Operation(None, "NULLIF(:a, :b)", lambda a, b: np.where(a == b, np.nan, a)),
    "epoch": Operation("number", "EPOCH(:a)", np.asarray),
    "year": Operation("number", "CAST(EXTRACT(YEAR FROM :a) AS DOUBLE)", _calendar("Y", None)),
    "month": Operation("number", "CAST(EXTRACT(MONTH FROM :a) AS DOUBLE)", _calendar("M", "Y")),
    "day": Operation("number", "CAST(EXTRACT(DAY FROM :a) AS DOUBLE)", _calendar("D", "M")),
    "lower": Operation("text", "LOWER(:a)"),
    "upper": Operation("text", "UPPER(:a)"),
    "trim": Operation("text", "TRIM(:a)"),
    "length": Operation("number", "CAST(LENGTH(:a) AS DOUBLE)"),
    "substring": Operation("text", "SUBSTRING(:a, CAST(:b AS INT), CAST(:c AS INT))"),
    "right": Operation("text", "RIGHT(:a, CAST(:b AS INT))"),
    "concat": Operation("text", ":a || :b"),
    "replace": Operation("text", "REPLACE(:a, :b, :c)"),
    "contains": Operation("boolean", "STRPOS(:a, :b) > 0"),
}
