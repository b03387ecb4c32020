"""Which chart suits an effect, and what goes into it."""

from typing import Any

import numpy as np

from logitlab.analysis.effects.evidence import Evidence
from logitlab.analysis.effects.views import View
from logitlab.arrays import Floats, Ints, significant
from logitlab.features.axes import Axis
from logitlab.report.content import Panel, panel
from logitlab.report.figures import effects as charts
from logitlab.report.figures.effects import Scale, Series
from logitlab.report.findings.drivers import reversal
from logitlab.report.wording import axis_value, percent

MOST_LEVELS, MOST_SERIES, MOST_CELLS = 12, 4, 14
NAMED_TICKS = {"weekday": range(1, 8), "season": range(1, 13, 2), "hour": range(0, 24, 6)}


def effect_panel(view: View, classes: list[str], anchor: str) -> Panel:
    outputs = np.sort(
        np.argsort(-np.ptp(view.log_odds.reshape(len(view.log_odds), -1), axis=1), kind="stable")[
            :MOST_SERIES
        ]
    )
    if len(view.axes) == 2:
        output = int(np.abs(view.log_odds).reshape(len(view.log_odds), -1).max(axis=1).argmax())
        title = view.name + f", for {classes[output]}" * (len(classes) > 2)
        return panel(*_pair(view, output, title), anchor=anchor, about=f"The effect of {view.name}")
    names = {
        output: classes[output] if len(classes) > 2 else "effect" for output in outputs.tolist()
    }
    chart = _levels if _is_few_valued(view, 0) else _curve
    return panel(
        *chart(view, names), note=reversal(view), anchor=anchor, about=f"The effect of {view.name}"
    )


def _is_few_valued(view: View, side: int) -> bool:
    """A number with two values reads best as levels."""
    axis, values = view.axes[side], view.evidence[side].value
    return not axis.knots or (
        len(axis.knots) == 2
        and bool(np.isclose(values[~np.isnan(values), None], axis.knots).any(axis=1).all())
    )


def _labels(axis: Axis, slots: Ints) -> list[str]:
    """With as few digits as tell the values apart."""
    values = axis.grid[slots].tolist()
    rounded = (
        [significant(value, 3) for value in values] if axis.knots and not axis.part else values
    )
    return [
        axis_value(axis, value)
        for value in (rounded if len(set(rounded)) == len(values) else values)
    ]


def _evidence_at(view: View, side: int) -> Ints:
    """For each slot of an axis with few values, its place in the evidence; −1 if it has no rows."""
    values, seen = view.axes[side].grid[view.slots[side]] * 1.0, view.evidence[side].value
    if not view.axes[side].knots:
        places = np.searchsorted(seen, values).clip(max=len(seen) - 1)
        return np.where(seen[places] == values, places, -1)
    same = np.isclose(values[:, None], seen, equal_nan=True)
    return np.asarray(np.where(same.any(axis=1), same.argmax(axis=1), -1))


def _levels(view: View, names: dict[int, str]) -> tuple[Any, ...]:
    (evidence,), places = view.evidence, _evidence_at(view, 0)
    share = np.where(places < 0, 0.0, evidence.share[places])
    shown = np.argsort(-share * np.square(view.log_odds).sum(axis=0), kind="stable")[:MOST_LEVELS]
    shown = shown[np.argsort(-view.log_odds[next(iter(names)), shown], kind="stable")]
    title = view.name + f" ({len(shown)} of {len(places):,} levels)" * (len(shown) < len(places))
    series = [Series(name, view.band[:, output, shown]) for output, name in names.items()]
    notes = [f"{percent(part)} of rows" for part in share[shown].tolist()]
    plain = (
        np.where(places < 0, np.nan, evidence.log_odds[0, places])[shown]
        if len(view.log_odds) == 1
        else None
    )
    return charts.levels, title, _labels(view.axes[0], view.slots[0][shown]), notes, series, plain


def _scale(axis: Axis, slots: Ints, evidence: Evidence) -> Scale:
    ticks = {float(tick): axis_value(axis, tick) for tick in NAMED_TICKS.get(axis.part or "", ())}
    knots = axis.grid[slots[slots < len(axis.knots)]] * 1.0
    if axis.part == "year":
        ticks = {
            year: f"{year:g}"
            for year in np.unique(
                np.linspace(knots[0], knots[-1], 5).round(int(np.ptp(knots) < 4))
            ).tolist()
        }
    return Scale(axis.name, knots, ticks, evidence.edges, evidence.histogram)


def _series(name: str, band: Floats, scale: Scale) -> Series:
    known = len(scale.knots)
    return Series(name, band[:, :known], band[:, known] if band.shape[1] > known else None)


def _curve(view: View, names: dict[int, str]) -> tuple[Any, ...]:
    (evidence,) = view.evidence
    scale = _scale(view.axes[0], view.slots[0], evidence)
    series = [_series(name, view.band[:, output], scale) for output, name in names.items()]
    plain = (
        (evidence.value, evidence.log_odds[0], float(evidence.base[0]))
        if len(view.log_odds) == 1
        else None
    )
    return charts.curves, view.name, scale, series, plain


def _pair(view: View, output: int, title: str) -> tuple[Any, ...]:
    """A curve for each level, if one side has few values and the other is a number."""
    band, is_few = view.band[:, output], [_is_few_valued(view, side) for side in (0, 1)]
    if sum(is_few) == 1:
        few, other = is_few.index(True), is_few.index(False)
        scale, shown = (
            _scale(view.axes[other], view.slots[other], view.evidence[other]),
            _commonest(view, few, MOST_SERIES),
        )
        named = zip(_labels(view.axes[few], view.slots[few][shown]), shown.tolist(), strict=True)
        prefix = f"{view.axes[few].name}=" * bool(view.axes[few].knots)
        series = [_series(prefix + name, band.take(at, axis=1 + few), scale) for name, at in named]
        return charts.curves, title, scale, series, None
    down, across = (_commonest(view, side, MOST_CELLS) for side in (0, 1))
    labels = [
        _labels(axis, slots[shown])
        for axis, slots, shown in zip(view.axes, view.slots, (down, across), strict=True)
    ]
    return (
        charts.heat_map,
        title,
        [axis.name for axis in view.axes],
        labels,
        band[:, down][:, :, across],
    )


def _commonest(view: View, side: int, most: int) -> Ints:
    """Places among the axis's slots, in their order; of a number, evenly spread ones."""
    if not _is_few_valued(view, side):
        return np.unique(np.linspace(0, len(view.slots[side]) - 1, most).round().astype(int))
    places = _evidence_at(view, side)
    share = np.where(places < 0, 0.0, view.evidence[side].share[places])
    return np.sort(np.argsort(-share, kind="stable")[:most])
