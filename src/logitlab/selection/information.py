"""Mutual information with the label, in nats: exact for discrete values, else by neighbours."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from logitlab.arrays import Bools, Floats, Ints
from logitlab.blocks import Blocks
from logitlab.dataset.batch import Batch
from logitlab.features.axes import Axis

MOST_DISCRETE = 20
NEIGHBOURS = 3
CACHED_CELLS = 2**15


def entropy(counts: Floats) -> float:
    shares = counts[counts > 0] / counts.sum()
    return float(-shares @ np.log(shares))


def from_counts(table: Floats) -> float:
    return max(entropy(table.sum(axis=0)) + entropy(table.sum(axis=1)) - entropy(table), 0.0)


def _crosstab(codes: Ints, label: Ints, weight: Floats, shape: tuple[int, int]) -> Floats:
    return np.bincount(codes * shape[1] + label, weight, shape[0] * shape[1]).reshape(shape) * 1.0


def by_neighbours(values: Floats, label: Ints, seed: int) -> Floats:
    """Ross's (2014) estimate for each row of `values` (variables, rows).

    In one dimension, neighbours are next to each other once sorted, so no tree is needed.
    """
    counts = np.bincount(label)
    if not (usable := counts[label] > 1).all():
        values, label = values[:, usable], label[usable]
    if not (rows := len(label)):
        return np.zeros(len(values))
    digamma = np.r_[0.0, 0.0, np.cumsum(1 / np.arange(1, rows + 1))]  # less Euler's constant
    near = np.minimum(NEIGHBOURS, counts - 1)
    constant = digamma[rows] + (digamma[near[label]] - digamma[counts[label]]).mean()
    jitter = np.random.default_rng(seed).integers(2**24, size=rows)
    step = max(CACHED_CELLS // rows, 1)

    def crowding(chunk: Floats) -> Floats:
        # As integers, distances are exact, and a jitter in the low bits parts equal values.
        low, span = chunk.min(axis=1, keepdims=True), np.ptp(chunk, axis=1, keepdims=True)
        points = ((chunk - low) * (2.0**59 / np.where(span > 0, span, 1))).astype(np.int64) + jitter
        everyone, total = np.sort(points, axis=1), np.zeros(len(chunk))
        for kind in (counts > 1).nonzero()[0]:
            kin = np.sort(points.compress(label == kind, axis=1), axis=1)
            radius = np.maximum(_kth_distance(kin, int(near[kind])), 1)
            reaches = zip(everyone, kin - radius + 1, kin + radius, strict=True)
            for at, (line, below, above) in enumerate(reaches):
                total[at] += digamma.take(line.searchsorted(above) - line.searchsorted(below)).sum()
        return total / rows

    chunks = Blocks.of(values[start : start + step] for start in range(0, len(values), step))
    nats: Floats = constant - np.concatenate(list(chunks.map(crowding).each()))
    return nats.clip(0.0)


def _kth_distance(rising: Ints, k: int) -> Ints:
    """A point and its k nearest are k + 1 in a row: take the window that reaches least far."""
    best = np.full_like(rising, 2**61)
    windows = rising.shape[1] - k
    first, last = rising[:, :windows], rising[:, k:]
    for place in range(k + 1):
        point, so_far = rising[:, place : place + windows], best[:, place : place + windows]
        np.minimum(so_far, np.maximum(point - first, last - point), out=so_far)
    return best


def _few_values(values: Floats) -> Bools:
    rising = np.sort(np.nan_to_num(values, nan=np.inf), axis=1)
    distinct = 1 + np.count_nonzero(rising[:, 1:] != rising[:, :-1], axis=1)
    return np.asarray(distinct <= np.clip(values.shape[1] / 5, 2, MOST_DISCRETE))


def of_terms(terms: Floats, label: Ints, weight: Floats, seed: int) -> Floats:
    nats, discrete = np.empty(len(terms)), _few_values(terms)
    for at in discrete.nonzero()[0]:
        levels = np.unique(terms[at])
        shape = (len(levels), label.max() + 1)
        nats[at] = from_counts(_crosstab(levels.searchsorted(terms[at]), label, weight, shape))
    if not discrete.all():
        nats[~discrete] = by_neighbours(terms[~discrete], label, seed)
    return nats


class ColumnInformation(Struct, frozen=True):
    """What each column alone says of the label."""

    columns: list[str]
    nats: Floats
    normalized: Floats  # MI / H(label): 1 means that the column gives the label away
    by_chance: Floats  # what a column of noise would get of `normalized`
    exact: Bools


def of_columns(
    batches: Blocks[Batch], sample: Batch, axes: Sequence[Axis], classes: int, seed: int
) -> ColumnInformation:
    """There is one of `axes` for each column. Discrete columns are counted over all of `batches`.
    A missing value is a value."""
    numeric = {at: sample.numbers(axis.column) for at, axis in enumerate(axes) if axis.knots}
    numbers = np.array(list(numeric.values())).reshape(len(numeric), len(sample))
    few = _few_values(numbers)
    levels = {at: np.unique(numeric[at]) for at, is_few in zip(numeric, few, strict=True) if is_few}
    exact = np.array([at in levels or at not in numeric for at in range(len(axes))])

    def crosstab(at: int, batch: Batch) -> Floats:
        if at in levels:
            codes, size = (
                levels[at].searchsorted(batch.numbers(axes[at].column)),
                len(levels[at]) + 1,
            )
        else:
            codes, size = axes[at].values(batch.frame).astype(int), axes[at].slots
        return _crosstab(codes, batch.label, batch.weight, (size, classes))

    by_class, tables = batches.sum(
        lambda batch: (
            np.bincount(batch.label, batch.weight, classes) * 1.0,
            [crosstab(at, batch) for at in exact.nonzero()[0].tolist()],
        )
    )
    nats, chance = np.zeros((2, len(axes)))
    nats[exact] = [from_counts(table) for table in tables]
    chance[exact] = [
        (table.any(axis=1).sum() - 1) * (classes - 1) / 2 / len(sample) for table in tables
    ]
    if len(continuous := numbers[~few]):
        low, high = (f(continuous, axis=1, keepdims=True) for f in (np.nanmin, np.nanmax))
        apart = np.where(np.isnan(continuous), 2 * low - high, continuous)
        nats[~exact] = by_neighbours(apart, sample.label, seed)
    whole = entropy(by_class)
    names = [axis.name if axis.part == "presence" else axis.column for axis in axes]
    return ColumnInformation(names, nats, np.minimum(nats / whole, 1.0), chance / whole, exact)
