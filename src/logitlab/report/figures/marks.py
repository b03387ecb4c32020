"""Marks and ticks that several charts put on their axes."""

from typing import TYPE_CHECKING

import numpy as np

from logitlab.arrays import Floats, Ints
from logitlab.report.figures.style import colour, marker, round_multiples, short

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def dots(axes: Axes, points: Floats, label: Ints) -> None:
    """Rows, by class."""
    size = float(np.clip(80 / np.sqrt(max(len(label), 1)), 2.2, 5))
    for index in np.unique(label).tolist():
        axes.plot(
            *points[:, label == index],
            marker(index),
            markersize=size,
            markeredgewidth=0,
            color=colour(index),
            alpha=0.75,
        )


def band(
    axes: Axes,
    x: Floats | Ints,
    middle: Floats,
    low: Floats,
    high: Floats,
    index: int = 0,
    mark: str = "",
) -> None:
    axes.fill_between(x, low, high, color=colour(index), alpha=0.18, linewidth=0)
    axes.plot(x, middle, color=colour(index), marker=mark, markersize=3.5)


def logarithmic(axes: Axes, which: str, prefix: str = "") -> None:
    """Ticks for an axis that has been given natural logarithms."""
    low, high = np.exp(np.clip(getattr(axes, f"get_{which}lim")(), -40, 40))
    ticks = round_multiples(low, high)
    getattr(axes, f"set_{which}ticks")(
        np.log(ticks), [prefix + short(float(f"{tick:.3g}")) for tick in ticks]
    )


def shares(axes: Axes, which: str) -> None:
    for name in which:
        getattr(axes, f"{name}axis").set_major_formatter(
            lambda value, _: f"{round(100 * value, 6):g}%"
        )
