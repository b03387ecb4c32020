"""Whether the test rows are fit to test on: new to the model, yet like the training rows."""

from typing import Literal

import numpy as np

from logitlab.arrays import Floats, Hashes
from logitlab.blocks import Blocks
from logitlab.dataset.batch import Batch
from logitlab.dataset.copies import CROWDED, beyond_chance, chance_twins
from logitlab.tables.words import Words, hashes

SIEVE = 2**19


def repeated_rows(
    train: Blocks[Batch], sample: Batch, test: Batch, names: list[str], rows: int
) -> int:
    """How many of the `test` rows also stand among the training rows, and not by chance."""

    def row_hashes(batch: Batch, columns: int | None = None) -> Hashes:
        total = batch.label.astype(np.uint64)
        for name in names[:columns]:
            total = total * np.uint64(1_000_003) + hashes(batch.frame[name])
        return total

    tested = row_hashes(test)
    distinct, index = np.unique(tested, return_inverse=True)

    # Most rows are ruled out by their first few columns.
    possible = np.zeros(SIEVE, bool)
    possible[row_hashes(test, 3) % SIEVE] = True

    def seen(batch: Batch) -> Floats:
        theirs = row_hashes(batch[possible[row_hashes(batch, 3) % SIEVE].nonzero()[0]])
        at = np.searchsorted(distinct, theirs).clip(max=len(distinct) - 1)
        return np.bincount(at, distinct[at] == theirs, len(distinct)) * 1.0

    if not len(matched := test[train.sum(seen)[index] > 0]):
        return 0
    values, others = (
        np.array([hashes(side.frame[name]) for name in names]) for side in (matched, sample)
    )
    is_lone = chance_twins(values, others, rows) < CROWDED
    return int(np.count_nonzero(beyond_chance(values, others, rows) & is_lone))


def shifted_columns(train: Batch, test: Batch, names: list[str]) -> list[str]:
    """Columns whose distribution differs between the sides, both clearly and beyond chance."""
    # The Dvoretzky–Kiefer–Wolfowitz bound, with a chance of 1 in 1,000 over all the columns.
    chance = np.sqrt(np.log(2000 * len(names)) / 2 * (1 / len(train) + 1 / len(test)))
    gaps = {name: _gap(train.frame[name], test.frame[name]) for name in names}
    return sorted(
        (name for name in names if gaps[name] > max(chance, 0.1)), key=lambda name: -gaps[name]
    )


def _gap(a: Floats | Words, b: Floats | Words) -> float:
    """The largest difference in the share of one level, or of the values up to some number."""
    ours, theirs = (np.sort(hashes(side) if isinstance(side, Words) else side) for side in (a, b))
    points = np.concatenate([ours, theirs])

    def ahead(side: Literal["left", "right"]) -> Floats:
        return ours.searchsorted(points, side) / len(a) - theirs.searchsorted(points, side) / len(b)

    return float(
        np.abs(ahead("right") - ahead("left") if isinstance(a, Words) else ahead("right")).max()
    )
