"""The fitted way from a table's columns to a model's terms."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Annotated

import numpy as np
from msgspec import Meta
from msgspec.structs import replace

from logitlab.arrays import Bools, Floats, Ints
from logitlab.blocks import Blocks
from logitlab.dataset.batch import Batch
from logitlab.errors import UserError
from logitlab.features.axes import Axis
from logitlab.features.basis import Basis, Expansion, Shapes
from logitlab.features.knots import tidy
from logitlab.logistic.design import DesignRows, block_slices
from logitlab.records import Record
from logitlab.tables.words import Frame

# About this many terms × rows are mapped at a time.
RUN_CELLS = 2**20


class Term(Record, frozen=True):
    """(the product of its shapes − center) / scale."""

    name: str
    basis: int
    shapes: Shapes
    center: float = 0.0
    scale: Annotated[float, Meta(gt=0)] = 1.0
    mean: float = 0.0  # over the training rows, like `sd`
    sd: float = 1.0
    sign: int = 0  # 1 if its coefficient may not be negative, and −1 for a line that must fall
    is_reference: bool = False  # a level that λ = 0 leaves out
    is_piece: bool = False  # of a curve or a pair, so that its coefficient means nothing alone


class Mapping(Record, frozen=True):
    """Effects, and their terms. A category whose levels are `coded` has a term for every slot."""

    bases: tuple[Basis, ...]
    terms: tuple[Term, ...]
    coded: int = 0  # so many of the last terms are levels that rows have as codes

    @cached_property
    def names(self) -> list[str]:
        return [term.name for term in self.terms]

    @cached_property
    def owners(self) -> Ints:
        """Each term's basis."""
        return np.array([term.basis for term in self.terms], int)

    @cached_property
    def members(self) -> list[Ints]:
        """Each basis's terms."""
        order = np.argsort(self.owners, kind="stable")
        return np.split(order, np.bincount(self.owners, minlength=len(self.bases)).cumsum()[:-1])

    @cached_property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(axis.column for basis in self.bases for axis in basis.axes))

    @property
    def dense(self) -> int:
        return len(self.terms) - self.coded

    @cached_property
    def means(self) -> Floats:
        return np.array([term.mean for term in self.terms])

    @cached_property
    def centers(self) -> Floats:
        """What the design takes off each term."""
        return self.means * (np.arange(len(self.terms)) < self.dense)

    @cached_property
    def spreads(self) -> Floats:
        return np.array([term.sd for term in self.terms])

    @cached_property
    def references(self) -> Bools:
        return np.array([term.is_reference for term in self.terms])

    @cached_property
    def bounded(self) -> Bools:
        return np.array([bool(term.sign) for term in self.terms])

    @cached_property
    def standalone(self) -> Bools:
        return np.array([not term.is_piece for term in self.terms])

    @property
    def standardised(self) -> Bools:
        """The terms that were scaled to a variance of 1."""
        axes = (self.bases[term.basis].axes[0] for term in self.terms)
        return np.asarray(
            np.array([(axis.center, axis.scale) != (0, 1) for axis in axes])
            & (np.abs(self.spreads - 1) < 1e-6)
        )

    @cached_property
    def _affine(self) -> tuple[Floats, Floats]:
        """A term is its product of shapes, less the first, times the second."""
        factors = [(-1 if term.sign < 0 else 1) / term.scale for term in self.terms]
        return np.array([term.center for term in self.terms]), np.array(factors)

    @cached_property
    def _expansions(self) -> list[tuple[Expansion, Ints]]:
        return [
            (Expansion(basis, [self.terms[at].shapes for at in terms.tolist()]), terms)
            for basis, terms in zip(self.bases, self.members, strict=True)
            if terms[0] < self.dense
        ]

    def expand(self, values: Callable[[Axis], Floats | Ints | None], rows: int) -> Floats:
        """The centred dense terms, after a row of ones. An effect stays at its mean if `values`
        has none for one of its axes."""
        x = np.empty((1 + self.dense, rows))
        x[0] = 1.0
        center, factor = self._affine
        shift = center[: self.dense] + (self.means / factor)[: self.dense]
        for expansion, terms in self._expansions:
            sides = [known for axis in expansion.basis.axes if (known := values(axis)) is not None]
            is_known = len(sides) == len(expansion.basis.axes)
            x[1 + terms] = expansion.of(sides) - shift[terms, None] if is_known else 0.0
        (scaled,) = (factor[: self.dense] != 1).nonzero()
        x[1 + scaled] *= factor[scaled, None]
        return x

    def at(self, basis: int, terms: Ints, values: Sequence[Floats | Ints]) -> Floats:
        """Some dense `terms` of one basis, centred: (terms, points)."""
        center, factor = self._affine
        products = Expansion(
            self.bases[basis], [self.terms[at].shapes for at in terms.tolist()]
        ).of(values)
        return np.asarray(
            (products - center[terms, None]) * factor[terms, None] - self.means[terms, None]
        )

    def design_rows(self, batch: Batch) -> Iterator[DesignRows]:
        """A run of rows at a time."""
        values = _Values(batch.frame)
        step = max(RUN_CELLS // (1 + self.dense), 2048)
        for run in (slice(start, start + step) for start in range(0, len(batch), step)):
            label = batch.label[run]
            codes = tuple(
                1 + terms[0] + values[basis.axes[0]][run]
                for basis, terms in zip(self.bases, self.members, strict=True)
                if self.coded and terms[0] >= self.dense
            )
            x = self.expand(lambda axis, run=run: values[axis][run], len(label))  # type: ignore[misc]
            group = None if batch.group is None else batch.group[run]
            yield DesignRows(
                x, label, batch.weight[run], np.maximum(batch.segment[run], 0), group, codes
            )

    def block(self, batch: Batch) -> DesignRows:
        """Of a sample."""
        runs = list(self.design_rows(batch))
        codes = tuple(map(np.concatenate, zip(*(run.codes for run in runs), strict=True)))
        x = runs[0].x if len(runs) == 1 else np.hstack([run.x for run in runs])
        return DesignRows(
            x, batch.label, batch.weight, np.maximum(batch.segment, 0), batch.group, codes
        )

    def blocks(self, batches: Blocks[Batch]) -> Blocks[DesignRows]:
        return batches.expand(
            lambda batch: (
                run[rows]
                for run in self.design_rows(batch)
                for rows in block_slices(len(run), self.dense)
            )
        )

    def only(self, terms: Iterable[int]) -> Mapping:
        """These terms, in their order, and no basis that they do not need."""
        chosen = list(terms)
        place = {
            basis: at for at, basis in enumerate(sorted({self.terms[at].basis for at in chosen}))
        }
        return Mapping(
            tuple(self.bases[basis] for basis in place),
            tuple(replace(self.terms[at], basis=place[self.terms[at].basis]) for at in chosen),
            sum(at >= self.dense for at in chosen),
        )

    def measured(self, batches: Blocks[Batch], standardise: Bools | None = None) -> Mapping:
        """With each term's mean and spread in these rows; some are scaled to 0 and 1 by them."""
        draft = replace(self, terms=tuple(replace(term, mean=0.0) for term in self.terms))
        columns = 1 + len(self.terms)

        def moments(block: DesignRows) -> Floats:
            first = block.totals(block.weight, columns)
            squares = np.einsum("ij,ij,j->i", block.x, block.x, block.weight)
            return np.array([first, np.r_[squares, first[len(squares) :]]])

        with np.errstate(over="ignore", invalid="ignore"):
            sums = batches.expand(draft.design_rows).sum(moments)
        if not np.isfinite(sums).all():
            raise UserError(
                "Some terms are too large to compute. Set features.scale=true, or lower "
                "features.degree."
            )
        terms = []
        for at, (term, mean, square) in enumerate(
            zip(self.terms, *(sums[:, 1:] / sums[0, 0]).tolist(), strict=True)
        ):
            sd = max(square - mean**2, 0.0) ** 0.5
            if standardise is not None and standardise[at] and sd**2 > 1e-12 * square:
                terms.append(replace(term, center=mean, scale=tidy(sd, sd, 13), mean=0.0, sd=1.0))
            else:
                terms.append(replace(term, mean=mean, sd=sd))
        return replace(self, terms=tuple(terms))

    def units(self) -> tuple[Floats, Floats]:
        """`offset` and `unit`, where term = (x − offset) / unit, and x is in the columns' own
        units.

        With powers or centred products, and for the pieces of curves, terms are their own units.
        """
        offset, unit = np.zeros(len(self.terms)), np.ones(len(self.terms))
        if any("^" in shape for term in self.terms for shape in term.shapes):
            return offset, unit
        for at, term in enumerate(self.terms):
            lines = [
                axis
                for axis, shape in zip(self.bases[term.basis].axes, term.shapes, strict=True)
                if shape == "line"
            ]
            if lines and self.standalone[at]:
                offset[at] = lines[0].center if len(term.shapes) == 1 else 0.0
                unit[at] = np.prod([axis.scale for axis in lines]) * (-1 if term.sign < 0 else 1)
        return offset, unit

    def per_unit(self, theta: Floats) -> Floats:
        """From the centred design's coefficients to those of x, with their intercept."""
        offset, unit = self.units()
        intercept = theta[..., :1] - theta[..., 1:] @ (self.centers + offset / unit)[:, None]
        return np.concatenate([intercept, theta[..., 1:] / unit], axis=-1)


class _Values(dict[Axis, np.ndarray]):
    """A frame's values on each axis, found once."""

    def __init__(self, frame: Frame) -> None:
        self._frame = frame

    def __missing__(self, axis: Axis) -> np.ndarray:
        self[axis] = axis.values(self._frame)
        return self[axis]
