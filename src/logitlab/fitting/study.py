"""The rows, folds and rules under which every candidate model is fitted and judged."""

from dataclasses import dataclass, field, replace
from functools import reduce
from operator import add

import numpy as np
from msgspec import Struct

from logitlab.arrays import Bools, Floats, Ints
from logitlab.dataset.splits import Folds
from logitlab.logistic.bends import Around
from logitlab.logistic.design import Design
from logitlab.logistic.elimination import Units
from logitlab.logistic.newton import EXACT, SCORING
from logitlab.logistic.objective import Objective
from logitlab.logistic.path import fit
from logitlab.logistic.separation import GUARD_LAMBDA
from logitlab.scoring.decisions import Threshold
from logitlab.scoring.held_out import tallies
from logitlab.scoring.scores import Scores

# Learned terms overlap, so they have no fit without a penalty. This much stands in for less.
LEAST_LEARNED_LAMBDA = 1e-3
# How far above their minima a learned model's fits may stay, as a share of J: those that only rank
# effects, those that are scored for a choice, and those whose scores are tracked. All are far below
# any standard error.
LEARNED_RANKING, LEARNED_SCORING, LEARNED_REPORTED = 2e-5, 1e-6, 1e-10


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
    guess: Floats | None = None  # (1 + folds, outputs, columns): near the fits at λ = 1
    around: Around | None = None  # the Hessians there

    @property
    def least_lambda(self) -> float:
        if self.learned is not None:
            return LEAST_LEARNED_LAMBDA
        return GUARD_LAMBDA if self.bounded is not None and self.bounded.any() else 0.0

    @property
    def ranking_tolerance(self) -> float:
        return SCORING if self.learned is None else LEARNED_RANKING

    @property
    def tolerance(self) -> float:
        return SCORING if self.learned is None else LEARNED_SCORING

    @property
    def reported_tolerance(self) -> float:
        return EXACT if self.learned is None else LEARNED_REPORTED

    @property
    def in_outline(self) -> Study:
        """On a large table's sample."""
        return replace(self, design=self.design.outline or self.design)

    @property
    def rough(self) -> Study:
        """For the fits at `tolerance` and `ranking_tolerance`."""
        return self if self.learned is None else replace(self, design=self.design.rough)

    def objective(
        self, lam: float | Floats, train: Bools | None = None, owners: Ints | None = None
    ) -> Objective:
        """For all training rows and then each fold's. Or for each row of `train`, with the terms
        and penalties of the fit that `owners` names."""
        train = self.folds.whole_and_train if train is None else train
        objective = Objective.of(
            self.design, np.maximum(lam, self.least_lambda), self.l1_ratio, train
        )
        objective = replace(objective, around=self.around)
        if self.kept is not None:
            objective = replace(objective, l1_ratio=objective.l1_ratio * np.r_[False, ~self.kept])
        if self.bounded is not None:
            objective = replace(objective, bounded=np.r_[False, self.bounded])
        if self.learned is not None:
            penalties = self.learned[np.arange(len(train)) if owners is None else owners]
            absent = np.isinf(penalties)
            factor = np.insert(np.where(absent, 1.0, penalties), 0, 0.0, axis=1)
            objective = replace(objective, factor=factor).without(absent)
        if self.references is not None and not objective.lam.any():
            objective = objective.without(self.references)
        return objective

    def finished(self, objective: Objective, theta: Floats, are_rough: bool = False) -> Floats:
        """From fits that served a choice. What ships is fitted exactly, and the folds' fits well
        enough to be scored."""
        if are_rough or self.learned is not None:
            theta = fit(objective, self.tolerance, theta).theta
        return np.concatenate([fit(objective.fits([0]), start=theta[:1]).theta, theta[1:]])

    def are_plain_terms(self, units: Units) -> bool:
        """Whether the units can be compared by their coefficients."""
        return units.are_terms and self.learned is None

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
        held_out = tallies(self.design, theta[1:], folds.held, thresholds[1:])
        # A fold's accuracy must not come from a threshold that was fitted to its own labels.
        for twin, train in enumerate(folds.whole_and_train):
            (inside,) = (folds.held & train).any(axis=1).nonzero()
            if len(inside):
                pooled = reduce(add, (held_out[fold].pooled for fold in inside))
                thresholds[twin] = threshold.choose(pooled)
        return thresholds

    def baseline(self) -> Candidate:
        """Always the majority class, with the classes' shares as its probabilities."""
        bare = self.design.only(np.zeros(0, int))
        null = Objective.of(bare, 0.0, train=self.folds.whole_and_train).null_model()
        return replace(self, design=bare).judge(np.inf, null, Threshold())
