"""Names for NumPy array types, and the bit mixing and rounding that all layers share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Hashes = NDArray[np.uint64]


def mixed(state: Hashes) -> Hashes:
    """SplitMix64's mixer: each bit of the result depends on every bit of `state`."""
    for shift, multiplier in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        state = (state ^ (state >> np.uint64(shift))) * np.uint64(multiplier)
    return state ^ (state >> np.uint64(31))


def uniform(keys: Hashes | Ints, seed: int) -> Floats:
    """A number in [0, 1) that follows from the key and the seed alone."""
    state = keys.astype(np.uint64) + np.uint64((seed + 1) * 0x9E3779B97F4A7C15 % 2**64)
    return np.asarray((mixed(state) >> np.uint64(11)) / 2.0**53)


def significant(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}") + 0.0
