"""Figures with a mark for each row: scatters, boundaries and projections."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from logitlab.arrays import Bools, Floats, Ints
from logitlab.logistic.loss import sigmoid
from logitlab.report.figures import style
from logitlab.report.figures.style import GREY, colour, legible

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def scatter(
    figure: Figure, points: Floats, label: Ints, classes: Sequence[str], names: Sequence[str]
) -> None:
    axes = figure.subplots()
    style.dots(axes, points, label, classes)
    axes.set(xlabel=legible(names[0], 60), ylabel=legible(names[1], 44))
    style.legend(figure, axes)


def boundaries(
    figure: Figure,
    grid: list[Floats],
    probability: Floats,
    points: Floats,
    label: Ints,
    classes: Sequence[str],
    names: Sequence[str],
    titles: Sequence[str],
    thresholds: Sequence[float],
) -> None:
    from matplotlib.colors import to_rgba_array

    panels = style.panels(figure, len(titles), 3, sharex=True, sharey=True)
    tints = to_rgba_array([colour(index) for index in range(len(classes))])
    for axes, surface, title, threshold in zip(
        panels, probability, titles, thresholds, strict=True
    ):
        axes.set(title=title, xlabel=legible(names[0]))
        if len(grid) == 1:
            style.dots(
                axes,
                np.array([points[0], label if len(classes) == 2 else 0 * label]),
                label,
                classes,
            )
            for index in range(len(classes) == 2, len(classes)):
                axes.plot(grid[0], surface[index], color=colour(index))
            if len(classes) == 2:
                axes.axhline(threshold, color="black", linewidth=1)
            continue
        winner = surface.argmax(axis=0) if len(classes) > 2 else 1 * (surface[1] >= threshold)
        paint = 1 - 0.15 * (1 - tints[winner])
        axes.imshow(
            paint,
            extent=(*grid[0][[0, -1]], *grid[1][[0, -1]]),
            origin="lower",
            aspect="auto",
            interpolation="nearest",
        )
        for index in np.unique(winner)[1:]:
            rival = np.delete(surface, index, axis=0).max(axis=0)
            lead = np.log((surface[index] + 1e-300) / (rival + 1e-300))
            level = (
                np.log((threshold + 1e-300) / (1 - threshold + 1e-300)) if len(classes) == 2 else 0
            )
            axes.contour(*grid, lead, [level], colors="black", linewidths=1.1, linestyles="solid")
        style.dots(axes, points, label, classes)
    for axes in panels[::3]:
        axes.set_ylabel(legible(names[1]) if len(grid) > 1 else "Probability")
    style.legend(figure, panels[0])


def sigmoid_with_rows(figure: Figure, score: Floats, label: Ints, classes: Sequence[str]) -> None:
    axes = figure.subplots()
    reach = float(np.clip(np.quantile(np.abs(score), 0.95), 5, 15))
    z, shown = np.linspace(-reach, reach, 200), np.clip(score, -reach, reach)
    axes.plot(z, sigmoid(z), color=GREY, linewidth=1)
    # A little above and below the curve, so that neither class hides the other.
    style.dots(axes, np.array([shown, sigmoid(shown) + 0.04 * (label - 0.5)]), label, classes)
    axes.set(xlabel="Score z (log odds)", ylabel="Probability 1 / (1 + exp(−z))")
    style.legend(figure, axes)


def projections(
    figure: Figure,
    views: Sequence[tuple[str, Floats, Ints, Sequence[str], Bools, Floats]],
    classes: Sequence[str],
) -> None:
    """A view is a title, points, their labels and names, which to ring, and variance shares."""
    panels = style.panels(figure, len(views), 2)
    for axes, (title, points, label, names, ringed, shares) in zip(panels, views, strict=True):
        style.dots(axes, points, label, classes)
        if ringed.any():
            axes.plot(*points[:, ringed], "o", markersize=9, markerfacecolor="none", color="black")
        axes.margins(0.12 if len(names) else 0.05)
        axes.set(
            title=title,
            xlabel=f"Component 1 ({shares[0]:.1%} of variance)",
            ylabel=f"Component 2 ({shares[1]:.1%})",
        )
        # From the outside in, each name that covers no row and no other name.
        spot = (points - points.mean(axis=1, keepdims=True)) / (
            np.ptp(points, axis=1, keepdims=True) + 1e-300
        )
        spot = spot * 0.7 * (figure.get_size_inches() / [len(views), 1])[:, None]
        placed: list[tuple[float, float, float]] = []
        for row in np.argsort(-np.hypot(*spot))[: len(names)]:
            name = legible(names[row], 20)
            x, y, half = spot[0, row], spot[1, row], 0.036 * len(name)
            covers = (np.abs(spot[0] - x) < half + 0.03) & (np.abs(spot[1] - y - 0.11) < 0.085)
            if not covers.any() and all(
                abs(x - a) > half + other or abs(y - b) > 0.14 for a, b, other in placed
            ):
                placed.append((x, y, half))
                axes.annotate(
                    name,
                    tuple(points[:, row]),
                    (0, 5),
                    textcoords="offset points",
                    ha="center",
                    fontsize=7.5,
                )
    style.legend(figure, panels[0])


def component_axes(
    figure: Figure,
    points: Floats,
    label: Ints,
    classes: Sequence[str],
    names: Sequence[str],
    center: Floats,
    arrows: Floats,
) -> None:
    scatter(figure, points, label, classes, names)
    axes = figure.axes[0]
    axes.set_aspect("equal", adjustable="datalim")
    for number, arrow in enumerate(arrows, 1):
        axes.annotate(
            "",
            center + arrow,
            tuple(center),
            arrowprops={"arrowstyle": "-|>", "color": "black", "linewidth": 2, "shrinkA": 0},
        )
        axes.annotate(
            f"PC{number}", center + arrow, (4, 4), textcoords="offset points", weight="bold"
        )


def images(figure: Figure, pictures: Floats, titles: Sequence[str], signed: bool) -> None:
    for axes, picture, title in zip(
        style.panels(figure, len(titles), 5), pictures, titles, strict=True
    ):
        reach = float(np.abs(pictures).max())
        axes.imshow(
            picture, cmap="RdBu_r" if signed else "gray_r", vmin=-reach * signed, vmax=reach
        )
        axes.set(title=legible(title, 14), xticks=[], yticks=[])
        axes.spines[:].set(visible=True, color="#cccccc")
    figure.supxlabel("Pixel column", fontsize="medium")
    figure.supylabel("Pixel row", fontsize="medium")
