"""Choosing how many effects to keep, by cross-validated elimination."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from logitlab.arrays import Bools, Floats, Ints
from logitlab.fitting.study import Study
from logitlab.fitting.tuning import Plan, Watch, unwatched
from logitlab.logistic.elimination import Units, eliminate, squared_coefficients, variances

# Held-out gains of `theta` (fits, variants, outputs, columns) on `held` (fits, segments).
Gain = Callable[[Floats, Bools], Floats]
SIZES_PER_PASS = 32


@dataclass(frozen=True)
class Selection:
    """What elimination kept. Index 0 is the fit to all training rows, and the folds' follow."""

    sizes: Ints  # rising
    gains: Floats  # (folds, sizes)
    survival: Ints  # (1 + folds, units): the smallest size that still has the unit, as an index
    chosen: Ints  # (1 + folds,): the index of the size
    theta: Floats  # (1 + folds, outputs, columns), at those

    @property
    def kept(self) -> Bools:
        """(1 + folds, units)."""
        return self.survival <= self.chosen[:, None]


def select(
    study: Study,
    lam: Floats,
    units: Units,
    sizes: Sequence[int],
    gain: Gain,
    one_se: bool,
    watch: Watch = unwatched,
    start: Floats | None = None,
) -> Selection:
    """`lam` is λ overall, then each fold's own if the study is nested. `sizes` fall.
    `start` has fits with all their terms, at `lam`.

    On a large table the units are dropped on its sample, and the chosen ones fitted to all rows.
    """
    plan, study = Plan.of(study), replace(study, references=None)
    fits = _Fits.of(plan, lam, study.nested)
    objective = study.in_outline.rough.objective(fits.lam, fits.train, fits.owners)
    strength = (
        squared_coefficients
        if study.are_plain_terms(units)
        else variances(study.in_outline.design, units)
    )
    first = None if start is None else start[fits.owners]
    steps = watch(
        eliminate(objective, sizes, units, strength, study.ranking_tolerance, first), len(sizes)
    )

    curves, thetas, survival = _follow(iter(steps), plan, fits.final, gain)
    chosen = plan.choices(-curves, one_se, len(sizes) - 1)
    theta = thetas[np.arange(len(chosen)), chosen]

    gone = (survival > chosen[:, None])[:, units.owner]
    smaller = study.objective(fits.lam[fits.final]).without(gone)
    theta = study.finished(smaller, theta, are_rough=bool(study.design.outline))
    return Selection(np.array(sizes[::-1]), curves[: len(study.folds)], survival, chosen, theta)


class _Fits(NamedTuple):
    """All the fits that eliminate side by side: the plan's first."""

    train: Bools
    owners: Ints
    lam: Floats
    final: Ints  # which of them give the model, and each fold's twin of it

    @staticmethod
    def of(plan: Plan, lam: Floats, nested: bool) -> _Fits:
        """The outer folds draw the curve, at the overall λ. That λ has seen their rows, so a nested
        fold's twin is one more fit, at the fold's own."""
        outer = 1 + plan.counts[0]
        lams = np.r_[np.full(outer, lam[0]), lam[plan.owners[outer:]]]
        if not nested:
            return _Fits(plan.train, plan.owners, lams, np.arange(outer))
        again = np.r_[np.arange(len(plan.train)), 1:outer]
        final = np.r_[0, len(plan.train) : len(again)]
        return _Fits(plan.train[again], plan.owners[again], np.r_[lams, lam[1:]], final)


def _follow(
    steps: Iterator[tuple[Floats, Bools]], plan: Plan, final: Ints, gain: Gain
) -> tuple[Floats, Floats, Ints]:
    """By rising size: the held-out gains, and the `final` fits' coefficients. And their units'
    survival."""
    gains, thetas, dropped = [], [], list[Bools]()
    while batch := list(islice(steps, SIZES_PER_PASS)):
        theta = np.stack([theta for theta, _ in batch], axis=1)
        gains.append(gain(theta[1 : len(plan.train)], plan.held))
        thetas.append(theta[final])
        dropped.extend(~kept[final] for _, kept in batch)
    return np.hstack(gains)[:, ::-1], np.hstack(thetas)[:, ::-1], np.sum(dropped, axis=0)
