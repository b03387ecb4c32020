"""The main effects in plain sentences, with direction and size in the columns' own units."""

from collections.abc import Iterator
from math import log

from logitlab.analysis.effects.contrast import Contrast
from logitlab.analysis.effects.views import View
from logitlab.analysis.shipped import Shipped
from logitlab.model import Model
from logitlab.report.content import Finding
from logitlab.report.wording import axis_value, odds, outcome, quoted

MOST_DRIVERS = 5
# An effect under this share of the largest is no main driver.
LEAST_SHARE = 0.15
# An interval that spans more than this factor says nothing of the size.
WIDEST = log(100_000)


def drivers(shipped: Shipped) -> Iterator[Finding]:
    views = shipped.effects
    if not views:
        yield Finding(
            "No column earned an effect, so every row gets the same prediction.", "drivers"
        )
    elif shipped.is_diffuse:
        largest = quoted(view.name for view in views[:MOST_DRIVERS])
        yield Finding(
            f"No column stands out: {len(views):,} small effects add up. The largest are those of "
            f"{largest}.",
            "drivers",
        )
        return
    for rank, view in enumerate(views[:MOST_DRIVERS], 1):
        if view.importance >= LEAST_SHARE * views[0].importance:
            sentences = (_sentence(view, shipped.model), reversal(view) or _doubt(view))
            yield Finding(
                " ".join(filter(None, sentences)), f"effect-{rank}" if view.evidence else "drivers"
            )


def reversal(view: View) -> str:
    if not view.overlap.is_reversed:
        return ""
    cause = f"“{view.overlap.partner}”" if view.overlap.partner else "other columns"
    return (
        f"On its own, “{view.name}” points the other way. It overlaps with {cause}, so read them "
        "together."
    )


def _doubt(view: View) -> str:
    if not view.contrast or view.contrast.log_odds.low > 0:
        return ""
    if view.overlap.partner:
        return (
            f"It overlaps with “{view.overlap.partner}”, so its own share of their effect is "
            "unsure."
        )
    return "These rows cannot rule out that it has no effect of its own."


def _sentence(view: View, model: Model) -> str:
    if len(view.axes) > 1:
        return (
            f"{quoted(axis.name for axis in view.axes)} act together: the effect of one depends "
            "on the other."
        )
    if not view.contrast:
        return f"“{view.name}” matters through its rare or missing values."
    return f"“{view.name}”: {_contrast(view, view.contrast, model)}"


def _contrast(view: View, contrast: Contrast, model: Model) -> str:
    (axis,), size, is_binary = view.axes, contrast.log_odds, len(model.classes) == 2
    event = outcome(model.target, model.classes[1 if is_binary else contrast.output])
    high, low = (axis_value(axis, value) for value in (contrast.high, contrast.low))
    times, is_sized = f"{odds(size.value)} times as high", size.high - size.low < WIDEST
    interval = f"(95% interval {odds(size.low)} to {odds(size.high)})"
    against = " against the average class" * (not is_binary)
    if contrast.shape == "levels" or axis.part in ("presence", "weekend"):
        if not is_sized:
            return f"{event} is likelier for “{high}” than for “{low}”."
        return f"the odds of {event}{against} are {times} for “{high}” as for “{low}” {interval}."
    direction = {
        "rises": f"the higher, the likelier {event}",
        "falls": f"the lower, the likelier {event}",
        "peaks": f"{event} is likeliest in between",
        "dips": f"{event} is least likely in between",
    }[contrast.shape]
    if contrast.is_jagged:
        direction = f"it jumps between nearby values, but on the whole {direction}"
    if not is_sized:
        return f"{direction}."
    return f"{direction}. The odds{against} are {times} at {high} as at {low} {interval}."
