"""Rare levels whose rows all have one outcome.

Such a level has no finite odds ratio, and its rows say nothing of the other terms. Setting them
aside gives the others their ordinary maximum-likelihood estimates.
"""

from dataclasses import dataclass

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
    totals: Floats  # (1, classes)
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


def trimmed(dataset: Dataset, mapping: Mapping) -> Trimmed:
    classes = len(dataset.prepared.classes)
    marked = {
        term.basis for term in mapping.terms if term.shapes != ("line",) and len(term.shapes) == 1
    }
    axes = [mapping.bases[basis].axes[0] for basis in sorted(marked)]

    def counted(batches: Blocks[Batch]) -> tuple[Floats, int, dict[Axis, Ints]]:
        totals, count, tables = batches.sum(
            lambda batch: (
                np.bincount(batch.label, batch.weight, classes) * 1.0,
                len(batch),
                [
                    np.bincount(
                        _slots(own, batch) * classes + batch.label, minlength=own.slots * classes
                    )
                    for own in axes
                ],
            )
        )
        return (
            totals[None],
            count,
            {axis: table.reshape(-1, classes) for axis, table in zip(axes, tables, strict=True)},
        )

    batches = dataset.batches()
    totals, count, tables = counted(batches)
    aside = _strays(tables, count)
    strays = [
        Cell(axis.column, str(axis.labels[slot]), int(tables[axis][slot].sum()))
        for axis, slot in aside
    ]
    if aside:
        batches = batches.expand(
            lambda batch: batch.where(
                ~np.any([_slots(axis, batch) == slot for axis, slot in aside], axis=0)
            )
        )
        totals, count, tables = counted(batches)
    sizes = {axis: table.sum(axis=1) for axis, table in tables.items()}
    firsts = {axis: int(own.astype(bool).argmax()) for axis, own in sizes.items() if not axis.knots}
    kept, rows = [], {}
    for at, term in enumerate(mapping.terms):
        sides = [
            (axis, _slot_of(axis, shape))
            for axis, shape in zip(mapping.bases[term.basis].axes, term.shapes, strict=True)
            if axis in sizes
        ]
        if all(sizes[axis][slot] and slot != firsts.get(axis) for axis, slot in sides):
            kept.append(at)
            rows |= {
                term.name: int(sizes[axis][slot]) for axis, slot in sides if len(term.shapes) == 1
            }
    references = [
        Cell(axis.column, str(axis.labels[slot]), int(sizes[axis][slot]))
        for axis, slot in firsts.items()
    ]
    return Trimmed(batches, mapping.only(kept), totals, count, strays, references, rows)


def _slot_of(axis: Axis, shape: str) -> int:
    kind, number = parse_shape(shape)
    return {"level": number, "missing": axis.slots - 1}.get(kind, 0)


def _strays(tables: dict[Axis, Ints], rows: int) -> list[tuple[Axis, int]]:
    """With more than two classes, a level is a stray if it lacks any."""
    pure = {
        (axis, slot): table[slot]
        for axis, table in tables.items()
        for slot in (table.any(axis=1) & ~table.all(axis=1)).nonzero()[0].tolist()
        if slot or not axis.knots
    }
    if not pure:
        return []
    lost, totals = np.sum(list(pure.values()), axis=0), next(iter(tables.values())).sum(axis=0)
    are_tiny = (
        all(counts.sum() < FEWEST_SHARING for counts in pure.values())
        and (5 * lost <= totals).all()
    )
    return (
        list(pure)
        if are_tiny or (lost.sum() <= MOST_SHARE * rows and (2 * lost <= totals).all())
        else []
    )
