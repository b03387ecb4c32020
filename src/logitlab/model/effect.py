"""An effect: what one column, or a few together, add to the log odds."""

from collections.abc import Callable
from functools import cached_property
from typing import Annotated, Any

import numpy as np
from msgspec import Meta, field

from logitlab.arrays import Floats, Ints
from logitlab.features.axes import Axis, Places, looked_up, parse_shape
from logitlab.features.basis import Kind
from logitlab.records import Record


class Product(Record, frozen=True):
    """`log_odds` times each axis's line to its power: what no table can hold exactly."""

    powers: tuple[Annotated[int, Meta(ge=0, le=50)], ...]
    log_odds: list[float]  # for each output
    between: tuple[float, float] | None = None  # the line is held to these, less the first


class Effect(Record, frozen=True):
    """In the columns' own units, and centred on the training rows."""

    name: str
    kind: Kind
    axes: Annotated[tuple[Axis, ...], Meta(min_length=1)]
    importance: float | None = None  # the standard deviation of its log odds
    log_odds: list[Any] = field(default_factory=list)  # by output if several, and by slot
    products: tuple[Product, ...] = ()
    # What a refit needs. A term is named by its shapes, as `wave2*level0`.
    penalties: dict[str, Annotated[float, Meta(gt=0)]] = field(default_factory=dict)
    scales: dict[str, Annotated[float, Meta(gt=0)]] = field(default_factory=dict)
    direction: Annotated[int, Meta(ge=-1, le=1)] = 0
    kept: bool = False

    def check(self, outputs: int) -> None:
        """Raises if the numbers do not fit the axes."""
        slots = tuple(axis.slots for axis in self.axes)
        if self.log_odds and (
            len(slots) > 2 or np.shape(self.log_odds) != (outputs,) * (outputs > 1) + slots
        ):
            raise ValueError(f"the table of {self.name!r} does not fit its axes and the classes")
        if not np.isfinite(self.table).all() or not (self.log_odds or self.products):
            raise ValueError(f"{self.name!r} lacks values")
        for product in self.products:
            fits = len(product.powers) == len(slots) and len(product.log_odds) == outputs
            if not (fits and all(axis.knots for axis in self.axes)):
                raise ValueError(
                    f"a product of {self.name!r} does not fit its axes and the classes"
                )
        for term in self.penalties:
            if len(list(map(parse_shape, term.split("*")))) != len(slots):
                raise ValueError(f"the term {term!r} does not fit the axes of {self.name!r}")

    @cached_property
    def table(self) -> Floats:
        """(outputs, *slots); without outputs if there is none."""
        return np.array(self.log_odds, float).reshape(-1, *(axis.slots for axis in self.axes))

    def of(
        self, values: Callable[[Axis], Floats | Ints], places: Callable[[Axis], Places]
    ) -> Floats:
        """(outputs, rows)."""
        total = looked_up(self.table, list(map(places, self.axes))) if self.log_odds else 0.0
        lines = [axis.line(values(axis)) for axis in self.axes] if self.products else []
        for product in self.products:
            term = np.array(product.log_odds)[:, None]
            for line, power in zip(lines, product.powers, strict=True):
                held = line.clip(*product.between) - product.between[0] if product.between else line
                term = term * held**power
            total = total + term
        return np.asarray(total)
