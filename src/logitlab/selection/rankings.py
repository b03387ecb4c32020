"""All the rankings of the terms, side by side. A new method needs a line in `rank_terms`."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from logitlab.arrays import Bools, Floats
from logitlab.evaluation.study import Study
from logitlab.evaluation.tuning import Selection
from logitlab.logistic.design import Block
from logitlab.selection import forest, information, lasso

ONE_BY_ONE, HALVED = 120, 2000


def elimination_sizes(terms: int) -> list[int]:
    """Half of the terms go at a time, then a quarter, and at last one by one."""
    sizes = [terms]
    while (size := sizes[-1]) > ONE_BY_ONE:
        sizes.append(size // 2 if size > HALVED else max(3 * size // 4, ONE_BY_ONE))
    return [*sizes, *range(size - 1, 0, -1)]


@dataclass(frozen=True)
class Rankings:
    scores: dict[str, Floats]  # by method: (1 + folds, terms), higher is better, NaN is unranked
    size: int  # a method keeps this many

    def rank(self, method: str) -> Floats:
        """From all training rows; 1 is best."""
        return pd.Series(self.scores[method][0]).rank(method="min", ascending=False).to_numpy()

    def kept(self, method: str) -> Bools:
        """(folds, terms)."""
        scores = np.nan_to_num(self.scores[method][1:], nan=-np.inf)
        place = np.argsort(-scores, axis=1, kind="stable").argsort(axis=1)
        return np.asarray((place < self.size) & np.isfinite(scores))

    def agreement(self) -> pd.DataFrame:
        """Spearman's correlation of each pair of rankings."""
        overall = pd.DataFrame({method: scores[0] for method, scores in self.scores.items()})
        return overall.rank(na_option="top").corr()


def rank_terms(
    study: Study, selection: Selection, sample: Block, trees: int, seed: int
) -> Rankings:
    size = int(selection.sizes[selection.chosen[0]])
    chosen = (sample.rows(parts[sample.part].nonzero()[0]) for parts in study.folds.whole_and_train)
    mutual = [information.of_terms(rows.x[1:], rows.label, rows.weight, seed) for rows in chosen]
    impurity, permutation = forest.importances(sample, study.folds, trees, seed)
    scores = {
        "elimination": -selection.sizes[selection.survival] * 1.0,
        "information": np.array(mutual),
        "permutation": np.vstack([permutation.mean(axis=0), permutation]),
        "impurity": np.vstack([impurity.mean(axis=0), impurity]),
        "lasso": lasso.entry_order(study.objective(1.0), max(size, 30)),
    }
    return Rankings(scores, size)
