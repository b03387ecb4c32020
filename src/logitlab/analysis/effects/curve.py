"""A fitted effect, with its standard error, anywhere on its axes."""

from collections.abc import Sequence

import numpy as np

from logitlab.arrays import Floats, Ints
from logitlab.features.axes import Axis
from logitlab.features.mapping import Mapping
from logitlab.logistic.inference import Z_95
from logitlab.model.building import on_grid
from logitlab.scoring.intervals import Interval


class Curve:
    """`terms` are the effect's own, and `covariance` is theirs for each output."""

    def __init__(self, mapping: Mapping, terms: Ints, theta: Floats, covariance: Floats) -> None:
        self._mapping, self._terms, self._covariance = mapping, terms, covariance
        self._weights, self._is_coded = theta[:, 1 + terms], terms[0] >= mapping.dense

    @property
    def axes(self) -> tuple[Axis, ...]:
        axes: tuple[Axis, ...] = self._mapping.bases[self._mapping.owners[self._terms[0]]].axes
        return axes

    def at(self, grids: Sequence[Floats | Ints]) -> tuple[Floats, Floats]:
        """Each is (outputs, points)."""
        if self._is_coded:
            centred = self._weights - (self._weights @ self._mapping.means[self._terms])[:, None]
            return centred[:, grids[0].astype(int)], np.sqrt(
                self._covariance[:, grids[0].astype(int)]
            )
        return self._of(self._columns(grids))

    def between(self, output: int, low: float, high: float) -> Interval:
        ends = [np.array([low, high])]
        if self._is_coded:
            values, errors = self.at(ends)
            value, error = np.diff(values[output])[0], np.hypot(*errors[output])
        else:
            value, error = (side[output, 0] for side in self._of(np.diff(self._columns(ends))))
        return Interval(float(value), float(value - Z_95 * error), float(value + Z_95 * error))

    def _columns(self, grids: Sequence[Floats | Ints]) -> Floats:
        return on_grid(
            self._mapping, self._mapping.owners[self._terms[0]], self._terms, list(grids)
        )

    def _of(self, columns: Floats) -> tuple[Floats, Floats]:
        return self._weights @ columns, np.sqrt(
            ((self._covariance @ columns) * columns).sum(axis=1).clip(0)
        )
