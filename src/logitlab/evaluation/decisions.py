"""From probabilities to decisions: the threshold, and whether the probabilities hold."""

from dataclasses import dataclass

import numpy as np
from msgspec import Struct

from logitlab.arrays import Floats
from logitlab.evaluation.ranking import Ranking
from logitlab.logistic.design import Design
from logitlab.logistic.loss import sigmoid
from logitlab.logistic.objective import Objective
from logitlab.logistic.separation import fit_unpenalised


@dataclass(frozen=True)
class Threshold:
    rule: float | str = 0.5  # a number, `f1`, `balanced_accuracy` or `cost`
    false_positive_cost: float = 1.0
    false_negative_cost: float = 1.0

    def choose(self, ranking: Ranking) -> float:
        if not isinstance(self.rule, str):
            return self.rule
        thresholds, true, false = ranking.cuts()
        missed = true[-1] - true
        if not (true[-1] and false[-1]):
            return 0.5
        gain = {
            "f1": 2 * true / (2 * true + false + missed),
            "balanced_accuracy": true / true[-1] - false / false[-1],
            "cost": -self.false_positive_cost * false - self.false_negative_cost * missed,
        }[self.rule]
        return float(thresholds[gain.argmax()])


class Calibration(Struct, frozen=True):
    slope: float  # 1 is right, and less is overconfident; NaN if the scores separate the classes
    predicted: Floats  # in bins of about equal weight
    observed: Floats
    weight: Floats


def calibration(ranking: Ranking, bins: int = 10) -> Calibration:
    score, positive, negative = ranking.steps
    weight = positive + negative
    # Half the edges follow the rows and half the scale, or a sharp model shows only 0 and 1.
    place = ((weight.cumsum() - weight / 2) / weight.sum() + sigmoid(score)) / 2
    index = np.minimum(place * bins, bins - 1).astype(int)
    total, expected, found = (
        np.bincount(index, v) * 1.0 for v in (weight, weight * sigmoid(score), positive)
    )
    filled = total > 0
    both, label = np.r_[negative, positive], np.repeat([0, 1], len(score))
    design = Design.from_arrays(np.tile(score, 2)[both > 0, None], label[both > 0], both[both > 0])
    result = fit_unpenalised(Objective.of(design, 0.0))
    slope = result.solution.theta[0, 0, 1] if result.kinds[0] == "none" else np.nan
    total = total[filled]
    return Calibration(float(slope), expected[filled] / total, found[filled] / total, total)
