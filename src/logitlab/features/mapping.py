"""The fitted way from a table's columns to a model's terms."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np
from msgspec import Meta
from msgspec.structs import replace

from logitlab.arrays import Bools, Floats, Ints
from logitlab.blocks import Blocks
from logitlab.features import splines
from logitlab.features.encoding import Encoding, Number, Record
from logitlab.logistic.design import Block, block_slices, centred
from logitlab.tables.batch import Batch
from logitlab.tables.table import Frame

# About this many terms × rows are mapped at a time, which stay in the processor's cache.
RUN_CELLS = 2**19


class Term(Record, frozen=True):
    """(product of the inputs − center) / scale; with `spline`, that piece of the input's curve."""

    name: str
    inputs: Annotated[tuple[Annotated[int, Meta(ge=0)], ...], Meta(min_length=1)]
    spline: Annotated[int, Meta(ge=0)] | None = None
    center: float = 0.0
    scale: Annotated[float, Meta(gt=0)] = 1.0
    mean: float = 0.0  # over the training rows, like `sd`
    sd: float = 1.0


@dataclass(frozen=True)
class Input:
    name: str
    owner: int  # its encoding
    number: Number | None
    is_reference: bool


class Mapping(Record, frozen=True):
    encodings: tuple[Encoding, ...]
    terms: tuple[Term, ...]

    @cached_property
    def inputs(self) -> list[Input]:
        return [
            Input(
                name,
                owner,
                each.numbers[at] if at < len(each.numbers) else None,
                at == 0 and len(each.levels) + each.pooled > 2,
            )
            for owner, each in enumerate(self.encodings)
            for at, name in enumerate(each.names)
        ]

    @cached_property
    def names(self) -> list[str]:
        return [term.name for term in self.terms]

    @cached_property
    def columns(self) -> list[str]:
        return [each.column.label for each in self.encodings]

    @cached_property
    def means(self) -> Floats:
        return np.array([term.mean for term in self.terms])

    @cached_property
    def spreads(self) -> Floats:
        return np.array([term.sd for term in self.terms])

    @cached_property
    def references(self) -> Bools:
        return np.array([self.inputs[term.inputs[0]].is_reference for term in self.terms])

    @cached_property
    def owners(self) -> Ints:
        """Each term's first column."""
        return np.array([self.inputs[term.inputs[0]].owner for term in self.terms])

    @property
    def standardised(self) -> Bools:
        """The terms that were scaled to a variance of 1."""
        numbers = (self.inputs[term.inputs[0]].number for term in self.terms)
        scaled = [bool(number and (number.center, number.scale) != (0, 1)) for number in numbers]
        return np.asarray(np.logical_and(scaled, [term.spline is None for term in self.terms]))

    @property
    def is_linear(self) -> bool:
        return all(len(term.inputs) == 1 for term in self.terms)

    def by_column(self, values: Floats) -> Floats:
        """(terms, ...) summed to (columns, ...). A product is shared out by its exponents."""
        totals = np.zeros((len(self.encodings), *values.shape[1:]))
        for term, value in zip(self.terms, values, strict=True):
            for index in term.inputs:
                totals[self.inputs[index].owner] += value / len(term.inputs)
        return totals

    def encode(self, frame: Frame) -> Floats:
        """(inputs, rows)."""
        inputs = np.empty((len(self.inputs), len(next(iter(frame.values())))))
        start = 0
        for each in self.encodings:
            each.encode(frame[each.column.name], inputs[start : start + len(each.names)])
            start += len(each.names)
        return inputs

    def expand(self, inputs: Floats) -> Floats:
        """(terms, rows)."""
        if self._is_identity:
            return inputs
        terms = np.empty((len(self.terms), inputs.shape[1]))
        curve, pieces = -1, inputs
        for row, term in zip(terms, self.terms, strict=True):
            first, *others = term.inputs
            if term.spline is not None and curve != first and (number := self.inputs[first].number):
                curve, pieces = first, splines.basis(inputs[first], number.knots)
            row[:] = inputs[first] if term.spline is None else pieces[term.spline]
            for other in others:
                row *= inputs[other]
            if (term.center, term.scale) != (0.0, 1.0):
                row -= term.center
                row *= 1 / term.scale
        return terms

    @cached_property
    def _is_identity(self) -> bool:
        plain = [((index,), None, 0.0, 1.0) for index in range(len(self.inputs))]
        return plain == [(term.inputs, term.spline, term.center, term.scale) for term in self.terms]

    def runs(self, rows: int) -> Iterator[slice]:
        step = max(RUN_CELLS // max(len(self.terms), len(self.inputs)), 1024)
        return (slice(start, start + step) for start in range(0, rows, step))

    def raw(self, theta: Floats, inputs: Floats) -> Floats:
        """The linear predictions of `theta`, which is on the centred design."""
        runs = (self.expand(inputs[:, run]) for run in self.runs(inputs.shape[1]))
        return np.concatenate([theta @ centred(terms, self.means) for terms in runs], axis=-1)

    def block(self, batch: Batch) -> Block:
        x = centred(self.expand(self.encode(batch.frame)), self.means)
        return Block(x, batch.label, batch.weight, np.maximum(batch.part, 0), batch.group)

    def blocks(self, batches: Blocks[Batch]) -> Blocks[Block]:
        def of_batch(batch: Batch) -> Iterator[Block]:
            for run in self.runs(len(batch)):
                whole = self.block(batch[run])
                yield from map(whole.rows, block_slices(len(whole.label), len(self.terms)))

        return batches.expand(of_batch)

    def only(self, terms: Iterable[int]) -> "Mapping":
        """These terms, and no column that they do not need."""
        kept = [self.terms[index] for index in terms]
        owners = {self.inputs[index].owner for term in kept for index in term.inputs}
        place = np.cumsum([each.owner in owners for each in self.inputs]) - 1
        return Mapping(
            tuple(self.encodings[owner] for owner in sorted(owners)),
            tuple(replace(term, inputs=tuple(place[list(term.inputs)].tolist())) for term in kept),
        )

    def unexpanded(self) -> "Mapping":
        return self.only(range(len(self.inputs)))

    def units(self) -> tuple[Floats, Floats]:
        """`offset` and `unit`, where term = (x − offset) / unit.

        At degree 1, x is the column in its own units. Above it, the terms are their own units.
        """
        offset, unit = np.zeros(len(self.terms)), np.ones(len(self.terms))
        for at, term in enumerate(self.terms if self.is_linear else ()):
            if term.spline is None and (number := self.inputs[term.inputs[0]].number):
                offset[at], unit[at] = number.center, number.scale
        return offset, unit

    def per_unit(self, theta: Floats) -> Floats:
        """From the centred design's coefficients to those of x, with their intercept."""
        offset, unit = self.units()
        intercept = theta[..., :1] - theta[..., 1:] @ (self.means + offset / unit)[:, None]
        return np.concatenate([intercept, theta[..., 1:] / unit], axis=-1)
