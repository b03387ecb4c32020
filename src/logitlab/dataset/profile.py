"""What each input holds, overall and by class, and what looks amiss in it."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from msgspec import Struct, field

from logitlab.arrays import Floats
from logitlab.blocks import Blocks
from logitlab.dataset.batch import Batch
from logitlab.tables.column import Column
from logitlab.tables.words import (
    FEWEST_SHARING,
    Levels,
    Words,
    key,
    merged,
    spelling_matters,
    spellings_by_level,
)

PROFILED, LISTED_LEVELS = 200, 12
CODE = re.compile(r"-?9+[789]?(\.9+)?|-1|-?(8{3,}|7{3,})")  # for a missing value
PUNCTUATION = re.compile(r"[\s.,;:!'’\"\u200b\ufeff]")


class Summary(Struct, frozen=True):
    """Of a sample of the training rows. Arrays begin with all rows, and go on by class."""

    column: Column
    missing: Floats  # shares
    mean: Floats
    sd: Floats
    quantiles: Floats  # (1 + classes, 5): the lowest, the quartiles and the highest
    distinct: int = 0  # levels
    levels: dict[str, Floats] = field(default_factory=dict)  # the commonest, with their rows


class Spellings(Struct, frozen=True):
    """What became of a category's spellings that differ only a little."""

    column: str
    kept_apart: bool  # whether case and zeros were taken to matter
    merged: dict[str, list[str]]  # by level, its other spellings
    lookalikes: dict[str, list[str]]  # by level, rare ones that differ only in punctuation


class WildValue(Struct, frozen=True):
    """A value far from all the others of its column."""

    column: str
    value: float
    rows: int
    is_code: bool  # such as −999, and so no one's own value


@dataclass(frozen=True)
class Extremes:
    """Of each column: minus its lowest and its highest value (columns, 2), and their rows."""

    ends: Floats
    rows: Floats

    @staticmethod
    def of(batches: Blocks[Batch], names: Sequence[str]) -> Extremes:
        def of_batch(batch: Batch) -> Extremes:
            ends, rows = np.zeros((2, len(names), 2))
            for at, values in enumerate(map(batch.numbers, names)):
                low, high = np.fmin.reduce(values), np.fmax.reduce(values)
                ends[at] = -low, high
                rows[at] = np.count_nonzero(values == low), np.count_nonzero(values == high)
            return Extremes(ends, rows)

        return batches.sum(of_batch)

    def by_name(self, names: Sequence[str]) -> dict[str, tuple[float, float]]:
        """The lowest and the highest value."""
        return {
            name: (-low, high) for name, (low, high) in zip(names, self.ends.tolist(), strict=True)
        }

    def __add__(self, other: Extremes) -> Extremes:
        ends = np.fmax(self.ends, other.ends)
        return Extremes(ends, self.rows * (self.ends == ends) + other.rows * (other.ends == ends))


def summarise(column: Column, sample: Batch, classes: int) -> Summary:
    cells = sample.frame[column.name]
    sides = [np.ones(len(sample), bool), *(sample.label == np.arange(classes)[:, None])]
    absent = cells.missing() if isinstance(cells, Words) else np.isnan(cells)
    missing = np.array([absent[side].sum() / max(side.sum(), 1) for side in sides])
    mean, sd = np.full((2, len(sides)), np.nan)
    quantiles = np.full((len(sides), 5), np.nan)
    if not isinstance(cells, Words):
        for at, known in enumerate(cells[side & ~absent] for side in sides):
            if len(known):
                mean[at], quantiles[at] = known.mean(), np.quantile(known, np.linspace(0, 1, 5))
                sd[at] = known.std(ddof=1) if len(known) > 1 else np.nan
        return Summary(column, missing, mean, sd, quantiles)
    counts = cells.counts()
    exact = column.exact or spelling_matters(counts)
    names = [name for name in merged(counts, exact) if name]
    place = cells.index_in(Levels(names, exact))
    rows = np.array([np.bincount(place[side] + 1, minlength=len(names) + 1)[1:] for side in sides])
    levels: dict[str, Floats] = dict(zip(names[:LISTED_LEVELS], rows.T * 1.0, strict=False))
    return Summary(column, missing, mean, sd, quantiles, len(names), levels)


def spellings(column: Column, training: Counter[str], test: Counter[str]) -> Spellings | None:
    """From the rows of each spelling. The training rows alone decide what is merged."""
    matters, counts = spelling_matters(training), training + test
    by_level = spellings_by_level(counts, column.exact or matters)
    others = {
        level: [spelling for spelling in same if spelling != level]
        for level, same in by_level.items()
        if level and len(same) > 1
    }
    rows = {level: sum(map(counts.__getitem__, same)) for level, same in by_level.items() if level}
    lookalikes = _lookalikes(rows)
    if matters or others or lookalikes:
        return Spellings(column.name, matters, others, lookalikes)
    return None


def _lookalikes(rows: dict[str, int]) -> dict[str, list[str]]:
    """`rows` has the commonest level first."""
    by_letters, lookalikes = defaultdict(list), {}
    for level in rows:
        by_letters[PUNCTUATION.sub("", level).lower()].append(level)
    for letters, (usual, *others) in by_letters.items():
        if others and not letters.isdigit():
            rare = [name for name in others if FEWEST_SHARING * rows[name] <= rows[usual]]
            lookalikes[usual] = [name for name in rare if key(name) != key(usual)]
    return {usual: rare for usual, rare in lookalikes.items() if rare}


def wild_value(name: str, sample: Floats, ends: Floats, rows: Floats) -> WildValue | None:
    """`ends` and `rows` are the column's `Extremes`."""
    ordered = np.sort(sample[~np.isnan(sample)])
    distinct = np.concatenate([ordered[:1], ordered[1:][ordered[1:] > ordered[:-1]]])
    for sign, end, count in zip((-1, 1), ends.tolist(), rows.tolist(), strict=True):
        others = (sign * distinct)[::sign]
        rising = np.concatenate([others[others < end], [end]])
        is_code = bool(CODE.fullmatch(f"{sign * end:.15g}"))
        if len(rising) < (3 if is_code and abs(end) >= 97 else 6):
            continue
        # A few more may be wild, at either end.
        few = min(len(rising) // 10, 5)
        below = rising[-2 - few : -1]
        gaps, spans = rising[-1 - few :] - below, below - rising[few]
        is_far = (gaps >= (1 if is_code and (count > 1 or abs(end) > 100) else 30) * spans).any()
        # Such as an age of 99 for many, or an income of −999.
        is_heap = count >= FEWEST_SHARING and abs(end) >= 9 and gaps[-1] >= 0.1 * spans[-1]
        is_heap = is_heap and gaps[-1] >= 2 * (rising[-2] - rising[-3])
        is_only_negative = sign < 0 and end >= 9 and rising[-2] <= 0
        if is_far or (is_code and (is_heap or is_only_negative)):
            return WildValue(name, sign * end, int(count), is_code)
    return None


def most_telling(sample: Batch, names: Sequence[str]) -> list[str]:
    """The two numeric columns with the largest share of their variance between the classes.
    Codes plot badly, and come last."""
    points = np.array([sample.numbers(name) for name in names])
    known = ~np.isnan(points)
    points = np.where(
        known, points, np.nansum(points, 1, keepdims=True) / known.sum(1, keepdims=True).clip(1)
    )
    gaps = points - points.mean(axis=1, keepdims=True)
    sides = sample.label == np.unique(sample.label)[:, None]
    between = sum(gaps[:, side].sum(axis=1) ** 2 / side.sum() for side in sides)
    distinct = 1 + np.count_nonzero(np.diff(np.sort(points, axis=1)), axis=1)
    share = between / (np.square(gaps).sum(axis=1) + 1e-300) * (len(sides) > 1)
    order = np.argsort(-share.round(9) - (distinct > 10) - (distinct > 30), kind="stable")
    return [names[at] for at in (order[:2] if len(names) > 2 else range(2))]
