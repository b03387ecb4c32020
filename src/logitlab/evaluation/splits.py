"""Which rows are held out, and when.

Each row belongs to one part. `TEST` is the test split; the others are the pieces that the folds
are made of.
"""

from dataclasses import dataclass

import numpy as np

from logitlab.arrays import Bools, Floats, Hashes, Ints

TEST = -1


@dataclass(frozen=True)
class Folds:
    train: Bools  # (folds, parts)
    held: Bools

    @staticmethod
    def of(count: int, by_time: bool = False) -> "Folds":
        if by_time:
            return Folds(np.tri(count, count + 1, dtype=bool), np.eye(count, count + 1, 1, bool))
        return Folds(~np.eye(count, dtype=bool), np.eye(count, dtype=bool))

    def __len__(self) -> int:
        return len(self.train)

    @property
    def whole_and_train(self) -> Bools:
        """The parts of the fit to all training rows, then of each fold's."""
        return np.vstack([np.ones_like(self.train[0]), self.train])

    def inside(self, fold: int, totals: Floats) -> "Folds":
        """The other folds, cut down to this one's training rows; each must keep every class."""
        train, held = self.train & self.train[fold], self.held & self.train[fold]
        usable = held.any(axis=1) & (train @ totals > 0).all(axis=1)
        return Folds(train[usable], held[usable])


def stratified_test(label: Ints, size: float, seed: int) -> Bools:
    random, test = np.random.default_rng(seed), np.zeros(len(label), bool)
    counts = np.bincount(label)
    # Rounding the running total keeps both each class's share and the overall one.
    taken = np.diff(np.ceil(np.r_[0, counts.cumsum()] * size - 1e-9)).astype(int)
    for each, (count, take) in enumerate(zip(counts, taken, strict=True)):
        sides = np.zeros(count, bool)
        sides[:take] = True
        random.shuffle(sides)
        test[label == each] = sides
    return test


def stratified_folds(label: Ints, count: int, seed: int) -> Ints:
    """The folds of scikit-learn's shuffled `StratifiedKFold`, without its second of start-up."""
    random, fold = np.random.RandomState(seed), np.empty(len(label), np.int8)
    counts, dealt = np.bincount(label), 0
    for each in sorted(counts.nonzero()[0], key=lambda each: int(np.argmax(label == each))):
        shares = (counts[each] - (np.arange(count) - dealt) % count + count - 1) // count
        folds = np.arange(count, dtype=np.int8).repeat(shares)
        random.shuffle(folds)
        fold[label == each] = folds
        dealt += int(counts[each])
    return fold


def group_order(label: Ints, group: Hashes, seed: int, by_size: bool) -> Ints:
    """Each row's group's place in a queue, so that dealing the groups out in turn stratifies."""
    groups, index, size = np.unique(group, return_inverse=True, return_counts=True)
    mix = np.round(np.bincount(index, label) / size, 1)
    order = np.lexsort([uniform(groups, seed), -size * by_size, mix])
    return np.asarray(np.argsort(order)[index])


def grouped_test(label: Ints, group: Hashes, size: float, seed: int) -> Bools:
    place = group_order(label, group, seed, by_size=False)
    return np.asarray(np.round((place + 1) * size) > np.round(place * size))


def grouped_folds(label: Ints, group: Hashes, count: int, seed: int) -> Ints:
    # Back and forth, so that no fold always gets the larger group.
    turn = group_order(label, group, seed, by_size=True) % (2 * count)
    return np.minimum(turn, 2 * count - 1 - turn)


def latest(time: Floats, size: float) -> Bools:
    """The last rows. Rows of one moment stay together, here and in `periods`."""
    if not size:
        return np.zeros(len(time), bool)
    return np.asarray(time >= np.sort(time)[min(int(len(time) * (1 - size) + 1e-9), len(time) - 1)])


def periods(time: Floats, count: int) -> Ints:
    starts = np.sort(time)[
        len(time) - len(time) // count * np.arange(count - 1, 0, -1) - (len(time) < count)
    ]
    return np.searchsorted(starts, time, side="right")


def uniform(keys: Hashes, seed: int) -> Floats:
    """A number in [0, 1) that follows from the key and the seed alone (SplitMix64's mixer)."""
    state = keys + np.uint64((seed + 1) * 0x9E3779B97F4A7C15 % 2**64)
    for shift, multiplier in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        state = (state ^ (state >> np.uint64(shift))) * np.uint64(multiplier)
    return np.asarray(((state ^ (state >> np.uint64(31))) >> np.uint64(11)) / 2.0**53)
