"""Why a row got its prediction: the effects that moved its log odds most."""

import numpy as np

from logitlab.arrays import Floats, Ints
from logitlab.features.axes import MISSING, Axis
from logitlab.model.model import Model
from logitlab.tables.words import Frame, Words

REASONS = 3
WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


def reasons(
    model: Model, frame: Frame, called: Ints, supporting: bool
) -> dict[str, Words | Floats]:
    """Each as `column=value`, with its log odds: of the positive class, or else of the predicted
    one. A `supporting` reason counts towards the prediction; a row may have fewer than three."""
    rows, is_binary = np.arange(len(called)), len(model.intercept) == 1
    towards = 2 * called - 1 if is_binary else 1
    effects, sizes = np.full((REASONS, len(rows)), -1), np.full((REASONS, len(rows)), np.nan)
    ranks = np.zeros((REASONS, len(rows)))
    for at, contribution in enumerate(model.contributions(frame)):
        size = contribution[0] if is_binary else contribution[called, rows]
        rank = size * towards if supporting else np.abs(size)
        (better,) = (rank > ranks[-1]).nonzero()
        ranks[-1, better], sizes[-1, better], effects[-1, better] = rank[better], size[better], at
        order = np.argsort(-ranks[:, better], axis=0, kind="stable")
        for kept in (ranks, sizes, effects):
            kept[:, better] = np.take_along_axis(kept[:, better], order, axis=0)
    columns: dict[str, Words | Floats] = {}
    for place, (effect, size) in enumerate(zip(effects, sizes, strict=True), 1):
        texts = np.full(len(rows), "", object)
        for at in np.unique(effect[effect >= 0]).tolist():
            (given,) = (effect == at).nonzero()
            first, *others = (
                _stated(axis, {axis.column: frame[axis.column][given]})
                for axis in model.effects[at].axes
            )
            texts[given] = sum((" × " + other for other in others), first)
        columns |= {f"reason_{place}": Words.of(texts.tolist()), f"contribution_{place}": size}
    return columns


def _stated(axis: Axis, frame: Frame) -> np.ndarray:
    """`column=value`, for each row."""
    if isinstance(cells := frame[axis.column], Words):
        texts, index = [spelling or MISSING for spelling in cells.spellings], cells.codes
    else:
        distinct, index = np.unique(axis.values(frame), return_inverse=True)
        texts = [value_text(axis, value) for value in distinct.tolist()]
    return np.asarray(np.array([f"{axis.name}={text}" for text in texts], object)[index])


def value_text(axis: Axis, value: float, digits: int = 10) -> str:
    if np.isnan(value):
        return MISSING
    if axis.part in ("presence", "weekend"):
        return "yes" if value >= 0.5 else "no"
    if axis.part == "weekday":
        return WEEKDAYS[int(np.clip(round(value), 1, 7)) - 1]
    if axis.part == "season":
        return MONTHS[int(np.clip(value, 1, 12)) - 1]
    if axis.part == "hour":
        return "{:02}:{:02}".format(*divmod(int(value * 60 + 1e-6), 60))
    if axis.part == "year":
        return f"{value:.1f}"
    return np.format_float_positional(
        value + 0.0, 3 if axis.part else digits, fractional=False, trim="-"
    )
