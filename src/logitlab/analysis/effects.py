"""The shipped model's effects with their 95% bands, and what the rows themselves say beside
them."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, Literal

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from logitlab.analysis.files import by_columns
from logitlab.analysis.mapped import Problem
from logitlab.analysis.packing import terms_of
from logitlab.arrays import Floats, Ints, significant
from logitlab.dataset.batch import Batch
from logitlab.features.axes import Axis
from logitlab.features.basis import Kind
from logitlab.features.knots import Spread
from logitlab.features.mapping import Mapping
from logitlab.logistic.inference import Z_95
from logitlab.logistic.objective import Objective
from logitlab.logistic.posterior import posterior
from logitlab.model import Model
from logitlab.model.building import on_grid
from logitlab.scoring.intervals import Interval
from logitlab.scoring.scores import positives

# So many of the most important effects are set beside the rows.
EXAMINED, OVERLAP_ROWS = 36, 2000
RATE_BINS, HISTOGRAM_BINS, PRODUCT_KNOTS = 10, 20, 5
# A sentence speaks of the values between these shares of the rows, and of levels as common.
USUAL = 0.05


class Evidence(Struct, frozen=True):
    """The training rows along one axis: at each level, or in each range of a number."""

    value: Floats  # a level's slot, or a range's mean; NaN for the missing values
    share: Floats
    rate: Floats  # (outputs, points): of the class that each output speaks for
    edges: Floats  # of a number's `histogram`; both are empty for a category
    histogram: Floats  # shares of the rows

    @property
    def base(self) -> Floats:
        """(outputs,): the log odds of all rows."""
        return _log_odds(self.rate @ self.share)

    @property
    def log_odds(self) -> Floats:
        """The rates against all rows'. NaN where a rate of 0 or 1 has no place on that scale."""
        return _log_odds(self.rate) - self.base[:, None]


def _log_odds(rate: Floats) -> Floats:
    rate = np.where((rate > 0) & (rate < 1 - 1e-12), rate, np.nan)
    return np.asarray(np.log(rate / (1 - rate)))


class Contrast(Struct, frozen=True):
    """An effect at its highest against its lowest, among usual values."""

    output: int
    low: float  # a number, or a level's slot
    high: float
    log_odds: Interval
    shape: Literal["rises", "falls", "peaks", "dips", "levels"]


class View(Struct, frozen=True):
    """One effect, at the slots that training rows have."""

    name: str
    kind: Kind
    importance: float
    axes: tuple[Axis, ...]
    slots: list[Ints]  # on each axis
    log_odds: Floats  # (outputs, *slots); empty for a product of three columns or more
    error: Floats
    evidence: list[Evidence]  # on each axis, if the effect was examined
    contrast: Contrast | None = None
    # If it goes against the plain rate: the effect that overlaps it most, or "" if none does.
    against: str | None = None

    @property
    def band(self) -> Floats:
        """(3, outputs, *slots): the log odds, and the ends of their 95% band."""
        return self.log_odds + np.multiply.outer([0, -Z_95, Z_95], self.error)


def view_effects(
    problem: Problem, model: Model, objective: Objective, theta: Floats
) -> tuple[list[View], float]:
    """In the model's order; and the degrees of freedom that the penalty leaves."""
    mapping, dataset = problem.mapping, problem.dataset
    used = [own for own in terms_of(problem.structure, theta) if len(own)]
    known = posterior(objective, theta, [1 + own for own in used], dataset.prepared.errors)
    places = {_key(mapping.bases[mapping.owners[own[0]]].axes): at for at, own in enumerate(used)}
    sample, views = dataset.sample, []
    for rank, effect in enumerate(model.effects):
        terms, covariance = (own[places[_key(effect.axes)]] for own in (used, known.covariances))
        axes = mapping.bases[mapping.owners[terms[0]]].axes
        slots = [
            _filled(axis, model, len(axes) > 1 and bool(effect.products or axis.extends))
            for axis in axes
        ]
        view = View(
            effect.name,
            effect.kind,
            effect.importance or 0.0,
            axes,
            slots,
            np.zeros(0),
            np.zeros(0),
            [],
        )
        if len(axes) <= 2:
            curve = _Curve(mapping, terms, theta, covariance)
            values, errors = curve.at(
                [axis.grid[own] for axis, own in zip(axes, slots, strict=True)]
            )
            shape = (len(theta), *map(len, slots))
            view = replace(view, log_odds=values.reshape(shape), error=errors.reshape(shape))
            if rank < EXAMINED:
                view = replace(
                    view, evidence=[_evidence(axis, sample, len(theta)) for axis in axes]
                )
                view = replace(
                    view, contrast=_contrast(view, curve, sample) if len(axes) == 1 else None
                )
        views.append(view)
    return list(_with_reversals(views, model, sample)), known.freedom


def _key(axes: Sequence[Axis]) -> tuple[object, ...]:
    return tuple((axis.column, axis.part) for axis in axes)


def _filled(axis: Axis, model: Model, coarse: bool) -> Ints:
    known = np.arange(len(axis.knots) or len(axis.levels) + axis.pooled)
    if coarse and axis.knots:
        known = np.unique(np.linspace(0, len(known) - 1, PRODUCT_KNOTS).round().astype(int))
    return np.r_[known, np.full(int(axis.column in model.training.gaps), axis.slots - 1)]


class _Curve:
    """An effect, and its standard error, anywhere on its axes."""

    def __init__(self, mapping: Mapping, terms: Ints, theta: Floats, covariance: Floats) -> None:
        self._mapping, self._terms, self._covariance = mapping, terms, covariance
        self._weights, self._is_coded = theta[:, 1 + terms], terms[0] >= mapping.dense

    def at(self, grids: list[Floats | Ints]) -> tuple[Floats, Floats]:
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
            value, error = (own[output, 0] for own in self._of(np.diff(self._columns(ends))))
        return Interval(float(value), float(value - Z_95 * error), float(value + Z_95 * error))

    def _columns(self, grids: list[Any]) -> Floats:
        return on_grid(self._mapping, self._mapping.owners[self._terms[0]], self._terms, grids)

    def _of(self, columns: Floats) -> tuple[Floats, Floats]:
        return self._weights @ columns, np.sqrt(
            ((self._covariance @ columns) * columns).sum(axis=1).clip(0)
        )


def _evidence(axis: Axis, sample: Batch, outputs: int) -> Evidence:
    values, weight = axis.values(sample.frame) * 1.0, sample.weight / sample.weight.sum()
    edges, histogram = np.zeros((2, 0))
    if axis.knots:
        absent, values = np.isnan(values), values.clip(axis.knots[0], axis.knots[-1])
        spread = Spread.of(values, sample.weight)
        cuts = spread.edges(RATE_BINS)
        group = np.where(absent, len(cuts) + 1, np.searchsorted(cuts, values))
        edges = np.unique(np.r_[axis.knots[0], spread.edges(HISTOGRAM_BINS), axis.knots[-1]])
        histogram = np.histogram(values[~absent], edges, weights=weight[~absent])[0]
    else:
        group = values.astype(int)
    share = np.bincount(group, weight)
    (filled,) = share.nonzero()
    measures = (values, *positives(outputs, sample.label))
    means = (
        np.array([np.bincount(group, weight * measure)[filled] for measure in measures])
        / share[filled]
    )
    return Evidence(
        means[0] if axis.knots else filled * 1.0, share[filled], means[1:], edges, histogram
    )


def _contrast(view: View, curve: _Curve, sample: Batch) -> Contrast | None:
    (axis,), (evidence,) = view.axes, view.evidence
    points = evidence.value[
        evidence.share
        >= min(USUAL, np.sort(evidence.share)[-2:][0], 0.2 / len(evidence.share) ** 0.5)
    ]
    if axis.knots:
        points = _usual_values(
            axis, Spread.of(np.asarray(axis.values(sample.frame), float), sample.weight)
        )
    if len(points) < 2:
        return None
    values = curve.at([points])[0]
    output = int(np.ptp(values, axis=1).round(9).argmax())
    own, spread = values[output].round(9), np.ptp(values[output])
    if spread < 1e-9:
        return None
    shape: Any = "levels"
    low, high = own.argmin(), own.argmax()
    if axis.knots:
        # A turn counts once it takes back a quarter of the whole change.
        above, below = own.max() - own[[0, -1]].max(), own[[0, -1]].min() - own.min()
        shape = "rises" if own[-1] > own[0] else "falls"
        if max(above, below) > spread / 4:
            shape = "peaks" if above > below else "dips"
        else:
            low, high = (0, len(own) - 1) if shape == "rises" else (len(own) - 1, 0)
    return Contrast(
        output,
        float(points[low]),
        float(points[high]),
        curve.between(output, points[low], points[high]),
        shape,
    )


def _usual_values(axis: Axis, spread: Spread) -> Floats:
    """Round numbers near the knots, without the rarest at either end unless nothing else is
    left."""
    knots = np.array(axis.knots)
    low, high = spread.values[spread.reaching(np.array([USUAL, 1 - USUAL]))]
    inside = knots[(knots >= low) & (knots <= high)]
    if len(inside) < 2:
        inside = knots
    step = 10 ** np.floor(np.log10(np.ptp(inside)) - 1)
    rounded = np.unique([significant(own, 12) for own in (inside / step).round() * step])
    is_whole = not (spread.values % 1).any()
    return np.unique(rounded.round()) if is_whole and np.ptp(rounded.round()) else rounded


def _with_reversals(views: list[View], model: Model, sample: Batch) -> Iterator[View]:
    """An effect goes against the plain rate if rows that it raises are clearly less often
    positive."""
    top, outputs = replace(model, effects=model.effects[:EXAMINED]), len(model.intercept)
    weight = sample.weight / sample.weight.sum()
    hits = positives(outputs, sample.label) * 1.0
    hits -= (hits @ weight)[:, None]
    leanings, shares = [], []
    for own in top.contributions(sample.frame):
        own = own - (own @ weight)[:, None]
        agreement = (own * hits).sum(axis=0) * weight
        leanings.append(agreement.sum() / (np.linalg.norm(agreement) + 1e-300))
        shares.append(
            own[:, :OVERLAP_ROWS].ravel() / (np.linalg.norm(own[:, :OVERLAP_ROWS]) + 1e-300)
        )
    for rank, view in enumerate(views):
        if rank < len(leanings) and leanings[rank] < -Z_95 and len(view.axes) == 1:
            overlaps = np.array(shares) @ shares[rank]
            weighted = overlaps * [own.importance for own in views[: len(shares)]]
            partner = int(weighted.argmin())
            view = replace(view, against=views[partner].name if overlaps[partner] < -0.1 else "")
        yield view


def as_tables(views: Sequence[View], classes: list[str]) -> dict[str, dict[str, list[Any]]]:
    rows = []
    for view in views:
        labels = [
            [labels[slot] for slot in own.tolist()]
            for labels, own in zip((axis.labels for axis in view.axes), view.slots, strict=True)
        ]
        for output, own in enumerate(view.band.swapaxes(0, 1)):
            cells = zip(
                product(*labels), (own.reshape(3, -1).T.round(4) + 0.0).tolist(), strict=True
            )
            rows += [
                (view.name, *(*at, None)[:2], *numbers, classes[output]) for at, numbers in cells
            ]
    header = ("effect", "value", "value_2", "log_odds", "low", "high", "class")
    ranked = [(view.name, view.kind, view.importance) for view in views]
    return {
        "tables/effects.csv": by_columns(header if len(classes) > 2 else header[:-1], rows),
        "tables/importance.csv": by_columns(("effect", "kind", "importance"), ranked),
    }
