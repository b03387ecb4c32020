"""How the shipped model was fitted: its terms, its boundary, the sigmoid and the solver."""

from collections.abc import Sequence

import numpy as np

from logitlab.analysis.results import Results
from logitlab.analysis.shipped import Shipped
from logitlab.analysis.training import Trained
from logitlab.arrays import Floats
from logitlab.features.mapping import Mapping
from logitlab.logistic.loss import log_odds
from logitlab.reduction.plane import Plane
from logitlab.report.content import Chapter, panel
from logitlab.report.figures import curves, lists, rows
from logitlab.report.findings.checks import stand_in
from logitlab.report.wording import count, of_how_many, quoted

MOST_TERMS, MOST_CLASSES = 12, 10


def chapter(results: Results, trained: Trained, shipped: Shipped) -> Chapter:
    assert results.mapped
    out, model, structure = Chapter("fit", "The fit"), shipped.model, results.mapped.structure
    used = {axis.column for effect in model.effects for axis in effect.axes}
    unused = [
        name
        for name in dict.fromkeys(axis.column for axis in results.mapped.axes)
        if name not in used
    ]
    pooled = [name for name, axis in model.axes.items() if axis.pooled]
    penalty = {0.0: "ridge", 1.0: "lasso"}.get(
        model.l1_ratio, f"elastic-net (l1_ratio {model.l1_ratio:g})"
    )
    out.say(
        f"The {model.kind} model has an intercept and "
        f"{count(shipped.contender.size, results.unit)}, made from {count(len(used), 'column')}.",
        "Each effect's shape and penalty were learned from the training rows, and λ = "
        f"{model.lam:g} multiplies those penalties."
        if structure.is_learned
        else f"It is the {penalty} fit at λ = {model.lam:g}.",
        f"It has no use for {quoted(unused, 8)}." * bool(unused),
        f"Missing values of {quoted(model.training.gaps)} are marked, and may have an effect of "
        "their own." * bool(model.training.gaps),
        f"The rare levels of {quoted(pooled)} are pooled as (other)." * bool(pooled),
        stand_in(results) if trained.stands_in and model.kind == "trained" else "",
    )
    if shipped.plane:
        boundaries(
            out,
            "train/boundary",
            shipped.plane,
            model.classes,
            ["The decision boundary"],
            [model.thresholds],
        )
    if not structure.is_learned:
        coefficients(
            out,
            "train/coefficients",
            "Coefficients",
            shipped.contender.candidate.theta[0],
            structure.mapping,
            model.classes,
        )
    _sigmoid(out, shipped)
    _convergence(out, trained)
    return out


def boundaries(
    out: Chapter,
    file: str,
    plane: Plane,
    classes: list[str],
    titles: Sequence[str],
    thresholds: Sequence[Floats],
) -> None:
    caption = "The exact decision boundary, with training rows."
    if not plane.exact:
        where = (
            "with the categories at their average"
            if plane.names
            else "in the plane of the numbers' first two principal components"
        )
        caption = (
            f"A slice of the decision boundary, {where}. Training rows are projected onto it, so "
            "one may seem to be on the wrong side."
        )
    cloud = rows.Cloud(
        [*(plane.names or ["Component 1", "Component 2"]), "Probability"],
        plane.points,
        plane.label,
        classes,
    )
    models = zip(titles, plane.probability, thresholds, strict=True)
    out.figure(
        file,
        caption,
        *(
            panel(rows.boundary, title, cloud, plane.grid, surface, least)
            for title, surface, least in models
        ),
    )


def coefficients(
    out: Chapter, file: str, title: str, theta: Floats, mapping: Mapping, classes: list[str]
) -> None:
    """Of the plain model. A single term of a learned effect means nothing on its own."""
    weights = theta[:, 1:] * mapping.spreads * mapping.standalone
    size = np.abs(weights).max(axis=0)
    top = np.argsort(-size, kind="stable")[: min(np.count_nonzero(size), MOST_TERMS)]
    if not len(top):
        return
    names, caption = (
        [mapping.names[at] for at in top.tolist()],
        of_how_many(len(top), int(size.astype(bool).sum()), "term"),
    )
    if len(theta) == 1:
        caption += f"Bars to the right point to “{classes[1]}”, with the other terms held equal."
        chart = panel(
            lists.bars,
            title,
            "Log odds per standard deviation",
            names,
            weights[0, top],
            (),
            True,
        )
    else:
        caption += (
            "Log odds per standard deviation: red points to the class, and blue away from it."
        )
        shown = weights[:MOST_CLASSES, top].T
        chart = panel(
            lists.cells,
            title,
            ("Class", ""),
            names,
            classes[:MOST_CLASSES],
            shown / (np.abs(shown).max() or 1),
            [],
        )
    out.figure(file, caption, chart)


def _sigmoid(out: Chapter, shipped: Shipped) -> None:
    (raw, label), names = shipped.shown, shipped.model.classes
    caption = (
        "Training rows on the sigmoid, which turns a score into a probability. Extreme scores sit "
        "at the ends."
    )
    if len(raw) > 1:
        label, names = 1 * (raw.argmax(axis=0) == label), ["predicted wrongly", "predicted rightly"]
        caption += " The score is that of the predicted class against the rest."
    out.figure(
        "train/sigmoid", caption, panel(rows.on_sigmoid, log_odds(raw).max(axis=0), label, names)
    )


def _convergence(out: Chapter, trained: Trained) -> None:
    history = np.array(trained.history)
    out.figure(
        "train/convergence",
        f"For the trained model, {trained.solver} "
        f"{'converged' if trained.converged else 'stopped short'} at J = {trained.objective:.7g}."
        + " scikit-learn shows only the start and the end."
        * (trained.solver == "sklearn"),
        panel(
            curves.lines,
            ("The solver's steps", "Step", "Objective J"),
            [("", np.arange(len(history)), history)],
        ),
    )
