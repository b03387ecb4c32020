"""The plain model's terms: lines and levels, and only the products and curves that are asked
for."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement, product
from math import comb

import numpy as np
from msgspec.structs import replace

from logitlab.arrays import Bools
from logitlab.errors import UserError
from logitlab.features.axes import Axis, parse_shape
from logitlab.features.basis import Basis, Shapes
from logitlab.features.mapping import Mapping, Term
from logitlab.features.terms import (
    level_shapes,
    mapping_of,
    step_shapes,
    straight_shapes,
    term_of,
    wave_shapes,
)
from logitlab.features.variables import Variable
from logitlab.features.wishes import Wishes

# The first wave of a curve has the penalty of a line that is this much less free.
WAVE_SCALE = 2.0


def count_terms(variables: Sequence[Variable], wishes: Wishes, degree: int) -> int:
    numbers = sum(bool(variable.spread) for variable in variables)
    sizes = [len(straight_shapes(variable)) for variable in variables]
    curves = sum(len(variables[at].axis.knots) - 1 for at in wishes.curves or ())
    pairs = sum(sizes[a] * sizes[b] for a, b in wishes.pairs or ())
    return sum(sizes) + comb(numbers + degree, degree) - 1 - numbers + curves + pairs


def plain_mapping(
    variables: Sequence[Variable], wishes: Wishes, degree: int = 1, centred: bool = True
) -> Mapping:
    """The inputs; every product of numbers up to `degree`; the pairs; and the curves. Unless they
    are `centred`, pairs multiply the columns as they are, as a formula in R would."""
    directions = wishes.direction or (0,) * len(variables)
    bases: dict[Basis, int] = {}
    terms: dict[tuple[Basis, Shapes], Term] = {}

    def add(axes: Sequence[Axis], shapes: Shapes, direction: int = 0, **changes: object) -> None:
        basis = Basis(tuple(axes))
        term = term_of(basis, bases.setdefault(basis, len(bases)), shapes, direction)
        terms.setdefault((basis, shapes), replace(term, **changes))

    for variable, direction in zip(variables, directions, strict=True):
        for shape in straight_shapes(variable):
            add([variable.axis], (shape,), direction, is_reference=shape == "level0")
    for powers in _products(variables, degree):
        add(
            [variables[at].axis for at in powers],
            tuple("line" + f"^{n}" * (n > 1) for n in powers.values()),
        )
    for pair in wishes.pairs or ():
        if any(directions[at] for at in pair):
            raise UserError(
                "In the plain model, a rising or falling column cannot be in a pair. Set "
                "features.learn=true."
            )
        pair_of = [variables[at] for at in (sorted(pair) if degree > 1 else pair)]
        axes = [side.axis if centred else replace(side.axis, center=0.0) for side in pair_of]
        for shapes in product(
            *(["line"] if side.spread else level_shapes(side.axis)[1:] for side in pair_of)
        ):
            add(axes, shapes)
    for at in sorted(wishes.curves or ()):
        axis = variables[at].axis
        for shape in step_shapes(axis, directions[at]) if directions[at] else wave_shapes(axis):
            scale = (
                np.sqrt(len(axis.knots)) / WAVE_SCALE
                if directions[at]
                else WAVE_SCALE * parse_shape(shape)[1]
            )
            add([axis], (shape,), scale=float(scale))
    return mapping_of(list(bases), terms.values())


def _products(variables: Sequence[Variable], degree: int) -> Iterator[Counter[int]]:
    numbers = [
        at
        for at, variable in enumerate(variables)
        if variable.spread and variable.axis.part != "presence"
    ]
    for power in range(2, degree + 1):
        yield from map(Counter, combinations_with_replacement(numbers, power))


def products_of(mapping: Mapping) -> Bools:
    """The terms that are powers or products of numbers."""
    return np.array(
        [
            term.shapes != ("line",) and all(shape.startswith("line") for shape in term.shapes)
            for term in mapping.terms
        ]
    )
