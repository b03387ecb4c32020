"""What differs between two revisions: settings, data, alarms and whole effects."""

from typing import Any, Literal

import numpy as np
from msgspec import Struct

from logitlab.arrays import Floats
from logitlab.compare.revisions import Revision
from logitlab.compare.unseen import Unseen, aligned, class_places
from logitlab.model import Model
from logitlab.model.provenance import Raised
from logitlab.tables.words import Frame

# In log odds. A smaller change is not told, and a smaller effect has no direction to speak of.
NEGLIGIBLE = 0.01
How = Literal["added", "removed", "reversed", "reshaped", "stronger", "weaker"]


class Move(Struct, frozen=True):
    """How one effect has changed."""

    term: str  # the effect's name
    base: float | None  # its importance: the standard deviation of its log odds
    other: float | None
    kinds: tuple[str | None, str | None]
    how: How
    size: float  # the standard deviation of the change


class ModelChanges(Struct, frozen=True):
    """In the data, and in the effects."""

    rows: tuple[int, int]  # that were trained on
    class_shares: dict[str, tuple[float, float]]
    columns_added: list[str]
    columns_removed: list[str]
    columns_edited: list[str]
    labels_edited: int
    terms_entered: list[str]
    terms_left: list[str]
    signs_flipped: list[str]
    largest_moves: list[Move]  # the largest first


def changed_settings(base: Revision, other: Revision) -> dict[str, tuple[Any, Any]]:
    before, after = base.written_settings(), other.written_settings()
    pairs = {key: (before.get(key), after.get(key)) for key in sorted(before | after)}
    return {key: (a, b) for key, (a, b) in pairs.items() if before and after and a != b}


def new_alarms(base: Model | None, other: Model) -> list[Raised]:
    """Each with the columns that are new to it. Where `base` kept no record of its alarms, only
    one about a column counts, if it lacked that column or had other values in it."""
    known = base.training.alarms if base else []
    alarms = []
    for alarm in other.training.alarms or []:
        if base and known is None:
            earlier = [tuple(dict(base.training.digests.items() & other.training.digests.items()))]
        else:
            earlier = [raised.columns for raised in known or [] if raised.kind == alarm.kind]
        columns = tuple(name for name in alarm.columns if all(name not in old for old in earlier))
        if columns or not earlier:
            alarms.append(Raised(alarm.kind, columns))
    return alarms


def model_changes(base: Model, other: Model, unseen: Unseen | None) -> ModelChanges:
    """Without rows to try them on, effects are compared by their importance alone."""
    a, b = base.training, other.training
    rows = sum(a.class_rows.values()), sum(b.class_rows.values())
    filters = {side.roles.where.name for side in (a, b) if side.roles.where}
    before, after = (
        {name: side.digests[name] for name in side.digests.keys() - filters} for side in (a, b)
    )
    has_same_rows = before.get(base.target) == after.get(other.target)
    moves = _moves(base, other, unseen)

    def named(how: How) -> list[str]:
        return [move.term for move in moves if move.how == how]

    return ModelChanges(
        rows=rows,
        class_shares={
            name: (a.class_rows.get(name, 0) / rows[0], b.class_rows.get(name, 0) / rows[1])
            for name in a.class_rows | b.class_rows
        },
        columns_added=sorted(after.keys() - before.keys()),
        columns_removed=sorted(before.keys() - after.keys()),
        columns_edited=sorted(
            name for name in after.keys() & before if has_same_rows and before[name] != after[name]
        ),
        labels_edited=unseen.relabelled if unseen else 0,
        terms_entered=named("added"),
        terms_left=named("removed"),
        signs_flipped=named("reversed"),
        largest_moves=moves,
    )


def _moves(base: Model, other: Model, unseen: Unseen | None) -> list[Move]:
    old, new = ({effect.name: effect for effect in model.effects} for model in (base, other))
    then, now = dict[str, Floats](), dict[str, Floats]()
    if unseen:
        places = class_places(base, other)
        then, now = (
            _centred(base, unseen.samples[0].frame),
            _centred(other, unseen.samples[1].frame),
        )
        then = {name: aligned(values, places) for name, values in then.items()}
    moves = []
    for name in new | old:
        effects = old.get(name), new.get(name)
        a, b = (
            _spread(values[name]) if name in values else (effect.importance if effect else None)
            for effect, values in zip(effects, (then, now), strict=True)
        )
        size, likeness = abs((b or 0.0) - (a or 0.0)), 1.0
        if name in then and name in now:
            size = _spread(now[name] - then[name])
            if a and b and min(a, b) > NEGLIGIBLE:
                likeness = float(np.mean(now[name] * then[name])) / (a * b)
        kinds = (old[name].kind if name in old else None, new[name].kind if name in new else None)
        if not all(effects):
            moves.append(Move(name, a, b, kinds, "added" if effects[1] else "removed", size))
        elif a is not None and b is not None and size >= NEGLIGIBLE:
            moves.append(Move(name, a, b, kinds, _how(b - a, size, likeness), size))
    return sorted(moves, key=lambda move: (-move.size, move.term))


def _how(growth: float, size: float, likeness: float) -> How:
    if likeness < -0.5:
        return "reversed"
    if growth**2 < size**2 / 2:  # most of the change is not one of scale
        return "reshaped"
    return "stronger" if growth > 0 else "weaker"


def _centred(model: Model, frame: Frame) -> dict[str, Floats]:
    """Each effect's log odds (outputs, rows), less their mean."""
    effects = zip(model.effects, model.contributions(frame), strict=True)
    return {effect.name: odds - odds.mean(axis=1, keepdims=True) for effect, odds in effects}


def _spread(centred: Floats) -> float:
    return float(np.sqrt(np.square(centred).mean()))
