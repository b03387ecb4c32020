"""A page as one HTML file; and its alarms and findings as Markdown, or for the terminal."""

import re
import sys
from base64 import b64encode
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib.resources import files
from itertools import groupby
from shutil import get_terminal_size
from struct import unpack
from textwrap import fill

from logitlab.report.content import Alert, Chapter, Finding, Picture, Table, Text
from logitlab.report.wording import markdown

Drawing = Callable[[], bytes]


@dataclass(frozen=True)
class Page:
    """Alarms, then findings under their headings, then the evidence."""

    title: str
    alerts: list[Alert]
    findings: dict[str, list[Finding]]
    chapters: list[Chapter]

    @property
    def pictures(self) -> list[Picture]:
        return [
            block
            for chapter in self.chapters
            for block in chapter.blocks
            if isinstance(block, Picture)
        ]

    @property
    def drawings(self) -> list[Drawing]:
        return [panel.drawing for picture in self.pictures for panel in picture.panels]

    def html(self, drawn: Mapping[Drawing, bytes]) -> str:
        from jinja2 import Environment, StrictUndefined

        environment = Environment(
            autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
        )
        return environment.from_string(
            (files("logitlab.report") / "page.html").read_text("utf-8")
        ).render(
            page=self,
            runs=lambda blocks: [(kind, list(run)) for kind, run in groupby(blocks, _layout)],
            embedded=lambda panel: b64encode(drawn[panel.drawing]).decode(),
            pixels=lambda panel: unpack(
                ">II", drawn[panel.drawing][16:24]
            ),  # a PNG's width and height
            numeric=_numeric_columns,
        )

    def markdown(self) -> str:
        parts = [f"# {markdown(self.title)}"]
        parts += [
            f"> **{own.title}.** {markdown(own.detail)} What to do: {markdown(own.remedy)}"
            for own in self.alerts
        ]
        for heading, findings in self.findings.items():
            parts += (
                [f"## {heading}", "\n".join(f"- {markdown(own.text)}" for own in findings)]
                if findings
                else []
            )
        return "\n\n".join(
            [
                *parts,
                "The full page, with the evidence, is `report.html` beside this file, once the "
                "pipeline has run.\n",
            ]
        )

    def text(self) -> str:
        width = min(get_terminal_size().columns, 100) if sys.stdout.isatty() else 10**6

        def bullet(text: str) -> str:
            return fill(
                re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text),
                width,
                initial_indent="- ",
                subsequent_indent="  ",
            )

        lines = [bullet(f"ALARM: {alert}") for alert in self.alerts]
        for heading, findings in self.findings.items():
            lines += [heading, *(bullet(own.text) for own in findings)] if findings else []
        return "\n".join(lines)


def _layout(block: Text | Table | Picture) -> str:
    """Single panels and small tables that follow each other share a row."""
    if isinstance(block, Picture):
        return "cards" if len(block.panels) == 1 else "sheet"
    return "tables" if isinstance(block, Table) else "text"


def _numeric_columns(table: Table) -> list[bool]:
    looks = re.compile(r"(?:[\d\s.,%/()\[\]<×e+−–*]|to|reference)*")
    return [
        at > 0 and all(map(looks.fullmatch, column))
        for at, column in enumerate(zip(*table.rows, strict=True))
    ]
