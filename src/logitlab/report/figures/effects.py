"""Charts of one effect: a curve, levels, or a pair."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from logitlab.arrays import Floats
from logitlab.report.figures.marks import band, logarithmic
from logitlab.report.figures.style import (
    GREY,
    LETTER,
    PALE,
    Key,
    colour,
    round_multiples,
    short,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from logitlab.report.figures.canvas import Canvas

PLAIN = Key("plain rate", GREY, "x")


class Series(NamedTuple):
    """Log odds with their 95% band: (3, points) for the value and the ends."""

    name: str
    band: Floats
    missing: Floats | None = None  # (3,), for a missing value


class Scale(NamedTuple):
    """The horizontal axis of a number."""

    name: str
    knots: Floats
    ticks: dict[float, str]  # if the usual ones will not do
    edges: Floats
    histogram: Floats  # the rows' shares between the edges

    @property
    def unit(self) -> float | None:
        """Where most rows crowd at the low end, the scale is logarithmic beyond so many units."""
        knots, reached = self.edges, self.histogram.cumsum()
        bulk = knots[1 + int(reached[:-1].searchsorted(0.9 * reached[-1]))] - knots[0]
        is_crowded = (
            len(knots) > 4
            and len(self.knots) > 2
            and knots[0] >= 0
            and bulk < np.ptp(knots) / 6
            and not self.ticks
        )
        return max(bulk / 4, knots[0]) if is_crowded else None

    def placed(self, values: Floats) -> Floats:
        return values if (unit := self.unit) is None else np.arcsinh(values / unit)


def curves(
    canvas: Canvas,
    title: str,
    scale: Scale,
    series: Sequence[Series],
    plain: tuple[Floats, Floats, float] | None,
) -> None:
    """`plain` has the means of some ranges, their rates as log odds against all rows', and the log
    odds of all rows."""
    keys = [Key(effect.name, colour(at)) for at, effect in enumerate(series)] + [PLAIN] * bool(
        plain
    )
    note = " (compressed scale)" * bool(scale.unit)
    axes = canvas.frame(title, scale.name + note, "Odds", keys, 1.85, right=0.5 if plain else 0.14)
    fine = np.unique(np.linspace(scale.knots[:-1], scale.knots[1:], 8 if scale.unit else 2))
    x = scale.placed(fine)
    gap = x[-1] + 0.14 * np.ptp(x)
    for at, effect in enumerate(series):
        value, low, high = (np.interp(fine, scale.knots, line) for line in effect.band)
        band(axes, x, value, low, high, at)
        if effect.missing is not None:
            axes.plot(
                [gap] * 2,
                effect.missing[1:],
                "-",
                [gap],
                effect.missing[:1],
                "o",
                color=colour(at),
                markersize=4,
            )
    if plain:
        axes.plot(
            np.nan_to_num(scale.placed(plain[0]), nan=gap),
            plain[1],
            "x",
            color=GREY,
            markersize=4.5,
        )
    axes.axhline(0, color=GREY, linewidth=0.8)
    _rows_below(axes, scale)
    _x_ticks(axes, scale, gap if series[0].missing is not None else None)
    _odds_ticks(axes, plain[2] if plain else None)


def _rows_below(axes: Axes, scale: Scale) -> None:
    low, high = axes.get_ylim()
    low, high = min(low, -0.15), max(high, 0.15)
    floor, edges = low - 0.16 * (high - low), scale.placed(scale.edges)
    density = np.sqrt(scale.histogram / np.maximum(np.diff(edges), np.ptp(edges) / 40))
    heights = floor + (low - floor) * 0.9 * density / (density.max() or 1)
    axes.fill_between(
        edges, floor, np.r_[heights, heights[-1]], step="post", color=PALE, linewidth=0
    )
    axes.set_ylim(floor, high)


def _x_ticks(axes: Axes, scale: Scale, gap: float | None) -> None:
    low, high = scale.knots[[0, -1]]
    values = np.asarray(axes.xaxis.get_major_locator().tick_values(low, high))
    if scale.unit:
        values = np.r_[0.0, round_multiples(scale.unit, high, 4)]
    elif (
        len(scale.knots) <= 6
        and not (scale.knots % 1).any()
        and np.diff(scale.knots).min() > (high - low) / 8
    ):
        values = scale.knots
    named = scale.ticks or {value: short(value) for value in values.tolist()}
    slack = 0.03 * (high - low)
    ticks = {
        float(scale.placed(np.array(value))): text
        for value, text in named.items()
        if low - slack * (not scale.unit) <= value <= high + slack
    }
    if gap is not None:
        ticks = {
            at: text for at, text in ticks.items() if gap - at > 1.2 * (gap - scale.placed(high))
        } | {gap: "missing"}
    axes.set_xticks(list(ticks), list(ticks.values()))


def _odds_ticks(axes: Axes, base: float | None) -> None:
    """On the right, the rate that goes with those odds."""
    logarithmic(axes, "y", "×")
    for tick in axes.get_yticks() if base is not None else ():
        rate = 100 / (1 + np.exp(-tick - base))
        text = f"{rate:.0f}%" if 9.5 <= rate < 99 else f"{rate:.1f}%" if 0.1 <= rate < 99.95 else ""
        axes.text(1.02, tick, text, va="center", color=GREY, transform=axes.get_yaxis_transform())


def levels(
    canvas: Canvas,
    title: str,
    names: Sequence[str],
    notes: Sequence[str],
    series: Sequence[Series],
    plain: Floats | None,
) -> None:
    keys = [Key(effect.name, colour(at), "o") for at, effect in enumerate(series)] + [PLAIN] * (
        plain is not None
    )
    axes = canvas.rows(title, "Odds", names, notes, keys)
    axes.axvline(0, color=PALE, linewidth=0.8, zorder=0)
    for at, effect in enumerate(series):
        height = np.arange(len(names)) + (
            0.3 * at / (len(series) - 1) - 0.08 if len(series) > 1 else 0.05
        )
        axes.hlines(height, effect.band[1], effect.band[2], color=colour(at), linewidth=1.4)
        axes.plot(
            effect.band[0],
            height,
            "o",
            color=colour(at),
            markersize=4.5 if len(series) == 1 else 3.5,
        )
    if plain is not None:
        axes.plot(plain, np.arange(len(names)) + 0.05, "x", color=GREY, markersize=4.5)
    axes.set_xlim(min(axes.get_xlim()[0], -0.15), max(axes.get_xlim()[1], 0.15))
    logarithmic(axes, "x", "×")


def heat_map(
    canvas: Canvas, title: str, names: Sequence[str], labels: Sequence[Sequence[str]], band: Floats
) -> None:
    """`band` is (3, rows, columns). A dot marks a cell whose band leaves out no effect."""
    from matplotlib import colormaps
    from matplotlib.colors import to_hex

    reach, colours = max(float(np.abs(band[0]).max()), 0.1), colormaps["RdBu_r"]
    keys = [
        Key(f"×{np.exp(end * min(reach, 700)):.2g}", to_hex(colours(0.5 + end / 2.4)), "s")
        for end in (-1, 1)
    ]
    down, across = canvas.legible(labels[0], 18), canvas.legible(labels[1], 14)
    step = 1 if max(map(len, across)) > 7 else -(-len(across) * (max(map(len, across)) + 1) // 38)
    is_turned = step == 1 and sum(map(len, across)) + len(across) > 36
    axes = canvas.frame(
        title,
        names[1],
        names[0],
        [*keys, Key("beyond chance", "black", ".")],
        max(0.15 * len(down), 1.3),
        left=0.34 + LETTER * max(map(len, down)),
        bottom=0.32 + LETTER * max(map(len, across)) if is_turned else 0.44,
    )
    axes.imshow(
        band[0],
        cmap=colours,
        vmin=-1.2 * reach,
        vmax=1.2 * reach,
        aspect="auto",
        origin="lower",
        interpolation="nearest",
    )
    axes.plot(*((band[1] > 0) | (band[2] < 0)).nonzero()[::-1], ".", color="black", markersize=2)
    axes.set_yticks(range(len(down)), down)
    axes.set_xticks(range(0, len(across), step), across[::step], rotation=90 * is_turned)
