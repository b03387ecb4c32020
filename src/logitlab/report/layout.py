"""A page as one HTML file, which needs no network and no script."""

import re
from base64 import b64encode
from collections.abc import Mapping
from importlib.resources import files
from itertools import groupby
from struct import unpack

from logitlab.report.content import Table, Text
from logitlab.report.page import Drawing, Page

# The letters of a table that fit in one of the page's three columns, and in two.
LETTERS_ACROSS = (42, 96)


def as_html(page: Page, drawn: Mapping[Drawing, bytes]) -> str:
    from jinja2 import Environment, StrictUndefined

    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    template = environment.from_string((files("logitlab.report") / "page.html").read_text("utf-8"))
    return template.render(
        page=page,
        runs=lambda blocks: groupby(blocks, lambda block: isinstance(block, Text)),
        embedded=lambda panel: b64encode(drawn[panel.drawing]).decode(),
        pixels=lambda panel: _size(drawn[panel.drawing]),
        numeric=_numeric_columns,
        span=_span,
    )


def _size(png: bytes) -> tuple[int, int]:
    width, height = unpack(">II", png[16:24])
    return width, height


def _span(table: Table) -> int:
    """How many of the page's columns it needs. A header may wrap, and so may long text."""
    columns = zip(table.header, zip(*table.rows, strict=True), strict=True)
    width = sum(min(max(map(len, (*title.split(), *cells))), 40) + 2 for title, cells in columns)
    return 1 + sum(width > most for most in LETTERS_ACROSS)


def _numeric_columns(table: Table) -> list[bool]:
    looks = re.compile(r"(?:[\d\s.,%/()\[\]<×e+−–*]|to|reference|under)*")
    return [
        at > 0 and all(map(looks.fullmatch, column))
        for at, column in enumerate(zip(*table.rows, strict=True))
    ]
