"""The one look of all figures, and the way from a drawing function to PNG bytes."""

from __future__ import annotations

import io
import warnings
from collections.abc import Callable, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from logitlab.arrays import Floats, Ints

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure

DPI = 120
# Okabe and Ito's colours for colour-blind readers, then three of Paul Tol's. Markers differ too.
BLUE, ORANGE, GREEN, GREY = "#0072b2", "#d55e00", "#009e73", "#666666"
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
MOST_NAMED_CLASSES = 12


@cache
def prepare() -> None:
    import matplotlib
    import matplotlib.backends.backend_agg
    import matplotlib.figure

    matplotlib.rcdefaults()
    matplotlib.rcParams.update(
        {
            "font.size": 9.5,
            "text.parse_math": False,  # a column may be called $x$
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.titlesize": 10.5,
            "axes.titley": 1.0,
            "axes.formatter.useoffset": False,
            "axes.prop_cycle": f"cycler(color={COLOURS})",
            "legend.frameon": False,
            "legend.fontsize": 9,
        }
    )


@cache
def _fonts() -> list[Any]:
    import matplotlib
    from matplotlib import font_manager

    installed = {font.name for font in font_manager.fontManager.ttflist}
    families = ["DejaVu Sans", *(name for name in FALLBACK_FONTS if name in installed)]
    matplotlib.rcParams["font.family"] = families
    return [
        font_manager.get_font(font_manager.findfont(font_manager.FontProperties(family=[name])))
        for name in families
    ]


def legible(name: str, most: int = 34) -> str:
    """A user's name, cut to fit. A character that no font has is spelled as its code, not a box."""
    if not name.isascii():
        name = "".join(
            letter
            if any(font.get_char_index(ord(letter)) for font in _fonts())
            else f"\\u{ord(letter):04x}"
            for letter in name
        )
    return name if len(name) <= most else f"{name[: most // 2 - 1]}…{name[-(most // 2) :]}"


def render(
    draw: Callable[..., None], size: tuple[float, float], arguments: tuple[Any, ...]
) -> bytes:
    prepare()
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure
    from PIL import Image

    figure = Figure(size, DPI, layout="constrained")
    canvas = FigureCanvasAgg(figure)
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        draw(figure, *arguments)
        canvas.draw()  # type: ignore[no-untyped-call]
    # A palette makes the page a third of the size.
    image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")  # type: ignore[no-untyped-call]
    image = image.quantize(method=Image.Quantize.FASTOCTREE)
    palette = np.reshape(image.getpalette() or [], (-1, 3))
    palette[np.asarray(image)[0, 0]] = 255  # the background, which pale fills have tinted
    image.putpalette(palette.ravel().tolist())
    image.save(file := io.BytesIO(), "png", compress_level=3)
    return file.getvalue()


def panels(figure: Figure, count: int, across: int, **shared: Any) -> list[Axes]:
    across = min(across, count)
    axes = list(figure.subplots(-(-count // across), across, squeeze=False, **shared).flat)
    for spare in axes[count:]:
        spare.remove()
    return axes[:count]


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def dots(axes: Axes, points: Floats, label: Ints, classes: Sequence[str]) -> None:
    """Rows, by class if there are classes."""
    size = float(np.clip(110 / np.sqrt(len(label)), 2.5, 5.5))
    for index, name in enumerate(classes or [""]):
        axes.plot(
            *points[:, label == index],
            linestyle="",
            marker=MARKERS[index % len(MARKERS)],
            markersize=size,
            markeredgewidth=0,
            color=colour(index),
            alpha=0.75,
            label=legible(name, 22),
        )


def legend(figure: Figure, axes: Axes, across: int = 6) -> None:
    """Above the panels, where it hides nothing."""
    # By hand, because Matplotlib passes over a label that starts with an underscore.
    lines = [
        line
        for line in axes.lines
        if not str(line.get_label()).startswith("_child") and line.get_label()
    ]
    if 1 < len(lines) <= MOST_NAMED_CLASSES + 2:
        labels = [str(line.get_label()) for line in lines]
        fitting = int(figure.get_figwidth() / (0.55 + 0.075 * max(map(len, labels))))
        made = figure.legend(
            lines,
            labels,
            loc="outside upper center",
            ncols=max(min(across * 2, fitting), 1),
            columnspacing=1.2,
            handlelength=1.5,
            handletextpad=0.4,
        )
        for line in made.get_lines():
            line.set_markersize(6)


def named_rows(axes: Axes, names: Sequence[str]) -> None:
    """One name for each of the heights 0, 1, …, from the top down."""
    axes.set_yticks(range(len(names)), [legible(name) for name in names])
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)


def log_axis(axes: Axes, which: str) -> None:
    """With plain numbers, and few of them."""
    from matplotlib.ticker import FixedLocator, FuncFormatter, NullLocator

    axis: Axis = getattr(axes, f"{which}axis")
    getattr(axes, f"set_{which}scale")("log")
    low, high = np.log10(sorted(getattr(axes, f"get_{which}lim")()))
    steps = (
        [1]
        if high - low > 2.5
        else [1, 2, 5]
        if high - low > 0.8
        else [1, 1.25, 1.5, 2, 3, 4, 5, 6.5, 8]
    )
    stride = 1 + int((high - low) / 8)
    decades = np.arange(np.floor(low / stride) * stride, high + 1, stride)
    axis.set_major_locator(FixedLocator(np.outer(10**decades, steps).ravel().tolist()))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_locator(NullLocator())


def band(
    axes: Axes,
    x: Floats | Ints,
    mean: Floats,
    error: Floats,
    index: int,
    label: str,
    marker: str = "",
) -> None:
    axes.fill_between(x, mean - error, mean + error, color=colour(index), alpha=0.18, linewidth=0)
    axes.plot(x, mean, color=colour(index), label=label, marker=marker, markersize=4)


def rows_size(count: int, width: float = 6.4) -> tuple[float, float]:
    return width, 1.0 + 0.23 * count
