"""Recursive elimination: refit, and drop the weakest terms, or whole groups of them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from logitlab.arrays import Bools, Floats, Ints
from logitlab.logistic.design import Design
from logitlab.logistic.loss import grams
from logitlab.logistic.newton import SCORING, Newton
from logitlab.logistic.objective import Objective
from logitlab.logistic.separation import fit_unpenalised
from logitlab.logistic.wide import solver_for


@dataclass(frozen=True)
class Units:
    """What stays or goes as one."""

    owner: Ints  # (terms,): each term's unit
    protected: Bools  # (units,): those that never go

    @staticmethod
    def single(terms: int) -> Units:
        return Units(np.arange(terms), np.zeros(terms, bool))

    def __len__(self) -> int:
        return len(self.protected)

    @property
    def are_terms(self) -> bool:
        return len(self) == len(self.owner)

    def members(self) -> list[Ints]:
        order = np.argsort(self.owner, kind="stable")
        return np.split(order, np.bincount(self.owner, minlength=len(self)).cumsum()[:-1])

    def totals(self, by_term: Floats) -> Floats:
        """(fits, units), from (fits, terms)."""
        if self.are_terms:
            return by_term
        return np.array([np.bincount(self.owner, fit, len(self)) for fit in by_term])


def eliminate(
    objective: Objective,
    sizes: Sequence[int],
    units: Units,
    strength: Callable[[Floats], Floats],
    tolerance: float = SCORING,
    start: Floats | None = None,
) -> Iterator[tuple[Floats, Bools]]:
    """Each fit's coefficients and kept units (fits, units) at each of the falling `sizes`.

    `strength` gives each unit's (fits, units), from `theta`.
    """
    whole = theta = objective.null_model() if start is None else start
    columns, solver = np.arange(whole.shape[-1]), solver_for(objective)
    kept = units.totals(objective.free[:, 1:] * 1.0) > 0
    for turn, size in enumerate(sizes):
        if turn:
            kept = _strongest(np.where(units.protected, np.inf, strength(whole)), kept, size)
            objective = objective.without(~kept[:, units.owner[columns[1:] - 1]])
            if objective.lam.any() and isinstance(solver, Newton):
                theta = solver.without(objective, theta)
        used = np.flatnonzero(objective.free.any(axis=0))
        if len(used) < 0.7 * len(columns) and len(columns) > 16:
            objective, theta, columns = objective.only(used), theta[..., used], columns[used]
            solver = solver_for(objective)
        elif not isinstance(solver, Newton) and objective.is_smooth:
            solver = solver_for(objective)
        if objective.lam.any():
            theta = solver.solve(objective, theta, tolerance).theta
        else:
            alone = (objective.fits([fit]) for fit in range(len(objective)))
            theta = np.concatenate([fit_unpenalised(fit).solution.theta for fit in alone])
        whole = np.zeros(whole.shape)
        whole[..., columns] = theta
        yield whole, kept


def squared_coefficients(theta: Floats) -> Floats:
    return np.asarray((theta[..., 1:] ** 2).sum(axis=1))


def variances(design: Design, units: Units) -> Callable[[Floats], Floats]:
    """How much each unit's share of the log odds varies over the rows, whatever its terms."""
    members, columns = [1 + terms for terms in units.members()], 1 + design.terms
    groups = [group for group in members if len(group) > 1 and group[-1] < design.dense]
    squares, blocks = design.blocks.sum(
        lambda block: (
            np.r_[np.square(block.x) @ block.weight, block.by_level(block.weight, columns)],
            [grams(block.x[group], block.weight) for group in groups],
        )
    )

    shares = squares / squares[0] * (np.arange(columns) >= design.dense)

    def strength(theta: Floats) -> Floats:
        pulled = theta * squares
        for group, gram in zip(groups, blocks, strict=True):
            pulled[..., group] = theta[..., group] @ gram
        total = units.totals((pulled * theta).sum(axis=1)[:, 1:] / squares[0])
        if design.levels:  # these are not centred
            means = (theta * shares)[..., 1:].swapaxes(0, 1)
            total = total - sum(units.totals(output) ** 2 for output in means)
        return np.asarray(total.clip(0))

    return strength


def _strongest(strength: Floats, kept: Bools, size: int) -> Bools:
    # Rounded, so that twins part by their order, and not by the noise of the last bits.
    order = np.argsort(np.where(kept, strength, -1.0).astype(np.float32), axis=1, kind="stable")
    strongest = np.zeros_like(kept)
    np.put_along_axis(strongest, order[:, -size:], True, axis=1)
    return strongest & kept
