"""Rows that are copies of each other, as oversampling or a careless join leaves them."""

from collections.abc import Sequence

import numpy as np

from logitlab.arrays import Bools, Floats, Hashes, Ints, mixed
from logitlab.blocks import Blocks
from logitlab.tables.table import Run
from logitlab.tables.words import hashes

# Fewer copies than this share of every class, or than this number, hardly move a score.
LEAST_SHARE, FEWEST = 0.05, 5
# Where a row has so many twins by chance, on average, rows that look alike are different cases.
CROWDED = 0.15
EXAMINED_CELLS = 2_000_000


def beyond_chance(rows: Hashes, others: Hashes, population: int) -> Bools:
    """Whether rows with these values (columns, rows) would next to never agree by chance.

    In a table of a few coded columns, different cases look alike. `others` (columns, more rows)
    gives each value's frequency, and has each of `rows` once.
    """
    log_chance = np.full(rows.shape[1], np.log(population))
    for values, known in zip(rows, others, strict=True):
        log_chance += np.log(np.maximum(_others_alike(values, known), 0.01) / len(known))
    return np.asarray(log_chance < np.log(1e-3))


def _others_alike(values: Hashes, known: Hashes) -> Ints:
    rising = np.sort(known)
    return np.asarray(
        np.searchsorted(rising, values, "right") - np.searchsorted(rising, values) - 1
    )


def originals(
    runs: Blocks[Run], names: Sequence[str], content: Hashes, label: Ints, rows: Ints, folds: int
) -> Ints | None:
    """For each of `rows`, the first of them with the same inputs; None if copies are rare.

    `content` is a hash of the inputs. Rows with the same inputs make up a pattern.
    """
    rising = np.sort(content)
    if np.count_nonzero(rising[1:] == rising[:-1]) < FEWEST:
        return None
    _, first, pattern, size = np.unique(content, True, True, True)
    is_pure = np.bincount(pattern, label != label[first][pattern]) == 0
    if not _are_many((size - 1) * is_pure, size, label[first]):
        return None
    # In the order of their hashes, the first patterns are a fair sample.
    sample = np.argsort(first[: max(EXAMINED_CELLS // len(names), 2000)])
    values = _values(runs, names, rows[first[sample]])
    repeats = (size[sample] - 1) * beyond_chance(values, values, len(rows))
    if (
        not _are_many(repeats * is_pure[sample], size[sample], label[first[sample]])
        or _labels_vary(repeats, is_pure[sample], np.bincount(label) / len(label))
        or chance_twins(values, values, len(first)).mean() > CROWDED
    ):
        return None
    # A pattern that would fill much of a fold is a common case, and no copy.
    return np.where(size[pattern] > len(rows) / (2 * folds), rows, rows[first[pattern]])


def _values(runs: Blocks[Run], names: Sequence[str], rows: Ints) -> Hashes:
    """(columns, rows), for rising `rows`."""

    def of_run(run: Run) -> Hashes:
        within = rows[(rows >= run.rows.start) & (rows < run.rows.stop)] - run.rows.start
        return np.array([hashes(run.frame[name])[within] for name in names])

    return np.hstack(list(runs.map(of_run).each()))


def _are_many(copies: Ints, size: Ints, label: Ints) -> bool:
    """Whether some class has enough of them to matter. Each argument is by pattern."""
    by_class, class_rows = np.bincount(label, copies), np.bincount(label, size)
    return bool((by_class >= np.maximum(LEAST_SHARE * class_rows, FEWEST)).any())


def _labels_vary(repeats: Ints, is_pure: Bools, shares: Floats) -> bool:
    """Copies agree in their labels. Different buyers of one product, say, often do not."""
    repeated = repeats > 0
    by_chance = 1 - (shares[:, None] ** (repeats[repeated] + 1)).sum(axis=0)
    return bool(np.count_nonzero(~is_pure[repeated]) > 0.2 * by_chance.sum())


def chance_twins(rows: Hashes, others: Hashes, population: int) -> Floats:
    """The twins that each of `rows` can expect, going by the patterns of `others` that differ from
    it in one column only. Unlike `beyond_chance`, this holds for columns that depend on each other.
    """
    salt = np.arange(len(rows), dtype=np.uint64)[:, None]
    ours, theirs = mixed(rows + salt), mixed(others + salt)
    whole, distinct = np.unique(theirs.sum(axis=0), return_index=True)
    total, expected = ours.sum(axis=0), np.zeros(rows.shape[1])
    for values, known in zip(ours, theirs[:, distinct], strict=True):
        neighbours = _others_alike(total - values, whole - known).clip(0) / others.shape[1]
        share = _others_alike(values, known) / len(known)
        expected = np.maximum(expected, neighbours * population * share)
    return np.asarray(expected.clip(max=1))


def linked(a: Hashes, b: Hashes) -> Hashes:
    """The smallest groups that split neither `a`'s nor `b`'s, each under the least of its `a`."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    (names, left), right = np.unique(a, return_inverse=True), np.unique(b, return_inverse=True)[1]
    size = len(names) + right.max() + 1
    links = coo_array((np.ones(len(a)), (left, len(names) + right)), (size, size))
    component = connected_components(links, directed=False)[1][: len(names)]
    _, first, index = np.unique(component, True, True)
    return np.asarray(names[first][index][left])
