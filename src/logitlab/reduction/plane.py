"""The plane in which a model's decision boundary is drawn, and the curves of single columns."""

from dataclasses import dataclass

import numpy as np

from logitlab.arrays import Floats, Ints
from logitlab.blocks import Blocks
from logitlab.features.mapping import Mapping
from logitlab.logistic.design import Block, centred
from logitlab.logistic.loss import log_odds, probabilities
from logitlab.reduction.pca import by_svd
from logitlab.tables.batch import Batch

SHOWN_ROWS = 1500


@dataclass(frozen=True)
class Plane:
    exact: bool  # with one or two inputs; otherwise a slice, with the rows projected onto it
    names: list[str]
    grid: list[Floats]  # along each axis
    points: Floats  # (axes, rows)
    label: Ints
    probability: Floats  # (models, classes, *reversed axes)


def plane(mapping: Mapping, sample: Batch, theta: Floats) -> Plane:
    """For the models `theta` (models, outputs, columns)."""
    sample = sample[:SHOWN_ROWS]
    inputs = mapping.encode(sample.frame)
    if exact := len(inputs) <= 2:
        names = [each.name for each in mapping.inputs]
        offset, unit = mapping.unexpanded().units()
        points: Floats = inputs * unit[:, None] + offset[:, None]
        axes: Floats = np.diag(1 / unit)
        origin: Floats = -offset / unit
    else:
        block = Block(
            centred(inputs, np.zeros(len(inputs))), sample.label, sample.weight, sample.part
        )
        components = by_svd(Blocks.of([block]))
        names = ["First principal component", "Second principal component"]
        points, axes, origin = components.project(inputs), components.axes[:2], components.mean
    steps = 150 if len(mapping.terms) < 100 else 70 if len(mapping.terms) < 1000 else 40
    margin = np.where(np.ptp(points, axis=1) > 0, 0.05 * np.ptp(points, axis=1), 1.0)
    grid = list(np.linspace(points.min(axis=1) - margin, points.max(axis=1) + margin, steps).T)
    mesh = np.array(np.meshgrid(*grid)).reshape(len(grid), -1)
    runs = (axes.T @ mesh[:, run] + origin[:, None] for run in mapping.runs(mesh.shape[1]))
    surface = probabilities(np.concatenate([mapping.raw(theta, each) for each in runs], axis=-1))
    return Plane(
        exact,
        names,
        grid,
        points,
        sample.label,
        surface.reshape(*surface.shape[:2], *[steps] * len(grid)),
    )


@dataclass(frozen=True)
class Effect:
    name: str
    values: Floats  # in the column's own units
    curves: Floats  # (fits, outputs, values): log odds, relative to the column's median
    deciles: Floats


def effects(mapping: Mapping, sample: Batch, theta: Floats) -> list[Effect]:
    """Each column with a spline, the others held at their means; the strongest first."""
    inputs = mapping.encode(sample[:SHOWN_ROWS].frame)
    found = []
    for index, each in enumerate(mapping.inputs):
        if not ((number := each.number) and number.knots):
            continue
        deciles = np.quantile(inputs[index], np.linspace(0.1, 0.9, 9))
        # Even steps between the knots follow the curve wherever it can bend.
        line = np.interp(
            np.linspace(0, len(number.knots) - 1, 160), range(len(number.knots)), number.knots
        )
        varied = np.repeat(inputs.mean(axis=1)[:, None], len(line) + 1, axis=1)
        varied[index] = np.r_[deciles[4], line]
        odds = log_odds(mapping.raw(theta, varied))
        own = (line * number.scale + number.center, deciles * number.scale + number.center)
        found.append(Effect(each.name, own[0], odds[..., 1:] - odds[..., :1], own[1]))
    return sorted(found, key=lambda effect: -float(effect.curves[0].std(axis=-1).mean()))
