"""Figures with a line for each term or column."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from logitlab.arrays import Floats
from logitlab.report.figures import style
from logitlab.report.figures.style import BLUE, GREY, ORANGE, legible

if TYPE_CHECKING:
    from matplotlib.figure import Figure


FARTHEST = 1e6


def bars(
    figure: Figure,
    names: Sequence[str],
    panels: Sequence[tuple[str, Floats]],
    kind: str,
    signed: bool = False,
) -> None:
    """A panel is an axis label, and a value for each name."""
    all_axes = style.panels(figure, len(panels), len(panels), sharey=True)
    for axes, (label, values) in zip(all_axes, panels, strict=True):
        axes.barh(
            range(len(names)),
            values,
            0.7,
            color=[ORANGE if signed and value > 0 else BLUE for value in values],
        )
        axes.axvline(0, color=GREY, linewidth=0.8)
        axes.locator_params(axis="x", nbins=7 // len(panels) + 1)
        axes.set_xlabel(label)
    style.named_rows(all_axes[0], names)
    all_axes[0].set_ylabel(kind)


def forest_plot(
    figure: Figure, names: Sequence[str], ratio: Floats, low: Floats, high: Floats
) -> None:
    axes = figure.subplots()
    ratio, low, high = np.clip([ratio, low, high], 1 / FARTHEST, FARTHEST)
    clear = (low > 1) | (high < 1)
    height = np.arange(len(names))
    axes.hlines(height, low, high, color=[BLUE if each else GREY for each in clear])
    axes.plot(ratio[clear], height[clear], "o", color=BLUE)
    axes.plot(ratio[~clear], height[~clear], "o", color=GREY, markerfacecolor="white")
    axes.axvline(1, color=GREY, linewidth=0.8)
    style.log_axis(axes, "x")
    style.named_rows(axes, names)
    axes.set(xlabel="Odds ratio, with its 95% interval", ylabel="Term")


def heat(
    figure: Figure,
    names: Sequence[str],
    columns: Sequence[str],
    shade: Floats,
    text: Sequence[Sequence[str]],
    labels: tuple[str, str],
) -> None:
    """`shade` (names, columns) lies in 0 to 1, or in −1 to 1."""
    axes = figure.subplots()
    signed = bool((shade < 0).any())
    axes.imshow(
        shade, cmap="RdBu_r" if signed else "Blues", vmin=-1.2 * signed, vmax=1.2, aspect="auto"
    )
    for row, cells in enumerate(text):
        for column, cell in enumerate(cells):
            ink = "white" if abs(shade[row, column]) > 0.72 else "black"
            axes.text(
                column, row, cell, ha="center", va="center", size=8.5, color=ink, in_layout=False
            )
    axes.set_xticks(
        range(len(columns)),
        [legible(name, 24 if len(columns) < 7 else 8) for name in columns],
        size=8.5,
    )
    style.named_rows(axes, names)
    axes.spines[:].set_visible(False)
    axes.set(xlabel=labels[0], ylabel=labels[1])
