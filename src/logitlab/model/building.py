"""From a fit's coefficients to effects in the columns' own units."""

from collections.abc import Iterator
from math import ceil, log10

import numpy as np
from msgspec.structs import replace

from logitlab.arrays import Floats, Ints
from logitlab.features.axes import Axis, parse_shape
from logitlab.features.basis import Basis
from logitlab.features.mapping import Mapping
from logitlab.model.effect import Effect, Product


def used_terms(mapping: Mapping, theta: Floats, penalties: Floats | None) -> list[Ints]:
    """For each basis, its terms in the fit `theta` (outputs, columns); none if it adds nothing.

    `penalties` are the fit's learned ones, which say what it has also where a coefficient is 0.
    """
    moved = theta[:, 1:].any(axis=0)
    had = moved | mapping.bounded if penalties is None else np.isfinite(penalties)
    return [terms[had[terms] & moved[terms].any()] for terms in mapping.members]


def intercept_of(mapping: Mapping, theta: Floats) -> Floats:
    """The linear predictions of an average row, which go with centred effects."""
    return np.asarray(theta[:, 0] + theta[:, 1:] @ (mapping.means - mapping.centers))


def on_grid(mapping: Mapping, basis: int, terms: Ints, grids: list[Floats | Ints]) -> Floats:
    """The centred dense `terms` at every combination of the `grids`: (terms, points)."""
    slots = np.indices([len(grid) for grid in grids]).reshape(len(grids), -1)
    return mapping.at(basis, terms, [grid[at] for grid, at in zip(grids, slots, strict=True)])


def effects_of(
    mapping: Mapping, theta: Floats, used: list[Ints], decimals: int
) -> Iterator[tuple[Effect, Ints]]:
    """Each with its terms. Log odds are rounded to so many `decimals`."""
    for place, (basis, terms) in enumerate(zip(mapping.bases, used, strict=True)):
        if not len(terms):
            continue
        shapes = [mapping.terms[at].shapes for at in terms.tolist()]
        is_tabular = np.array([basis.is_table([term]) for term in shapes])
        axes = _fewest_knots(basis, shapes)
        table, products = [], tuple(_products(mapping, theta, terms[~is_tabular], decimals))
        if len(tabular := terms[is_tabular]):
            weights = theta[:, 1 + tabular]
            if terms[0] >= mapping.dense:
                values = weights - (weights @ mapping.means[tabular])[:, None]
            else:
                values = weights @ on_grid(mapping, place, tabular, [axis.grid for axis in axes])
            values = values.reshape(-1, *(axis.slots for axis in axes)).round(decimals) + 0.0
            table = (values[0] if len(values) == 1 else values).tolist()
        yield Effect(basis.name, basis.kind(shapes), axes, log_odds=table, products=products), terms


def _fewest_knots(basis: Basis, terms: list[tuple[str, ...]]) -> tuple[Axis, ...]:
    """A line needs only its ends."""
    return tuple(
        replace(axis, knots=(axis.knots[0], axis.knots[-1]))
        if axis.knots
        and not axis.shares
        and all(parse_shape(shape)[0] in ("line", "missing") for shape in shapes)
        else axis
        for axis, shapes in zip(basis.axes, zip(*terms, strict=True), strict=True)
    )


def _products(mapping: Mapping, theta: Floats, terms: Ints, decimals: int) -> Iterator[Product]:
    """Each term's, and one without powers that centres them."""
    constant = np.zeros(len(theta))
    for at in terms.tolist():
        term = mapping.terms[at]
        mean = term.center + term.mean * term.scale
        size = abs(mean) + term.sd * term.scale
        weights = [
            round(weight / term.scale, decimals + ceil(log10(size or 1))) + 0.0
            for weight in theta[:, 1 + at].tolist()
        ]
        constant -= np.array(weights) * mean
        yield Product(tuple(parse_shape(shape)[1] for shape in term.shapes), weights)
    if len(terms):
        yield Product(
            (0,) * len(mapping.terms[terms[0]].shapes), (constant.round(decimals) + 0.0).tolist()
        )
