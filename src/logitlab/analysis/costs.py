"""What a model's mistakes cost, where the user has priced them."""

import numpy as np
from msgspec import Struct

from logitlab.scoring.assessment import Assessment
from logitlab.scoring.decisions import Threshold

# A cheaper threshold is worth advising if it saves this share of the cost.
WORTHWHILE = 0.03


class Costs(Struct, frozen=True):
    """For each row, in the units of `train.false_positive_cost` and `train.false_negative_cost`."""

    model: float
    flagging_none: float
    flagging_all: float
    by_threshold: list[float]  # at each of the assessment's `tradeoffs.by_threshold`
    implied_threshold: float  # where, with true probabilities, flagging begins to pay
    at_implied: float

    @property
    def could_be_lower(self) -> bool:
        return self.at_implied < (1 - WORTHWHILE) * self.model


def costs_of(assessment: Assessment, threshold: Threshold) -> Costs | None:
    """None unless a cost was set."""
    false_alarm, miss = threshold.false_positive_cost, threshold.false_negative_cost
    if false_alarm == miss == 1:
        return None
    cuts, implied = assessment.tradeoffs.by_threshold, false_alarm / (false_alarm + miss)
    by_threshold = false_alarm * cuts.false + miss * (cuts.base_rate - cuts.true)
    return Costs(
        threshold.cost(assessment.confusion),
        miss * cuts.base_rate,
        false_alarm * (1 - cuts.base_rate),
        by_threshold.tolist(),
        implied,
        float(np.interp(implied, cuts.threshold, by_threshold)),
    )
