"""What the rows themselves say beside an effect."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from msgspec import Struct

from logitlab.arrays import Floats
from logitlab.dataset.batch import Batch
from logitlab.features.axes import Axis
from logitlab.features.knots import Spread
from logitlab.logistic.inference import Z_95
from logitlab.model import Model
from logitlab.scoring.scores import positives

RATE_BINS, HISTOGRAM_BINS, OVERLAP_ROWS = 10, 20, 2000
FEWEST_IN_RANGE = 15
# Two effects whose log odds correlate so much are hard to tell apart.
STRONG_OVERLAP = 0.6


class Evidence(Struct, frozen=True):
    """The training rows along one axis: at each level, or in each range of a number."""

    value: Floats  # a level's slot, or a range's mean; NaN for the missing values
    share: Floats
    rate: Floats  # (outputs, points): of the class that each output speaks for
    edges: Floats  # of a number's `histogram`; both are empty for a category
    histogram: Floats  # shares of the rows

    @property
    def base(self) -> Floats:
        """(outputs,): the log odds of all rows."""
        return _log_odds(self.rate @ self.share)

    @property
    def log_odds(self) -> Floats:
        """The rates against all rows'. NaN where a rate of 0 or 1 has no place on that scale."""
        return _log_odds(self.rate) - self.base[:, None]


def _log_odds(rate: Floats) -> Floats:
    rate = np.where((rate > 0) & (rate < 1 - 1e-12), rate, np.nan)
    return np.asarray(np.log(rate / (1 - rate)))


def range_cuts(spread: Spread, ranges: int) -> Floats:
    """Between ranges of about equal size. A value that most rows have, such as 0, counts for
    little more than one range, so that the other values get theirs."""
    rows = spread.rows * 1.0
    for _ in range(3):
        rows = np.minimum(rows, max(rows.sum() / ranges, FEWEST_IN_RANGE))
    ranges = int(np.clip(rows.sum() // FEWEST_IN_RANGE, 2, ranges))
    place = ((rows.cumsum() - rows / 2) / max(rows.sum(), 1) * ranges).astype(int)
    (last,) = np.diff(place).nonzero()
    return np.asarray((spread.values[last] + spread.values[last + 1]) / 2)


def _histogram_edges(spread: Spread, low: float, high: float) -> Floats:
    """A wide gap between the values gets a bin of its own, so that it shows as empty."""
    (before,) = (np.diff(spread.values) > (high - low) / 10).nonzero()
    margin = (high - low) / 50
    shores = np.r_[spread.values[before] + margin, spread.values[before + 1] - margin]
    return np.unique(np.r_[low, range_cuts(spread, HISTOGRAM_BINS), shores, high])


def evidence_of(axis: Axis, sample: Batch, outputs: int) -> Evidence:
    values, weight = axis.values(sample.frame) * 1.0, sample.weight / sample.weight.sum()
    edges: Floats = np.zeros(0)
    histogram: Floats = np.zeros(0)
    if axis.knots:
        absent, values = np.isnan(values), values.clip(axis.knots[0], axis.knots[-1])
        spread = Spread.of(values, sample.weight)
        cuts = range_cuts(spread, RATE_BINS)
        group = np.where(absent, len(cuts) + 1, np.searchsorted(cuts, values))
        edges = _histogram_edges(spread, axis.knots[0], axis.knots[-1])
        histogram = np.histogram(values[~absent], edges, weights=weight[~absent])[0]
    else:
        group = values.astype(int)
    share = np.bincount(group, weight) * 1.0
    (filled,) = share.nonzero()
    measures = (values, *positives(outputs, sample.label))
    means = (
        np.array([np.bincount(group, weight * measure)[filled] for measure in measures])
        / share[filled]
    )
    return Evidence(
        means[0] if axis.knots else filled * 1.0, share[filled], means[1:], edges, histogram
    )


class Overlap(Struct, frozen=True):
    """How an effect stands to its column's plain rate, and to the other effects."""

    is_reversed: bool = False  # the rows that it raises are clearly less often positive
    partner: str = ""  # the effect that explains a reversal; or else one much like it


def overlaps(model: Model, sample: Batch, most: int) -> Iterator[Overlap]:
    """For each of the model's `most` largest effects."""
    effects = model.effects[:most]
    weight = sample.weight / sample.weight.sum()
    hits = positives(len(model.intercept), sample.label) * 1.0
    hits -= (hits @ weight)[:, None]
    leanings, directions = [], []
    for contribution in islice(model.contributions(sample.frame), most):
        centred = contribution - (contribution @ weight)[:, None]
        agreement = (centred * hits).sum(axis=0) * weight
        leanings.append(agreement.sum() / (np.linalg.norm(agreement) + 1e-300))
        some = centred[:, :OVERLAP_ROWS].ravel()
        directions.append(some / (np.linalg.norm(some) + 1e-300))
    if not directions:
        return
    correlations = np.array(directions) @ np.array(directions).T
    np.fill_diagonal(correlations, 0.0)
    importance = np.array([effect.importance or 0.0 for effect in effects])
    for effect, leaning, alike in zip(effects, leanings, correlations, strict=True):
        is_reversed = bool(leaning < -Z_95) and len(effect.axes) == 1
        partner = int((alike * importance).argmin() if is_reversed else np.abs(alike).argmax())
        is_clear = alike[partner] < -0.1 if is_reversed else abs(alike[partner]) > STRONG_OVERLAP
        yield Overlap(is_reversed, effects[partner].name if is_clear else "")
