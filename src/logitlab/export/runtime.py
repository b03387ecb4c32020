"""How an exported module reads a row.

It gets a copy of the functions that it needs. A service may run an older Python than logitlab, so
they use no syntax that 3.11 lacks.
"""

import datetime
import math
import unicodedata
from collections.abc import Mapping
from typing import Any


def cell(row: Mapping[Any, Any], name: str) -> Any:
    """By its name, or else by that name in another case or spacing."""
    if name in row:
        return row[name]
    for key in row:
        if loosely(key) == loosely(name):
            return row[key]
    raise ValueError(f"The row lacks {name!r}, which the model needs. Use None for a gap.")


def loosely(name: Any) -> str:
    return " ".join(unicodedata.normalize("NFKD", str(name)).lower().split())


def is_missing(value: Any) -> bool:
    """None, NaN, and the NA and NaT of pandas."""
    return value is None or type(value).__name__ == "NAType" or bool(value != value)


def is_blank(value: Any) -> bool:
    return is_missing(value) or (isinstance(value, str) and not value.strip())


def number_cell(row: Mapping[Any, Any], name: str) -> float | None:
    value = cell(row, name)
    try:
        number = value.total_seconds() if isinstance(value, datetime.timedelta) else float(value)
    except (TypeError, ValueError) as error:
        if is_blank(value):
            return None
        raise ValueError(f"{name!r} is {value!r}, where a number or None is needed.") from error
    if math.isinf(number):
        raise ValueError(f"{name!r} is {value!r}, where a finite number is needed.")
    return number if number == number else None


def text_cell(row: Mapping[Any, Any], name: str) -> str | None:
    value = cell(row, name)
    if isinstance(value, str):
        return value
    if is_missing(value):
        return None
    if isinstance(value, bytes | list | tuple | dict | set):
        raise ValueError(f"{name!r} is {value!r}, where a single value is needed.")
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def date_cell(row: Mapping[Any, Any], name: str, by_utc: bool = False) -> float | None:
    """Seconds since 1970. A time with a zone goes by its own clock, unless `by_utc`."""
    value = cell(row, name)
    if is_blank(value):
        return None
    try:
        when = datetime.datetime.fromisoformat(str(value).strip())
    except ValueError:
        raise ValueError(
            f"{name!r} is {value!r}, where a date like 2024-12-31 is needed."
        ) from None
    return (when if by_utc and when.tzinfo else when.replace(tzinfo=datetime.UTC)).timestamp()


def utc_date_cell(row: Mapping[Any, Any], name: str) -> float | None:
    return date_cell(row, name, by_utc=True)


def time_cell(row: Mapping[Any, Any], name: str) -> float | None:
    """Seconds since midnight."""
    value = cell(row, name)
    if is_blank(value):
        return None
    try:
        hours, minutes, *seconds = map(float, str(value).split(":", 2))
    except ValueError:
        raise ValueError(f"{name!r} is {value!r}, where a time like 14:05 is needed.") from None
    return 3600 * hours + 60 * minutes + sum(seconds)


def stripped(text: str | None) -> str | None:
    return text and text.strip()


def tidied(text: str | None) -> str | None:
    """With single spaces between its words."""
    return text and " ".join(text.split())


def unpadded(text: str | None) -> str | None:
    """2.5 for 2.50, and 2 for 2.0."""
    return text.rstrip("0").rstrip(".") if text and "." in text else text


def finite(number: float | None) -> float | None:
    return number if number is not None and math.isfinite(number) else None
