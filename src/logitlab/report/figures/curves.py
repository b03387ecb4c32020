"""Figures of scores: against each other, against λ, and against the model's size."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from logitlab.arrays import Floats, Ints
from logitlab.report.figures import style
from logitlab.report.figures.style import BLUE, GREEN, GREY, ORANGE, colour, legible

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def roc_and_precision(
    figure: Figure, curves: Sequence[tuple[str, Floats, Floats]], grid: Floats, base_rate: float
) -> None:
    roc, precision = figure.subplots(1, 2)
    for name, true_rate, precise in curves:
        roc.plot(np.r_[0, grid], np.r_[0, true_rate], label=name)
        precision.plot(grid, precise)
    roc.plot([0, 1], [0, 1], ":", color=GREY, label="chance")
    precision.axhline(base_rate, linestyle=":", color=GREY)
    roc.set(title="ROC", xlabel="False positive rate", ylabel="True positive rate")
    precision.set(
        title="Precision and recall", xlabel="Recall", ylabel="Precision", ylim=(-0.05, 1.05)
    )
    style.legend(figure, roc)


def confusion(figure: Figure, counts: Floats, classes: Sequence[str]) -> None:
    axes = figure.subplots()
    share = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-300)
    axes.imshow(share, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    if len(classes) <= 25:
        names = [legible(name, 16) for name in classes]
        slanted = len(classes) * max(map(len, names)) > 36
        axes.set_xticks(
            range(len(names)), names, rotation=45 * slanted, ha="right" if slanted else "center"
        )
        axes.set_yticks(range(len(names)), names)
    if len(classes) <= style.MOST_NAMED_CLASSES:
        for actual, called in zip(*counts.nonzero(), strict=True):
            ink = "white" if share[actual, called] > 0.55 else "black"
            axes.text(
                called,
                actual,
                f"{counts[actual, called]:,.0f}",
                ha="center",
                va="center",
                color=ink,
                size=11 if len(classes) < 5 else 8,
            )
    axes.set(xlabel="Predicted", ylabel="Actual")


def calibration(figure: Figure, predicted: Floats, observed: Floats, error: Floats) -> None:
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], ":", color=GREY)
    axes.vlines(
        predicted,
        np.maximum(observed - error, 0),
        np.minimum(observed + error, 1),
        color=BLUE,
        alpha=0.4,
    )
    axes.plot(predicted, observed, "o-", markersize=4)
    axes.set(xlabel="Predicted probability", ylabel="Observed share")


def convergence(figure: Figure, history: Sequence[float], solver: str) -> None:
    axes = figure.subplots()
    axes.plot(history, marker="o" if len(history) < 60 else "", markersize=3)
    axes.locator_params(axis="x", integer=True)
    axes.set(xlabel=f"Step of {solver}", ylabel="Objective J")


def lambda_path(
    figure: Figure, lambdas: Floats, mean: Floats, error: Floats, best: float, trained: float
) -> None:
    axes = figure.subplots()
    style.band(axes, lambdas, mean, error, 0, "mean ± standard error")
    axes.axvline(best, color=GREEN, label=f"best λ = {best:g}")
    shown = float(np.clip(trained, lambdas.min(), lambdas.max()))
    axes.axvline(
        shown,
        color=ORANGE,
        linestyle="--",
        label=f"trained λ = {trained:g}" + (" (off the scale)" if shown != trained else ""),
    )
    style.log_axis(axes, "x")
    axes.set(xlabel="λ (stronger penalty to the right)", ylabel="Cross-validated log loss")
    style.legend(figure, axes)


def coefficient_paths(
    figure: Figure, lambdas: Floats, weights: Floats, names: Sequence[str], best: float
) -> None:
    """`weights` is (terms, lambdas), with the named terms first."""
    axes = figure.subplots()
    rest = np.c_[weights[len(names) :], np.full(len(weights) - len(names), np.nan)]
    axes.plot(
        np.tile(np.r_[lambdas, np.nan], len(rest)), rest.ravel(), color="#cccccc", linewidth=0.6
    )
    for index, (name, line) in enumerate(zip(names, weights, strict=False)):
        axes.plot(lambdas, line, color=colour(index), label=legible(name, 28))
    axes.axvline(best, color=GREY, linestyle=":")
    reach = 3 * float(np.abs(weights[:, np.abs(lambdas - best).argmin()]).max())
    if 0.1 < reach < np.abs(weights).max():
        axes.set_ylim(max(-reach, axes.get_ylim()[0]), reach)
    style.log_axis(axes, "x")
    axes.set(xlabel="λ", ylabel="Coefficient")
    style.legend(figure, axes)


def score_by_size(
    figure: Figure,
    sizes: Ints,
    curves: Sequence[tuple[str, Floats, Floats]],
    kept: int | None,
    unit: str,
) -> None:
    axes = figure.subplots()
    for index, (name, mean, error) in enumerate(curves):
        style.band(axes, sizes, mean, error, index, name, style.MARKERS[index] * (len(sizes) < 30))
    if kept:
        axes.axvline(kept, color=GREEN, label=f"kept: {kept}")
    axes.locator_params(axis="x", integer=True)
    if sizes.max() > 40:
        style.log_axis(axes, "x")
    axes.set(xlabel=unit, ylabel="Cross-validated ROC AUC")
    style.legend(figure, axes)


def explained_variance(figure: Figure, ratio: Floats) -> None:
    axes = figure.subplots()
    number = 1 + np.arange(len(ratio))
    axes.plot(number, ratio, "o-", markersize=3, label="each")
    axes.plot(number, ratio.cumsum(), "s-", markersize=3, label="cumulative")
    axes.locator_params(axis="x", integer=True)
    axes.set(xlabel="Component", ylabel="Share of variance", ylim=(0, 1.04))
    style.legend(figure, axes)


def effects(
    figure: Figure, columns: Sequence[tuple[str, Floats, Floats, Floats]], classes: Sequence[str]
) -> None:
    """A column is a name, its values, the curves (fits, outputs, values) and its deciles."""
    panels = style.panels(figure, len(columns), 3)
    for axes, (name, values, curves, deciles) in zip(panels, columns, strict=True):
        for output, fits in enumerate(curves.swapaxes(0, 1)):
            axes.fill_between(
                values,
                fits.min(axis=0),
                fits.max(axis=0),
                color=colour(output),
                alpha=0.2,
                linewidth=0,
            )
            axes.plot(values, fits[0], color=colour(output), label=legible(classes[output], 22))
        axes.plot(
            deciles, [0.02] * len(deciles), "|", color=GREY, transform=axes.get_xaxis_transform()
        )
        axes.locator_params(nbins=4)
        axes.set_xlabel(legible(name, 28))
    for axes in panels[::3]:
        axes.set_ylabel("Change in log odds")
    style.legend(figure, panels[0])


def experiments(
    figure: Figure,
    setting: str,
    values: Sequence[object],
    series: Sequence[str],
    mean: Floats,
    error: Floats,
    limit: float,
) -> None:
    axes = figure.subplots()
    distinct = list(dict.fromkeys(values))
    if all(type(value) in (int, float) for value in distinct):
        distinct.sort(key=lambda value: float(str(value)))
    place = np.array([distinct.index(value) for value in values])
    groups = sorted(set(series))
    for index, name in enumerate(groups):
        (own,) = (np.array(series) == name).nonzero()
        own = own[place[own].argsort()]
        x = place[own] + 0.04 * (index - (len(groups) - 1) / 2)
        axes.vlines(x, (mean - error)[own], (mean + error)[own], color=colour(index), alpha=0.5)
        axes.plot(
            x,
            mean[own],
            marker=style.MARKERS[index % len(style.MARKERS)],
            color=colour(index),
            label=legible(name or "mean ± standard error"),
        )
    axes.axhline(limit, color=GREY, linestyle=":", label="best + one standard error")
    axes.set_xticks(range(len(distinct)), [legible(str(value), 16) for value in distinct])
    if mean.max() > 8 * mean.min() > 0:
        axes.set_ylim(0.7 * float(mean.min()), None)
        style.log_axis(axes, "y")
    axes.set(xlabel=legible(setting), ylabel="Cross-validated log loss")
    style.legend(figure, axes)
