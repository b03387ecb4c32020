"""What a page is made of. All of it is plain text, which is escaped when it is written."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from logitlab.report.figures import render

MOST_TABLE_ROWS, LONGEST_CELL = 200, 200


@dataclass(frozen=True)
class Text:
    """A paragraph; or with an `anchor`, a heading."""

    text: str
    anchor: str | None = None


@dataclass(frozen=True)
class Table:
    """Each row's first cell names it."""

    caption: str
    header: list[str]
    rows: list[list[str]]
    inset: frozenset[int]  # the rows that belong to the one above them
    is_minor: bool


@dataclass(frozen=True)
class Panel:
    """One chart, narrow enough for a phone."""

    drawing: Callable[[], bytes]
    note: str = ""
    anchor: str | None = None
    about: str = ""  # for a reader who cannot see it, where the picture's caption will not do


def panel(
    draw: Callable[..., object],
    *arguments: Any,
    note: str = "",
    anchor: str | None = None,
    about: str = "",
) -> Panel:
    return Panel(partial(render, draw, arguments), note, anchor, about)


@dataclass(frozen=True)
class Picture:
    """A file under `figures/`, which has its panels side by side."""

    file: str
    caption: str
    panels: Sequence[Panel]


@dataclass(frozen=True)
class Chapter:
    """It grows as its parts are told."""

    anchor: str
    title: str
    blocks: list[Text | Table | Picture] = field(default_factory=list)

    def say(self, *sentences: str) -> None:
        if text := " ".join(filter(None, sentences)):
            self.blocks.append(Text(text))

    def heading(self, text: str, anchor: str) -> None:
        self.blocks.append(Text(text, anchor))

    def table(
        self,
        caption: str,
        header: Sequence[str],
        rows: Iterable[Sequence[str]],
        inset: Iterable[int] = (),
        minor: bool = False,
    ) -> None:
        listed = [
            [cell if len(cell) <= LONGEST_CELL else f"{cell[:LONGEST_CELL]}…" for cell in row]
            for row in rows
        ]
        if len(listed) > MOST_TABLE_ROWS:
            caption += f" (the first {MOST_TABLE_ROWS} of {len(listed):,} lines)"
        if listed:
            self.blocks.append(
                Table(caption, list(header), listed[:MOST_TABLE_ROWS], frozenset(inset), minor)
            )

    def figure(self, file: str, caption: str, *panels: Panel) -> None:
        if panels:
            self.blocks.append(Picture(f"{file}.png", caption, panels))


@dataclass(frozen=True)
class Finding:
    """It also goes into Git, so it never names a row, nor text that only a few rows have."""

    text: str
    evidence: str  # an anchor


@dataclass(frozen=True)
class Alert:
    """An alarm in words."""

    title: str
    detail: str
    remedy: str
    evidence: str

    def __str__(self) -> str:
        return f"{self.title}. {self.detail} What to do: {self.remedy}"
