"""Smooth curves that a plain ridge penalty keeps smooth.

Each term rises from 0 to 1 over a few knots: it is the sum of the cubic B-splines from there on.
A ridge on these is a penalty on the differences of neighbouring B-spline coefficients, as in a
P-spline, so a larger λ flattens the curve towards the column's straight line.
"""

import numpy as np

from logitlab.arrays import Floats

FEWEST_VALUES = 6


def place_knots(values: Floats, weight: Floats) -> tuple[float, ...]:
    """At quantiles, more of them for more rows; no value that most rows share takes them all."""
    distinct, index = np.unique(values, return_inverse=True)
    if len(distinct) < FEWEST_VALUES:
        return ()
    mass = np.bincount(index, weight)
    count = int(np.clip(np.sqrt(mass.sum()) / 5, 3, 32))
    mass = np.minimum(mass, np.sort(mass)[-min(count, len(mass)) :].min() * 2)
    at = np.searchsorted(mass.cumsum() / mass.sum(), np.arange(1, count) / count - 1e-9)
    # Between values, so that the model's file holds no row's own.
    between = (distinct[:-1] + distinct[1:]) / 2
    return tuple(between[np.unique(np.r_[0, at, len(between)].clip(max=len(between) - 1))].tolist())


def size(knots: tuple[float, ...]) -> int:
    return len(knots) + 1 if knots else 0


def basis(values: Floats, knots: tuple[float, ...]) -> Floats:
    """(size, rows). The curve is level beyond the knots."""
    from scipy.interpolate import BSpline

    padded = np.r_[[knots[0]] * 3, knots, [knots[-1]] * 3]
    from_there_on = np.tri(size(knots) + 1)[:, 1:]
    return np.asarray(BSpline(padded, from_there_on, 3)(np.clip(values, knots[0], knots[-1])).T)
