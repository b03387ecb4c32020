"""Predictions as named columns, for a file or for Python."""

from collections.abc import Sequence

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
        **{f"probability_{name}": own for name, own in named},
    }
