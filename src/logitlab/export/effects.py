"""An effect's log odds as an expression."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import mul

import numpy as np

from logitlab.arrays import Floats
from logitlab.export.inputs import Inputs, beyond
from logitlab.export.steps import applied
from logitlab.expressions.nodes import Node, among, call, node_of
from logitlab.features.axes import Axis
from logitlab.model.effect import Effect, Product

SLOPE_DIGITS = 14  # the rest is the noise of a subtraction
MOST_ADDED = 50  # in one chain: SQLite and DuckDB refuse an expression a thousand deep


@dataclass(frozen=True)
class _Term:
    """A table over the axes that are still open, times the distances along those that are not."""

    table: Floats
    distances: tuple[Node, ...] = ()

    def at(self, slot: int) -> _Term:
        return _Term(self.table[slot], self.distances)


def log_odds_of(effect: Effect, output: int, inputs: Inputs) -> Node:
    parts = (
        [_looked_up(effect.axes, [_Term(effect.table[output])], inputs)] if effect.log_odds else []
    )
    parts += [
        reduce(mul, _powers(product, effect.axes, inputs), node_of(product.log_odds[output]))
        for product in effect.products
    ]
    return parts[0] if len(parts) == 1 else summed(parts)


def summed(parts: Sequence[Node]) -> Node:
    while len(parts) > MOST_ADDED:
        starts = range(0, len(parts), MOST_ADDED)
        parts = [summed(parts[start : start + MOST_ADDED]) for start in starts]
    return applied("sum", *parts)


def _looked_up(axes: Sequence[Axis], terms: list[_Term], inputs: Inputs) -> Node:
    """A CASE on the first axis, with one on the next inside each of its branches."""
    if not axes:
        return _polynomial(terms)
    axis, value = axes[0], inputs.value(axes[0])
    missing = [term.at(-1) for term in terms]
    if all((term.table == term.table[-1]).all() for term in terms):
        return _looked_up(axes[1:], missing, inputs)
    branches = _segments(axis, value, terms) if axis.knots else _levels(axis, value, terms, inputs)
    args = []
    for test, chosen in [(call("is_null", value), missing), *branches]:
        args += [test] if test else []
        args.append(_looked_up(axes[1:], chosen, inputs))
    return call("case", *args)


# A test, or None for all the rest; and the terms where it holds.
Branches = Iterator[tuple[Node | None, list[_Term]]]


def _segments(axis: Axis, value: Node, terms: list[_Term]) -> Branches:
    knots, last = axis.knots, len(axis.knots) - 1
    if not axis.extends:
        yield call("at_most", value, knots[0]), [term.at(0) for term in terms]
    for slot in range(last):
        distance, width = beyond(value, knots[slot]), knots[slot + 1] - knots[slot]
        slopes = [
            _Term((term.table[slot + 1] - term.table[slot]) / width, (*term.distances, distance))
            for term in terms
        ]
        is_open = axis.extends and slot + 1 == last
        test = None if is_open else call("less", value, knots[slot + 1])
        yield test, [*(term.at(slot) for term in terms), *slopes]
    if not axis.extends:
        yield None, [term.at(last) for term in terms]


def _levels(axis: Axis, value: Node, terms: list[_Term], inputs: Inputs) -> Branches:
    """A level that counts as any other would needs no branch."""
    other = len(axis.levels)
    tables = np.hstack([term.table.reshape(axis.slots, -1) for term in terms])
    differs = (tables != tables[other]).any(axis=1)
    for slot, choices in enumerate(inputs.choices(axis)):
        if choices and differs[slot]:
            yield among(value, choices), [term.at(slot) for term in terms]
    yield None, [term.at(other) for term in terms]


def _polynomial(terms: list[_Term]) -> Node:
    total = node_of(float(terms[0].table))
    for term in terms[1:]:
        if weight := float(f"{term.table:.{SLOPE_DIGITS}g}"):
            part = reduce(mul, term.distances, node_of(abs(weight)))
            total = total + part if weight > 0 else total - part
    return total


def _powers(product: Product, axes: Sequence[Axis], inputs: Inputs) -> Iterator[Node]:
    for axis, power in zip(axes, product.powers, strict=True):
        if power:
            line = inputs.line(axis)
            if product.between:
                low, high = product.between
                line = beyond(call("least", call("greatest", line, low), high), low)
            yield line if power == 1 else call("power", line, power)
