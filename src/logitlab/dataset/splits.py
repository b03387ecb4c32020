"""Which rows are held out, and when.

Each row belongs to one segment. `TEST` is the test split; those from 0 on make up the folds.
"""

from dataclasses import dataclass

import numpy as np

from logitlab.arrays import Bools, Floats, Hashes, Ints, uniform

TEST = -1
UNUSED = -2  # no label, a weight of 0, or not admitted by data.where


@dataclass(frozen=True)
class Folds:
    """The segments that each fold trains on, and is scored on."""

    train: Bools  # (folds, segments)
    held: Bools

    @staticmethod
    def of(count: int, by_time: bool = False) -> Folds:
        if by_time:
            return Folds(np.tri(count, count + 1, dtype=bool), np.eye(count, count + 1, 1, bool))
        return Folds(~np.eye(count, dtype=bool), np.eye(count, dtype=bool))

    def __len__(self) -> int:
        return len(self.train)

    @property
    def whole_and_train(self) -> Bools:
        """The segments of the fit to all training rows, then of each fold's."""
        return np.vstack([np.ones_like(self.train[0]), self.train])

    def inside(self, fold: int, totals: Floats) -> Folds:
        """The other folds, cut down to this one's training rows; each must keep every class."""
        train, held = self.train & self.train[fold], self.held & self.train[fold]
        usable = held.any(axis=1) & (train @ totals > 0).all(axis=1)
        return Folds(train[usable], held[usable])


def stratified_test(label: Ints, size: float, seed: int) -> Bools:
    random, test = np.random.default_rng(seed), np.zeros(len(label), bool)
    counts = np.bincount(label)
    # Rounding the running total keeps both each class's share and the overall one.
    taken = np.diff(np.ceil(np.r_[0, counts.cumsum()] * size - 1e-9)).astype(int)
    for kind, (count, take) in enumerate(zip(counts, taken, strict=True)):
        sides = np.zeros(count, bool)
        sides[:take] = True
        random.shuffle(sides)
        test[label == kind] = sides
    return test


def stratified_folds(label: Ints, count: int, seed: int) -> Ints:
    """The folds of scikit-learn's shuffled `StratifiedKFold`, without its second of start-up."""
    random, fold = np.random.RandomState(seed), np.empty(len(label), np.int8)
    counts, dealt = np.bincount(label), 0
    for kind in sorted(counts.nonzero()[0], key=lambda kind: int(np.argmax(label == kind))):
        shares = (counts[kind] - (np.arange(count) - dealt) % count + count - 1) // count
        folds = np.arange(count, dtype=np.int8).repeat(shares)
        random.shuffle(folds)
        fold[label == kind] = folds
        dealt += int(counts[kind])
    return fold


def group_order(label: Ints, group: Hashes, seed: int, by_size: bool) -> Ints:
    """Each row's group's place in a queue, so that dealing the groups out in turn stratifies."""
    groups, index, size = np.unique(group, return_inverse=True, return_counts=True)
    mix = np.round(np.bincount(index, label) / size, 1)
    order = np.lexsort([uniform(groups, seed), -size * by_size, mix])
    return np.asarray(np.argsort(order)[index])


def grouped_test(label: Ints, group: Hashes, size: float, seed: int) -> Bools:
    place = group_order(label, group, seed, by_size=False)
    # A group that is most of the table would leave too little to train on.
    is_minor = np.bincount(place)[place] <= max(size, 0.5) * len(place)
    return np.asarray((np.round((place + 1) * size) > np.round(place * size)) & is_minor)


def grouped_folds(label: Ints, group: Hashes, count: int, seed: int) -> Ints:
    # Back and forth, so that no fold always gets the larger group.
    turn = group_order(label, group, seed, by_size=True) % (2 * count)
    return np.minimum(turn, 2 * count - 1 - turn)


def class_positions(label: Ints, group: Hashes, seed: int) -> Floats:
    """Where each row's group stands among those of its class, from 0 to 1. Cutting these up
    stratifies the groups, and a few more or fewer of them move hardly any other."""
    groups, first, index = np.unique(group, True, True)
    of_group = label[first]
    counts = np.bincount(of_group)
    place = np.argsort(np.lexsort([uniform(groups, seed), of_group]))
    within = place - (counts.cumsum() - counts)[of_group]
    return np.asarray(((within + 0.5) / counts[of_group])[index])


def latest(time: Floats, size: float) -> Bools:
    """The last rows. Rows of one moment stay together, here and in `periods`."""
    if not size:
        return np.zeros(len(time), bool)
    return np.asarray(time >= np.sort(time)[min(int(len(time) * (1 - size) + 1e-9), len(time) - 1)])


def periods(time: Floats, count: int) -> Ints:
    """Those of scikit-learn's `TimeSeriesSplit`, unless a crowded moment would leave one empty."""
    rows = len(time)
    starts = np.sort(time)[rows - rows // count * np.arange(count - 1, 0, -1) - (rows < count)]
    period = np.searchsorted(starts, time, side="right")
    if np.bincount(period, minlength=count).all():
        return period
    _, moment, sizes = np.unique(time, return_inverse=True, return_counts=True)
    if len(sizes) < count:
        return period
    # No moment counts for more than one period, and the other rows share the rest evenly.
    rest = rows - np.r_[0, np.sort(sizes)[:-count:-1].cumsum()]
    width = (rest / np.arange(count, 0, -1)).min()
    ends = np.minimum(sizes, width).cumsum() / width
    return np.asarray(np.ceil(ends - 1e-9).astype(int)[moment] - 1)
