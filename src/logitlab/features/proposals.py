"""All that the learned model may take up: groups of terms that share a prior."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, product
from typing import Literal

import numpy as np
from msgspec.structs import replace

from logitlab.arrays import Bools, Floats
from logitlab.dataset.batch import Batch
from logitlab.features.axes import Axis, corners
from logitlab.features.basis import Basis, Shapes
from logitlab.features.terms import (
    bounded_pair_shapes,
    level_shapes,
    step_shapes,
    wave_shapes,
)
from logitlab.features.variables import Variable
from logitlab.features.wishes import Wishes, can_bend

Kind = Literal["line", "flag", "levels", "curve", "pair"]
SIMPLE: tuple[Kind, ...] = ("line", "flag", "levels")

# A category has terms of its own in a Hessian while all of them together have this many levels.
MOST_DENSE_LEVELS, MOST_DENSE_CATEGORY = 400, 100
PAIR_KNOTS, PAIR_LEVELS, NAMED_PAIR_LEVELS = 14, 12, 50


@dataclass(frozen=True, eq=False)
class Proposal:
    """Terms of one effect. Their prior variances are a mix of `spectra`, with learned weights."""

    kind: Kind
    variables: tuple[int, ...]
    basis: Basis
    shapes: list[Shapes]
    spectra: Floats  # (components, terms)
    is_coded: bool = False

    @cached_property
    def tables(self) -> list[Floats]:
        """For each axis, its distinct shapes at its slots. The terms are all their products."""
        sides = zip(self.basis.axes, zip(*self.shapes, strict=True), strict=True)
        return [axis.table(list(dict.fromkeys(shapes))) for axis, shapes in sides]


@dataclass(frozen=True)
class Side:
    """A variable as one side of a pair: fewer knots or levels, and centred shapes."""

    axis: Axis
    shapes: list[str]
    turns: Floats  # how often each shape turns
    size: float  # the prior's multiple that gives a shape a variance near 1

    @cached_property
    def table(self) -> Floats:
        return self.axis.table(self.shapes)


class Proposals:
    """For the variables of one table. Curves and pairs are made when they are first asked for."""

    def __init__(self, variables: Sequence[Variable], wishes: Wishes, outline: Batch) -> None:
        self.variables, self.wishes, self._outline = variables, wishes, outline
        self._curves: dict[int, Proposal] = {}
        self._sides: dict[int, Side] = {}
        self._pairs: dict[tuple[int, int], Proposal] = {}
        sizes = np.array([len(variable.axis.levels) for variable in variables])
        order = np.argsort(sizes, kind="stable")
        crowded = (sizes[order].cumsum() > MOST_DENSE_LEVELS) & (sizes[order] > 10)
        coded = set(order[crowded | (sizes[order] > MOST_DENSE_CATEGORY)].tolist())
        self._by_variable = [list(self._simple(at, at in coded)) for at in range(len(variables))]
        self.simple = self.simple_of(range(len(variables)))

    def _simple(self, at: int, is_coded: bool) -> Iterator[Proposal]:
        variable = self.variables[at]
        basis, levels = Basis((variable.axis,)), level_shapes(variable.axis)

        def proposal(kind: Kind, shapes: list[str]) -> Proposal:
            return Proposal(
                kind,
                (at,),
                basis,
                [(shape,) for shape in shapes],
                np.ones((1, len(shapes))),
                is_coded,
            )

        gaps = ["missing"] * variable.has_gaps
        if variable.axis.knots:
            yield from [proposal("line", ["line"])] if variable.spread else []
            yield from [proposal("flag", gaps)] if gaps else []
        elif is_coded:
            yield proposal(
                "levels", [*(f"level{slot}" for slot in range(variable.axis.slots - 1)), "missing"]
            )
        elif len(levels) + len(gaps) > 2:
            yield proposal("levels", levels + gaps)
        else:
            yield proposal("flag", gaps or ["second"])

    def simple_of(self, variables: Sequence[int]) -> list[Proposal]:
        return [proposal for at in variables for proposal in self._by_variable[at]]

    @cached_property
    def bendable(self) -> list[int]:
        """The variables that may get a curve."""
        return list(filter(self.may_bend, range(len(self.variables))))

    def may_bend(self, at: int) -> bool:
        curves = self.wishes.curves
        return (
            can_bend(self.variables[at])
            and len(self.variables[at].axis.knots) > 2
            and (curves is None or at in curves)
        )

    def curve(self, at: int) -> Proposal:
        """Smooth, rough like a random walk, or a value of its own at each knot."""
        if at not in self._curves:
            axis = self.variables[at].axis
            turns = np.arange(1.0, len(axis.knots))
            spectra = np.array([turns**-4, turns**-2, np.full(len(turns), 1 / len(turns))])
            shapes: list[Shapes] = [(shape,) for shape in wave_shapes(axis)]
            self._curves.setdefault(at, Proposal("curve", (at,), Basis((axis,)), shapes, spectra))
        return self._curves[at]

    def may_pair(self, at: int) -> bool:
        variable = self.variables[at]
        return bool(variable.spread or variable.axis.levels)

    def side(self, at: int) -> Side:
        if at not in self._sides:
            self._sides.setdefault(at, self._side(at))
        return self._sides[at]

    def _side(self, at: int) -> Side:
        variable = self.variables[at]
        axis = variable.axis
        if axis.knots:
            knots = variable.spread.knots(PAIR_KNOTS) if variable.spread else axis.knots
            axis = Axis(axis.column, axis.part, knots, fill=axis.fill)
            shapes, size = wave_shapes(axis), 1.0
        else:
            is_named = any(at in pair for pair in self.wishes.pairs or ())
            common = set(list(variable.rows)[: NAMED_PAIR_LEVELS if is_named else PAIR_LEVELS])
            levels = tuple(level for level in axis.levels if level in common)
            axis = replace(
                axis, levels=levels, pooled=axis.pooled or len(levels) < len(axis.levels)
            )
            shapes, size = level_shapes(axis) + ["missing"] * variable.has_gaps, 2.0
            if len(shapes) == 2:
                shapes, size = ["missing" if variable.has_gaps else "second"], 4.0
        outline = self._outline
        cells = corners([axis.locate(axis.values(outline.frame))], [axis.slots])
        mass = sum(
            np.bincount(slot, outline.weight * (1 if part is None else part), axis.slots)
            for slot, part in cells
        )
        shares = tuple((np.asarray(mass) / outline.weight.sum() + 1e-9).round(3).tolist())
        turns = np.arange(1.0, 1 + len(shapes)) if axis.knots else np.ones(len(shapes))
        return Side(replace(axis, shares=shares), shapes, turns, size)

    def pair(self, first: int, second: int) -> Proposal:
        """Smooth along each axis; or rough in any direction, as a step along a diagonal is."""
        if (first, second) not in self._pairs:
            a, b = self.side(first), self.side(second)
            along = np.outer(a.turns, b.turns).ravel() ** -2
            anyway = (np.add.outer(a.turns**2, b.turns**2).ravel() / 2) ** -1.25
            shapes: list[Shapes] = list(product(a.shapes, b.shapes))
            spectra = np.array([along, anyway]) * a.size * b.size
            self._pairs.setdefault(
                (first, second),
                Proposal("pair", (first, second), Basis((a.axis, b.axis)), shapes, spectra),
            )
        return self._pairs[first, second]

    def final_terms(
        self, proposal: Proposal, variances: Floats, is_used: Bools
    ) -> tuple[Basis, list[Shapes], Floats]:
        """The terms that are used, with their prior `variances` (fits, terms). Under a direction,
        waves give way to steps that are as large, and that the fit can bound."""
        basis, directions = proposal.basis, [self.wishes.direction[at] for at in proposal.variables]
        if not any(directions) or proposal.kind in SIMPLE:
            return basis, list(compress(proposal.shapes, is_used)), variances[:, is_used]
        shapes: list[Shapes]
        if proposal.kind == "curve":
            shapes = [(shape,) for shape in step_shapes(basis.axes[0], directions[0])]
            of_step = variances @ np.square(np.diff(proposal.tables[0][:, :-1])).mean(axis=1)
        else:
            basis = Basis(tuple(map(self._coarse, proposal.variables)))
            shapes, of_step = bounded_pair_shapes(basis.axes, directions), variances.sum(axis=1)
        return basis, shapes, of_step[:, None].repeat(len(shapes), axis=1)

    def _coarse(self, at: int) -> Axis:
        axis, spread = self.side(at).axis, self.variables[at].spread
        return replace(axis, shares=(), knots=spread.knots(6) if spread else axis.knots)
