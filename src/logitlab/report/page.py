"""A page; and its alarms and findings as Markdown, or for the terminal."""

import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from shutil import get_terminal_size
from textwrap import fill

from logitlab.report.content import Alert, Chapter, Finding, Picture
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

    def markdown(self) -> str:
        parts = [f"# {markdown(self.title)}"]
        parts += [
            f"> **{alert.title}.** {markdown(alert.detail)} What to do: {markdown(alert.remedy)}"
            for alert in self.alerts
        ]
        for heading, findings in self.findings.items():
            parts += (
                [f"## {heading}", "\n".join(f"- {markdown(finding.text)}" for finding in findings)]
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
            lines += [heading, *(bullet(finding.text) for finding in findings)] if findings else []
        return "\n".join(lines)
