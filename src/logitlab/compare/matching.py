"""Which rows of two versions of a table are the same cases."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from logitlab.arrays import Hashes, Ints, mixed
from logitlab.compare.sides import Side
from logitlab.errors import UserError
from logitlab.tables.column import Column
from logitlab.tables.table import Table
from logitlab.tables.words import hashes

NO_TWIN = -1
# So many columns, those with the most different values, are looked at.
MOST_COLUMNS = 30
# A column that leaves less than this share of the matches has been rewritten.
REWRITTEN = 0.05
# Values tell the cases apart once this share of the rows have theirs to themselves.
TELLING = 0.999


def by_place(base: Side, other: Side) -> Ints:
    """For each row of `other`, the same of `base`, where both are the first rows of one file."""
    rows = np.arange(len(other.segment))
    return np.where(rows < len(base.segment), rows, NO_TWIN)


def by_id(base: Side, other: Side) -> Ints | None:
    """The same, by either side's data.id."""
    named = other.reading.roles.id or base.reading.roles.id
    if not named or any(
        side.reading.source.table.find(named.name) is None for side in (base, other)
    ):
        return None
    (before,), (after,) = (_hashed(side, [named]) for side in (base, other))
    return twins(before, after)


def by_content(base: Side, other: Side) -> Ints:
    """The same, by the columns that have changed least, and no more of them than it takes."""
    columns = list(_shared_columns(base, other))[:MOST_COLUMNS]
    pairs = zip(_hashed(base, columns), _hashed(other, columns), strict=True) if columns else ()
    before, after = (np.zeros(len(side.segment), np.uint64) for side in (base, other))
    matches, has_key = min(len(before), len(after)), False
    for old, new in sorted(pairs, key=lambda pair: -_matches(*pair)):
        longer = mixed(before) + old, mixed(after) + new
        if (left := _matches(*longer)) >= REWRITTEN * matches:
            (before, after), matches, has_key = longer, left, True
            if all(len(np.unique(key)) >= TELLING * len(key) for key in longer):
                break
    return twins(before, after) if has_key else np.full(len(after), NO_TWIN)


def twins(before: Hashes, after: Hashes) -> Ints:
    """For each of `after`, its place in `before`. Repeated values pair off in their order."""
    _, old, new = np.intersect1d(_numbered(before), _numbered(after), True, True)
    twin = np.full(len(after), NO_TWIN)
    twin[new] = old
    return twin


def _numbered(key: Hashes) -> Hashes:
    order = key.argsort(kind="stable")
    turn = np.empty(len(key), np.uint64)
    turn[order] = np.arange(len(key)) - key[order].searchsorted(key[order])
    return mixed(key) + turn


def _matches(before: Hashes, after: Hashes) -> int:
    (old, old_rows), (new, new_rows) = (np.unique_counts(key) for key in (before, after))
    _, left, right = np.intersect1d(old, new, True, True)
    return int(np.minimum(old_rows[left], new_rows[right]).sum())


def _shared_columns(base: Side, other: Side) -> Iterator[Column]:
    """The most varied first. The label is left to check the matches by."""
    old, new = base.reading.source.table, other.reading.source.table
    for at in sorted(range(len(new.names)), key=lambda at: -new.surveys[at].distinct):
        name = new.names[at]
        if name in ("", other.model.target) or (then := old.find(name)) is None:
            continue
        if not (_counts_rows(new, at) or _counts_rows(old, then)):
            with suppress(UserError):  # such a column may have been left out of both models
                column = new.column(at)
                old.as_before([column])
                yield column


def _counts_rows(table: Table, at: int) -> bool:
    """Such a column may have been numbered anew."""
    span = table.surveys[at].range
    return bool(span and span.rising and span.high - span.low + 1 == table.rows)


def _hashed(side: Side, columns: list[Column]) -> Hashes:
    """(columns, rows)."""
    table = side.reading.source.table
    pieces = table.runs(table.as_before(columns)).map(
        lambda run: np.array([hashes(run.frame[own.name], own.exact) for own in columns])
    )
    return np.hstack(list(pieces.each()))[:, : len(side.segment)]
