"""`evaluate`: whether a saved model still holds on new rows."""

from collections.abc import Sequence
from statistics import NormalDist
from typing import Any

import numpy as np
from msgspec import Struct

from logitlab.analysis import subgroups
from logitlab.analysis.drifting import FALSE_ALARMS, SCORE, Changes, Watched, changes_in
from logitlab.analysis.files import plain
from logitlab.analysis.new_rows import NewRows, new_rows
from logitlab.analysis.subgroups import Breakdown
from logitlab.arrays import Ints
from logitlab.errors import UserError
from logitlab.logistic.inference import Z_95
from logitlab.model import Model
from logitlab.scoring.assessment import Assessment, Rows, assess
from logitlab.scoring.scores import OVERALL
from logitlab.tables.column import Column
from logitlab.tables.table import Names, Table

RANKING = "(roc_auc)"
LEAST_FALL = 0.02  # of the AUC
# Folds score other fits than the shipped one, so they err more than as many test rows would.
FOLDS_ERROR = 2


class Evaluation(Struct, frozen=True):
    """A model on new rows."""

    model: Model
    table: str
    rows: int  # with those that have no label
    left_out: int  # by data.where, or by a weight of 0
    lacking: list[str]  # the model's roles, other than the target, whose columns the table lacks
    is_training_table: bool
    strangers: Ints
    changes: Changes
    assessment: Assessment | None  # of the rows with a label
    breakdowns: list[Breakdown]

    @property
    def labelled(self) -> int:
        return self.assessment.rows if self.assessment else 0

    @property
    def ranks_worse(self) -> bool:
        """Whether the AUC has fallen by more than the luck of either set of rows explains."""
        before = self.model.training.estimate
        if not (self.assessment and before and (then := before.scores.get("roc_auc"))):
            return False
        now, low = self.assessment.overall["roc_auc"], before.intervals.get("roc_auc", [None])[0]
        if low is None:  # then the new rows tell how uncertain so many rows are
            reach = (now.value - now.low) * (self.labelled / before.rows) ** 0.5
            low = then - reach * (FOLDS_ERROR if before.source == "cv" else 1)
        error = float(np.hypot(now.high - now.value, then - low)) / Z_95
        return then - now.value > max(-NormalDist().inv_cdf(FALSE_ALARMS / 2) * error, LEAST_FALL)

    @property
    def drifted(self) -> list[str]:
        """Columns, with the target. If there is none, whichever of `(score)` and `(roc_auc)` has
        moved: so it is empty only if all is well."""
        changes = self.changes
        columns = filter(None, [*changes.columns, changes.labels])
        others = {SCORE: changes.score and changes.score.has_drifted, RANKING: self.ranks_worse}
        return [column.name for column in columns if column.has_drifted] or [
            name for name, has_moved in others.items() if has_moved
        ]

    def summary(self) -> dict[str, Any]:
        """For JSON. docs/production.md has its keys."""
        changes, before = self.changes, self.model.training.estimate
        summary = {
            "rows": self.rows,
            "labelled_rows": self.labelled,
            **_scores(self.assessment),
            "at_training": before and {name: before.scores.get(name) for name in OVERALL},
            "drift": {column.name: column.drift.beyond_chance for column in changes.columns},
            "score_drift": changes.score and changes.score.drift.beyond_chance,
            "class_shares": changes.labels and _shares(changes.labels),
            "drifted": self.drifted,
            "moved": {move.column: move.log_odds for move in changes.moves},
            "by": {
                breakdown.column: {
                    name: {"rows": group.rows, **_scores(group)}
                    for name, group in breakdown.groups.items()
                }
                for breakdown in self.breakdowns
            },
        }
        return dict(plain(summary, 12))


def _scores(assessment: Assessment | None) -> dict[str, Any]:
    if not assessment:
        return dict.fromkeys([*OVERALL, "intervals"])
    overall = assessment.overall
    return {name: overall[name].value for name in OVERALL} | {
        "intervals": {name: [overall[name].low, overall[name].high] for name in OVERALL}
    }


def _shares(labels: Watched) -> dict[str, Any]:
    sides = {"at_training": labels.drift.before, "now": labels.drift.after}
    return {side: dict(zip(labels.bins, shares, strict=True)) for side, shares in sides.items()}


def evaluate(model: Model, table: Table, by: Sequence[str] = ()) -> Evaluation:
    columns = [_column_to_group_by(model, table, name) for name in dict.fromkeys(by)]
    rows, training = new_rows(model, table, columns), model.training
    assessment, breakdowns = None, []
    if rows.counts[1:].any():
        labelled = rows.labelled
        held = _to_assess(model, labelled)
        assessment = assess(model, held)
        breakdowns = [
            subgroups.break_down(model, held, labelled.sample, column) for column in columns
        ]
    elif by:
        raise UserError(
            f"Scores by {by[0]!r} need labels, and {rows.name} has none in {model.target!r}."
        )
    roles, digest = training.roles.given().keys(), rows.digests.get(model.target)
    return Evaluation(
        model,
        rows.name,
        int(rows.counts.sum()),
        rows.left_out,
        [
            role
            for role in ("where", "weight", "group")
            if role in roles - rows.roles.given().keys()
        ],
        bool(assessment) and digest == training.digests.get(model.target),
        rows.strangers,
        changes_in(model, rows),
        assessment,
        breakdowns,
    )


def _to_assess(model: Model, rows: NewRows) -> Rows:
    count, counts_cases = int(rows.counts.sum()), rows.weight_kind != "survey"
    return Rows(rows.batches, count, rows.groups, model.training.seed, counts_cases)


def _column_to_group_by(model: Model, table: Table, name: str) -> Column:
    """One that the model knows, which may be derived; or any other of the table."""
    known = model.training.roles.beside(model.columns)
    if (at := Names([column.name for column in known]).find(name)) is not None:
        return table.as_before([known[at]])[0]
    return table.column(table.position(name, "--by"))
