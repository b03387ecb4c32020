"""Predictions for a DataFrame or for dicts, as a DataFrame."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from logitlab.model.model import Explain, Model
from logitlab.model.outcomes import predictions, typed_labels
from logitlab.model.strangers import count_strangers, notes
from logitlab.tables.frames import read_frame, read_records
from logitlab.tables.words import Frame, Words


def predict_rows(model: Model, rows: Any, explain: Explain) -> tuple[pd.DataFrame, list[str]]:
    """With notes on values that the model is a stranger to."""
    if explain not in (False, True, "supporting"):
        raise ValueError(f"explain must be True, False or 'supporting', not {explain!r}.")
    if isinstance(rows, Mapping):
        rows = (
            pd.DataFrame(rows)
            if rows and all(np.ndim(own) == 1 for own in rows.values())
            else [rows]
        )
    if isinstance(rows, pd.DataFrame):
        index, frame = rows.index, read_frame(rows, model.columns)
    elif isinstance(rows, list | tuple) and all(isinstance(row, Mapping) for row in rows):
        index, frame = pd.RangeIndex(len(rows)), read_records(rows, model.columns)
    else:
        raise TypeError(
            f"predict takes a DataFrame, a dict or a list of dicts, not {type(rows).__name__}."
        )
    said = notes(model, count_strangers(model, frame), from_pandas=True)
    return as_data_frame(predictions(model, frame, len(index), explain), index), said


def as_data_frame(frame: Frame, index: "pd.Index[Any] | None" = None) -> pd.DataFrame:
    columns: dict[str, Any] = dict(frame)
    for name, values in frame.items():
        if isinstance(values, Words) and name in ("prediction", "actual"):
            columns[name] = typed_labels(tuple(values.spellings))[values.codes]
        elif isinstance(values, Words):
            columns[name] = np.array([own or None for own in values.spellings], object)[
                values.codes
            ]
    return pd.DataFrame(columns, index, copy=False)
