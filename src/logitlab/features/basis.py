"""The terms that an effect is made of. Each is a product of one shape on each of its axes."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from logitlab.arrays import Floats, Ints
from logitlab.features.axes import Axis, Places, looked_up, parse_shape
from logitlab.records import Record

Kind = Literal["line", "curve", "levels", "pair", "product"]
Shapes = tuple[str, ...]


class Basis(Record, frozen=True):
    """An effect before it has values: a column, or several that act together."""

    axes: Annotated[tuple[Axis, ...], Meta(min_length=1)]

    @cached_property
    def name(self) -> str:
        return " × ".join(axis.name for axis in self.axes)

    def kind(self, terms: Sequence[Shapes]) -> Kind:
        if len(self.axes) > 1:
            return "pair" if len(self.axes) == 2 else "product"
        if not self.axes[0].knots:
            return "levels"
        return "line" if all(shape in ("line", "missing") for (shape,) in terms) else "curve"

    def is_table(self, terms: Sequence[Shapes]) -> bool:
        """Whether a table holds the effect exactly: powers and products of three have none."""
        return len(self.axes) <= 2 and not any("^" in shape for term in terms for shape in term)


class Expansion:
    """Some terms of a basis, ready to be computed for any rows."""

    def __init__(self, basis: Basis, terms: Sequence[Shapes]) -> None:
        self.basis = basis
        self._sides = [
            _Side(axis, shapes)
            for axis, shapes in zip(basis.axes, zip(*terms, strict=True), strict=True)
        ]

    def of(self, values: Sequence[Floats | Ints]) -> Floats:
        """(terms, rows), from the rows' values on each axis."""
        return self._product(
            side.of(along) for side, along in zip(self._sides, values, strict=True)
        )

    def at(self, places: Sequence[Places]) -> Floats:
        """The same, for rows that are already located."""
        return self._product(
            side.at(along) for side, along in zip(self._sides, places, strict=True)
        )

    @staticmethod
    def _product(sides: Iterable[Floats]) -> Floats:
        first, *others = sides
        for other in others:
            first *= other
        return first


class _Side:
    """The shapes that some terms have on one axis."""

    def __init__(self, axis: Axis, shapes: Sequence[str]) -> None:
        distinct = {shape: at for at, shape in enumerate(dict.fromkeys(shapes))}
        self._axis, self._names, self._shapes = (
            axis,
            list(distinct),
            list(map(parse_shape, distinct)),
        )
        self._order = (
            None if len(distinct) == len(shapes) else [distinct[shape] for shape in shapes]
        )

    @cached_property
    def _table(self) -> Floats:
        return self._axis.table(self._names)

    def of(self, values: Floats | Ints) -> Floats:
        axis = self._axis
        if (
            not axis.knots
            or axis.shares
            or any(kind not in ("line", "missing") for kind, _ in self._shapes)
        ):
            return self.at(axis.locate(values))
        line = axis.line(values)  # a straight line needs no search among the knots
        if self._names == ["line"]:
            return self._ordered(line[None])
        return self._ordered(
            np.array(
                [
                    np.isnan(values) if kind == "missing" else line**power
                    for kind, power in self._shapes
                ],
                float,
            )
        )

    def at(self, places: Places) -> Floats:
        terms = looked_up(self._table, [places])
        for row, (kind, power) in zip(terms, self._shapes, strict=True):
            if kind == "line" and power > 1:
                row **= power
        return self._ordered(terms)

    def _ordered(self, terms: Floats) -> Floats:
        return terms if self._order is None else terms[self._order]
