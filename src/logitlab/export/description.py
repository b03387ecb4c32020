"""A model as steps from a row's cells to its prediction: all that SQL and Python have to say."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from logitlab.errors import UserError
from logitlab.export.effects import log_odds_of, summed
from logitlab.export.inputs import Inputs, expected
from logitlab.export.steps import Step, Steps, applied
from logitlab.expressions.functions import MOST_EXPONENT
from logitlab.expressions.nodes import Node, call, when
from logitlab.model import Model
from logitlab.model.outcomes import typed_labels


@dataclass(frozen=True)
class Description:
    """`outputs` are the result's columns, by name; `columns` are those of the table."""

    heading: list[str]
    columns: list[str]
    steps: list[Step]
    outputs: dict[str, Node]


def described(model: Model, keep: Sequence[str]) -> Description:
    steps = Steps()
    kept = {name: steps.add(f"kept_{name}", Node("cell", "text", value=name)) for name in keep}
    inputs = Inputs(model, steps)
    log_odds = [_log_odds(model, output, inputs, steps) for output in range(len(model.intercept))]
    labels = [
        Node("constant", "text" if isinstance(label, str) else "number", value=label)
        for label in typed_labels(tuple(model.classes)).tolist()
    ]
    outcome = _two_classes if len(log_odds) == 1 else _several_classes
    prediction, probabilities = outcome(model, log_odds, labels, steps)
    names = (f"probability_{name}" for name in model.classes)
    outputs = {"prediction": prediction, **dict(zip(names, probabilities, strict=True))}
    if clashes := kept.keys() & outputs.keys():
        raise UserError(f"{min(clashes)!r} cannot be kept, since a result has that name.")
    return Description(
        list(_heading(model, inputs)),
        list(dict.fromkeys([*kept, *inputs.read])),
        list(steps.by_name.values()),
        kept | outputs,
    )


def _heading(model: Model, inputs: Inputs) -> Iterator[str]:
    yield f"A logistic model of {model.target}, exported by logitlab."
    if len(model.classes) == 2:
        yield f"It predicts {model.classes[1]} from a probability of {model.threshold}."
    if where := model.training.roles.where:
        yield f"It answers for every row, but was trained only where {where.expression}"
    if inputs.read:
        yield "It reads these columns, any of which may be missing in a row:"
        yield from (f"  {name} ({expected(column)})" for name, column in inputs.read.items())
        yield "Numbers and dates must be typed or plain: it does not read $1,200 or 31/12/2024."


def _log_odds(model: Model, output: int, inputs: Inputs, steps: Steps) -> Node:
    parts = [applied("noted", model.intercept[output], value="intercept")]
    for effect in model.effects:
        contribution = log_odds_of(effect, output, inputs)
        parts.append(applied("noted", contribution, value=f"{effect.name} ({effect.kind})"))
    if len(model.intercept) == 1:
        return steps.add("log_odds", summed(parts), f"The log odds of {model.classes[1]}.")
    name = model.classes[output]
    return steps.add(
        f"log_odds_{name}", summed(parts), f"The log odds of {name}, up to a constant."
    )


def _two_classes(
    model: Model, log_odds: list[Node], labels: list[Node], steps: Steps
) -> tuple[Node, list[Node]]:
    held = call("least", call("greatest", log_odds[0], -MOST_EXPONENT), MOST_EXPONENT)
    held = steps.add("held_log_odds", held, "So that the odds stay within a float's range.")
    negative, positive = (
        call("divide", 1.0, call("add", 1.0, call("exp", against))) for against in (held, -held)
    )
    is_positive = call("at_least", positive, float(model.thresholds[0]))
    return when(is_positive, labels[1], labels[0]), [negative, positive]


def _several_classes(
    model: Model, log_odds: list[Node], labels: list[Node], steps: Steps
) -> tuple[Node, list[Node]]:
    highest = steps.add("highest", call("greatest", *log_odds))
    odds = [
        steps.add(f"odds_{name}", call("exp", call("greatest", value - highest, -MOST_EXPONENT)))
        for name, value in zip(model.classes, log_odds, strict=True)
    ]
    total = steps.add("total_odds", summed(odds))
    handicaps = np.log(model.thresholds / model.thresholds.max()).tolist()
    claims, best = log_odds, highest
    if any(handicaps):
        claims = [value + -handicap for value, handicap in zip(log_odds, handicaps, strict=True)]
        note = "The class with the highest probability over its threshold is predicted."
        best = steps.add("best", call("greatest", *claims), note)
    branches = (
        node
        for claim, label in zip(claims[:-1], labels, strict=False)
        for node in (call("at_least", claim, best), label)
    )
    return call("case", *branches, labels[-1]), [call("divide", value, total) for value in odds]
