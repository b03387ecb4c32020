"""Where a stage puts its chapter, figures, tables, plots and metrics."""

import csv
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import isfinite
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from logitlab.report.content import Alarm, Chapter, Picture, Table, Text
from logitlab.report.gallery import Gallery
from logitlab.report.wording import spreadsheet

DIGITS = 10
MOST_TABLE_ROWS = 60


@dataclass(frozen=True)
class Writer:
    reports: Path
    name: str  # of the metrics file and the figures' folder
    gallery: Gallery
    chapter: Chapter

    def say(self, *sentences: str) -> None:
        self.chapter.blocks.append(Text(" ".join(filter(None, sentences))))

    def heading(self, text: str) -> None:
        self.chapter.blocks.append(Text(text, "heading"))

    def finding(self, *sentences: str) -> None:
        """Said here, and at the top of the page."""
        self.say(*sentences)
        self.chapter.findings.append(" ".join(filter(None, sentences)))

    def alarms(self, alarms: Iterable[Alarm | None]) -> None:
        self.chapter.alarms.extend(filter(None, alarms))

    def table(
        self,
        caption: str,
        header: Sequence[str],
        rows: Iterable[Sequence[str]],
        folded: bool = False,
    ) -> None:
        """A long table is folded, and a very long one cut."""
        listed = [[cell if len(cell) <= 200 else f"{cell[:200]}…" for cell in row] for row in rows]
        if len(listed) > MOST_TABLE_ROWS:
            caption += f" (the first {MOST_TABLE_ROWS} of {len(listed):,})"
        if listed:
            self.chapter.blocks.append(
                Table(caption, list(header), listed[:MOST_TABLE_ROWS], folded or len(listed) > 12)
            )

    def figure(
        self,
        name: str,
        caption: str,
        draw: Callable[..., None],
        *arguments: Any,
        size: tuple[float, float] = (5.6, 3.7),
    ) -> None:
        file = f"{self.name}/{name}.png"
        self.gallery.draw(self.reports / "figures" / file, draw, size, arguments)
        self.chapter.blocks.append(Picture(file, caption, size))

    def csv(self, file: str, columns: Mapping[str, Any]) -> None:
        def safe(cells: list[Any]) -> list[Any]:
            is_text = bool(cells) and isinstance(cells[0], str)
            return list(spreadsheet(pa.array(cells)).to_pylist()) if is_text else cells

        rows = zip(*(safe(_plain(cells)) for cells in columns.values()), strict=True)
        with (self.reports / file).open("w", encoding="utf-8", newline="") as opened:
            csv.writer(opened, lineterminator="\n").writerows([columns, *rows])

    def metrics(self, values: Mapping[str, Any]) -> None:
        text = json.dumps(_plain(values), indent=2) + "\n"
        (self.reports / "metrics" / f"{self.name}.json").write_text(
            text, encoding="utf-8", newline=""
        )


def _plain(value: Any) -> Any:
    """Python's own types, without NaN, and rounded above the noise of another machine."""
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value.tolist())
    if isinstance(value, Mapping):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, float):
        return float(f"{value:.{DIGITS}g}") + 0.0 if isfinite(value) else None
    return [_plain(each) for each in value] if isinstance(value, list | tuple | range) else value
