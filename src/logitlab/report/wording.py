"""Numbers for people, and users' text made safe for Markdown."""

import re
from collections.abc import Iterable, Sequence
from math import exp, isfinite, isnan

from logitlab.errors import listing
from logitlab.features.axes import Axis
from logitlab.model.reasons import value_text
from logitlab.scoring.intervals import Interval
from logitlab.tables.column import Column

SCORE_NAMES = {
    "roc_auc": "ROC AUC",
    "log_loss": "Log loss",
    "accuracy": "Accuracy",
    "brier": "Brier score",
}
NOTHING = "–"


def score(value: float, signed: bool = False) -> str:
    if isnan(value):
        return NOTHING
    rounded = round(value, 4 if signed else 3) + 0.0
    return (
        f"{rounded:+.4f}" if signed and rounded else "0" if signed else f"{rounded:.3f}"
    ).replace("-", "−")


def number(value: float, digits: int = 3) -> str:
    if isnan(value):
        return NOTHING
    is_large = isfinite(value) and 10 ** min(digits, 4) <= abs(value) < 1e12
    return (f"{value:,.0f}" if is_large else f"{value + 0.0:,.{digits}g}").replace("-", "−")


def percent(share: float) -> str:
    """With a decimal only near either end, where it matters."""
    if isnan(share):
        return NOTHING
    nearest = min(share, 1 - share)
    return f"{share:.{0 if nearest >= 0.095 or nearest < 1e-9 else 1 if nearest >= 0.0005 else 3}%}"


def odds(log_odds: float, digits: int = 2) -> str:
    if abs(log_odds) > 13.8:
        return "over 1,000,000" if log_odds > 0 else "under 0.000001"
    ratio = exp(log_odds)
    return (
        f"{ratio:.2f}"
        if 0.1 <= ratio < (10 if digits > 2 else 1.5)
        else number(float(f"{ratio:.{digits}g}"), max(digits, 3))
    )


def axis_value(axis: Axis, value: float) -> str:
    """A level, by its slot; or a number or a part of a date, as people write it."""
    if not axis.knots:
        return str(axis.labels[int(value)])
    return value_text(axis, value) if axis.part or isnan(value) else number(value, 6)


def spelled(column: Column, value: float) -> str:
    """A number, a date or a time of day."""
    return (
        number(value, 4)
        if column.kind not in ("date", "time") or isnan(value)
        else column.spelled(value)
    )


def outcome(target: str, label: str) -> str:
    """A class. One like `1` or `Yes` needs the target's name to mean anything."""
    is_bare = len(label) < 2 or re.fullmatch(r"(?i)yes|no|true|false|[-\d.]+", label)
    return f"“{target}={label}”" if is_bare else f"“{label}”"


def p_value(value: float) -> str:
    return NOTHING if isnan(value) else "< 0.001" if value < 0.001 else f"{value:.3f}"


def with_interval(known: Interval, signed: bool = False) -> str:
    value, low, high = (score(end, signed) for end in (known.value, known.low, known.high))
    if signed and value == low == high == "0":
        return "under 0.0001"
    return value if isnan(known.low) else f"{value} ({low} to {high})"


def count(amount: int, noun: str, plural: str = "") -> str:
    return f"{amount:,} {noun if amount == 1 else plural or noun + 's'}"


def quoted(names: Iterable[str], most: int = 5) -> str:
    return listing([f"“{name}”" for name in names], most)


def of_how_many(shown: int, total: int, noun: str) -> str:
    return f"The {shown} strongest of {total:,} {noun}s. " if shown < total else ""


def markdown(text: str) -> str:
    """Also stops a mention, an issue link or a web address from becoming a link."""
    text = re.sub(r"([\\`*\[\]|$~!]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", " ".join(text.split()))
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"([@#]|:(?=//)|www(?=\.))", r"\1&#8203;", text)


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [map(markdown, header), ["---"] * len(header), *(map(markdown, row) for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
