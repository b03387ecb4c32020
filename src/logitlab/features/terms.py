"""The terms that each kind of effect has, and their names."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product

import numpy as np
from msgspec.structs import replace

from logitlab.errors import UserError
from logitlab.features.axes import MISSING, Axis, parse_shape
from logitlab.features.basis import Basis, Shapes
from logitlab.features.mapping import Mapping, Term
from logitlab.features.variables import Variable

MOST_TERMS = 50_000
# The Hessians of one fit: outputs × min(terms, rows)².
MOST_HESSIAN_CELLS = 10_000_000


def level_shapes(axis: Axis) -> list[str]:
    """One for each level, and for the others if there are any."""
    return [f"level{at}" for at in range(len(axis.levels) + axis.pooled)]


def wave_shapes(axis: Axis) -> list[str]:
    """Cosines over the knots, from the smoothest to one that turns at every knot."""
    return [f"wave{turns}" for turns in range(1, len(axis.knots))]


def step_shapes(axis: Axis, direction: int) -> list[str]:
    """With coefficients that are not negative, any sum of these goes only one way."""
    return [f"{'rise' if direction > 0 else 'fall'}{at}" for at in range(1, len(axis.knots))]


def bounded_pair_shapes(axes: Sequence[Axis], directions: Sequence[int]) -> list[Shapes]:
    """Steps on an axis with a direction, times shapes of the other that are never negative."""
    sides = [
        step_shapes(axis, direction) if direction else [f"hat{at}" for at in range(axis.slots)]
        for axis, direction in zip(axes, directions, strict=True)
    ]
    return list(product(*sides))


def term_of(basis: Basis, place: int, shapes: Shapes, direction: int = 0) -> Term:
    """Of the basis at `place`. With a `direction`, its line and steps are bounded."""
    kinds = [parse_shape(shape)[0] for shape in shapes]
    is_piece = any(kind in ("wave", "rise", "fall", "hat") for kind in kinds) or bool(
        basis.axes[0].shares
    )
    name = (
        f"{basis.name}[{'*'.join(shapes)}]"
        if is_piece
        else "*".join(map(_named, basis.axes, shapes, strict=True))
    )
    sign = 1 if {"rise", "fall"} & set(kinds) else direction * (kinds == ["line"])
    return Term(name, place, shapes, sign=sign, is_piece=is_piece)


def _named(axis: Axis, shape: str) -> str:
    kind, number = parse_shape(shape)
    if kind == "line":
        return axis.name + shape.removeprefix("line")
    return f"{axis.column}={MISSING if kind == 'missing' else axis.labels[number]}"


def mapping_of(bases: Sequence[Basis], terms: Iterable[Term], coded: int = 0) -> Mapping:
    return Mapping(tuple(bases), tuple(_distinctly_named(terms)), coded)


def _distinctly_named(terms: Iterable[Term]) -> Iterator[Term]:
    """A column may be called `intercept`, or `a*b`."""
    taken = {"intercept"}
    for term in terms:
        while term.name in taken:
            term = replace(term, name=f"{term.name}'")
        taken.add(term.name)
        yield term


def straight_shapes(variable: Variable) -> list[str]:
    """A line or levels, and a mark for gaps. Of just two levels, the first needs no term."""
    levels = level_shapes(variable.axis)
    shapes = (
        ["line"] if variable.spread else [] if variable.axis.knots else levels[len(levels) <= 2 :]
    )
    return [*shapes, *["missing"] * variable.has_gaps]


def check_size(terms: int, rows: int, outputs: int, most_cells: float | None) -> None:
    """Refuse from the counts alone, before any term is made."""
    side = int(np.sqrt(MOST_HESSIAN_CELLS / outputs))
    limit = MOST_TERMS if rows <= side / 1.5 else side
    fewer = "Lower features.degree or features.max_levels, or list columns in data.drop"
    if terms > limit:
        raise UserError(
            f"The settings give {terms:,} terms, and the limit for this table is {limit:,}. "
            f"{fewer}."
        )
    if most_cells and rows * terms > most_cells:
        raise UserError(
            f"{rows:,} rows × {terms:,} terms make {rows * terms:,} cells, and the limit in memory "
            f"is {most_cells:,.0f}. Set engine.kind=dask, or raise engine.max_cells. Or: "
            f"{fewer.lower()}."
        )
