"""Charts with a mark for each row: scatters, boundaries and projections."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from logitlab.arrays import Bools, Floats, Ints
from logitlab.logistic.loss import sigmoid
from logitlab.report.figures.marks import dots
from logitlab.report.figures.style import GREY, LETTER, LINE, class_keys, colour

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from logitlab.report.figures.canvas import Canvas

HEIGHT = 2.7


class Cloud(NamedTuple):
    """Rows in a plane."""

    axes: Sequence[str]
    points: Floats  # (2, rows)
    label: Ints
    classes: Sequence[str]
    names: Sequence[str] = ()


def scatter(canvas: Canvas, title: str, cloud: Cloud, ringed: Bools | None = None) -> Axes:
    axes = canvas.frame(title, cloud.axes[0], cloud.axes[1], class_keys(cloud.classes), HEIGHT)
    dots(axes, cloud.points, cloud.label)
    if ringed is not None and ringed.any():
        axes.plot(
            *cloud.points[:, ringed], "o", markersize=8, markerfacecolor="none", color="black"
        )
    if cloud.names:
        _name_rows(axes, cloud.points, canvas.legible(cloud.names, 16))
    return axes


def _name_rows(axes: Axes, points: Floats, names: Sequence[str]) -> None:
    """From the outside in, each name that covers no row and no other name."""
    axes.margins(0.12)
    inches = (points - points.mean(axis=1, keepdims=True)) / (
        np.ptp(points, axis=1, keepdims=True) + 1e-300
    )
    inches = inches * np.array([[3.24], [HEIGHT]]) / 1.24
    placed: list[tuple[float, float, float]] = []
    for row in np.argsort(-np.hypot(*inches)).tolist():
        (x, y), half = inches[:, row], LETTER / 2 * len(names[row])
        covers = (np.abs(inches[0] - x) < half) & (np.abs(inches[1] - y - 0.11) < 0.07)
        fits = inches[0].min() - 0.4 < x - half and x + half < inches[0].max() + 0.42
        if (
            fits
            and not covers.any()
            and all(abs(x - a) > half + other or abs(y - b) > 0.85 * LINE for a, b, other in placed)
        ):
            placed.append((x, y, half))
            axes.annotate(
                names[row], tuple(points[:, row]), (0, 4), textcoords="offset points", ha="center"
            )


def boundary(
    canvas: Canvas,
    title: str,
    cloud: Cloud,
    grid: list[Floats],
    surface: Floats,
    thresholds: Floats,
) -> None:
    """`surface` (classes, *reversed axes) has the probabilities."""
    from matplotlib.colors import to_rgba_array

    if len(grid) == 1:
        is_binary = len(surface) == 2
        axes = scatter(
            canvas,
            title,
            cloud._replace(points=np.array([cloud.points[0], cloud.label * is_binary])),
        )
        for index in range(is_binary, len(surface)):
            axes.plot(grid[0], surface[index], color=colour(index))
        if is_binary:
            axes.axhline(thresholds[0], color="black", linewidth=1)
        return
    axes = scatter(canvas, title, cloud)
    needed = np.r_[1 - thresholds, thresholds] if len(surface) == 2 else thresholds
    lead = np.log(surface.astype(float) + 1e-300) - np.log(needed + 1e-300)[:, None, None]
    winner, tints = (
        lead.argmax(axis=0),
        to_rgba_array([colour(index) for index in range(len(surface))]),
    )
    extent = (*grid[0][[0, -1]], *grid[1][[0, -1]])
    axes.imshow(
        1 - 0.15 * (1 - tints[winner]),
        extent=extent,
        origin="lower",
        aspect="auto",
        interpolation="nearest",
    )
    for index in np.unique(winner)[1:]:
        margin = lead[index] - np.delete(lead, index, axis=0).max(axis=0)
        axes.contour(*grid, margin, [0], colors="black", linewidths=1.1, linestyles="solid")


def on_sigmoid(canvas: Canvas, score: Floats, label: Ints, classes: Sequence[str]) -> None:
    reach = float(np.clip(np.quantile(np.abs(score), 0.95), 5, 15))
    z, shown = np.linspace(-reach, reach, 200), np.clip(score, -reach, reach)
    # A little above and below the curve, so that neither class hides the other.
    points = np.array([shown, sigmoid(shown) + 0.04 * (label - 0.5)])
    axes = scatter(
        canvas,
        "The sigmoid",
        Cloud(("Score z (log odds)", "Probability 1 / (1 + exp(−z))"), points, label, classes),
    )
    axes.plot(z, sigmoid(z), color=GREY, linewidth=1, zorder=0)


def component_axes(canvas: Canvas, cloud: Cloud, center: Floats, arrows: Floats) -> None:
    axes = scatter(canvas, "The components' axes", cloud)
    axes.set_aspect("equal", adjustable="datalim")
    for number, arrow in enumerate(arrows, 1):
        style = {"arrowstyle": "-|>", "color": "black", "linewidth": 2, "shrinkA": 0}
        axes.annotate("", center + arrow, tuple(center), arrowprops=style)
        axes.annotate(
            f"PC{number}", center + arrow, (4, 4), textcoords="offset points", weight="bold"
        )


def images(
    canvas: Canvas, title: str, pictures: Floats, names: Sequence[str], signed: bool
) -> None:
    """Five to a line."""
    lines, reach = -(-len(names) // 5), float(np.abs(pictures).max())
    axes = canvas.frame(
        title, "Pixel column", "Pixel row", height=0.9 * lines, left=0.26, bottom=0.24
    )
    for at, (picture, name) in enumerate(zip(pictures, canvas.legible(names, 9), strict=True)):
        line, place = divmod(at, 5)
        extent = (place + 0.05, place + 0.95, line + 0.97, line + 0.25)
        axes.imshow(
            picture,
            cmap="RdBu_r" if signed else "gray_r",
            vmin=-reach * signed,
            vmax=reach,
            extent=extent,
            aspect="auto",
        )
        axes.text(place + 0.5, line + 0.2, name, ha="center")
    axes.set(xlim=(0, 5), ylim=(lines, 0))
    axes.set_axis_off()
