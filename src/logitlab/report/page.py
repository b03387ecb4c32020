"""The chapters as one HTML file, and their findings as Markdown."""

import re
import sys
from base64 import b64encode
from collections.abc import Callable, Sequence
from importlib.resources import files
from pathlib import Path
from shutil import get_terminal_size
from textwrap import fill

from jinja2 import Environment, StrictUndefined

from logitlab.report.content import Chapter, Table
from logitlab.report.wording import markdown, markdown_table


def html(title: str, chapters: Sequence[Chapter], locate: Callable[[str], Path]) -> str:
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    template = environment.from_string((files("logitlab.report") / "page.html").read_text("utf-8"))
    return template.render(
        title=title,
        chapters=chapters,
        alarms=[alarm for chapter in chapters for alarm in chapter.alarms],
        findings=[finding for chapter in chapters for finding in chapter.findings],
        embedded=lambda file: b64encode(locate(file).read_bytes()).decode(),
        numeric=_numeric_columns,
    )


def _numeric_columns(table: Table) -> list[bool]:
    looks = re.compile(r"[\d\s.,%/()<e+−–]*(to [\d.,e+−)]+)?( \(profile\))?")
    return [
        at > 0 and all(map(looks.fullmatch, column))
        for at, column in enumerate(zip(*table.rows, strict=True))
    ]


def summary(title: str, chapters: Sequence[Chapter]) -> str:
    """Only the first chapter's tables: the others may show rows, and this file is in Git."""
    alarms = [alarm for chapter in chapters for alarm in chapter.alarms]
    parts = [
        f"# {markdown(title)}",
        *(
            f"> **{each.title}.** {markdown(each.detail)} What to do: {markdown(each.remedy)}"
            for each in alarms
        ),
        "\n".join(f"- {markdown(finding)}" for chapter in chapters for finding in chapter.findings),
        *(
            markdown_table(each.header, each.rows)
            for each in chapters[0].blocks
            if isinstance(each, Table) and not each.folded
        ),
        "The full page, with figures, is `report.html` beside this file, once the pipeline "
        "has run.",
    ]
    return "\n\n".join(parts) + "\n"


def plain(chapters: Sequence[Chapter]) -> str:
    """For the terminal."""
    lines = [f"ALARM: {alarm}" for chapter in chapters for alarm in chapter.alarms]
    lines += [finding for chapter in chapters for finding in chapter.findings]
    printable = (re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", line) for line in lines)
    width = min(get_terminal_size().columns, 100) if sys.stdout.isatty() else 10**6
    return "\n".join(
        fill(line, width, initial_indent="- ", subsequent_indent="  ") for line in printable
    )
