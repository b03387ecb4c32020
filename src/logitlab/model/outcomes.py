"""Predictions as named columns, for a file or for Python."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache

import numpy as np

from logitlab.arrays import Floats, Ints
from logitlab.logistic.loss import probabilities
from logitlab.model.model import Explain, Model
from logitlab.model.reasons import reasons
from logitlab.scoring.scores import predicted
from logitlab.tables.words import Frame, Words


def predictions(model: Model, frame: Frame, rows: int, explain: Explain = False) -> Frame:
    raw = model.raw(frame, rows)
    called = predicted(raw, model.thresholds)
    columns = outcome_columns(model.classes, raw, called)
    return columns | reasons(model, frame, called, explain == "supporting") if explain else columns


def outcome_columns(classes: Sequence[str], raw: Floats, called: Ints) -> Frame:
    named = zip(classes, probabilities(raw), strict=True)
    return {
        "prediction": Words(called, classes),
        **{f"probability_{name}": probability for name, probability in named},
    }


@lru_cache(maxsize=64)
def typed_labels(classes: tuple[str, ...]) -> np.ndarray:
    """As pandas would have read them, unless that would change a spelling such as `01`."""
    if {name.lower() for name in classes} == {"true", "false"}:
        return np.array([name.lower() == "true" for name in classes])
    for kind in (np.int64, np.float64):
        with suppress(ValueError, OverflowError):
            numbers = np.array(classes).astype(kind)
            named = zip(classes, numbers.tolist(), strict=True)
            is_same = all(name in (str(number), f"{number:g}") for name, number in named)
            if is_same and np.isfinite(numbers).all():
                return numbers
    return np.array(classes, object)
