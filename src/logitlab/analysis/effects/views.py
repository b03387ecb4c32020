"""Each effect as the page and `effects.csv` show it."""

from collections.abc import Iterator, Sequence
from itertools import product, zip_longest
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from logitlab.analysis.effects.contrast import Contrast, contrast_of
from logitlab.analysis.effects.curve import Curve
from logitlab.analysis.effects.evidence import Evidence, Overlap, evidence_of, overlaps
from logitlab.analysis.files import by_columns
from logitlab.analysis.mapped import Problem
from logitlab.analysis.packing import terms_of
from logitlab.arrays import Floats, Ints
from logitlab.features.axes import Axis
from logitlab.features.basis import Kind
from logitlab.logistic.inference import Z_95
from logitlab.logistic.objective import Objective
from logitlab.logistic.posterior import posterior
from logitlab.model import Model
from logitlab.model.effect import Effect

# So many of the most important effects are set beside the rows.
EXAMINED = 36
PRODUCT_KNOTS = 5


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
    overlap: Overlap = Overlap()

    @property
    def band(self) -> Floats:
        """(3, outputs, *slots): the log odds, and the ends of their 95% band."""
        return np.array([self.log_odds + side * Z_95 * self.error for side in (0, -1, 1)])


def view_effects(
    problem: Problem, model: Model, objective: Objective, theta: Floats
) -> tuple[list[View], float]:
    """In the model's order; and the degrees of freedom that the penalty leaves."""
    mapping, sample = problem.mapping, problem.dataset.sample
    used = [terms for terms in terms_of(problem.structure, theta) if len(terms)]
    errors, is_learned = problem.dataset.prepared.errors, problem.structure.is_learned
    known = posterior(objective, theta, [1 + terms for terms in used], errors, is_learned)
    curves = (
        Curve(mapping, terms, theta, covariance)
        for terms, covariance in zip(used, known.covariances, strict=True)
    )
    by_axes = {_key(curve.axes): curve for curve in curves}
    examined = list(overlaps(model, sample, EXAMINED))
    views = []
    for effect, overlap in zip_longest(model.effects, examined):
        curve = by_axes[_key(effect.axes)]
        view = _view(effect, curve, model)
        if overlap and len(view.axes) <= 2:
            evidence = [evidence_of(axis, sample, len(theta)) for axis in view.axes]
            contrast = (
                contrast_of(view.axes[0], curve, evidence[0], sample)
                if len(evidence) == 1
                else None
            )
            view = replace(view, evidence=evidence, contrast=contrast, overlap=overlap)
        views.append(view)
    return views, known.freedom


def _key(axes: Sequence[Axis]) -> tuple[object, ...]:
    return tuple((axis.column, axis.part) for axis in axes)


def _view(effect: Effect, curve: Curve, model: Model) -> View:
    axes = curve.axes
    slots = [
        _filled(axis, model, coarse=len(axes) > 1 and bool(effect.products or axis.extends))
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
    if len(axes) > 2:
        return view
    points = [axis.grid[filled] for axis, filled in zip(axes, slots, strict=True)]
    log_odds, error = (values.reshape(-1, *map(len, slots)) for values in curve.at(points))
    return replace(view, log_odds=log_odds, error=error)


def _filled(axis: Axis, model: Model, coarse: bool) -> Ints:
    known = np.arange(len(axis.knots) or len(axis.levels) + axis.pooled)
    if coarse and axis.knots:
        known = np.unique(np.linspace(0, len(known) - 1, PRODUCT_KNOTS).round().astype(int))
    return np.append(known, axis.slots - 1) if axis.column in model.training.gaps else known


def as_tables(views: Sequence[View], classes: list[str]) -> dict[str, dict[str, list[Any]]]:
    header = ("effect", "value", "value_2", "log_odds", "low", "high", "class")
    rows = [row for view in views for row in _rows(view, classes)]
    ranked = [(view.name, view.kind, view.importance) for view in views]
    return {
        "tables/effects.csv": by_columns(header if len(classes) > 2 else header[:-1], rows),
        "tables/importance.csv": by_columns(("effect", "kind", "importance"), ranked),
    }


def _rows(view: View, classes: list[str]) -> Iterator[tuple[Any, ...]]:
    labels = [
        np.array(axis.labels, object)[slots].tolist()
        for axis, slots in zip(view.axes, view.slots, strict=True)
    ]
    for output, band in enumerate(view.band.swapaxes(0, 1) if len(view.axes) <= 2 else ()):
        numbers = (band.reshape(3, -1).T.round(4) + 0.0).tolist()
        for values, cells in zip(product(*labels), numbers, strict=True):
            yield (view.name, *(*values, None)[:2], *cells, classes[output])
