"""A blank panel. It is four inches wide, so its text is 11 px or more on a phone.

Margins are set in inches, since Matplotlib's own layout would take longer than the drawing.
"""

import warnings
from collections.abc import Callable, Sequence
from functools import cache
from textwrap import wrap
from typing import Any

import matplotlib
import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from PIL import Image

from logitlab.report.figures.style import (
    COLOURS,
    GREY,
    LETTER,
    LINE,
    ROW,
    Key,
    short,
    shortened,
)

WIDTH, DPI, POINTS = 4.0, 160, 9
# For the scripts that Matplotlib's own font lacks, where the machine has one of these.
FALLBACK_FONTS = [
    "Noto Sans CJK JP",
    "Noto Sans CJK SC",
    "Microsoft YaHei",
    "Malgun Gothic",
    "Hiragino Sans",
    "Arial Unicode MS",
    "WenQuanYi Zen Hei",
    "Droid Sans Fallback",
]
SETTINGS: dict[Any, Any] = {
    "font.size": POINTS,
    "text.parse_math": False,  # a column may be called $x$
    "text.hinting": "no_hinting",  # slow, and pointless in an image that the page rescales
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.titley": 1.0,
    "axes.prop_cycle": f"cycler(color={COLOURS})",
    "xtick.major.size": 2.5,
    "ytick.major.size": 2.5,
    "ytick.major.pad": 2,
}


def drawn(draw: Callable[..., object], arguments: tuple[Any, ...]) -> Image.Image:
    """The caller's own Matplotlib settings have no say, and stay as they were."""
    with (
        matplotlib.rc_context(_settings()),
        warnings.catch_warnings(action="ignore", category=UserWarning),
    ):
        draw(canvas := Canvas(), *arguments)
        (surface := FigureCanvasAgg(canvas.figure)).draw()  # type: ignore[no-untyped-call]
    return Image.fromarray(np.asarray(surface.buffer_rgba())).convert("RGB")  # type: ignore[no-untyped-call]


@cache
def _settings() -> dict[Any, Any]:
    installed = {font.name for font in font_manager.fontManager.ttflist}
    families = ["DejaVu Sans", *(name for name in FALLBACK_FONTS if name in installed)]
    styles = ("axes", "figure", "font", "grid", "image", "lines", "patch", "text", "xtick", "ytick")
    usual = {
        name: value for name, value in matplotlib.rcParamsDefault.items() if name.startswith(styles)
    }
    return usual | SETTINGS | {"font.family": families}


@cache
def _is_drawable(letter: str) -> bool:
    paths = (
        font_manager.findfont(font_manager.FontProperties(family=[name]))
        for name in _settings()["font.family"]
    )
    return any(font_manager.get_font(path).get_char_index(ord(letter)) for path in paths)


def _legible(names: Sequence[str], most: int) -> list[str]:
    """Users' names, cut to fit. A character that no font has is spelled as its code, not a box."""
    spelled = [
        name
        if name.isascii()
        else "".join(letter if _is_drawable(letter) else f"\\u{ord(letter):04x}" for letter in name)
        for name in (" ".join(name.split()) for name in names)
    ]
    is_wide = any(ord(letter) > 0x2E80 for name in spelled for letter in name)
    return shortened(spelled, max(most * 6 // 10, 6) if is_wide else most)


class Canvas:
    """Gives one frame of axes, with its title and its legend above it."""

    legible = staticmethod(_legible)

    def __init__(self) -> None:
        self.figure = Figure((WIDTH, WIDTH), DPI)

    def frame(
        self,
        title: str,
        x: str,
        y: str = "",
        keys: Sequence[Key] = (),
        height: float = 2.0,
        left: float = 0.62,
        right: float = 0.14,
        bottom: float = 0.44,
    ) -> Axes:
        lines = wrap(_legible([title], 130)[0], 46 if title.isascii() else 40)
        placed = _flowed(keys)
        top = 0.12 + LINE * (len(lines) + (placed[-1][2] + 1 if placed else 0))
        whole = top + height + bottom
        self.figure.set_figheight(whole)
        for at, line in enumerate(lines):
            self.write(0.04, whole - LINE * (at + 0.6), line, size=POINTS + 1, weight="bold")
        for key, start, row in placed:
            self._key(key, start, whole - LINE * (len(lines) + row + 0.65))
        width = WIDTH - left - right
        axes = self.figure.add_axes((left / WIDTH, bottom / whole, width / WIDTH, height / whole))
        self.write(left + width / 2, 0.11, _legible([x], 50)[0], ha="center")
        self.write(
            0.1,
            bottom + height / 2,
            _legible([y], int((height + 0.5) / LETTER))[0],
            ha="center",
            rotation=90,
        )
        for axis, most in ((axes.xaxis, 5), (axes.yaxis, 5)):
            axis.set_major_locator(MaxNLocator(most, steps=[1, 2, 2.5, 5, 10]))
            axis.set_major_formatter(lambda value, _: short(value))
            axis.set_label_coords(0, 0)  # or it would measure every tick to place an empty label
        return axes

    def rows(
        self,
        title: str,
        x: str,
        names: Sequence[str],
        notes: Sequence[str] = (),
        keys: Sequence[Key] = (),
    ) -> Axes:
        """A line at each of the heights 0, 1, …, from the top down, with its name above it."""
        axes = self.frame(title, x, "", keys, ROW * len(names) + 0.05, left=0.2, right=0.2)
        axes.set(ylim=(len(names) - 0.65, -0.8), yticks=[])
        axes.spines["left"].set_visible(False)
        room = int((WIDTH - 0.2) / LETTER) - max(map(len, notes), default=-2) - 2
        across = axes.get_yaxis_transform()
        for at, name in enumerate(_legible(names, room)):
            axes.text(-0.04, at - 0.24, name, transform=across)
        for at, note in enumerate(notes):
            axes.text(1.04, at - 0.24, note, transform=across, ha="right", color=GREY)
        return axes

    def write(self, x: float, y: float, text: str, **style: Any) -> None:
        """At so many inches from the lower left corner."""
        if text:
            self.figure.text(
                x, y, text, va="center", transform=self.figure.dpi_scale_trans, **style
            )

    def _key(self, key: Key, x: float, y: float) -> None:
        is_line = key.mark in ("-", "--", ":")
        spots = [x, x + 0.2] if is_line else [x + 0.1]
        style: dict[str, Any] = (
            {"linestyle": key.mark} if is_line else {"marker": key.mark, "markersize": 5.5}
        )
        self.figure.add_artist(
            Line2D(
                spots,
                [y] * len(spots),
                color=key.colour,
                transform=self.figure.dpi_scale_trans,
                **style,
            )
        )
        self.write(x + 0.24, y, key.name)


def _flowed(keys: Sequence[Key]) -> list[tuple[Key, float, int]]:
    """Each with where it starts, and its line."""
    placed: list[tuple[Key, float, int]] = []
    start, row = 0.04, 0
    for key, name in zip(keys, _legible([key.name for key in keys], 46), strict=True):
        width = 0.36 + LETTER * sum(2 if ord(letter) > 0x2E80 else 1 for letter in name)
        if start + width > WIDTH + 0.1 and placed:
            start, row = 0.04, row + 1
        placed.append((key._replace(name=name), start, row))
        start += width
    return placed
