"""select-features: rank the effects in several ways, and keep as few as cross-validation allows."""

from functools import partial
from typing import Any

import numpy as np
from msgspec import Struct

from logitlab.analysis.files import EXACT, Files, plain
from logitlab.analysis.mapped import Problem
from logitlab.analysis.sweep import Swept
from logitlab.arrays import Bools, Floats, Ints
from logitlab.fitting.selecting import select
from logitlab.fitting.tuning import Watch, unwatched
from logitlab.scoring.held_out import held_out_scores
from logitlab.scoring.scores import known_mean, standard_error
from logitlab.selection import boosting, information
from logitlab.selection.information import ColumnInformation
from logitlab.selection.rankings import Rankings, effect_sizes, elimination_sizes, rank_units
from logitlab.settings import Select

STEADY = 0.8


class Selected(Struct, frozen=True):
    """The selected model, and the rankings. A unit is a whole effect, or a term of the plain
    model."""

    information: ColumnInformation
    units: list[str]
    columns: list[list[str]]  # of each unit
    sizes: Ints  # rising
    gains: Floats  # (folds, sizes): held-out ROC AUC
    kept: Bools  # (1 + folds, units)
    lam: Floats
    theta: Floats
    rule: str
    rankings: Rankings
    sampled: int  # the rows that the rankings and the boosted trees use
    trees: int
    boosted: Floats  # the trees' out-of-fold linear predictions for those rows

    @property
    def kept_names(self) -> list[str]:
        return [self.units[at] for at in self.rankings.order if self.kept[0, at]]

    @property
    def steady(self) -> list[str]:
        """The kept units that elimination also keeps in most folds, at the same size."""
        folds = self.rankings.kept("elimination").mean(axis=0)
        return [
            self.units[at] for at in self.rankings.order if self.kept[0, at] and folds[at] >= STEADY
        ]

    @property
    def column_stability(self) -> dict[str, dict[str, int]]:
        """In how many folds each method keeps a unit of each column; the most kept first."""
        units_of: dict[str, list[int]] = {}
        for unit, columns in enumerate(self.columns):
            for column in columns:
                units_of.setdefault(column, []).append(unit)
        keeps = {method: self.rankings.kept(method) for method in self.rankings.scores}
        counts = {
            column: {
                method: int(kept[:, units].any(axis=1).sum()) for method, kept in keeps.items()
            }
            for column, units in units_of.items()
        }
        return dict(sorted(counts.items(), key=lambda column: -sum(column[1].values())))

    def files(self) -> Files:
        curve = {
            "terms": self.sizes,
            "cv_roc_auc": known_mean(self.gains).round(6),
            "standard_error": standard_error(self.gains).round(6),
        }
        return {
            "metrics/select.json": {"selected_terms": int(self.kept[0].sum())},
            "tables/mutual_information.csv": plain(self._information_table(), EXACT + 1),
            "tables/rankings.csv": plain(self._rankings_table()),
            "tables/column_stability.csv": plain(self._stability_table()),
            "plots/elimination.csv": plain(curve),
        }

    def _information_table(self) -> dict[str, Any]:
        about = self.information
        order = np.argsort(-about.nats.round(12), kind="stable")
        return {
            "column": [about.columns[at] for at in order],
            "mi": about.nats[order].round(12),
            "normalized_mi": about.normalized[order].round(12),
            "method": np.where(about.exact, "exact", "neighbours")[order],
        }

    def _rankings_table(self) -> dict[str, Any]:
        rankings, order = self.rankings, self.rankings.order
        table: dict[str, Any] = {"term": [self.units[at] for at in order]}
        for method in rankings.scores:
            ranks = rankings.rank(method)[order]
            table[f"{method}_rank"] = [None if np.isnan(rank) else int(rank) for rank in ranks]
        for method in rankings.scores:
            table[f"{method}_kept"] = rankings.kept(method).mean(axis=0)[order]
        for method in ("information", "permutation", "impurity"):
            table[method] = rankings.scores[method][0, order].round(6)
        return table

    def _stability_table(self) -> dict[str, Any]:
        stability, folds = self.column_stability, len(self.gains)
        return {"column": list(stability)} | {
            f"{method}_kept": [counts[method] / folds for counts in stability.values()]
            for method in self.rankings.scores
        }


def select_features(
    problem: Problem, swept: Swept, settings: Select, watch: Watch = unwatched
) -> Selected:
    dataset, structure, mapping = problem.dataset, problem.structure, problem.mapping
    prepared, study, units = dataset.prepared, problem.study(swept.l1_ratio), structure.units
    axes, classes = problem.mapped.axes, len(prepared.classes)
    by_column = list({axis.column: axis for axis in axes}.values())
    mutual = information.of_columns(
        dataset.batches(), dataset.sample, by_column, classes, prepared.seed
    )

    most = max(
        int(np.count_nonzero(units.totals(np.isfinite(structure.penalties) * 1.0), axis=1).max()), 1
    )
    fewest = min(max(int(units.protected.sum()), 1), most)
    sizes = (effect_sizes if structure.is_learned else elimination_sizes)(most, fewest)
    auc = partial(held_out_scores, study.design, score="roc_auc")
    selection = select(
        study, swept.chosen, units, sizes, auc, settings.rule == "one_se", watch, swept.theta
    )

    sample = dataset.sample[: settings.rows]
    rankings = rank_units(
        study, units, selection, swept.theta, mapping.block(sample), settings.trees, prepared.seed
    )
    bases = (mapping.bases[mapping.owners[terms[0]]] for terms in units.members())
    return Selected(
        mutual,
        structure.unit_names,
        [
            [axis.name if axis.part == "presence" else axis.column for axis in basis.axes]
            for basis in bases
        ],
        selection.sizes,
        selection.gains,
        selection.kept,
        swept.chosen,
        selection.theta,
        settings.rule,
        rankings,
        len(sample),
        settings.trees,
        boosting.out_of_fold(sample, axes, prepared.folds, classes, prepared.seed),
    )
