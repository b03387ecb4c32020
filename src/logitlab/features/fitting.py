"""Fitting the mapping to the training rows. No label is seen, and a weight counts as copies."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement
from math import comb

import numpy as np
from msgspec.structs import replace

from logitlab.arrays import Floats
from logitlab.blocks import Blocks
from logitlab.errors import UserError, listing, suggestion
from logitlab.features import splines
from logitlab.features.encoding import DATE_PARTS, DAY, Encoding, Number
from logitlab.features.mapping import Mapping, Term
from logitlab.settings import Features
from logitlab.tables import values
from logitlab.tables.batch import Batch
from logitlab.tables.columns import Column

MOST_TERMS = 50_000
# The Hessians of one fit: outputs × min(terms, rows)².
MOST_HESSIAN_CELLS = 10_000_000
# When a column has too many levels, one with fewer rows than this is pooled in any case.
FEWEST_LEVEL_ROWS = 5
# A piece of a curve spans 1 / 0.8, which sets its penalty against a straight line's.
SPLINE_SCALE = 0.8


def fit_encodings(
    batches: Blocks[Batch],
    sample: Batch,
    columns: Sequence[Column],
    features: Features,
    reference: dict[str, str],
) -> list[Encoding]:
    """Without the columns that are constant. Medians and knots come from `sample`."""
    drafts = {
        each.name: _draft_numbers(each, sample) for each in columns if each.kind != "category"
    }

    def of_batch(batch: Batch) -> list[Counter[str] | Floats]:
        return [
            _moments(batch.numbers(each.name), drafts[each.name], batch.weight)
            if each.name in drafts
            else Counter(batch.words(each.name).counts(batch.weight))
            for each in columns
        ]

    categories = {values.key(each.name): each.name for each in columns if each.kind == "category"}
    for name in reference:
        if values.key(name) not in categories:
            hint = suggestion(name, categories.values()) if categories else ""
            raise UserError(f"data.reference names {name!r}, which is no category. {hint}")
    chosen = {categories[values.key(name)]: level for name, level in reference.items()}
    encodings = [
        _category(column, sums, features.max_levels, chosen.get(column.name))
        if isinstance(sums, Counter)
        else _numeric(column, drafts[column.name], sums, sample, features)
        for column, sums in zip(columns, batches.sum(of_batch), strict=True)
    ]
    if not (varying := [each for each in encodings if each and each.names]):
        names = listing([repr(each.name) for each in columns])
        raise UserError(
            f"There is no column to learn from: the training rows are all alike in {names}."
        )
    return varying


def _draft_numbers(column: Column, sample: Batch) -> list[Number]:
    cells = sample.numbers(column.name)
    known = ~np.isnan(cells)
    drafts = [Number(column.name, 0.0)]
    if column.kind == "date":
        timed = (cells[known] % DAY).any()
        parts = [part for part in DATE_PARTS if timed or not part.startswith("hour")]
        drafts = [Number(f"{column.name}:{part}", 0.0, date_part=part) for part in parts]
    return [
        replace(each, fill=_median(each.values(cells[known]), sample.weight[known]))
        for each in drafts
    ]


def _median(numbers: Floats, weight: Floats) -> float:
    if not len(numbers):
        return 0.0
    order = numbers.argsort()
    reached = weight[order].cumsum()
    middle = np.searchsorted(reached, reached[-1] / 2 * np.array([1 - 1e-12, 1 + 1e-12]))
    return float(numbers[order[middle]].mean())


def _moments(cells: Floats, drafts: list[Number], weight: Floats) -> Floats:
    """For each number: the weight, that of missing values, and two moments about the median."""
    absent = np.isnan(cells)
    gaps = (np.where(absent, 0.0, each.values(cells) - each.fill) for each in drafts)
    with np.errstate(over="ignore"):
        return np.array(
            [[weight.sum(), weight @ absent, weight @ gap, weight @ gap**2] for gap in gaps]
        )


def _numeric(
    column: Column, drafts: list[Number], sums: Floats, sample: Batch, features: Features
) -> Encoding | None:
    if not np.isfinite(sums).all():
        raise UserError(
            f"Column {column.name!r} has values too large to square. Mend or rescale it."
        )
    if column.kind == "presence":
        return Encoding(column) if sums[0, 3] else None
    numbers = []
    for number, (total, _, first, second) in zip(drafts, sums, strict=True):
        spread = float(np.sqrt(max(second / total - (first / total) ** 2, 0.0)))
        if spread <= 1e-14 * abs(number.fill):
            continue
        if features.scale:
            number = replace(number, center=float(number.fill + first / total), scale=spread)
        if features.splines and number.date_part in (None, "year"):
            cells = number.values(sample.numbers(column.name))
            known = ~np.isnan(cells)
            inputs = (cells[known] - number.center) / number.scale
            number = replace(number, knots=splines.place_knots(inputs, sample.weight[known]))
        numbers.append(number)
    return Encoding(column, tuple(numbers), missing=bool(0 < sums[0, 1] < sums[0, 0] * (1 - 1e-12)))


def _category(
    column: Column, spellings: Counter[str], most: int, reference: str | None
) -> Encoding | None:
    counts = values.merged(dict(spellings))
    missing = bool(counts.pop("", 0))
    kept = list(counts)
    # Levels of a row or two, such as names, teach nothing and would put those rows in Git.
    if pooled := len(counts) > min(most, max(10, sum(counts.values()) / 4)):
        commonest = sorted(counts, key=lambda level: (-counts[level], level))[:most]
        kept = [level for level in commonest if counts[level] >= FEWEST_LEVEL_ROWS]
    levels = values.in_order(kept)
    if reference is not None:
        if values.key(reference) not in (keys := values.key_list(levels)):
            raise UserError(
                f"data.reference: {column.name!r} has no level {reference!r}. "
                f"{suggestion(reference, levels)}"
            )
        levels.insert(0, levels.pop(keys.index(values.key(reference))))
    return Encoding(column, (), tuple(levels), pooled, missing) if counts else None


def check_size(
    encodings: Sequence[Encoding], degree: int, rows: int, outputs: int, most_cells: float | None
) -> None:
    """Refuse from the counts alone, before any term is made."""
    numbers = [number for each in encodings for number in each.numbers]
    terms = sum(len(each.names) for each in encodings) + sum(splines.size(n.knots) for n in numbers)
    terms += comb(len(numbers) + degree, degree) - 1 - len(numbers)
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


def fit_terms(batches: Blocks[Batch], encodings: Sequence[Encoding], features: Features) -> Mapping:
    draft = Mapping(tuple(encodings), ())
    draft = replace(draft, terms=tuple(_distinctly_named(_terms(draft, features.degree))))

    def moments(batch: Batch) -> Floats:
        total = np.zeros((3, len(draft.terms)))
        for run in draft.runs(len(batch)):
            terms, weight = draft.expand(draft.encode(batch[run].frame)), batch.weight[run]
            total[0] += weight.sum()
            total[1:] += terms @ weight, np.einsum("ij,ij,j->i", terms, terms, weight)
        return total

    with np.errstate(over="ignore", invalid="ignore"):
        total, first, second = batches.sum(moments)
    if not np.isfinite(second).all():
        raise UserError(
            "Some terms are too large to compute. Set features.scale=true, or lower "
            "features.degree."
        )
    terms = []
    for term, mean, square in zip(
        draft.terms, (first / total).tolist(), (second / total).tolist(), strict=True
    ):
        variance = square - mean**2
        if features.scale and len(term.inputs) > 1 and variance > 1e-12 * square:
            terms.append(replace(term, center=mean, scale=variance**0.5))
        else:
            terms.append(replace(term, mean=mean, sd=max(variance, 0.0) ** 0.5))
    return replace(draft, terms=tuple(terms))


def _terms(mapping: Mapping, degree: int) -> Iterator[Term]:
    """The inputs; every product of the numeric ones up to `degree`; then the splines' pieces."""
    inputs = mapping.inputs
    yield from (Term(each.name, (index,)) for index, each in enumerate(inputs))
    numeric = {index: each.number for index, each in enumerate(inputs) if each.number}
    for power in range(2, degree + 1):
        for factors in combinations_with_replacement(numeric, power):
            powers = (
                inputs[at].name + (f"^{times}" if times > 1 else "")
                for at, times in Counter(factors).items()
            )
            yield Term("*".join(powers), factors)
    for index, number in numeric.items():
        for piece in range(splines.size(number.knots)):
            yield Term(f"{number.name}:spline{piece + 1}", (index,), piece, scale=SPLINE_SCALE)


def _distinctly_named(terms: Iterator[Term]) -> Iterator[Term]:
    """A column may be called `intercept`, or `a*b`."""
    taken = {"intercept"}
    for term in terms:
        while term.name in taken:
            term = replace(term, name=f"{term.name}'")
        taken.add(term.name)
        yield term
