"""Choosing how many effects to keep, by cross-validated elimination."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from logitlab.arrays import Bools, Floats, Ints
from logitlab.fitting.study import Study
from logitlab.fitting.tuning import Plan, Watch, unwatched
from logitlab.logistic.elimination import Units, eliminate, squared_coefficients, variances
from logitlab.logistic.path import fit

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
    plan, outer = Plan.of(study), 1 + len(study.folds)
    train, owners, final = plan.train, plan.owners, np.arange(outer)
    # The curve uses the overall λ. A nested fold repeats all of it, at its own λ.
    lams = np.r_[np.full(outer, lam[0]), lam[owners[outer:]]]
    if study.nested:
        final = np.r_[0, len(train) + np.arange(outer - 1)]
        train, owners, lams = (
            np.vstack([train, train[1:outer]]),
            np.r_[owners, owners[1:outer]],
            np.r_[lams, lam[1:]],
        )
    study = replace(study, references=None)
    objective = study.in_outline.objective(lams, train, owners)
    strength = (
        squared_coefficients
        if units.are_terms and study.learned is None
        else variances(objective.design, units)
    )
    steps = iter(
        watch(
            eliminate(
                objective,
                sizes,
                units,
                strength,
                study.tolerance,
                None if start is None else start[owners],
            ),
            len(sizes),
        )
    )
    gains, thetas, survival = [], list[Floats](), np.full((outer, len(units)), len(sizes))
    while batch := list(islice(steps, SIZES_PER_PASS)):
        theta = np.stack([theta for theta, _ in batch], axis=1)
        gains.append(gain(theta[1 : len(plan.train)], plan.held))
        thetas.extend(theta[final].swapaxes(0, 1))
        survival -= sum(kept[final] for _, kept in batch)
    curves = np.hstack(gains)[:, ::-1]
    chosen = plan.choices(-curves, one_se, len(sizes) - 1)

    theta = np.array([thetas[-1 - size][at] for at, size in enumerate(chosen)])
    gone = (survival > chosen[:, None])[:, units.owner]
    finished = list(range(outer if study.design.outline else 1))
    smaller = study.objective(lams[final]).without(gone).fits(finished)
    theta[finished] = fit(smaller, start=theta[finished]).theta
    return Selection(np.array(sizes[::-1]), curves[: outer - 1], survival, chosen, theta)
