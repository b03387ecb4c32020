"""Predictions for a DataFrame or for dicts, as a DataFrame."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.internals import create_dataframe_from_blocks  # type: ignore[import-not-found]
from pandas.api.types import is_list_like

from logitlab.arrays import Floats
from logitlab.model.model import Explain, Model
from logitlab.model.outcomes import predictions, typed_labels
from logitlab.model.strangers import count_strangers, notes
from logitlab.tables.frames import read_frame, read_records
from logitlab.tables.words import Frame, Words


def predict_rows(model: Model, rows: Any, explain: Explain) -> tuple[pd.DataFrame, list[str]]:
    """With notes on values that the model is a stranger to."""
    if explain not in (False, True, "supporting"):
        raise ValueError(f"explain must be True, False or 'supporting', not {explain!r}.")
    index, frame = _typed(model, rows)
    said = notes(model, count_strangers(model, frame), from_pandas=True)
    return as_data_frame(predictions(model, frame, len(index), explain), index), said


def _typed(model: Model, rows: Any) -> tuple[pd.Index[Any], Frame]:
    if isinstance(rows, Mapping):
        has_columns = rows and all(is_list_like(value) for value in rows.values())
        rows = pd.DataFrame(rows) if has_columns else [rows]
    if isinstance(rows, pd.DataFrame):
        return rows.index, read_frame(rows, model.columns)
    if isinstance(rows, pd.Series):
        name: Any = rows.name or 0
        return pd.Index([name]), read_records([rows.to_dict()], model.columns)
    if isinstance(rows, list | tuple) and all(isinstance(row, Mapping) for row in rows):
        return pd.RangeIndex(len(rows)), read_records(rows, model.columns)
    raise TypeError(
        f"predict takes a DataFrame, a dict or a list of dicts, not {type(rows).__name__}."
    )


def as_data_frame(frame: Frame, index: pd.Index[Any] | None = None) -> pd.DataFrame:
    """From blocks, as `pd.DataFrame` would take longer than the scoring of one row."""
    blocks = [
        (_block(name, values), np.array([at])) for at, (name, values) in enumerate(frame.items())
    ]
    rows = pd.RangeIndex(len(frame["prediction"])) if index is None else index.view()
    table: pd.DataFrame = create_dataframe_from_blocks(blocks, rows, _header(tuple(frame)).view())
    return table


@lru_cache(maxsize=64)
def _header(names: tuple[str, ...]) -> pd.Index[str]:
    return pd.Index(names)


def _block(name: str, values: Floats | Words) -> Any:
    if not isinstance(values, Words):
        return values[None]
    if name in ("prediction", "actual"):
        labels = typed_labels(tuple(values.spellings))
        if labels.dtype != object:
            return labels[None, values.codes]
    return pd.array([spelling or None for spelling in values.spellings], "str").take(values.codes)
