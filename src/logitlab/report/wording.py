"""Numbers for people, and users' text made safe for Markdown and for spreadsheets."""

import re
from collections.abc import Iterable, Sequence
from math import isfinite, isnan

import pyarrow as pa
import pyarrow.compute as pc

from logitlab.errors import listing
from logitlab.evaluation.intervals import Interval
from logitlab.tables.values import matches

SCORE_NAMES = {
    "roc_auc": "ROC AUC",
    "log_loss": "Log loss",
    "accuracy": "Accuracy",
    "brier": "Brier score",
}
NOTHING = "–"


def score(value: float, signed: bool = False) -> str:
    digits = 4 if signed else 3
    return NOTHING if isnan(value) else f"{value:{'+' * signed}.{digits}f}".replace("-", "−")


def number(value: float, digits: int = 3) -> str:
    if isnan(value):
        return NOTHING
    plain = isfinite(value) and 10**digits <= abs(value) < 1e9
    return (f"{value:,.0f}" if plain else f"{value + 0.0:.{digits}g}").replace("-", "−")


def with_interval(found: Interval, signed: bool = False) -> str:
    if isnan(found.low):
        return score(found.value, signed)
    return (
        f"{score(found.value, signed)} ({score(found.low, signed)} to {score(found.high, signed)})"
    )


def count(amount: int, noun: str, plural: str = "") -> str:
    return f"{amount:,} {noun if amount == 1 else plural or noun + 's'}"


def quoted(names: Iterable[str], most: int = 5) -> str:
    return listing([f"“{name}”" for name in names], most)


def markdown(text: str) -> str:
    """Also stops a mention, an issue link or a web address from becoming a link."""
    text = re.sub(r"([\\`*\[\]|$~!]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", " ".join(text.split()))
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"([@#]|:(?=//)|www(?=\.))", r"\1&#8203;", text)


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [map(markdown, header), ["---"] * len(header), *(map(markdown, row) for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def spreadsheet(cells: pa.Array) -> pa.Array:
    """Text with an apostrophe before what a spreadsheet would run as a formula."""
    if pa.types.is_floating(cells.type):
        return cells
    encoded = cells if pa.types.is_dictionary(cells.type) else cells.dictionary_encode()
    words = encoded.dictionary.cast(pa.string())
    formula = matches(words, r"^(\s*[=+@-]|[\t\r])") & ~matches(words, r"^[+-][\d.]*$")
    return pc.if_else(formula, pc.binary_join_element_wise("'", words, ""), words).take(
        encoded.indices
    )
