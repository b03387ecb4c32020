"""Values that the training rows give the model no good answer for."""

import numpy as np

from logitlab.arrays import Ints
from logitlab.model.model import Model
from logitlab.tables.column import Column
from logitlab.tables.words import Frame, Words

KINDS = ("unseen", "missing", "far")


def count_strangers(model: Model, frame: Frame) -> Ints:
    """(columns, kinds): levels without an effect of their own; gaps where the training rows had
    none; and numbers far outside their range."""
    counts = np.zeros((len(model.columns), len(KINDS)), int)
    for own, column in zip(counts, model.columns, strict=True):
        cells, is_gap_new = frame[column.name], column.name not in model.training.gaps
        if isinstance(cells, Words):
            axis = model.axes[column.name]
            unseen, absent = np.bincount(axis.values(frame), minlength=axis.slots)[-2:]
            own[:2] = unseen, absent * is_gap_new
        else:
            own[1] = np.count_nonzero(np.isnan(cells)) if is_gap_new else 0
            if column.span:
                low, high = column.span
                room = (high - low) * (0.25 if column.kind == "date" else 1.0)
                own[2] = np.count_nonzero((cells < low - room) | (cells > high + room))
    return counts


def notes(model: Model, counts: Ints, from_pandas: bool = False) -> list[str]:
    lines = []
    for at, kind in zip(*counts.nonzero(), strict=True):
        column, count = model.columns[at], int(counts[at, kind])
        values = f"value{'s' * (count > 1)}"
        is_pooled = model.axes[column.name].pooled
        what = (
            f"unseen{' or rare' * is_pooled} {values}",
            f"missing {values}",
            f"{values} far outside the training range{_range(column)}. Check the units",
        )[kind]
        hint = " pandas reads NA and None as missing, unless keep_default_na=False."
        lines.append(
            f"{column.name!r}: {count:,} {what}."
            + hint * (from_pandas and kind == 1 and column.kind == "category")
        )
    return lines


def _range(column: Column) -> str:
    ends = [column.spelled(end).partition(" ")[0] for end in column.span or ()]
    return f" ({' to '.join(ends)})" if ends else ""
