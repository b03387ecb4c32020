"""What the training rows say of each column, before any effect is made of it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from msgspec.structs import replace

from logitlab.arrays import Floats
from logitlab.dataset.batch import Batch
from logitlab.dataset.prepared import Dataset
from logitlab.errors import UserError, listing, suggestion
from logitlab.expressions.nodes import DAY
from logitlab.features.axes import Axis, Part
from logitlab.features.knots import Spread, tidy, usual_gap
from logitlab.tables.column import Column
from logitlab.tables.words import FEWEST_SHARING, Levels, in_order, key, merged, spelling_matters

PLAIN_LEVELS = 100
# With more numbers than this, a straight line is given only at its two ends.
MOST_TABULATED = 200


@dataclass(frozen=True)
class Variable:
    """A column, or a part of a date, that varies in the training rows."""

    axis: Axis
    has_gaps: bool = False
    spread: Spread | None = None  # of a number
    rows: Mapping[str, int] = field(default_factory=dict)  # of each level, the commonest first


@dataclass(frozen=True)
class Census:
    """Sums over the training rows, from which either model's variables follow."""

    columns: Sequence[Column]
    declared: Sequence[str]
    sample: Batch
    spellings: dict[str, Counter[str]]  # of each category
    drafts: dict[str, list[tuple[Axis, Spread]]]  # each other column's numbers, for the plain model
    # Of each of those numbers: the weight, that of its gaps, and two moments about its median.
    moments: dict[str, Floats]

    @staticmethod
    def of(dataset: Dataset) -> Census:
        schema, sample = dataset.prepared.schema, dataset.sample
        categories = [column.name for column in schema.inputs if column.kind == "category"]
        drafts = {
            column.name: list(_numbers(column, sample, learned=False))
            for column in schema.inputs
            if column.kind != "category"
        }
        axes = [[axis for axis, _ in numbers] for numbers in drafts.values()]
        spellings, moments = dataset.batches().sum(
            lambda batch: (
                [Counter(batch.words(name).counts()) for name in categories],
                [np.array([_moments(axis, batch) for axis in parts]) for parts in axes],
            )
        )
        for name, sums in zip(drafts, moments, strict=True):
            if not np.isfinite(sums).all():
                raise UserError(
                    f"Column {name!r} has values too large to square. Mend or rescale it."
                )
        return Census(
            schema.inputs,
            schema.declared,
            sample,
            dict(zip(categories, spellings, strict=True)),
            drafts,
            dict(zip(drafts, moments, strict=True)),
        )

    def plain(
        self, scaled: bool, most_levels: int | None, reference: Mapping[str, str]
    ) -> list[Variable]:
        """Numbers whose lines go on without end, and categories with a few levels."""
        chosen, variables = self._references(reference), list[Variable]()
        for column in self.columns:
            if column.name in self.spellings:
                variables += self._category(
                    column, most_levels or PLAIN_LEVELS, chosen.get(column.name)
                )
            else:
                variables += self._straight(column, scaled)
        return self._at_least_one(variables)

    def learned(
        self, outline: Batch, most_levels: int | None, reference: Mapping[str, str]
    ) -> list[Variable]:
        """Numbers that are level beyond nearly all their values, and categories with any number of
        levels."""
        chosen, variables = self._references(reference), list[Variable]()
        for column in self.columns:
            if column.name in self.spellings:
                variables += self._category(column, most_levels or 10**6, chosen.get(column.name))
            else:
                is_known = column.kind == "number" and len(outline) == len(self.sample)
                numbers = self.drafts[column.name] if is_known else _numbers(column, outline, True)
                bounded = [
                    (_bounded(axis, spread), spread)
                    for axis, spread in numbers
                    if len(spread.values) > 1
                ]
                variables += self._with_gaps(column, bounded)
        return self._at_least_one(variables)

    def _at_least_one(self, variables: list[Variable]) -> list[Variable]:
        if not variables:
            names = listing([repr(column.name) for column in self.columns])
            raise UserError(
                f"There is no column to learn from: the training rows are all alike in {names}."
            )
        return variables

    def _references(self, reference: Mapping[str, str]) -> dict[str, str]:
        names = {key(name): name for name in self.spellings}
        for name in reference:
            if key(name) not in names:
                hint = suggestion(name, self.spellings) if names else ""
                raise UserError(f"data.reference names {name!r}, which is no category. {hint}")
        return {names[key(name)]: level for name, level in reference.items()}

    def _straight(self, column: Column, scaled: bool) -> list[Variable]:
        numbers = []
        for (axis, spread), (total, _, first, second) in zip(
            self.drafts[column.name], self.moments[column.name], strict=True
        ):
            sd = float(np.sqrt(max(second / total - (first / total) ** 2, 0.0)))
            if sd <= 1e-14 * abs(axis.fill) or (axis.part and sd < 1e-9):
                continue
            mean = tidy(axis.fill + first / total, sd, 13)
            knots: tuple[float, ...] = (axis.fill, axis.fill + sd)
            if len(spread.values) > 1:
                knots = spread.knots(None if len(self.drafts) <= MOST_TABULATED else 2)
            axis = replace(axis, knots=knots, extends=True)
            if scaled and axis.part != "presence":
                axis = replace(axis, center=mean, scale=tidy(sd, sd, 13))
            numbers.append((axis, spread))
        return self._with_gaps(column, numbers)

    def _with_gaps(self, column: Column, numbers: list[tuple[Axis, Spread]]) -> list[Variable]:
        """A column's last number marks its gaps. One that has only gaps and one value gets just
        that."""
        total, gaps = self.moments[column.name][0, :2]
        has_gaps = bool(0 < gaps < total * (1 - 1e-12))
        if has_gaps and not numbers:
            axis = self.drafts[column.name][0][0]
            return [Variable(replace(axis, knots=(0.0, 1.0), fill=0.0), True)]
        return [
            Variable(axis, has_gaps and at == len(numbers), spread)
            for at, (axis, spread) in enumerate(numbers, 1)
        ]

    def _category(self, column: Column, most: int, reference: str | None) -> list[Variable]:
        spellings = self.spellings[column.name]
        exact = column.exact or spelling_matters(spellings)
        counts = merged(spellings, exact)
        has_gaps = bool(counts.pop("", 0))
        # A rare level teaches little, and its text may be someone's own.
        crowded = len(counts) > min(most, max(10, sum(counts.values()) / 4))
        least = 1 if column.name in self.declared and not crowded else FEWEST_SHARING
        rows = dict([(level, count) for level, count in counts.items() if count >= least][:most])
        levels = in_order(rows)
        if reference is not None:
            if (place := Levels(levels, exact).place(reference)) < 0:
                raise UserError(
                    f"data.reference: {column.name!r} has no level {reference!r} among its "
                    f"{len(levels):,} "
                    f"commonest. {suggestion(reference, levels)}"
                )
            levels.insert(0, levels.pop(place))
        axis = Axis(column.name, levels=tuple(levels), pooled=len(rows) < len(counts), exact=exact)
        varies = counts and len(levels) + axis.pooled + has_gaps > 1
        return [Variable(axis, has_gaps, rows=rows)] if varies else []


def _numbers(column: Column, sample: Batch, learned: bool) -> Iterator[tuple[Axis, Spread]]:
    parts: list[Part | None] = ["presence" if column.kind == "presence" else None]
    if column.kind in ("date", "time"):
        of_date: list[Part | None] = (
            ["year", "season", "weekday"]
            if learned
            else ["year", "season_sin", "season_cos", "weekend"]
        )
        of_time: list[Part | None] = ["hour"] if learned else ["hour_sin", "hour_cos"]
        is_timed = column.kind == "time" or np.nansum(sample.numbers(column.name) % DAY)
        parts = of_date * (column.kind == "date") + of_time * bool(is_timed)
    for part in parts:
        spread = Spread.of(
            np.asarray(Axis(column.name, part).values(sample.frame), float), sample.weight
        )
        yield Axis(column.name, part, fill=spread.median), spread


def _moments(axis: Axis, batch: Batch) -> Floats:
    values, weight = axis.values(batch.frame), batch.weight
    absent = np.isnan(values)
    gap = np.where(absent, 0.0, values - axis.fill)
    with np.errstate(over="ignore"):
        return np.array([weight.sum(), weight @ absent, weight @ gap, weight @ gap**2])


def _bounded(axis: Axis, spread: Spread) -> Axis:
    """A few far values must not stretch a line's scale, nor a common one shrink it."""
    knots = spread.knots()
    width, shares = knots[-1] - knots[0], spread.mass / spread.mass.sum()
    clipped = np.minimum(np.maximum(spread.values, knots[0]), knots[-1])
    sd = float(np.square(clipped - clipped @ shares) @ shares) ** 0.5
    # The knot nearest the median, which may be one row's own value.
    away = np.abs(np.subtract(knots, spread.median)) / usual_gap(knots)
    fill = knots[away.clip(max=1e6).round(6).argmin()]
    return replace(
        axis, knots=knots, center=fill, scale=tidy(max(sd, width / 5), width, 10), fill=fill
    )


def variables_named(variables: Sequence[Variable], names: Sequence[str], setting: str) -> list[int]:
    """The variables of these columns. A part of a date may be named, as `day:weekday`."""
    axes, places = [variable.axis for variable in variables], []
    for name in names:
        alike = [
            at for at, axis in enumerate(axes) if key(name) in (key(axis.column), key(axis.name))
        ]
        exactly = [at for at in alike if name in (axes[at].column, axes[at].name)]
        if not alike:
            hint = suggestion(name, (axis.name for axis in axes))
            raise UserError(f"{setting} names {name!r}, which is no input of the model. {hint}")
        places += exactly or alike
    return places
