"""Rows that are copies of each other, as oversampling or a careless join leaves them."""

from collections.abc import Sequence

import numpy as np

from logitlab.arrays import Bools, Hashes, Ints, mixed
from logitlab.blocks import Blocks
from logitlab.tables.table import Run
from logitlab.tables.words import hashes

# Fewer copies than this share of every class, or than this number, hardly move a score.
LEAST_SHARE, FEWEST = 0.05, 5
EXAMINED_CELLS = 2_000_000


def beyond_chance(rows: Hashes, others: Hashes, population: int) -> Bools:
    """Whether rows with these values (columns, rows) would next to never agree by chance.

    In a table of a few coded columns, different cases look alike. `others` (columns, more rows)
    gives each value's frequency, and has each of `rows` once.
    """
    log_chance = np.full(rows.shape[1], np.log(population))
    for values, known in zip(rows, np.sort(others, axis=1), strict=True):
        alike = np.searchsorted(known, values, "right") - np.searchsorted(known, values) - 1
        log_chance += np.log(np.maximum(alike, 0.01) / len(known))
    return np.asarray(log_chance < np.log(1e-3))


def copy_groups(
    runs: Blocks[Run], names: Sequence[str], content: Hashes, label: Ints, rows: Ints, folds: int
) -> Hashes | None:
    """A group for each of `rows`, which it shares with its copies; None if copies are rare."""
    content = mixed(content + label.astype(np.uint64))

    def are_many(copies: Ints, of_label: Ints, among: Ints) -> bool:
        by_class, sizes = np.bincount(of_label, copies), np.bincount(of_label, among)
        return bool((by_class >= np.maximum(LEAST_SHARE * sizes, FEWEST)).any())

    rising = np.sort(content)
    if np.count_nonzero(rising[1:] == rising[:-1]) < FEWEST:
        return None
    _, first, index, size = np.unique(content, True, True, True)
    if not are_many(size - 1, label[first], size):
        return None
    # In the order of their hashes, the first different rows are a fair sample.
    examined = np.argsort(first[: max(EXAMINED_CELLS // len(names), 2000)])
    wanted = rows[first[examined]]

    def of_run(run: Run) -> Hashes:
        own = wanted[(wanted >= run.rows.start) & (wanted < run.rows.stop)] - run.rows.start
        return np.array([hashes(run.frame[name])[own] for name in names])

    values = np.hstack(list(runs.map(of_run).each()))
    unlikely = beyond_chance(values, values, len(rows))
    if not are_many((size[examined] - 1) * unlikely, label[first[examined]], size[examined]):
        return None
    # A pattern that would fill much of a fold is a common case, and no copy.
    is_common = size[index] > len(rows) / (2 * folds)
    return np.where(is_common, mixed(rows.astype(np.uint64)), content)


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
