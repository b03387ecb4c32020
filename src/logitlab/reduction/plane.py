"""The plane in which a model's decision boundary is drawn."""

import numpy as np
from msgspec import Struct

from logitlab.arrays import Floats, Ints
from logitlab.blocks import Blocks
from logitlab.dataset.batch import Batch
from logitlab.features.axes import Axis
from logitlab.features.mapping import Mapping
from logitlab.logistic.design import DesignRows, centred
from logitlab.logistic.loss import probabilities
from logitlab.reduction.pca import by_svd

SHOWN_ROWS = 1500


class Plane(Struct, frozen=True):
    """Of one or two numbers; or else of the numbers' first two principal components."""

    names: list[str]  # empty for the components
    exact: bool  # whether the model has no other input
    grid: list[Floats]  # along each axis
    points: Floats  # (axes, rows)
    label: Ints
    probability: Floats  # (models, classes, *reversed axes)


def plane(mapping: Mapping, sample: Batch, theta: Floats) -> Plane | None:
    """For the models `theta` (models, outputs, columns). Categories stay at their average, and a
    model without numbers has no plane."""
    owners = np.unique(mapping.owners[theta[..., 1:].any(axis=(0, 1))])
    axes = [axis for basis in owners.tolist() for axis in mapping.bases[basis].axes]
    numbers = {axis.name: axis for axis in reversed(axes) if axis.knots}
    if not numbers:
        return None
    sample = sample[:SHOWN_ROWS]
    in_order = dict.fromkeys(axis.name for axis in axes if axis.knots)
    places = {name: at for at, name in enumerate(in_order)}
    values = np.array([_filled(numbers[name], sample) for name in places])
    origin, spread = values.mean(axis=1), values.std(axis=1) + 1e-300
    ways: Floats
    if len(values) <= 2:
        points, ways, origin = values, np.eye(len(values)), 0 * origin
    else:
        rows = DesignRows(
            centred(values / spread[:, None], origin / spread),
            sample.label,
            sample.weight,
            sample.segment,
        )
        components = by_svd(Blocks.of([rows]))
        points, ways = components.project(rows.x[1:]), components.axes[:2] * spread
    steps = 120 if mapping.dense < 100 else 60 if mapping.dense < 1000 else 30
    margin = np.where(np.ptp(points, axis=1) > 0, 0.05 * np.ptp(points, axis=1), 1.0)
    grid = list(np.linspace(points.min(axis=1) - margin, points.max(axis=1) + margin, steps).T)
    inputs = ways.T @ np.array(np.meshgrid(*grid)).reshape(len(grid), -1) + origin[:, None]
    x = mapping.expand(
        lambda axis: inputs[places[axis.name]] if axis.name in places else None, inputs.shape[1]
    )
    average = theta[..., 1:] @ (mapping.means - mapping.centers)
    surface = probabilities(theta[..., : len(x)] @ x + average[..., None])
    surface = surface.reshape(*surface.shape[:2], *[steps] * len(grid)).astype(np.float32)
    is_exact = len(values) <= 2 and all(axis.knots for axis in axes)
    return Plane(
        list(places) if len(values) <= 2 else [], is_exact, grid, points, sample.label, surface
    )


def _filled(axis: Axis, sample: Batch) -> Floats:
    values = axis.values(sample.frame)
    filled = np.where(np.isnan(values), axis.fill, values)
    return filled if axis.extends else filled.clip(axis.knots[0], axis.knots[-1])
