"""The rows, folds and rules under which every candidate model is fitted and judged."""

from dataclasses import dataclass, field
from functools import reduce
from operator import add

import numpy as np
from msgspec import Struct

from logitlab.arrays import Bools, Floats
from logitlab.evaluation.decisions import Threshold
from logitlab.evaluation.scores import Scores, Tally, tallies
from logitlab.evaluation.splits import Folds
from logitlab.logistic.design import Design
from logitlab.logistic.objective import Objective

# A smaller test split leaves AUC uncertain by more than about ±0.08.
TRUSTED_TEST_ROWS, TRUSTED_CLASS_ROWS = 200, 30


def is_trusted(test_rows_by_class: list[int]) -> bool:
    rows = test_rows_by_class
    return sum(rows) >= TRUSTED_TEST_ROWS and min(rows) >= TRUSTED_CLASS_ROWS


class Candidate(Struct, frozen=True):
    """A model, and its twin in each fold. Index 0 is the fit to all training rows."""

    lam: float
    theta: Floats  # (1 + folds, outputs, 1 + terms), on the centred design
    thresholds: Floats  # (1 + folds,)
    train: Scores
    folds: list[Scores]
    test: Scores | None

    @property
    def terms(self) -> int:
        return int(np.count_nonzero(self.theta[0, :, 1:].any(axis=0)))

    @property
    def cv(self) -> Scores:
        return Scores.mean(self.folds)


@dataclass(frozen=True)
class Assessment:
    candidate: Candidate
    out_of_fold: Tally
    test: Tally | None


@dataclass(frozen=True)
class Study:
    design: Design
    folds: Folds
    l1_ratio: float = 0.0
    balanced: bool = False
    nested: bool = False  # whether each fold makes its own choices, from its training rows alone
    test: Design | None = None
    threshold: Threshold = field(default_factory=Threshold)
    references: Bools | None = None  # (terms,): the levels that λ = 0 leaves out

    def objective(self, lam: float | Floats, train: Bools | None = None) -> Objective:
        """For `train`, or else for all training rows and then each fold's."""
        train = self.folds.whole_and_train if train is None else train
        objective = Objective.of(self.design, lam, self.l1_ratio, train, self.balanced)
        if self.references is not None and not np.any(lam):
            objective.free[:, 1:] = ~self.references
        return objective

    def inner_folds(self) -> list[Folds]:
        if not self.nested:
            return []
        return [self.folds.inside(fold, self.design.totals) for fold in range(len(self.folds))]

    def assess(self, lam: float, theta: Floats, threshold: Threshold | None = None) -> Assessment:
        threshold = threshold or self.threshold
        thresholds = np.full(len(theta), 0.5 if isinstance(threshold.rule, str) else threshold.rule)
        if isinstance(threshold.rule, str):
            rankings = [
                t.pooled for t in tallies(self.design, theta[1:], self.folds.held, thresholds)
            ]
            thresholds[0] = threshold.choose(reduce(add, rankings))
            # A fold's accuracy must not come from a threshold that was fitted to its own labels.
            for fold, train in enumerate(self.folds.train):
                inside = (self.folds.held & train).any(axis=1).nonzero()[0]
                if len(inside):
                    thresholds[1 + fold] = threshold.choose(
                        reduce(add, (rankings[i] for i in inside))
                    )
        everything = np.ones_like(self.folds.held[:1])
        whole, *folds = tallies(
            self.design, theta, np.vstack([everything, self.folds.held]), thresholds
        )
        test = (
            tallies(self.test, theta[:1], everything[:, :1], thresholds)[0] if self.test else None
        )
        scores = [fold.scores() for fold in folds]
        candidate = Candidate(
            lam, theta, thresholds, whole.scores(), scores, test.scores() if test else None
        )
        return Assessment(candidate, reduce(add, folds), test)

    def baseline(self) -> Candidate:
        """Always the majority class, with the classes' shares as its probabilities."""
        null = Objective.of(self.design, 0.0, train=self.folds.whole_and_train).null_model()
        return self.assess(np.inf, null, Threshold()).candidate
