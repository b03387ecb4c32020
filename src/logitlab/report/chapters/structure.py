"""The shape of the rows: principal components, outliers and t-SNE."""

from collections.abc import Iterator

import numpy as np

from logitlab.analysis.reduced import Embedding, Images, Projection, Reduced, Rivals
from logitlab.analysis.results import Results
from logitlab.reduction.pca import Components
from logitlab.report.content import Chapter, panel
from logitlab.report.figures import curves, rows
from logitlab.report.wording import count, quoted, score
from logitlab.scoring.scores import known_mean, standard_error

MOST_NAMED_ROWS, READ_COMPONENTS = 150, 3


def summary(reduced: Reduced) -> Iterator[str]:
    """For the findings of a table without labels. It names no row."""
    ratio = reduced.components.ratio
    if len(ratio) < 2:
        yield "There is only one dimension, so there is nothing to reduce."
        return
    yield (
        f"The first two principal components hold {ratio[:2].sum():.1%} of the variance, and it "
        f"takes {reduced.needed} of {len(reduced.names):,} dimensions to reach 90%."
    )
    if reduced.outliers.count:
        yield (
            f"{count(reduced.outliers.count, 'row lies', 'rows lie')} far out on those two "
            "components. Check for mistakes there."
        )


def chapter(results: Results, reduced: Reduced) -> Chapter:
    out, classes, ratio = (
        Chapter("shape", "The shape of the rows"),
        results.prepared.classes,
        reduced.shown_ratio,
    )
    gap = reduced.disagreement
    out.say(
        next(summary(reduced)),
        ""
        if gap is None
        else (
            "The SVD and the covariance's eigenvectors give the same axes, to within "
            f"{max(10 ** np.ceil(np.log10(gap + 1e-300)), 1e-9):g}."
        ),
    )
    out.table(
        "What the components measure, in the training rows",
        ["Component", "Variance", "In words"],
        _readings(reduced.components, reduced),
    )
    numbers = np.arange(1, len(ratio) + 1)
    out.figure(
        "reduce/explained_variance",
        "How much of the variance the components hold.",
        panel(
            curves.lines,
            ("Explained variance", "Component", "Share of the variance"),
            [("together", numbers, ratio.cumsum()), ("each", numbers, ratio)],
            (),
            "y",
            0.0,
        ),
    )
    if reduced.projection:
        _projection(out, reduced, reduced.projection, classes)
    if reduced.embedding:
        _embedding(out, reduced.embedding, classes, results.prepared.train_rows)
    if reduced.images:
        _images(out, reduced.images, classes)
    if reduced.rivals:
        _rivals(out, reduced.rivals, results.unit)
    if reduced.projection:
        _outliers(out, reduced, reduced.projection, classes)
    return out


def _readings(components: Components, reduced: Reduced) -> Iterator[list[str]]:
    for at, axis in enumerate(
        components.axes[: min(reduced.wanted, components.rank, READ_COMPONENTS)]
    ):
        top = [
            term
            for term in np.argsort(-np.abs(axis), kind="stable")[:5].tolist()
            if abs(axis[term]) >= np.abs(axis).max() / 3
        ]
        up, down = (
            quoted(reduced.names[term] for term in top if sign * axis[term] > 0) for sign in (1, -1)
        )
        yield [
            str(at + 1),
            f"{components.ratio[at]:.1%}",
            f"Rises with {up}" + f"; falls with {down}" * bool(down),
        ]


def _axis_names(components: Components) -> list[str]:
    return [f"Component {at + 1} ({components.ratio[at]:.0%})" for at in range(2)]


def _legible(names: list[str]) -> list[str]:
    return names if len(names) <= MOST_NAMED_ROWS else []


def _projection(out: Chapter, reduced: Reduced, shown: Projection, classes: list[str]) -> None:
    components = reduced.components
    cloud = rows.Cloud(
        _axis_names(components), shown.points, shown.label, classes, _legible(shown.names)
    )
    out.figure(
        "reduce/projection",
        f"{len(shown.label):,} training rows on the first two components."
        + " Outliers are ringed." * bool(shown.is_far.any()),
        panel(rows.scatter, "Principal components", cloud, shown.is_far),
    )
    if shown.terms is not None:
        arrows = 2 * components.axes * np.sqrt(components.variance)[:, None]
        out.figure(
            "reduce/axes",
            "The components' axes, two standard deviations long.",
            panel(
                rows.component_axes,
                rows.Cloud(reduced.names, shown.terms, shown.label, classes),
                components.mean + reduced.means,
                arrows,
            ),
        )


def _outliers(out: Chapter, reduced: Reduced, shown: Projection, classes: list[str]) -> None:
    outliers, before, after = reduced.outliers, reduced.components, reduced.outliers.without
    how = (
        f"more than {outliers.limit:.1f} standard deviations from the centre of the first two "
        "components"
    )
    out.heading("Outliers", "outliers")
    if not outliers.count:
        out.say(f"No training row lies {how}.")
        return
    out.say(
        f"{count(outliers.count, 'training row lies', 'training rows lie')} {how}"
        f"{', led by' if outliers.count > len(outliers.leaders) else ':'} "
        f"{quoted(outliers.leaders)}.",
        "Check for mistakes there. Outliers are removed only for the refit here, and stay in every "
        "model.",
    )
    if after and shown.refitted is not None and len(after.ratio) > 1:
        out.say(
            f"Without them, the first two components hold {after.ratio[0]:.1%} and "
            f"{after.ratio[1]:.1%}, against {before.ratio[0]:.1%} and {before.ratio[1]:.1%}."
        )
        out.table(
            "What the components measure, without the outliers",
            ["Component", "Variance", "In words"],
            _readings(after, reduced),
        )
        names = [
            name
            for name, is_far in zip(_legible(shown.names), shown.is_far, strict=False)
            if not is_far
        ]
        cloud = rows.Cloud(
            _axis_names(after), shown.refitted, shown.label[~shown.is_far], classes, names
        )
        out.figure(
            "reduce/outliers",
            "The components refitted without the outliers.",
            panel(rows.scatter, "Without the outliers", cloud),
        )


def _images(out: Chapter, images: Images, classes: list[str]) -> None:
    labels = [classes[label] if classes else "" for label in images.label.tolist()]
    out.figure(
        "reduce/samples",
        "One image of each class.",
        panel(rows.images, "Some rows", images.samples, labels, False),
    )
    names = [f"PC{at + 1}" for at in range(len(images.components))]
    out.figure(
        "reduce/components",
        "The components as images: red pixels raise one, and blue lower it.",
        panel(rows.images, "The components", images.components, names, True),
    )


def _embedding(out: Chapter, embedding: Embedding, classes: list[str], population: int) -> None:
    shown = len(embedding.label)
    if embedding.points is None:
        out.say(
            f"t-SNE was skipped: it has {count(shown, 'row')} to work on, or no variation among "
            "them."
        )
        return
    which = (
        f"A seeded sample of {shown:,} of the {population:,}"
        if shown < population
        else f"All {population:,}"
    )
    lowered = f" (lowered from {embedding.wanted:g} for so few rows)" * (
        embedding.perplexity < embedding.wanted
    )
    out.figure(
        "reduce/tsne",
        f"{which} training rows, at perplexity {embedding.perplexity:.3g}{lowered}. Near points "
        "are alike; the distances between clusters mean little.",
        panel(
            rows.scatter,
            "t-SNE",
            rows.Cloud(
                ["t-SNE 1", "t-SNE 2"],
                embedding.points,
                embedding.label,
                classes,
                _legible(embedding.names),
            ),
        ),
    )


def _rivals(out: Chapter, rivals: Rivals, unit: str) -> None:
    sides = {"k components": rivals.by_components, f"k selected {unit}s": rivals.by_units}
    lines = [(name, known_mean(scores), standard_error(scores)) for name, scores in sides.items()]
    out.figure(
        "reduce/comparison",
        f"At k = {rivals.counts[-1]}, components reach a cross-validated ROC AUC of "
        f"{score(lines[0][1][-1])}, and selected {unit}s {score(lines[1][1][-1])}. Components "
        f"never see the label; selected {unit}s stay readable.",
        panel(curves.score_by_size, f"Components or {unit}s?", "k", rivals.counts, lines, None),
    )
