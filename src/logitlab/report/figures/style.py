"""The colours, marks and ticks of all charts."""

from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from logitlab.arrays import Floats

# Okabe and Ito's colours for colour-blind readers, then three of Paul Tol's. Markers differ too.
BLUE, ORANGE, GREEN, GREY, PALE = "#0072b2", "#d55e00", "#009e73", "#666666", "#c8c8c8"
COLOURS = [
    BLUE,
    ORANGE,
    GREEN,
    "#cc79a7",
    "#e6b000",
    "#56b4e9",
    "#000000",
    "#332288",
    "#999933",
    "#882255",
]
MARKERS = "o^sDvP*X<>h"
MOST_NAMED_CLASSES = 12
LETTER, LINE, ROW = 0.071, 0.17, 0.31  # in inches


class Key(NamedTuple):
    """An entry of a legend. Its mark is a line style such as `--`, or a marker."""

    name: str
    colour: str
    mark: str = "-"


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def marker(index: int) -> str:
    return MARKERS[index % len(MARKERS)]


def class_keys(classes: Sequence[str]) -> list[Key]:
    return (
        [Key(name, colour(at), marker(at)) for at, name in enumerate(classes)]
        if len(classes) <= MOST_NAMED_CLASSES
        else []
    )


def short(value: float) -> str:
    """For a tick."""
    for size, suffix in ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k")):
        if max(size, 1e4) <= abs(value) < 1e15:
            return f"{value / size:.4g}{suffix}".replace("-", "−")
    return f"{round(value, 12) + 0.0:.5g}".replace("-", "−")


def round_multiples(low: float, high: float, most: int = 6) -> Floats:
    """Round numbers between two positive ones, about evenly spread on a logarithmic scale."""
    decades = 10.0 ** np.arange(np.floor(np.log10(low)), np.ceil(np.log10(high)) + 1)
    ladders = (
        [1, 1.05, 1.1, 1.15, 1.2, 8.5, 9, 9.5],
        [1, 1.1, 1.25, 1.5, 2, 3, 4, 5, 6.7, 8, 9],
        [1, 1.25, 1.5, 2, 3, 5, 6.7, 8],
        [1, 1.5, 2, 3, 5, 7],
        [1, 2, 5],
        [1, 3],
        [1],
    )
    for steps in ladders[int(high / low > 1.4 or not low < 1 < high) :]:
        ticks = np.outer(decades, steps).ravel()
        ticks = ticks[(ticks >= low) & (ticks <= high)]
        if len(ticks) <= most:
            return ticks
    return np.asarray(ticks[np.log10(ticks).round() % -(-len(ticks) // most) == 0])


def shortened(names: Sequence[str], most: int) -> list[str]:
    """A name keeps its beginning, and `column=level` that of both its parts, so that a `No` is
    never lost. Names that would become alike show where they differ."""

    def cut(name: str, room: int) -> str:
        column, equals, level = name.partition("=")
        if len(name) <= room:
            return name
        if not equals:
            return name[: room - 1] + "…"
        column = cut(column, max(room - 1 - len(level), room // 3))
        return f"{column}={cut(level.replace('=', '꞊'), room - 1 - len(column))}"

    def told_apart(name: str, alike: list[str]) -> str:
        same = takewhile(lambda letters: len(set(letters)) == 1, zip(*alike, strict=False))
        shared, head = "".join(letters[0] for letters in same), most // 3
        word = max(shared.rfind(" ") + 1, len(shared) - head, head)
        return f"{name[:head]}…{cut(name[word:], most - head - 1)}"

    cuts = [cut(name, most) for name in names]
    groups = [
        [name for name, other in zip(names, cuts, strict=True) if other == brief] for brief in cuts
    ]
    return [
        brief if brief == name or len(set(alike)) == 1 else told_apart(name, alike)
        for name, brief, alike in zip(names, cuts, groups, strict=True)
    ]
