"""Models of format 1, as effects that predict the same.

Format 1 had encodings that turn columns into inputs, and terms that multiply inputs or take a piece
of a cubic spline of one.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import Annotated, Any

import msgspec
import numpy as np
from msgspec import Meta, field
from msgspec.structs import replace

from logitlab.arrays import Floats
from logitlab.features.axes import Axis, Part
from logitlab.features.basis import Basis
from logitlab.features.mapping import Mapping, Term
from logitlab.model.building import effects_of
from logitlab.model.effect import Effect, Product
from logitlab.model.model import FORMAT_VERSION, Model
from logitlab.model.provenance import Training
from logitlab.records import Record
from logitlab.settings import Split
from logitlab.tables.column import Column, FileLayout, Roles

EXACT_DECIMALS = 15


class _Number(Record, frozen=True):
    name: str
    fill: float
    center: float = 0.0
    scale: Annotated[float, Meta(gt=0)] = 1.0
    date_part: Part | None = None
    knots: tuple[float, ...] = ()


class _Encoding(Record, frozen=True):
    column: Column
    numbers: tuple[_Number, ...] = ()
    levels: tuple[str, ...] = ()
    pooled: bool = False
    missing: bool = False


class _Term(Record, frozen=True):
    name: str
    inputs: Annotated[tuple[Annotated[int, Meta(ge=0)], ...], Meta(min_length=1)]
    spline: Annotated[int, Meta(ge=0)] | None = None
    center: float = 0.0
    scale: Annotated[float, Meta(gt=0)] = 1.0
    mean: float = 0.0
    sd: float = 1.0


class _Mapping(Record, frozen=True):
    encodings: tuple[_Encoding, ...]
    terms: tuple[_Term, ...]


class _Training(Record, frozen=True):
    rows: int
    class_rows: dict[str, int]
    names: list[str]
    header: bool
    roles: Roles
    split: Split
    seed: int
    digests: dict[str, str]
    fold_log_loss: list[float | None]
    cv: dict[str, float | None]
    test: dict[str, float | None]


class _File(Record, frozen=True):
    format_version: int
    kind: str
    target: str
    classes: Annotated[list[str], Meta(min_length=2)]
    threshold: Annotated[float, Meta(ge=0, le=1)]
    lam: float = field(name="lambda")
    l1_ratio: float
    intercept: list[float]
    coefficients: dict[str, list[float]]
    missing: tuple[str, ...]
    mapping: _Mapping
    training: _Training


def migrated(fields: dict[str, Any]) -> Model:
    old = msgspec.convert(fields, _File)
    if sorted(old.coefficients) != sorted(term.name for term in old.mapping.terms):
        raise ValueError("the coefficients are not those of the terms")
    if any(len(values) != len(old.intercept) for values in old.coefficients.values()):
        raise ValueError("the coefficients do not fit the classes")
    weights = np.array([old.coefficients[term.name] for term in old.mapping.terms]).T
    intercept = old.intercept + weights @ [term.mean for term in old.mapping.terms]
    before = old.training

    def as_read_then(column: Column) -> Column:
        """Percentages were divided by 100, and zoned times went by UTC."""
        return replace(
            column,
            missing=old.missing,
            fractions=column.kind == "number",
            utc=column.kind == "date",
        )

    training = Training(
        before.rows,
        before.class_rows,
        FileLayout(before.names, before.header),
        Roles(**{role: as_read_then(column) for role, column in before.roles.given().items()}),
        before.split,
        before.seed,
        before.digests,
        cv=before.cv,
        folds={"log_loss": before.fold_log_loss},
        test=before.test,
        gaps=tuple(encoding.column.name for encoding in old.mapping.encodings if encoding.missing),
    )
    effects = list(_effects(old, weights))
    needed = {axis.column for effect in effects for axis in effect.axes}
    columns = [
        as_read_then(_with_span(encoding))
        for encoding in old.mapping.encodings
        if encoding.column.name in needed
    ]
    return Model(
        FORMAT_VERSION, old.kind, old.target, old.classes, old.threshold, old.lam, old.l1_ratio,
        intercept.tolist(), columns, effects, training,
    )  # fmt: skip


def _with_span(encoding: _Encoding) -> Column:
    """The range was not kept, but a scaled number's mean and spread give a rough one."""
    if encoding.column.kind != "number" or not encoding.numbers or encoding.numbers[0].scale == 1:
        return encoding.column
    number = encoding.numbers[0]
    return replace(
        encoding.column, span=(number.center - 5 * number.scale, number.center + 5 * number.scale)
    )


def _inputs(encoding: _Encoding) -> Iterator[tuple[Axis, str, _Number | None]]:
    """Each as a shape on an axis."""
    name = encoding.column.name
    axis = Axis(name, knots=(0.0, 1.0), extends=True)
    if encoding.column.kind == "presence":
        yield replace(axis, part="presence"), "line", None
    for number in encoding.numbers:
        knots = (number.center, number.center + max(number.scale, 1e-6 * abs(number.center)))
        axis = Axis(name, number.date_part, knots, True, number.center, number.scale, number.fill)
        yield axis, "line", number
    if encoding.column.kind == "category":
        axis = Axis(name, levels=encoding.levels, pooled=encoding.pooled)
        count = len(encoding.levels) + encoding.pooled
        yield from ((axis, f"level{at}", None) for at in range(count <= 2, count))
    if encoding.missing:
        yield axis, "missing", None


def _effects(old: _File, weights: Floats) -> Iterator[Effect]:
    inputs = [made for encoding in old.mapping.encodings for made in _inputs(encoding)]
    bases: dict[Basis, int] = {}
    terms, columns, splines = [], [], defaultdict(list)
    for at, term in enumerate(old.mapping.terms):
        if term.spline is not None:
            splines[term.inputs[0]].append(at)
            continue
        powers = Counter(term.inputs)
        basis = bases.setdefault(Basis(tuple(inputs[place][0] for place in powers)), len(bases))
        shapes = tuple(
            inputs[place][1] + f"^{power}" * (power > 1) for place, power in powers.items()
        )
        terms.append(Term(term.name, basis, shapes, term.center, term.scale, term.mean, term.sd))
        columns.append(at)
    effects: dict[tuple[Axis, ...], Effect] = {}
    if terms:
        mapping = Mapping(tuple(bases), tuple(terms))
        theta = np.insert(weights[:, columns], 0, 0.0, axis=1)
        for effect, used in effects_of(mapping, theta, mapping.members, EXACT_DECIMALS):
            named = {"*".join(terms[at].shapes): terms[at] for at in used.tolist()}
            scales = {name: term.scale for name, term in named.items() if term.scale != 1}
            effects[effect.axes] = replace(
                effect, penalties=dict.fromkeys(named, 1.0), scales=scales
            )
    for place, members in splines.items():
        axis, _, number = inputs[place]
        pieces = _cubics(
            number.knots if number else (),
            [old.mapping.terms[at] for at in members],
            weights[:, members],
        )
        effect = effects.get((axis,)) or Effect(axis.name, "curve", (axis,))
        # Without its terms it cannot be refitted: no fit makes such curves any more.
        effects[axis,] = replace(
            effect, kind="curve", products=(*effect.products, *pieces), penalties={}, scales={}
        )
    yield from effects.values()


def _cubics(knots: tuple[float, ...], terms: list[_Term], weights: Floats) -> Iterator[Product]:
    """Term i was the sum of the cubic B-splines after the i-th. Between two knots that is a
    cubic."""
    from scipy.interpolate import BSpline

    coefficients, constant = np.zeros((len(knots) + 2, len(weights))), np.zeros(len(weights))
    for term, weight in zip(terms, weights.T, strict=True):
        if term.spline is None or term.spline > len(knots) or not knots:
            raise ValueError(f"the term {term.name!r} has no such spline")
        coefficients[term.spline + 1 :] += weight / term.scale
        constant -= weight * (term.center / term.scale + term.mean)
    curve = BSpline(np.r_[[knots[0]] * 3, knots, [knots[-1]] * 3], coefficients, 3)
    yield Product((0,), constant.tolist())
    for between in pairwise(knots):
        for power, factorial in ((1, 1), (2, 2), (3, 6)):
            yield Product((power,), (curve(between[0], power) / factorial).tolist(), between)
