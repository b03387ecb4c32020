"""Charts with a line for each effect, column or group."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from logitlab.arrays import Floats
from logitlab.report.figures.marks import logarithmic, shares
from logitlab.report.figures.style import BLUE, GREY, LETTER, ORANGE, PALE, Key

if TYPE_CHECKING:
    from logitlab.report.figures.canvas import Canvas


def bars(
    canvas: Canvas,
    title: str,
    label: str,
    names: Sequence[str],
    values: Floats,
    notes: Sequence[str] = (),
    signed: bool = False,
) -> None:
    axes = canvas.rows(title, label, names, notes)
    colours = [ORANGE if signed and value > 0 else BLUE for value in values]
    axes.hlines(np.arange(len(names)) + 0.08, 0, values, colors=colours, linewidth=7)
    if signed or values.min() < 0:
        axes.axvline(0, color=PALE, linewidth=0.8, zorder=0)
    else:
        axes.set_xlim(0, None)


def odds_ratios(
    canvas: Canvas,
    names: Sequence[str],
    adjusted: Floats,
    crude: Floats,
    limits: tuple[float, float],
) -> None:
    """Log odds with their intervals, (3, names); NaN for a reference level."""
    keys = [Key("adjusted, with 95% interval", BLUE, "o"), Key("crude", GREY, "x")]
    axes = canvas.rows("", "Odds ratio", names, keys=keys)
    height, is_reference = np.arange(len(names)) + 0.05, np.isnan(adjusted[0])
    axes.axvline(0, color=PALE, linewidth=0.8, zorder=0)
    axes.hlines(height, *adjusted[1:].clip(*limits), color=BLUE)
    axes.plot(adjusted[0].clip(*limits), height, "o", color=BLUE, markersize=4.5)
    axes.plot(crude[0].clip(*limits), height, "x", color=GREY, markersize=4.5)
    axes.plot(0 * height[is_reference], height[is_reference], "s", color=GREY, markersize=3.5)
    axes.set_xlim(np.array(limits) + np.array([-0.03, 0.03]) * np.ptp(limits))
    logarithmic(axes, "x")


def cells(
    canvas: Canvas,
    title: str,
    labels: tuple[str, str],
    names: Sequence[str],
    columns: Sequence[str],
    shade: Floats,
    text: Sequence[Sequence[str]],
) -> None:
    """`shade` (names, columns) lies in 0 to 1, or in −1 to 1."""
    down, across = (
        canvas.legible(names, 22 if len(columns) < 7 else 12),
        canvas.legible(columns, 14),
    )
    left = 0.14 + 0.2 * bool(labels[1]) + LETTER * max(map(len, down))
    is_turned = (max(map(len, across)) + 1) * len(across) * LETTER > 3.9 - left
    bottom = 0.32 + LETTER * max(map(len, across)) if is_turned else 0.44
    axes = canvas.frame(
        title, *labels, height=float(np.clip(0.19 * len(names), 1.3, 3.4)), left=left, bottom=bottom
    )
    signed = bool((shade < 0).any())
    axes.imshow(
        shade,
        cmap="RdBu_r" if signed else "Blues",
        vmin=-1.2 * signed,
        vmax=1.2,
        aspect="auto",
        interpolation="nearest",
    )
    for row, texts in enumerate(text):
        for column, cell in enumerate(texts):
            if cell:
                axes.text(
                    column,
                    row,
                    cell,
                    ha="center",
                    va="center",
                    color="white" if abs(shade[row, column]) > 0.72 else "black",
                )
    step = -(-len(columns) // 20)
    axes.set_xticks(range(0, len(across), step), across[::step], rotation=90 * is_turned)
    axes.set_yticks(range(0, len(down), step), down[::step])
    axes.spines[:].set_visible(False)


def before_and_after(
    canvas: Canvas, title: str, names: Sequence[str], before: Floats, after: Floats
) -> None:
    axes = canvas.rows(
        title, "Share of the rows", names, keys=[Key("training", PALE, "s"), Key("now", BLUE, "s")]
    )
    for offset, values, colour in ((-0.04, before, PALE), (0.16, after, BLUE)):
        axes.hlines(np.arange(len(names)) + offset, 0, values, color=colour, linewidth=4)
    axes.set_xlim(0, None)
    shares(axes, "x")
