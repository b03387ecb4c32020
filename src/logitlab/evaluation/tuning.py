"""Choosing λ and the number of terms by cross-validation, nested where the study asks for it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np

from logitlab.arrays import Bools, Floats, Ints
from logitlab.evaluation.scores import held_out, known_mean, standard_error
from logitlab.evaluation.study import Study
from logitlab.logistic.elimination import eliminate
from logitlab.logistic.path import fit, path

# Wraps the steps of long work, given their number: a progress bar, or nothing.
Watch = Callable[[Iterable[Any], int], Iterable[Any]]
# Held-out gains of `theta` (fits, variants, outputs, columns) on `held` (fits, parts).
Gain = Callable[[Floats, Bools], Floats]


def unwatched(steps: Iterable[Any], count: int) -> Iterable[Any]:
    return steps


def simplest_good(losses: Floats, one_se: bool) -> int:
    """Of `losses` (folds, variants), simplest first: the best, or the first within its error."""
    mean = np.nan_to_num(known_mean(losses), nan=np.inf)
    slack = np.nan_to_num(standard_error(losses))[mean.argmin()] if one_se else 0.0
    return int(np.argmax(mean <= mean.min() + slack))


@dataclass(frozen=True)
class Tuning:
    lambdas: Floats  # falling
    coefficients: Floats  # (lambdas, outputs, columns), from all training rows
    losses: Floats  # (folds, lambdas)
    chosen: Floats  # (1 + folds,): λ overall, then each fold's
    theta: Floats  # (1 + folds, outputs, columns), at those
    converged: bool


def tune(study: Study, lambdas: Floats, one_se: bool, watch: Watch = unwatched) -> Tuning:
    design, folds, inner = study.design, study.folds, study.inner_folds()
    outer = 1 + len(folds)
    train = np.vstack([folds.whole_and_train, *(each.train for each in inner)])
    # Fold a inside fold b has the rows of fold b inside fold a, so it is fitted once.
    first: dict[bytes, int] = {}
    index = np.array([first.setdefault(parts.tobytes(), len(first)) for parts in train])
    objective = study.objective(1.0, train[np.unique(index, return_index=True)[1]])
    solutions = list(watch(path(objective, lambdas.tolist()), len(lambdas)))
    theta = np.stack([solution.theta for solution in solutions], axis=1)[index]

    held = np.vstack([folds.held, *(each.held for each in inner)])
    losses, *inner_losses = _by_folds(held_out(design, theta[1:], held, "log_loss"), study)
    choice = np.full(outer, simplest_good(losses, one_se))
    for fold, own in enumerate(inner_losses):
        # With no folds inside it, a fold has nothing to choose by, and takes λ ≈ 1.
        choice[1 + fold] = simplest_good(own, one_se) if len(own) else np.abs(lambdas - 1).argmin()
    chosen = theta[np.arange(outer), choice]
    chosen[:1] = fit(objective.fits([0]).at(lambdas[choice[0]]), start=chosen[:1]).theta
    converged = all(solution.converged.all() for solution in solutions)
    return Tuning(lambdas, theta[0], losses, lambdas[choice], chosen, converged)


@dataclass(frozen=True)
class Selection:
    sizes: Ints  # rising
    gains: Floats  # (folds, sizes)
    survival: Ints  # (1 + folds, terms): the smallest size that still has the term, as an index
    chosen: Ints  # (1 + folds,): the index of the size overall, then each fold's
    theta: Floats  # (1 + folds, outputs, columns), at those

    @property
    def kept(self) -> Bools:
        """(1 + folds, terms)."""
        return self.survival <= self.chosen[:, None]


def select(
    study: Study,
    lam: Floats,
    sizes: Sequence[int],
    gain: Gain,
    one_se: bool,
    watch: Watch = unwatched,
) -> Selection:
    """`lam` is λ overall, then each fold's own if the study is nested. `sizes` fall."""
    folds, inner = study.folds, study.inner_folds()
    outer = 1 + len(folds)
    # The curve uses the overall λ. A nested fold repeats all of it, at its own λ.
    train = [folds.whole_and_train, *(each.train for each in inner)]
    lams = [np.full(len(parts), own) for parts, own in zip(train, lam, strict=False)]
    if inner:
        train, lams = [*train, folds.train], [*lams, lam[1:]]
    scored = np.vstack([folds.held, *(each.held for each in inner)])
    objective = study.objective(np.concatenate(lams), np.vstack(train))
    objective.free[:] = True
    final = np.r_[0, np.arange(len(folds)) + (1 + len(scored) if inner else 1)]

    steps, gains, starts = iter(watch(eliminate(objective, sizes), len(sizes))), [], list[Floats]()
    survival = np.full((outer, study.design.terms), len(sizes))
    while batch := list(islice(steps, 32)):
        theta = np.stack([theta for theta, _ in batch], axis=1)
        gains.append(gain(theta[1 : 1 + len(scored)], scored))
        starts.extend(theta[final].swapaxes(0, 1))
        survival -= sum(kept[final] for _, kept in batch)
    curve, *inner_curves = _by_folds(np.hstack(gains)[:, ::-1], study)
    chosen = np.full(outer, simplest_good(-curve, one_se))
    for fold, own_curve in enumerate(inner_curves):
        chosen[1 + fold] = simplest_good(-own_curve, one_se) if len(own_curve) else len(sizes) - 1

    theta = np.array([starts[-1 - size][at] for at, size in enumerate(chosen)])
    whole = replace(objective.fits([0]), free=np.r_[True, survival[0] <= chosen[0]][None])
    theta[:1] = fit(whole, start=theta[:1]).theta
    return Selection(np.array(sizes[::-1]), curve, survival, chosen, theta)


def _by_folds(rows: Floats, study: Study) -> list[Floats]:
    """The outer folds' rows, then those inside each of them."""
    counts = [len(study.folds), *map(len, study.inner_folds())]
    return np.split(rows, np.cumsum(counts)[:-1])
