"""Charts of scores: against each other, against λ, and against the model's size."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from logitlab.arrays import Floats, Ints
from logitlab.report.figures.marks import band, logarithmic, shares
from logitlab.report.figures.style import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PALE,
    Key,
    colour,
    marker,
)

if TYPE_CHECKING:
    from logitlab.report.figures.canvas import Canvas

Line = tuple[str, Floats, Floats]


def lines(
    canvas: Canvas,
    labels: tuple[str, str, str],
    solid: Sequence[Line],
    dotted: Sequence[Line] = (),
    as_shares: str = "",
    floor: float | None = None,
) -> None:
    """`labels` are the title, and those of x and y. The axes in `as_shares` show percentages."""
    keys = [Key(name, colour(at)) for at, (name, *_) in enumerate(solid) if name]
    styles = list(zip(dotted, (":", "--"), strict=False))
    axes = canvas.frame(*labels, [*keys, *(Key(line[0], GREY, style) for line, style in styles)])
    for _, x, y in solid:
        axes.plot(x, y, marker="o" * (len(x) < 40), markersize=3)
    for (_, x, y), style in styles:
        axes.plot(x, y, style, color=GREY, linewidth=1)
    if solid[0][1].dtype.kind == "i":
        axes.locator_params(axis="x", integer=True)
    if floor is not None:
        top = max(float(np.nanmax(y, initial=floor + 1e-3)) for _, _, y in solid)
        axes.set_ylim(floor, top + 0.06 * (top - floor))
    shares(axes, as_shares)


def calibration(
    canvas: Canvas, predicted: Floats, observed: Floats, low: Floats, high: Floats
) -> None:
    keys = [Key("with 95% interval", BLUE, "o"), Key("ideal", GREY, ":")]
    axes = canvas.frame("Calibration", "Predicted probability", "Observed share", keys)
    top = min(1.05 * max(predicted.max(), high.max()), 1)
    axes.plot([0, top], [0, top], ":", color=GREY)
    axes.vlines(predicted, low, high, color=BLUE, alpha=0.5)
    axes.plot(predicted, observed, "o-", markersize=4)
    shares(axes, "xy")


def lambda_path(
    canvas: Canvas, lambdas: Floats, mean: Floats, error: Floats, best: float, trained: float | None
) -> None:
    keys = [Key("mean ± standard error", BLUE), Key(f"best λ = {best:g}", GREEN)]
    keys += [Key(f"trained λ = {trained:g}", ORANGE, "--")] if trained is not None else []
    axes = canvas.frame(
        "Log loss by λ", "λ (stronger penalty to the right)", "Cross-validated log loss", keys
    )
    band(axes, np.log(lambdas), mean, mean - error, mean + error)
    axes.axvline(np.log(best), color=GREEN)
    if trained is not None:
        axes.axvline(
            np.log(np.clip(trained, lambdas.min(), lambdas.max())), color=ORANGE, linestyle="--"
        )
    logarithmic(axes, "x")


def paths(
    canvas: Canvas, label: str, lambdas: Floats, sizes: Floats, names: Sequence[str], best: float
) -> None:
    """`sizes` is (paths, lambdas), with the named ones first."""
    axes = canvas.frame(
        "What λ shrinks", "λ", label, [Key(name, colour(at)) for at, name in enumerate(names)]
    )
    rest = np.c_[sizes[len(names) :], np.full(len(sizes) - len(names), np.nan)]
    axes.plot(
        np.tile(np.r_[np.log(lambdas), np.nan], len(rest)), rest.ravel(), color=PALE, linewidth=0.6
    )
    for at, line in enumerate(sizes[: len(names)]):
        axes.plot(np.log(lambdas), line, color=colour(at))
    axes.axvline(np.log(best), color=GREY, linestyle=":")
    reach = 3 * float(np.abs(sizes[:, np.abs(lambdas - best).argmin()]).max())
    if 0.1 < reach < np.abs(sizes).max():
        axes.set_ylim(max(-reach, axes.get_ylim()[0]), reach)
    logarithmic(axes, "x")


def score_by_size(
    canvas: Canvas, title: str, unit: str, sizes: Ints, curves: Sequence[Line], kept: int | None
) -> None:
    """Each curve has its name, its means and their standard errors."""
    keys = [Key(name, colour(at)) for at, (name, *_) in enumerate(curves)] + [
        Key(f"kept: {kept}", GREEN)
    ] * bool(kept)
    axes = canvas.frame(title, unit, "Cross-validated ROC AUC", keys)
    placed = np.log if sizes.max() > 40 else np.asarray
    for at, (_, mean, error) in enumerate(curves):
        band(
            axes,
            placed(sizes),
            mean,
            mean - error,
            mean + error,
            at,
            marker(at) * (len(sizes) < 30),
        )
    if kept:
        axes.axvline(float(placed(kept)), color=GREEN)
    axes.locator_params(axis="x", integer=True)
    if sizes.max() > 40:
        logarithmic(axes, "x")


def experiments(
    canvas: Canvas,
    setting: str,
    values: Sequence[object],
    series: Sequence[str],
    mean: Floats,
    error: Floats,
    limit: float,
) -> None:
    distinct, groups = list(dict.fromkeys(values)), sorted(set(series))
    if all(type(value) in (int, float) for value in distinct):
        distinct.sort(key=lambda value: float(str(value)))
    keys = [
        Key(name or "mean ± standard error", colour(at), marker(at))
        for at, name in enumerate(groups)
    ]
    axes = canvas.frame(
        "",
        setting,
        "Cross-validated log loss",
        [*keys, Key("best + one standard error", GREY, ":")],
        2.4,
    )
    is_wide = mean.max() > 8 * mean.min() > 0

    def placed(loss: Any) -> Any:
        return np.log(np.maximum(loss, 0.7 * mean.min())) if is_wide else loss

    place = np.array([distinct.index(value) for value in values])
    for at, name in enumerate(groups):
        (members,) = (np.array(series) == name).nonzero()
        members = members[place[members].argsort()]
        x = place[members] + 0.04 * (at - (len(groups) - 1) / 2)
        axes.vlines(
            x,
            placed((mean - error)[members]),
            placed((mean + error)[members]),
            color=colour(at),
            alpha=0.5,
        )
        axes.plot(x, placed(mean[members]), marker=marker(at), color=colour(at))
    axes.axhline(float(placed(limit)), color=GREY, linestyle=":")
    axes.set_xticks(
        range(len(distinct)), canvas.legible(list(map(str, distinct)), max(44 // len(distinct), 5))
    )
    if is_wide:
        logarithmic(axes, "y")
