"""Columns that a model should not learn from."""

import re
from math import frexp

from logitlab.tables.column import Kind
from logitlab.tables.schema import Reason
from logitlab.tables.survey import Range, Survey

MOST_LEVELS = 100_000

_CASES = (
    "record|patient|person|subject|participant|respondent|customer|cust|client|user|member|case"
    "|account|acct|employee|student|household"
)
ID_NAME = re.compile(
    rf"(?i:(^|[\s_.-])(id|uuid)$|^({_CASES})[\s_.-]?(id|no\.?|nr|nbr|num|number|key)$"
    rf"|^id[\s_.-]?({_CASES}))|[a-z](Id|ID)$"
)
_KEY_NAME = re.compile(
    r"(?i)(^|[\s_.-])(index|key|ssn|phone)$|^(no\.?|#|row)$"
    r"|^(order|invoice|transaction|ticket|policy|loan|serial|phone)[\s_.-]?(id|no\.?|num(ber)?)$"
)
_CASE_NAME = re.compile(rf"(?i)^(id$|(id[\s_.-]?)?({_CASES}))")


def reason_to_leave_out(name: str, cells: Survey, kind: Kind) -> Reason | None:
    rows, span, count = cells.filled, cells.range, cells.count
    if not rows:
        return "empty"
    if count["opaque"]:
        return "nested"
    is_alike = cells.distinct == 1 and (not span or span.low == span.high) and not count["infinite"]
    # `01` and `1` are one number, but two codes.
    if rows == count["rows"] and is_alike and count["padded"] in (0, rows):
        return "constant"
    if kind == "number" and span and _is_noise(span):
        return "rounding noise"
    if rows < 10:
        return None
    if kind == "category":
        share = cells.distinct / (rows + count["absent_word"])
        if count["letters"] > 40 * rows and share > 0.9:
            return "free text"
        if share > 0.9:
            return "identifier"
        if count["letters"] > 30 * rows and share > 0.5 and not ID_NAME.search(name):
            return "free text"
        if cells.distinct > MOST_LEVELS:
            return "too many levels"
    is_whole = kind == "number" and span is not None and span.whole
    # Ids of 16 to 20 digits, whose last ones a spreadsheet or pandas has rounded off.
    if is_whole and span and 2**53 <= span.low <= span.high < 2**64:
        return "identifier"
    if is_whole and span and cells.integers.all_different and not count["word"]:
        if ID_NAME.search(name) or _KEY_NAME.search(name):
            return "identifier"
        # Measurements this close together would have had some value twice.
        width = span.high - span.low + 1
        shuffled = 1.5 if rows >= 50 or span.low in (0, 1) else 0
        if rows <= width <= (max(2, rows / 10) if span.rising or span.falling else shuffled) * rows:
            return "row counter"
    names_cases = rows < 5 * cells.distinct or (_CASE_NAME.search(name) and cells.distinct > 20)
    if (is_whole or kind == "category") and ID_NAME.search(name) and names_cases:
        return "repeated identifier"
    return None


def _is_noise(span: Range) -> bool:
    """What a subtraction leaves of equal numbers is tiny, and has only a few bits. A sum of shares
    differs from 1 in its last digits alone."""
    reach, width = span.reach, span.high - span.low
    is_leftover = reach < 1e-13 or (reach < 1e-7 and (frexp(reach)[0] * 16).is_integer())
    return bool(width) and (is_leftover or (not span.whole and width < 1e-14 * reach))
