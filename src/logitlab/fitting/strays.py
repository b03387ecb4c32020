"""Rare levels whose rows all have one outcome.

Such a level has no finite odds ratio, and its rows say nothing of the other terms. Setting them
aside gives the others their ordinary maximum-likelihood estimates.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from logitlab.arrays import Floats, Ints
from logitlab.blocks import Blocks
from logitlab.dataset.batch import Batch
from logitlab.dataset.prepared import Dataset
from logitlab.features.axes import Axis, parse_shape
from logitlab.features.basis import Basis
from logitlab.features.mapping import Mapping, Term
from logitlab.tables.words import FEWEST_SHARING

# Larger levels are set aside only while all of them together are this share of the rows.
MOST_SHARE = 0.01


class Cell(Struct, frozen=True):
    """A level of a column, or its missing values."""

    column: str
    level: str
    rows: int


@dataclass(frozen=True)
class Trimmed:
    """The rows and terms that are left, without any reference level's term."""

    batches: Blocks[Batch]
    mapping: Mapping
    totals: Floats  # (classes,)
    count: int
    strays: list[Cell]
    references: list[Cell]
    rows: dict[str, int]  # of each term that is a level, or a number with gaps

    def reference_of(self, basis: Basis, term: Term) -> str:
        if len(basis.axes) > 1 or basis.axes[0].knots:
            return ""
        return next(
            (cell.level for cell in self.references if cell.column == basis.axes[0].column), ""
        )


def _slots(axis: Axis, batch: Batch) -> Ints:
    """A number has only two that matter here: the first for any value, and the last for none."""
    values = axis.values(batch.frame)
    return np.isnan(values) * (axis.slots - 1) if axis.knots else values.astype(int)


class _Counts(NamedTuple):
    """Of some rows, by class."""

    totals: Floats  # weights
    rows: int
    tables: dict[Axis, Ints]  # (slots, classes)

    @staticmethod
    def of(batches: Blocks[Batch], axes: list[Axis], classes: int) -> _Counts:
        def crosstab(axis: Axis, batch: Batch) -> Ints:
            cell = _slots(axis, batch) * classes + batch.label
            return np.bincount(cell, minlength=axis.slots * classes).reshape(-1, classes)

        totals, rows, tables = batches.sum(
            lambda batch: (
                np.bincount(batch.label, batch.weight, classes) * 1.0,
                len(batch),
                [crosstab(axis, batch) for axis in axes],
            )
        )
        return _Counts(totals, rows, dict(zip(axes, tables, strict=True)))

    def cell(self, axis: Axis, slot: int) -> Cell:
        return Cell(axis.column, str(axis.labels[slot]), int(self.tables[axis][slot].sum()))


def trimmed(dataset: Dataset, mapping: Mapping) -> Trimmed:
    classes, batches = len(dataset.prepared.classes), dataset.batches()
    with_levels = {
        term.basis for term in mapping.terms if term.shapes != ("line",) and len(term.shapes) == 1
    }
    axes = [mapping.bases[basis].axes[0] for basis in sorted(with_levels)]
    before = counts = _Counts.of(batches, axes, classes)
    if aside := _strays(before.tables, before.rows):
        batches = batches.expand(
            lambda batch: batch.where(
                np.all([_slots(axis, batch) != slot for axis, slot in aside], 0)
            )
        )
        counts = _Counts.of(batches, axes, classes)
    sizes = {axis: table.sum(axis=1) for axis, table in counts.tables.items()}
    # Where the usual reference has no rows left, the next level takes its place.
    references = {axis: int((size > 0).argmax()) for axis, size in sizes.items() if not axis.knots}
    kept, rows = [], {}
    for at, term in enumerate(mapping.terms):
        shapes = zip(mapping.bases[term.basis].axes, term.shapes, strict=True)
        sides = [(axis, _slot_of(axis, shape)) for axis, shape in shapes if axis in sizes]
        if all(sizes[axis][slot] and slot != references.get(axis) for axis, slot in sides):
            kept.append(at)
            if sides and len(term.shapes) == 1:
                rows[term.name] = counts.cell(*sides[0]).rows
    return Trimmed(
        batches,
        mapping.only(kept),
        counts.totals,
        counts.rows,
        [before.cell(*stray) for stray in aside],
        [counts.cell(*reference) for reference in references.items()],
        rows,
    )


def _slot_of(axis: Axis, shape: str) -> int:
    kind, number = parse_shape(shape)
    return {"level": number, "missing": axis.slots - 1}.get(kind, 0)


def _strays(tables: dict[Axis, Ints], rows: int) -> list[tuple[Axis, int]]:
    """With more than two classes, a level is a stray if it lacks any."""
    pure = {
        (axis, slot): table[slot]
        for axis, table in tables.items()
        for slot in np.flatnonzero(table.any(axis=1) & ~table.all(axis=1)).tolist()
        if slot or not axis.knots
    }
    if not pure:
        return []
    lost, totals = np.sum(list(pure.values()), axis=0), next(iter(tables.values())).sum(axis=0)
    are_tiny = all(counts.sum() < FEWEST_SHARING for counts in pure.values())
    if are_tiny and (5 * lost <= totals).all():
        return list(pure)
    return list(pure) if lost.sum() <= MOST_SHARE * rows and (2 * lost <= totals).all() else []
