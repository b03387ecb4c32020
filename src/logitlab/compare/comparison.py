"""The verdict on a change: better, worse, indistinguishable or not comparable."""

from typing import Any

import numpy as np
from msgspec import Struct, field

from logitlab.compare.changes import ModelChanges, changed_settings, model_changes
from logitlab.compare.held_out import HeldOut, held_out
from logitlab.compare.revisions import Revision
from logitlab.compare.staleness import stale_stages
from logitlab.errors import UserError, listing
from logitlab.evaluation import intervals
from logitlab.evaluation.intervals import MOST_ROWS, Interval, Rows, Scorer
from logitlab.model import Model

SCORES = ("log_loss", "roc_auc", "accuracy")


class Pair(Struct, frozen=True):
    base: float | None
    other: float | None
    difference: Interval | None = None  # other − base, where both are of the same rows


class Comparison(Struct):
    base: str
    other: str
    min_change: float
    verdict: str = "not_comparable"
    cause: str | None = None
    rows: int | None = None
    predictions_changed: int | None = None
    test: dict[str, Pair] = field(default_factory=dict)
    cv: dict[str, Pair] = field(default_factory=dict)
    settings: dict[str, tuple[Any, Any]] = field(default_factory=dict)
    changes: ModelChanges | None = None


def compare(
    base: Revision, other: Revision, min_change: float, obstacle: str | None = None
) -> Comparison:
    """`obstacle` is a reason that the caller already has to give no verdict."""
    found = Comparison(base.name, other.name, min_change, settings=changed_settings(base, other))
    causes, models = [obstacle] if obstacle else [], list[Model | None]()
    for side in (base, other):
        models.append(None)
        try:
            if stages := stale_stages(side):
                raise UserError(
                    f"The results of {side.name} are stale: {listing(stages, 7)} must run "
                    "again. Run dvc repro."
                )
            models[-1] = side.model()
        except UserError as error:
            causes.append(str(error))
    for kind, pairs in (("test", found.test), ("cv", found.cv)):
        for name in SCORES:
            a, b = (getattr(model.training, kind)[name] if model else None for model in models)
            pairs[name] = Pair(a, b)
    before, after = models
    if before and after:
        found.changes = model_changes(before, after)
    try:
        if before and after and not causes:
            rows = held_out([(base.name, before), (other.name, after)], other.settings())
            score_pair(found, rows, after.training.seed)
    except UserError as error:
        causes.append(str(error))
    found.cause = " ".join(dict.fromkeys(causes)) or None
    return found


def score_pair(found: Comparison, held: HeldOut, seed: int) -> None:
    rows = held.rows
    if rows.group is not None and (rows.group == rows.group[0]).all():
        raise UserError(
            "The test rows are all of one group, which cannot show what chance would do. "
            "Raise split.test_size."
        )

    def scorers(chosen: Any) -> list[Scorer]:
        each = zip(held.raw, held.thresholds, strict=True)
        return [Scorer(raw[:, chosen], threshold, rows.label[chosen]) for raw, threshold in each]

    whole, count = scorers(slice(None)), len(rows.label)
    drawn = np.random.default_rng(seed).permutation(count)[:MOST_ROWS]
    sample = Rows(
        rows.label[drawn], rows.weight[drawn], None if rows.group is None else rows.group[drawn]
    )
    moves = intervals.deviations(scorers(drawn), SCORES, sample, count, seed)
    changes = {}
    for name in SCORES:
        a, b = (float(scorer(name, rows.weight[None])[0]) for scorer in whole)
        changes[name] = intervals.difference(b - a, moves[name])
        found.test[name] = Pair(a, b, changes[name])
    found.verdict = intervals.judge(changes["log_loss"], found.min_change)
    found.rows, found.predictions_changed = (
        count,
        int((whole[0].predicted != whole[1].predicted).sum()),
    )
