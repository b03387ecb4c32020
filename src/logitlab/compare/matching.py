"""Which rows of two versions of a table are the same cases."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from logitlab.arrays import Hashes, Ints, mixed
from logitlab.compare.sides import Side
from logitlab.errors import UserError
from logitlab.report.wording import count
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
# Of the rarest class's rows: with more new labels, the target has a new meaning.
RELABELLED = 0.25


@dataclass(frozen=True)
class Match:
    """For each row of the second table, its `twin` in the first, or `NO_TWIN`."""

    twin: Ints
    is_by_id: bool
    relabelled: int  # the twins whose labels differ


def match(base: Side, other: Side, labels: Ints) -> Match:
    """The first way of pairing the rows that their labels bear out. `labels` are those of `base`,
    among the classes of `other`."""
    is_one_file = base.reading.source.place == other.reading.source.place
    ways: list[Callable[[Side, Side], Ints | None]]
    ways, conflicts = [_by_place] if is_one_file else [_by_id, _by_content], []
    for way in ways:
        if (twin := way(base, other)) is None:
            continue
        has_both = (twin >= 0) & (labels[twin] >= 0) & (other.marks.label >= 0)
        now = other.marks.label[has_both]
        changed = int(np.count_nonzero(labels[twin[has_both]] != now))
        if changed and changed > RELABELLED * np.unique_counts(now).counts.min():
            conflicts.append(f"{changed:,} of the {count(len(now), 'row')} that look the same")
        elif len(now) or way is _by_id:
            return Match(twin, way is _by_id, changed)
    # Every column may have been rewritten in place, as when all are standardised.
    if np.array_equal(labels, other.marks.label[: len(labels)]):
        return Match(_by_place(base, other), False, 0)
    if conflicts:
        raise UserError(
            f"The labels in “{other.model.target}” differ in {conflicts[0]} in both tables. "
            "Either the target has a new meaning, or the rows were renumbered, or they need a "
            "data.id to be told apart."
        )
    return Match(np.full(len(other.segment), NO_TWIN), False, 0)


def _by_place(base: Side, other: Side) -> Ints:
    rows = np.arange(len(other.segment))
    return np.where(rows < len(base.segment), rows, NO_TWIN)


def _by_id(base: Side, other: Side) -> Ints | None:
    """By either side's data.id."""
    named = other.reading.roles.id or base.reading.roles.id
    tables = (side.reading.source.table for side in (base, other))
    if not named or any(table.find(named.name) is None for table in tables):
        return None
    (before,), (after,) = (_hashed(side, [named]) for side in (base, other))
    twin = twins(before, after)
    if (twin < 0).all() and (keys := content_keys(base, other)):
        is_telling = distinct_share(keys[0]) >= TELLING
        if is_telling and _matches(*keys) > len(before) / 2:  # the same cases, under new ids
            return twins(*keys)
    return twin


def _by_content(base: Side, other: Side) -> Ints | None:
    keys = content_keys(base, other)
    return twins(*keys) if keys else None


def content_keys(base: Side, other: Side) -> tuple[Hashes, Hashes] | None:
    """For the rows of each table, a hash of the columns that have changed least, and of no more of
    them than it takes. None if every column has been rewritten."""
    if not (columns := list(_shared_columns(base, other))[:MOST_COLUMNS]):
        return None
    versions = zip(_hashed(base, columns), _hashed(other, columns), strict=True)
    before, after = (np.zeros(len(side.segment), np.uint64) for side in (base, other))
    matches, keys = min(len(before), len(after)), None
    for old, new in sorted(versions, key=lambda column: -_matches(*column)):
        longer = mixed(before) + old, mixed(after) + new
        if (left := _matches(*longer)) >= REWRITTEN * matches:
            before, after = keys = longer
            matches = left
            if all(distinct_share(key) >= TELLING for key in keys):
                break
    return keys


def distinct_share(key: Hashes) -> float:
    return len(np.unique(key)) / len(key)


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
        lambda run: np.array([hashes(run.frame[column.name], column.exact) for column in columns])
    )
    return np.hstack(list(pieces.each()))[:, : len(side.segment)]
