"""Choosing λ by cross-validation, nested where the study asks for it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from logitlab.arrays import Bools, Floats, Ints
from logitlab.fitting.study import Study
from logitlab.logistic.path import path, sketched_path
from logitlab.scoring.held_out import held_out_scores
from logitlab.scoring.scores import known_mean, standard_error

# Wraps the steps of long work, given their number: a progress bar, or nothing.
Watch = Callable[[Iterable[Any], int], Iterable[Any]]


def unwatched(steps: Iterable[Any], count: int) -> Iterable[Any]:
    return steps


def simplest_good(losses: Floats, one_se: bool) -> int:
    """Of `losses` (folds, variants), simplest first: the best, or the first within its error."""
    mean = np.nan_to_num(known_mean(losses), nan=np.inf).round(12)
    slack = np.nan_to_num(standard_error(losses))[mean.argmin()] if one_se else 0.0
    return int(np.argmax(mean <= mean.min() + slack))


@dataclass(frozen=True)
class Plan:
    """The fits of a cross-validation: to all training rows, to each fold's, and to the folds
    inside each fold."""

    train: Bools  # (fits, segments)
    owners: Ints  # the outer fit that each lies in, or is
    held: Bools  # (fits − 1, segments): what all but the first are scored on
    counts: list[int]  # of the outer folds, then of those inside each

    @staticmethod
    def of(study: Study) -> Plan:
        folds, inner = study.folds, study.inner_folds()
        counts = [len(folds), *map(len, inner)]
        inner_owners = np.repeat(np.arange(1, len(counts)), counts[1:])
        return Plan(
            np.vstack([folds.whole_and_train, *(inside.train for inside in inner)]),
            np.r_[np.arange(1 + len(folds)), inner_owners],
            np.vstack([folds.held, *(inside.held for inside in inner)]),
            counts,
        )

    def distinct(self, by_owner: bool) -> tuple[Ints, Ints]:
        """The fits that differ, and each fit's place among them. Fold a inside fold b has the rows
        of fold b inside fold a, and is the same fit unless each owner has its own terms."""
        places: dict[tuple[bytes, int], int] = {}
        keys = zip(map(np.ndarray.tobytes, self.train), self.owners * by_owner, strict=True)
        place = np.array([places.setdefault(key, len(places)) for key in keys])
        return np.unique(place, return_index=True)[1], place

    def choices(self, losses: Floats, one_se: bool, otherwise: int) -> Ints:
        """From `losses` (fits − 1, variants): the variant overall, then each fold's. A nested fold
        with no folds inside it has nothing to choose by, and takes `otherwise`."""
        outer, *inner = np.split(losses, np.cumsum(self.counts)[:-1])
        chosen = np.full(1 + self.counts[0], simplest_good(outer, one_se))
        chosen[1 : 1 + len(inner)] = [
            simplest_good(inside, one_se) if len(inside) else otherwise for inside in inner
        ]
        return chosen


@dataclass(frozen=True)
class Tuning:
    """A path of λ, and what cross-validation chose on it."""

    lambdas: Floats  # falling
    thetas: Floats  # (1 + folds, lambdas, outputs, columns)
    losses: Floats  # (folds, lambdas)
    chosen: Floats  # (1 + folds,): λ overall, then each fold's
    theta: Floats  # (1 + folds, outputs, columns), at those
    converged: bool


def tune(study: Study, lambdas: Floats, one_se: bool, watch: Watch = unwatched) -> Tuning:
    plan, outer = Plan.of(study), 1 + len(study.folds)
    distinct, place = plan.distinct(by_owner=study.learned is not None)
    objective = study.rough.objective(1.0, plan.train[distinct], plan.owners[distinct])
    if study.learned is None:
        steps = path(objective, lambdas.tolist(), study.tolerance)
    else:
        start = None if study.guess is None else study.guess[plan.owners[distinct]]
        steps = sketched_path(objective, lambdas, study.tolerance, start)
    solutions = list(watch(steps, len(lambdas)))
    thetas = np.stack([solution.theta for solution in solutions], axis=1)[place]

    losses = held_out_scores(study.design, thetas[1:], plan.held, "log_loss")
    choice = plan.choices(losses, one_se, int(np.abs(lambdas - 1).argmin()))
    chosen = study.finished(study.objective(lambdas[choice]), thetas[np.arange(outer), choice])
    converged = all(solution.converged.all() for solution in solutions)
    return Tuning(lambdas, thetas[:outer], losses[: outer - 1], lambdas[choice], chosen, converged)
