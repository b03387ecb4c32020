"""Values that the training rows give the model no good answer for."""

import numpy as np

from logitlab.arrays import Ints
from logitlab.model.model import Model
from logitlab.tables.column import Column
from logitlab.tables.words import Frame, Words

UNSEEN, MISSING, FAR = KINDS = range(3)
# A value is far when it lies this many widths of the training range beyond it.
FAR_NUMBER, FAR_DATE = 1.0, 0.25


def count_strangers(model: Model, frame: Frame) -> Ints:
    """(columns, kinds): levels without an effect of their own; gaps where the training rows had
    none; and numbers far outside their range."""
    counts = []
    for column in model.columns:
        cells, unseen, far = frame[column.name], 0, 0
        if isinstance(cells, Words):
            axis = model.axes[column.name]
            slots = axis.locate(axis.values(frame)).slot
            unseen, missing = np.bincount(slots, minlength=axis.slots)[-2:].tolist()
        else:
            missing = int(np.count_nonzero(np.isnan(cells)))
            low, high = ordinary_range(column)
            far = int(np.count_nonzero((cells < low) | (cells > high)))
        counts.append((unseen, 0 if column.name in model.training.gaps else missing, far))
    return np.array(counts, int).reshape(-1, len(KINDS))


def ordinary_range(column: Column) -> tuple[float, float]:
    low, high = column.span or (-np.inf, np.inf)
    room = (high - low) * (FAR_DATE if column.kind == "date" else FAR_NUMBER)
    return low - room, high + room


def notes(model: Model, counts: Ints, from_pandas: bool = False) -> list[str]:
    lines = []
    for at, kind in np.argwhere(counts).tolist():
        column, count = model.columns[at], int(counts[at, kind])
        values = "value" if count == 1 else "values"
        if kind == UNSEEN:
            what = f"unseen{' or rare' * model.axes[column.name].pooled} {values}."
        elif kind == MISSING:
            what = f"missing {values}, where the training rows had none."
            if from_pandas and column.kind == "category":
                what += " pandas reads NA and None as missing, unless keep_default_na=False."
        else:
            ends = " to ".join(
                column.spelled(end, 3).partition(" ")[0] for end in column.span or ()
            )
            suspect = "years" if column.kind == "date" else "units"
            what = f"{values} far outside the training range ({ends}). Check the {suspect}."
        lines.append(f"{column.name!r}: {count:,} {what}")
    return lines
