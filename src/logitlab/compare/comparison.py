"""Two revisions side by side: the verdict, what changed, and whether the gate lets it pass."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from msgspec import Struct, field
from msgspec.structs import replace

from logitlab.compare.changes import ModelChanges, changed_settings, model_changes, new_alarms
from logitlab.compare.revisions import Revision
from logitlab.compare.sides import Tables
from logitlab.compare.staleness import stale_stages
from logitlab.compare.unseen import Unseen, class_places, refuse_other_splits, unseen_rows
from logitlab.compare.verdict import (
    SCORES,
    Evidence,
    Pair,
    Verdict,
    judged,
    over_folds,
    paired,
    weighed,
)
from logitlab.errors import UserError, listing
from logitlab.model import Model
from logitlab.model.provenance import Raised
from logitlab.report.wording import quoted
from logitlab.settings import Diff


class Comparison(Struct, frozen=True):
    """All that `logitlab diff --json` prints."""

    base: str
    other: str
    score: str  # the one that decides
    min_change: float
    verdict: Verdict = "not_comparable"
    cause: str | None = None  # why it is not comparable
    failed: list[str] = field(default_factory=list)  # those of diff.fail_on that hold
    alarms: list[Raised] = field(default_factory=list)  # the new ones
    evidence: Evidence | None = None
    rows: int | None = None
    predictions_changed: int | None = None
    positive: str | None = None  # the class that recall and precision are of
    test: dict[str, Pair] = field(default_factory=dict)
    cv: dict[str, Pair] = field(default_factory=dict)
    settings: dict[str, tuple[Any, Any]] = field(default_factory=dict)
    changes: ModelChanges | None = None


def compare(base: Revision, other: Revision, gate: Diff, obstacle: str | None = None) -> Comparison:
    """`obstacle` is a reason that the caller already has to give no verdict."""
    causes, models = [obstacle] if obstacle else [], list[Model | None]()
    for revision in (base, other):
        try:
            models.append(_current_model(revision))
        except UserError as error:
            models.append(None)
            causes.append(str(error))
    before, after = models
    comparison = Comparison(
        base.name,
        other.name,
        gate.score,
        gate.min_change,
        alarms=new_alarms(before, after) if after else [],
        test=_side_by_side(*(model.training.test if model else {} for model in models)),
        cv=_side_by_side(*(model.training.cv if model else {} for model in models)),
        settings=changed_settings(base, other),
    )
    if before and after:
        unseen = None
        try:
            if not causes:
                unseen = _unseen(base, before, other, after)
                comparison = with_verdict(comparison, before, after, unseen)
        except UserError as error:
            causes.append(str(error))
        comparison = replace(comparison, changes=model_changes(before, after, unseen))
    holds = {comparison.verdict, *(["alarm"] if comparison.alarms else [])}
    return replace(
        comparison,
        cause=" ".join(dict.fromkeys(causes)) or None,
        failed=[reason for reason in dict.fromkeys(gate.fail_on) if reason in holds],
    )


def _side_by_side(base: dict[str, float | None], other: dict[str, float | None]) -> dict[str, Pair]:
    return {name: Pair(base.get(name), other.get(name)) for name in SCORES}


def _current_model(revision: Revision) -> Model:
    if stages := stale_stages(revision):
        raise UserError(
            f"The results of {revision.name} are stale: {listing(stages, 7)} must run again. Run "
            "dvc repro."
        )
    return revision.model()


def _unseen(base: Revision, before: Model, other: Revision, after: Model) -> Unseen:
    class_places(before, after)
    refuse_other_splits(before, after)
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        tables = Tables(Path(scratch))
        return unseen_rows(tables.side(base, before), tables.side(other, after))


def with_verdict(comparison: Comparison, base: Model, other: Model, unseen: Unseen) -> Comparison:
    """Raises if the rows cannot decide, or if the winner has a leak that the loser has not."""
    rows, name = len(unseen.rows), comparison.score
    test = paired(unseen.base, unseen.other, unseen.rows, other.training.seed)
    cv = dict(comparison.cv)
    if not test[name].difference:
        raise UserError(f"The rows that neither model was trained on are too alike to give {name}.")
    is_learned = base.training.learned or other.training.learned
    for score in SCORES if unseen.fold_rows else ():
        before, after = (
            np.array(model.training.folds.get(score, []), float) for model in (base, other)
        )
        spread = test[score].difference
        if spread and len(before) == len(after) and np.isfinite(after - before).sum() > 1:
            change = over_folds(after - before, unseen.fold_rows, spread, rows, is_learned)
            cv[score] = Pair(base.training.cv[score], other.training.cv[score], change)
    evidence = weighed(name, test[name], rows, cv[name].difference, unseen.fold_rows)
    verdict = judged(name, evidence, test[name], comparison.min_change)
    if verdict == "better":
        _refuse_leak(comparison.other, other, base)
    elif verdict == "worse":
        _refuse_leak(comparison.base, base, other)
    return replace(
        comparison,
        verdict=verdict,
        evidence=evidence,
        rows=rows,
        predictions_changed=int(np.count_nonzero(unseen.base.called != unseen.other.called)),
        positive=other.classes[1] if len(other.classes) == 2 else None,
        test=test,
        cv=cv,
    )


def _refuse_leak(name: str, winner: Model, loser: Model) -> None:
    for alarm in new_alarms(loser, winner):
        if alarm.kind == "leak":
            raise UserError(
                f"{name} scores higher, but only it has {quoted(alarm.columns)}, which gives the "
                "label away. If that is not known before the outcome, it belongs in data.drop."
            )
