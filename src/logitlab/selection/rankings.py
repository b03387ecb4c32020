"""All the rankings of the effects, side by side. A new method needs a line in `rank_units`."""

from dataclasses import replace

import numpy as np
from msgspec import Struct

from logitlab.arrays import Bools, Floats
from logitlab.blocks import Blocks
from logitlab.fitting.selecting import Selection
from logitlab.fitting.study import Study
from logitlab.logistic.design import Design, DesignRows, centred
from logitlab.logistic.elimination import Units
from logitlab.logistic.objective import Objective
from logitlab.selection import forest, information, lasso

HALVED = 2000
EFFECTS_ONE_BY_ONE = 40
LASSO_ENTRIES = 30


def elimination_sizes(units: int, fewest: int = 1, one_by_one: int = 120) -> list[int]:
    """Half of the units go at a time, then a quarter, and at last one by one."""
    sizes = [units]
    while (size := sizes[-1]) > max(one_by_one, fewest):
        sizes.append(max(size // 2 if size > HALVED else 3 * size // 4, one_by_one, fewest))
    return [*sizes, *range(size - 1, fewest - 1, -1)]


def effect_sizes(effects: int, fewest: int) -> list[int]:
    """For learned effects, which may each have dozens of terms. Their number is known from the
    labels of all folds, so the sizes are counted up from below, and only the largest depends on
    it."""
    sizes = [fewest]
    while (size := sizes[-1]) < effects:
        sizes.append(min(size + 1 if size < EFFECTS_ONE_BY_ONE else 4 * size // 3, effects))
    return sizes[::-1]


def ranks(scores: Floats, ties: str = "first") -> Floats:
    """1 for the highest. Equal scores share the `first` of their places, or else the mean."""
    falling = np.sort(-scores)
    first, after = falling.searchsorted(-scores, "left"), falling.searchsorted(-scores, "right")
    return np.asarray(first + 1.0 if ties == "first" else (first + after + 1) / 2)


class Rankings(Struct, frozen=True):
    """By method: (1 + folds, units), where higher is better and NaN is unranked."""

    scores: dict[str, Floats]
    size: int  # a method keeps this many

    def rank(self, method: str) -> Floats:
        """From all training rows; 1 is best."""
        scores = self.scores[method][0]
        return np.where(np.isnan(scores), np.nan, ranks(scores))

    def kept(self, method: str) -> Bools:
        """(folds, units)."""
        scores = np.nan_to_num(self.scores[method][1:], nan=-np.inf)
        place = np.argsort(-scores, axis=1, kind="stable").argsort(axis=1)
        return np.asarray((place < self.size) & np.isfinite(scores))

    @property
    def order(self) -> list[int]:
        """The units, by their mean rank."""
        every = [np.nan_to_num(rank := self.rank(method), nan=len(rank)) for method in self.scores]
        return list(np.argsort(np.mean(every, axis=0), kind="stable").tolist())

    @property
    def agreement(self) -> Floats:
        """Spearman's correlation of each pair of methods."""
        places = np.array(
            [
                ranks(np.nan_to_num(by_fit[0], nan=-np.inf), "mean")
                for by_fit in self.scores.values()
            ]
        )
        places -= places.mean(axis=1, keepdims=True)
        lengths = np.linalg.norm(places, axis=1)
        return np.asarray(
            places @ places.T / np.where(lengths.all(), np.outer(lengths, lengths), np.nan)
        )


def rank_units(
    study: Study,
    units: Units,
    selection: Selection,
    full: Floats,
    sample: DesignRows,
    trees: int,
    seed: int,
) -> Rankings:
    """`full` (1 + folds, outputs, columns) are fits with all their terms. A unit of several terms
    is ranked by what it adds in such a fit, each fold's by its own."""
    size, train = int(selection.sizes[selection.chosen[0]]), study.folds.whole_and_train
    enough, are_plain = max(size, LASSO_ENTRIES), study.are_plain_terms(units)
    if are_plain:
        samples = [sample] * len(train)
        entry = lasso.entry_order(Objective.of(study.in_outline.design, 1.0, train=train), enough)
    else:
        samples = [_as_single_terms(sample, units, theta) for theta in full]
        entry = np.vstack(
            [_entry_order(*fit, study, enough) for fit in zip(samples, train, strict=True)]
        )
    trained_on = (
        rows[segments[rows.segment].nonzero()[0]]
        for rows, segments in zip(samples, train, strict=True)
    )
    mutual = [
        information.of_terms(rows.x[1:], rows.label, rows.weight, seed) for rows in trained_on
    ]
    impurity, permutation = forest.importances(
        samples[1:], study.folds, trees, seed, forest.IN_FULL if are_plain else forest.FOR_EFFECTS
    )
    present = selection.survival < len(selection.sizes)
    scores = {
        "elimination": -selection.sizes.take(selection.survival, mode="clip") * 1.0,
        "information": np.array(mutual),
        "permutation": np.vstack([permutation.mean(axis=0), permutation]),
        "impurity": np.vstack([impurity.mean(axis=0), impurity]),
        "lasso": entry,
    }
    return Rankings(
        {method: np.where(present, by_fit.round(9), np.nan) for method, by_fit in scores.items()},
        size,
    )


def _entry_order(sample: DesignRows, segments: Bools, study: Study, enough: int) -> Floats:
    design = Design.of(Blocks.of([sample]), np.zeros(len(sample.x) - 1), *study.design.totals.shape)
    return lasso.entry_order(
        Objective.of(design, 1.0, train=segments[None]), enough, study.ranking_tolerance
    )


def _as_single_terms(sample: DesignRows, units: Units, theta: Floats) -> DesignRows:
    """Each unit's share of the log odds, standardised; of the output where it varies most."""
    shares = np.zeros((len(units), len(sample)))
    for share, terms in zip(shares, units.members(), strict=True):
        columns = np.r_[0, 1 + terms]
        by_output = sample.only(columns).raw(theta[:, columns] * (columns > 0))
        share[:] = by_output[by_output.var(axis=1).round(12).argmax()]
    # Rounded, so that another processor's last bits move no neighbour and no split.
    shares = (
        (shares - shares.mean(axis=1, keepdims=True)) / (shares.std(axis=1, keepdims=True) + 1e-9)
    ).round(4)
    return replace(sample, x=centred(shares, np.zeros(len(units))), codes=())
