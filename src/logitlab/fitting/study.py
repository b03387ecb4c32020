"""The rows, folds and rules under which every candidate model is fitted and judged."""

from dataclasses import dataclass, field, replace
from functools import reduce
from operator import add

import numpy as np
from msgspec import Struct

from logitlab.arrays import Bools, Floats, Ints
from logitlab.dataset.splits import Folds
from logitlab.logistic.design import Design
from logitlab.logistic.newton import SCORING
from logitlab.logistic.objective import Objective
from logitlab.logistic.separation import GUARD_LAMBDA
from logitlab.scoring.decisions import Threshold
from logitlab.scoring.held_out import tallies
from logitlab.scoring.scores import Scores

# Learned terms overlap, so they have no fit without a penalty. This much stands in for less.
LEAST_LEARNED_LAMBDA = 1e-3
# For a learned model's fits that are only scored: a share of J, far below any standard error.
LEARNED_SCORING = 1e-7


class Candidate(Struct, frozen=True):
    """A model, and its twin in each fold. Index 0 is the fit to all training rows."""

    lam: float
    theta: Floats  # (1 + folds, outputs, 1 + terms), on the centred design
    thresholds: Floats  # (1 + folds, outputs)
    train: Scores
    folds: list[Scores]

    @property
    def used(self) -> Bools:
        """(terms,)."""
        return np.asarray(self.theta[0, :, 1:].any(axis=0))

    @property
    def cv(self) -> Scores:
        return Scores.mean(self.folds)


@dataclass(frozen=True)
class Study:
    """A design with its folds. It has no test rows, so they can have no say."""

    design: Design
    folds: Folds
    l1_ratio: float = 0.0
    nested: bool = False  # whether each fold makes its own choices, from its training rows alone
    threshold: Threshold = field(default_factory=Threshold)
    # Each is (terms,), or absent.
    references: Bools | None = None  # the levels that λ = 0 leaves out
    bounded: Bools | None = None
    kept: Bools | None = None  # those that the lasso spares
    learned: Floats | None = None  # (1 + folds, terms): penalties, infinite for an absent term

    @property
    def least_lambda(self) -> float:
        if self.learned is not None:
            return LEAST_LEARNED_LAMBDA
        return GUARD_LAMBDA if self.bounded is not None and self.bounded.any() else 0.0

    @property
    def tolerance(self) -> float:
        return SCORING if self.learned is None else LEARNED_SCORING

    @property
    def in_outline(self) -> "Study":
        """On a large table's sample."""
        return replace(self, design=self.design.outline or self.design)

    def objective(
        self, lam: float | Floats, train: Bools | None = None, owners: Ints | None = None
    ) -> Objective:
        """For all training rows and then each fold's. Or for each row of `train`, with the terms
        and penalties of the fit that `owners` names."""
        train = self.folds.whole_and_train if train is None else train
        objective = Objective.of(
            self.design, np.maximum(lam, self.least_lambda), self.l1_ratio, train
        )
        if self.kept is not None:
            objective = replace(objective, l1_ratio=objective.l1_ratio * np.r_[False, ~self.kept])
        if self.bounded is not None:
            objective = replace(objective, bounded=np.r_[False, self.bounded])
        if self.learned is not None:
            own = self.learned[np.arange(len(train)) if owners is None else owners]
            factor = np.insert(np.where(np.isinf(own), 1.0, own), 0, 0.0, axis=1)
            objective = replace(objective, factor=factor).without(np.isinf(own))
        if self.references is not None and not objective.lam.any():
            objective = objective.without(self.references)
        return objective

    def inner_folds(self) -> list[Folds]:
        if not self.nested:
            return []
        return [self.folds.inside(fold, self.design.totals) for fold in range(len(self.folds))]

    def judge(self, lam: float, theta: Floats, threshold: Threshold | None = None) -> Candidate:
        thresholds = self._thresholds(theta, threshold or self.threshold)
        rows = np.vstack([np.ones_like(self.folds.held[:1]), self.folds.held])
        whole, *folds = (tally.scores() for tally in tallies(self.design, theta, rows, thresholds))
        return Candidate(lam, theta, thresholds, whole, folds)

    def _thresholds(self, theta: Floats, threshold: Threshold) -> Floats:
        folds = self.folds
        thresholds = np.array(
            list(map(threshold.given, folds.whole_and_train @ self.design.totals))
        )
        if not threshold.is_fitted:
            return thresholds
        rankings = [
            own.pooled for own in tallies(self.design, theta[1:], folds.held, thresholds[1:])
        ]
        # A fold's accuracy must not come from a threshold that was fitted to its own labels.
        for fit, train in enumerate(folds.whole_and_train):
            if inside := [
                own for own, held in zip(rankings, folds.held, strict=True) if (held & train).any()
            ]:
                thresholds[fit] = threshold.choose(reduce(add, inside))
        return thresholds

    def baseline(self) -> Candidate:
        """Always the majority class, with the classes' shares as its probabilities."""
        bare = self.design.only(np.zeros(0, int))
        null = Objective.of(bare, 0.0, train=self.folds.whole_and_train).null_model()
        return replace(self, design=bare).judge(np.inf, null, Threshold())
