"""What differs between two revisions: settings, data and terms."""

from typing import Any

import numpy as np
from msgspec import Struct

from logitlab.compare.revisions import Revision
from logitlab.model import Model

# In log odds per standard deviation. A smaller coefficient has no sign to speak of.
NEGLIGIBLE = 0.01
MOVES = 5


class Move(Struct, frozen=True):
    term: str
    base: float
    other: float


class ModelChanges(Struct, frozen=True):
    rows: tuple[int, int]
    class_shares: dict[str, tuple[float, float]]
    columns_added: list[str]
    columns_removed: list[str]
    columns_edited: list[str]
    terms_entered: list[str]
    terms_left: list[str]
    signs_flipped: list[str]
    largest_moves: list[Move]


def changed_settings(base: Revision, other: Revision) -> dict[str, tuple[Any, Any]]:
    a, b = base.flat_settings(), other.flat_settings()
    return {key: (a.get(key), b.get(key)) for key in a | b if a and a.get(key) != b.get(key)}


def model_changes(base: Model, other: Model) -> ModelChanges:
    a, b = base.training, other.training
    shares = [
        {name: rows / sum(each.class_rows.values()) for name, rows in each.class_rows.items()}
        for each in (a, b)
    ]
    before, after = _per_sd(base), _per_sd(other)
    flipped = set(base.classes) == set(other.classes) and base.classes != other.classes
    moves = [
        Move(term, before[term] * (-1 if flipped else 1), after[term])
        for term in after
        if term in before
    ]
    moves.sort(key=lambda move: -abs(move.other - move.base))
    return ModelChanges(
        rows=(a.rows, b.rows),
        class_shares={
            name: (shares[0].get(name, 0.0), shares[1].get(name, 0.0))
            for name in shares[0] | shares[1]
        },
        columns_added=_only_in(b.names, a.names),
        columns_removed=_only_in(a.names, b.names),
        columns_edited=[
            name
            for name, digest in b.digests.items()
            if a.rows == b.rows and a.digests.get(name, digest) != digest
        ],
        terms_entered=_only_in(other.mapping.names, base.mapping.names),
        terms_left=_only_in(base.mapping.names, other.mapping.names),
        signs_flipped=[
            m.term
            for m in moves
            if m.base * m.other < 0 and min(abs(m.base), abs(m.other)) > NEGLIGIBLE
        ],
        largest_moves=[move for move in moves[:MOVES] if abs(move.other - move.base) >= 0.0005],
    )


def _only_in(these: list[str], others: list[str]) -> list[str]:
    known = {"", *others}
    return [name for name in these if name not in known]


def _per_sd(model: Model) -> dict[str, float]:
    """Comparable whether or not the numbers were scaled."""
    suffixes = [""] if len(model.classes) == 2 else [f" (class {name})" for name in model.classes]
    return {
        term.name + suffix: float(value)
        for term in model.mapping.terms
        for suffix, value in zip(
            suffixes, np.multiply(model.coefficients[term.name], term.sd), strict=True
        )
    }
