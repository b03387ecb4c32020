"""From probabilities to decisions: the threshold, and what every other would trade."""

from dataclasses import dataclass

import numpy as np
from msgspec import Struct

from logitlab.arrays import Floats
from logitlab.scoring.ranking import Ranking

GRID = np.linspace(0, 1, 101)


@dataclass(frozen=True)
class Threshold:
    """The rule by which probabilities become decisions."""

    # A probability, a share like `10%`, `f1`, `balanced_accuracy` or `cost`.
    rule: float | str = 0.5
    balanced: bool = False
    false_positive_cost: float = 1.0
    false_negative_cost: float = 1.0

    @property
    def is_fitted(self) -> bool:
        return isinstance(self.rule, str)

    def given(self, totals: Floats) -> Floats:
        """(outputs,), for training rows with these `totals` by class. Balanced, it decides as if
        all classes were equally common."""
        shares = totals / totals.sum() if self.balanced else np.full(len(totals), 1 / len(totals))
        if len(totals) > 2:
            return np.asarray(np.maximum(shares, 1e-12))
        least = 0.5 if isinstance(self.rule, str) else self.rule
        return np.array([least * shares[1] / (least * shares[1] + (1 - least) * shares[0])])

    def choose(self, ranking: Ranking) -> float:
        thresholds, true, false = ranking.cuts()
        missed, rule = true[-1] - true, str(self.rule)
        if rule.endswith("%"):
            flagged = (true + false) / (true[-1] + false[-1])
            return float(thresholds[np.abs(flagged - float(rule[:-1]) / 100).argmin()])
        if not (true[-1] and false[-1]):
            return 0.5
        gain = {
            "f1": 2 * true / (2 * true + false + missed),
            "balanced_accuracy": true / true[-1] - false / false[-1],
            "cost": -self.false_positive_cost * false - self.false_negative_cost * missed,
        }[rule]
        return float(thresholds[gain.argmax()])

    def cost(self, confusion: Floats) -> float:
        """For each row, of two classes."""
        mistakes = (
            self.false_positive_cost * confusion[0, 1] + self.false_negative_cost * confusion[1, 0]
        )
        return float(mistakes / confusion.sum())


class Cuts(Struct, frozen=True):
    """Thresholds, and the shares of all rows that each flags rightly and wrongly."""

    threshold: Floats
    true: Floats
    false: Floats
    base_rate: float

    @property
    def flagged(self) -> Floats:
        return self.true + self.false

    @property
    def recall(self) -> Floats:
        return self.true / max(self.base_rate, 1e-300)

    @property
    def false_positive_rate(self) -> Floats:
        return self.false / max(1 - self.base_rate, 1e-300)

    @property
    def precision(self) -> Floats:
        return np.asarray(self.true / np.where(self.flagged > 0, self.flagged, np.nan))

    @property
    def lift(self) -> Floats:
        return self.precision / max(self.base_rate, 1e-300)

    @property
    def net_benefit(self) -> Floats:
        """True positives for each row, less the false ones at the price that the threshold
        implies."""
        return np.asarray(
            self.true - self.false * self.threshold / np.maximum(1 - self.threshold, 1e-12)
        )

    def at(self, along: Floats, points: Floats) -> Cuts:
        """Where `along`, which rises, reaches `points`. Tied rows are flagged in part."""
        threshold, true, false = (
            np.interp(points, along, values) for values in (self.threshold, self.true, self.false)
        )
        return Cuts(threshold, true, false, self.base_rate)

    def taken(self, index: np.ndarray) -> Cuts:
        return Cuts(self.threshold[index], self.true[index], self.false[index], self.base_rate)


class Tradeoffs(Struct, frozen=True):
    """What the thresholds would trade, on fixed grids so that no point is a row."""

    by_share: Cuts  # flagging 1%, 2%, … of the rows
    by_false_rate: Cuts  # the ROC curve
    by_recall: Cuts
    by_threshold: Cuts  # at 0.01, 0.02, …
    ks: float  # the largest gap between the classes' distributions of scores

    @staticmethod
    def of(ranking: Ranking) -> Tradeoffs:
        thresholds, true, false = ranking.cuts()
        total = true[-1] + false[-1]
        cuts = Cuts(thresholds, true / total, false / total, float(true[-1] / total))
        reached = np.searchsorted(cuts.recall, np.maximum(GRID - 1e-12, 1e-12)).clip(
            1, len(true) - 1
        )
        probabilities = GRID[1:-1]
        scores = ranking.steps.score
        above = cuts.taken(
            len(scores) - np.searchsorted(scores, np.log(probabilities / (1 - probabilities)))
        )
        return Tradeoffs(
            cuts.at(cuts.flagged, GRID[1:]),
            cuts.at(cuts.false_positive_rate, GRID + 1e-12),
            cuts.taken(reached),
            Cuts(probabilities, above.true, above.false, cuts.base_rate),
            float(np.abs(cuts.recall - cuts.false_positive_rate).max()),
        )
