"""An effect in one comparison, for a sentence: at its highest against its lowest."""

from typing import Literal

import numpy as np
from msgspec import Struct

from logitlab.analysis.effects.curve import Curve
from logitlab.analysis.effects.evidence import RATE_BINS, Evidence, range_cuts
from logitlab.arrays import Floats, significant
from logitlab.dataset.batch import Batch
from logitlab.features.axes import Axis
from logitlab.features.knots import Spread
from logitlab.scoring.intervals import Interval
from logitlab.tables.words import FEWEST_SHARING

# A sentence speaks of levels with this share of the rows.
USUAL = 0.05
# A curve is jagged if its ups and downs add up to so many times its height.
JAGGED = 5
Shape = Literal["rises", "falls", "peaks", "dips", "levels"]


class Contrast(Struct, frozen=True):
    """Among usual values."""

    output: int
    low: float  # a number, or a level's slot
    high: float
    log_odds: Interval
    shape: Shape
    is_jagged: bool = False


def contrast_of(axis: Axis, curve: Curve, evidence: Evidence, sample: Batch) -> Contrast | None:
    """None if the effect is level over the usual values."""
    if axis.knots:
        return _of_number(axis, curve, sample)
    slots = _usual_levels(evidence)
    by_output, errors = curve.at([slots])
    if (output := _liveliest(by_output)) is None:
        return None
    low, high = slots[
        list(_surest_levels(by_output[output].round(9), errors[output].round(9)))
    ].tolist()
    return Contrast(output, low, high, curve.between(output, low, high), "levels")


def _liveliest(by_output: Floats) -> int | None:
    spans = np.ptp(by_output, axis=1).round(9)
    return int(spans.argmax()) if spans.any() else None


def _of_number(axis: Axis, curve: Curve, sample: Batch) -> Contrast | None:
    """The effect's means over ranges of the rows tell its course, which a jump at a single value
    would hide. The two values that are named are typical of their ranges."""
    spread = Spread.of(
        axis.values(sample.frame).clip(axis.knots[0], axis.knots[-1]) * 1.0, sample.weight
    )
    if len(spread.values) < 2:
        return None
    group = np.searchsorted(range_cuts(spread, RATE_BINS), spread.values)
    at_knots = curve.at([np.array(axis.knots)])[0]
    measures = [spread.values, *(np.interp(spread.values, axis.knots, line) for line in at_knots)]
    centres, *means = (
        np.bincount(group, spread.rows * measure) / np.bincount(group, spread.rows)
        for measure in measures
    )
    if (output := _liveliest(np.array(means))) is None:
        return None
    is_jagged = bool(np.abs(np.diff(at_knots[output])).sum() > JAGGED * np.ptp(at_knots[output]))
    shape, *ends = _course(means[output].round(9), is_jagged)

    def typical(place: int) -> float:
        first, last = spread.values[group == place][[0, -1]]
        if first == last and spread.rows[group == place].sum() >= FEWEST_SHARING:
            return significant(first, 4)
        near = _rounded(
            np.array([centres[place], *(knot for knot in axis.knots if first <= knot <= last)]),
            centres,
            spread,
        )
        misses = np.abs(np.interp(near, axis.knots, at_knots[output]) - means[output][place])
        return float(near[np.maximum(misses, np.ptp(means[output]) / 20).round(9).argmin()])

    low, high = map(typical, ends)
    size = curve.between(output, low, high)
    return Contrast(output, low, high, size, shape, is_jagged) if size.value > 0 else None


def _rounded(values: Floats, centres: Floats, spread: Spread) -> Floats:
    """To two digits, or more where the `centres` lie close together."""
    sizes = np.minimum(np.where(values == 0, 1.0, np.abs(values)), np.ptp(centres))
    steps = 10 ** np.floor(np.log10(sizes) - 1)
    if not (spread.values[1:-1] % 1).any() and np.ptp(centres) >= 1:  # the ends may be clipped
        steps = steps.clip(1)
    return np.array([significant(value, 12) for value in (values / steps).round() * steps])


def _course(values: Floats, is_jagged: bool) -> tuple[Shape, int, int]:
    """With the places to compare. A turn counts once it takes back a fifth of the whole change."""
    ends, last = values[[0, -1]], len(values) - 1
    above, below = values.max() - ends.max(), ends.min() - values.min()
    has_trend = is_jagged and np.ptp(ends) > np.ptp(values) / 4
    if max(above, below) > np.ptp(values) / 5 and not has_trend:
        return "peaks" if above > below else "dips", int(values.argmin()), int(values.argmax())
    return ("rises", 0, last) if ends[1] > ends[0] else ("falls", last, 0)


def _surest_levels(values: Floats, error: Floats) -> tuple[int, int]:
    """An extreme level whose value is uncertain gives way to one that is well known."""
    low, high = int((values + error).argmin()), int((values - error).argmax())
    if values[low] >= values[high]:
        low, high = int(values.argmin()), int(values.argmax())
    return low, high


def _usual_levels(evidence: Evidence) -> Floats:
    """At least two; and with many levels, rarer ones count as usual."""
    least = min(USUAL, np.sort(evidence.share)[-2:][0], 0.2 / len(evidence.share) ** 0.5)
    return np.asarray(evidence.value[evidence.share >= least])
