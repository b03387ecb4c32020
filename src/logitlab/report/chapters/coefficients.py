"""What the trained model has learnt: its weights, its curves and its boundary."""

from collections.abc import Sequence

import numpy as np

from logitlab.arrays import Floats, Ints
from logitlab.evaluation.study import Candidate
from logitlab.features.mapping import Mapping
from logitlab.logistic.design import Block
from logitlab.logistic.loss import log_odds
from logitlab.reduction.plane import Effect, Plane
from logitlab.report.figures import curves, rows, terms
from logitlab.report.figures.style import rows_size
from logitlab.report.writer import Writer

SHOWN_TERMS, SHOWN_EFFECTS = 20, 12


def strongest(values: Floats, most: int = SHOWN_TERMS) -> Ints:
    """The terms, on the last axis, with the largest values; none that is zero, if any other is."""
    size = np.abs(values).reshape(-1, values.shape[-1]).max(axis=0)
    return np.argsort(-size, kind="stable")[: np.clip(np.count_nonzero(size), 1, most)]


def of_how_many(shown: int, total: int | np.integer, noun: str = "terms") -> str:
    return f"The {shown} strongest of {total:,} {noun}. " if shown < total else ""


def weights_figure(
    out: Writer, name: str, theta: Floats, mapping: Mapping, classes: list[str]
) -> None:
    weights = theta[:, 1:] * mapping.spreads
    top = strongest(weights)
    names = [mapping.names[at] for at in top]
    caption = of_how_many(len(top), np.count_nonzero(weights.any(axis=0)))
    label = "Log odds per standard deviation of the term"
    if len(theta) == 1:
        caption += f"Bars to the right point to “{classes[1]}”, with the other terms held still."
        out.figure(
            name,
            caption,
            terms.bars,
            names,
            [(label, weights[0, top])],
            "Term",
            True,
            size=rows_size(len(top)),
        )
        return
    shown = weights[:12, top].T
    text = [[f"{value:.1f}".replace("-0.0", "0.0") for value in line] for line in shown]
    caption += f"{label}: red points to the class, and blue away from it."
    shade = shown / (np.abs(shown).max() or 1)
    out.figure(
        name,
        caption,
        terms.heat,
        names,
        classes[:12],
        shade,
        text,
        ("Class", "Term"),
        size=rows_size(len(top)),
    )


def write(
    out: Writer,
    model: Candidate,
    mapping: Mapping,
    classes: list[str],
    effects: list[Effect],
) -> None:
    theta = model.theta[0]
    names = ["intercept", *mapping.names]
    by_class = {"class": np.repeat(classes, len(names))} if len(theta) > 1 else {}
    out.csv(
        "tables/coefficients.csv",
        {
            "term": names * len(theta),
            **by_class,
            "coefficient": mapping.per_unit(theta).ravel(),
            "per_sd": (theta * np.r_[np.nan, mapping.spreads]).ravel(),
        },
    )
    out.heading("What drives the predictions")
    if effects:
        shown = effects[:SHOWN_EFFECTS]
        out.figure(
            "effects",
            of_how_many(len(shown), len(effects), "curves")
            + (f"Log odds of “{classes[1]}”" if len(theta) == 1 else "Log odds of each class")
            + " against the column's median, with the others at their means. The band spans "
            "the folds' fits, and the ticks mark deciles.",
            curves.effects,
            [(each.name, each.values, each.curves, each.deciles) for each in shown],
            classes,
            size=(max(2.7 * min(len(shown), 3), 4.2), 0.4 + 2.2 * -(-len(shown) // 3)),
        )
    # A single piece of a curve means nothing on its own.
    straight = np.array([term.spline is None for term in mapping.terms])
    straight &= ~np.isin(mapping.names, [each.name for each in effects])
    if straight.any():
        weights_figure(out, "coefficients", theta * np.r_[0, straight], mapping, classes)


def boundaries(
    out: Writer,
    name: str,
    plane: Plane,
    classes: list[str],
    titles: Sequence[str],
    thresholds: Sequence[float],
) -> None:
    caption = (
        "The exact decision boundary, with training rows."
        if plane.exact
        else "A slice of the decision boundary through the plane of the inputs' first two "
        "principal components. Rows are projected onto it, so one may seem to be on the wrong side."
    )
    size = (
        (5.6, 4.2)
        if len(titles) == 1
        else (3 * min(len(titles), 3), 0.6 + 3 * -(-len(titles) // 3))
    )
    out.figure(
        name,
        caption,
        rows.boundaries,
        plane.grid,
        plane.probability,
        plane.points,
        plane.label,
        classes,
        plane.names,
        titles,
        thresholds,
        size=size,
    )


def sigmoid(out: Writer, theta: Floats, sample: Block, classes: list[str]) -> None:
    odds, label, names = log_odds(theta @ sample.x), sample.label, classes
    caption = (
        "Training rows on the sigmoid, which turns a score into a probability. Extreme scores "
        "sit at the ends."
    )
    if len(odds) > 1:
        label, names = (
            1 * (odds.argmax(axis=0) == label),
            ["predicted wrongly", "predicted rightly"],
        )
        caption += " The score is that of the predicted class against the rest."
    out.figure(
        "sigmoid", caption, rows.sigmoid_with_rows, odds.max(axis=0), label, names, size=(5.6, 3.2)
    )
