"""Whether probabilities come true."""

from typing import Literal

import numpy as np
from msgspec import Struct

from logitlab.arrays import Floats
from logitlab.logistic.design import Design
from logitlab.logistic.inference import Z_95, Submodel, covariances
from logitlab.logistic.loss import sigmoid
from logitlab.logistic.objective import Objective
from logitlab.logistic.separation import fit_unpenalised
from logitlab.scoring.intervals import Interval, wilson
from logitlab.scoring.ranking import Ranking

BINS = 10
# A slope this near 1 is as good as right.
NEAR = 0.1
# An interval wider than this confirms no slope.
VAGUE = 0.6


class Calibration(Struct, frozen=True):
    """In bins of the predicted probability, and overall."""

    predicted: Floats
    observed: Floats
    low: Floats
    high: Floats
    mean_predicted: float
    mean_observed: Interval
    slope: Interval  # 1 is right, and less is overconfident; NaN if the scores separate the classes

    @property
    def spread(self) -> Literal["unknown", "too extreme", "too timid", "right", "unsure"]:
        slope = self.slope
        if np.isnan(slope.value):
            return "unknown"
        if abs(slope.value - 1) <= NEAR and slope.high - slope.low <= VAGUE:
            return "right"
        return "too extreme" if slope.high < 1 else "too timid" if slope.low > 1 else "unsure"

    @property
    def level(self) -> Literal["too high", "too low", "right"]:
        said, seen = self.mean_predicted, self.mean_observed
        if seen.low <= said <= seen.high or abs(said - seen.value) < NEAR * min(
            seen.value, 1 - seen.value
        ):
            return "right"
        return "too high" if said > seen.value else "too low"


def calibration(ranking: Ranking, worth: float = 1.0) -> Calibration:
    """A weight of 1 is `worth` so many independent rows."""
    score, positive, negative = ranking.steps
    weight = positive + negative
    # Half the edges follow the rows and half the scale, or a sharp model shows only 0 and 1.
    place = ((weight.cumsum() - weight / 2) / weight.sum() + sigmoid(score)) / 2
    index = np.minimum(place * BINS, BINS - 1).astype(int)
    sums = np.array(
        [np.bincount(index, values) for values in (weight, weight * sigmoid(score), positive)]
    )
    total, expected, seen = sums[:, sums[0] > 0]
    rate = seen.sum() / total.sum()
    return Calibration(
        expected / total,
        seen / total,
        *wilson(seen / total, total * worth),
        float(expected.sum() / total.sum()),
        Interval(float(rate), *map(float, wilson(rate, total.sum() * worth))),
        _slope(ranking, worth),
    )


def _slope(ranking: Ranking, worth: float) -> Interval:
    score, positive, negative = ranking.steps
    weight, label = np.r_[negative, positive] * worth, np.repeat([0, 1], len(score))
    rows = weight > 0
    design = Design.from_arrays(np.tile(score, 2)[rows, None], label[rows], weight[rows])
    if not (positive.any() and negative.any() and design.variance[0] > 1e-12):
        return Interval(np.nan, np.nan, np.nan)
    result = fit_unpenalised(Objective.of(design, 0.0))
    if result.kinds[0] != "none":
        return Interval(np.nan, np.nan, np.nan)
    theta = result.solution.theta[0]
    (covariance,) = covariances(design, [Submodel(np.arange(2), theta)], "model")
    slope, reach = float(theta[0, 1]), Z_95 * float(covariance[1, 1]) ** 0.5
    return Interval(slope, slope - reach, slope + reach)
