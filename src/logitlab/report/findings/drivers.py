"""The main effects in plain sentences, with direction and size in the columns' own units."""

from collections.abc import Iterator

from logitlab.analysis.effects import Contrast, View
from logitlab.analysis.shipped import Shipped
from logitlab.report.content import Finding
from logitlab.report.wording import axis_value, odds, quoted

MOST_DRIVERS = 5
# An effect under this share of the largest is no main driver.
LEAST_SHARE = 0.15


def drivers(shipped: Shipped) -> Iterator[Finding]:
    views, classes = shipped.effects, shipped.model.classes
    if not views:
        yield Finding(
            "No column earned an effect, so every row gets the same prediction.", "drivers"
        )
    for rank, view in enumerate(views[:MOST_DRIVERS], 1):
        if view.importance >= LEAST_SHARE * views[0].importance:
            evidence = f"effect-{rank}" if view.evidence else "drivers"
            yield Finding(
                " ".join(filter(None, [_sentence(view, classes), reversal(view)])), evidence
            )


def reversal(view: View) -> str:
    if view.against is None:
        return ""
    cause = f"“{view.against}”" if view.against else "other columns"
    return (
        f"On its own, “{view.name}” points the other way. It overlaps with {cause}, so read them "
        "together."
    )


def _sentence(view: View, classes: list[str]) -> str:
    if len(view.axes) > 1:
        return (
            f"{quoted(axis.name for axis in view.axes)} act together: the effect of one depends "
            "on the other."
        )
    if not view.contrast:
        return f"“{view.name}” matters through its rare or missing values."
    outcome = f"“{classes[view.contrast.output if len(classes) > 2 else 1]}”"
    return f"“{view.name}”: {_contrast(view, view.contrast, outcome)}"


def _contrast(view: View, contrast: Contrast, outcome: str) -> str:
    (axis,), size = view.axes, contrast.log_odds
    high, low = (axis_value(axis, value) for value in (contrast.high, contrast.low))
    doubt = ", so it could be chance" * (size.low < 0)
    interval = f"(95% interval {odds(size.low)} to {odds(size.high)}{doubt})"
    if contrast.shape == "levels" or axis.part in ("presence", "weekend"):
        return (
            f"the odds of {outcome} are {odds(size.value)} times as high for “{high}” as for "
            f"“{low}” {interval}."
        )
    direction = {
        "rises": f"the higher, the likelier {outcome}",
        "falls": f"the lower, the likelier {outcome}",
        "peaks": f"{outcome} is likeliest in between",
        "dips": f"{outcome} is least likely in between",
    }[contrast.shape]
    return (
        f"{direction}. The odds are {odds(size.value)} times as high at {high} as at {low} "
        f"{interval}."
    )
