"""The shape of the rows: principal components, outliers and t-SNE."""

from dataclasses import dataclass

import numpy as np

from logitlab.arrays import Floats, Ints
from logitlab.evaluation.scores import known_mean, standard_error
from logitlab.features.mapping import Mapping
from logitlab.logistic.design import Block
from logitlab.reduction.outliers import Outliers, distance
from logitlab.reduction.pca import Components
from logitlab.report.figures import curves, rows
from logitlab.report.wording import count, quoted, score
from logitlab.report.writer import Writer

SHOWN_ROWS, MOST_NAMED_ROWS = 2000, 150


@dataclass(frozen=True)
class Shown:
    """The rows that the figures show."""

    block: Block
    classes: list[str]
    names: list[str]  # their ids, or their numbers
    has_ids: bool


def components(
    out: Writer,
    found: Components,
    outliers: Outliers,
    mapping: Mapping,
    most: int,
    gap: float | None,
    leading: bool,
) -> None:
    ratio = found.ratio
    out.metrics(
        {
            "explained_variance": {"pc1": ratio[0], "pc2": ratio[1] if len(ratio) > 1 else None},
            "outliers": outliers.count,
        }
    )
    listed = min(most, found.rank)
    out.csv(
        "tables/loadings.csv",
        {"term": mapping.names, **{f"pc{at + 1}": found.axes[at].round(8) for at in range(listed)}},
    )
    reaching = int(np.searchsorted(ratio.cumsum(), 0.9)) + 1
    shown = ratio[: max(most, min(reaching + 5, 60))]
    out.csv(
        "plots/explained_variance.csv",
        {
            "component": range(1, len(shown) + 1),
            "ratio": shown.round(8),
            "cumulative": shown.cumsum().round(8),
        },
    )
    tell = out.finding if leading else out.say
    tell(
        f"The first two principal components hold {ratio[:2].sum():.1%} of the variance, and "
        f"it takes {reaching} of {len(mapping.terms):,} dimensions to reach 90%."
        if len(ratio) > 1
        else "There is only one dimension, so there is nothing to reduce."
    )
    if gap is not None:
        out.say(
            "The SVD and the covariance's eigenvectors give the same axes, to within "
            f"{max(10 ** np.ceil(np.log10(gap + 1e-300)), 1e-9):g}."
        )
    out.figure(
        "explained_variance",
        "How much of the variance the components hold.",
        curves.explained_variance,
        shown,
        size=(5.6, 3.2),
    )
    out.table(
        "What the components measure" + (", with the outliers" if outliers.without else ""),
        ["Component", "Variance", "In words"],
        _readings(found, mapping, listed),
    )


def _readings(found: Components, mapping: Mapping, most: int) -> list[list[str]]:
    readings = []
    for at, axis in enumerate(found.axes[: min(most, 3)]):
        top = [
            term
            for term in np.argsort(-np.abs(axis), kind="stable")[:5]
            if abs(axis[term]) >= np.abs(axis).max() / 3
        ]
        up, down = (
            quoted(mapping.names[term] for term in top if sign * axis[term] > 0) for sign in (1, -1)
        )
        readings.append(
            [
                str(at + 1),
                f"{found.ratio[at]:.1%}",
                f"Rises with {up}" + (f"; falls with {down}" if down else ""),
            ]
        )
    return readings


def projection(
    out: Writer, found: Components, outliers: Outliers, shown: Shown, mapping: Mapping
) -> None:
    block, classes = shown.block, shown.classes
    points, far = found.project(block.x[1:]), distance(found, block) > outliers.limit
    names = np.array(shown.names if shown.has_ids and len(far) <= MOST_NAMED_ROWS else [], object)
    whole = (points, block.label, list(names), far, found.ratio[:2])
    caption = f"{len(far):,} training rows on the first two components." + (
        " Outliers are ringed." if far.any() else ""
    )
    out.figure("projection", caption, rows.projections, [("", *whole)], classes, size=(6.4, 4.8))
    if len(mapping.terms) == 2:
        arrows = 2 * found.axes * np.sqrt(found.variance)[:, None]
        own = (
            block.x[1:] + mapping.means[:, None],
            block.label,
            classes,
            mapping.names,
            found.mean + mapping.means,
        )
        out.figure(
            "axes",
            "The components' axes, two standard deviations long.",
            rows.component_axes,
            *own,
            arrows,
            size=(5.6, 4.4),
        )
    out.heading("Outliers")
    how = f"more than {outliers.limit:.1f} standard deviations from the centre of that plane"
    if not outliers.count:
        out.say(f"No row lies {how}.")
        return
    farthest = np.argsort(-distance(found, block))[: far.sum()]
    out.say(
        f"Found {how}: {count(outliers.count, 'row')}"
        + (f", led by {quoted(shown.names[at] for at in farthest)}" if far.any() else "")
        + ".",
        "Check for mistakes in them. They are removed only for the refit here, and stay in "
        "every model.",
    )
    if after := outliers.without:
        out.say(
            f"Without them, the first two components hold {after.ratio[0]:.1%} and "
            f"{after.ratio[1]:.1%}, against {found.ratio[0]:.1%} and {found.ratio[1]:.1%}."
        )
        rest = (
            after.project(block.x[1:, ~far]),
            block.label[~far],
            list(names[~far]) if len(names) else [],
            far[~far],
            after.ratio[:2],
        )
        out.figure(
            "outliers",
            "The components refitted without the outliers.",
            rows.projections,
            [("Before", *whole), ("After", *rest)],
            classes,
            size=(9, 4.4),
        )
        out.table(
            "What the components measure, without the outliers",
            ["Component", "Variance", "In words"],
            _readings(after, mapping, 3),
            folded=not shown.has_ids,
        )


def pictures(
    out: Writer,
    found: Components,
    shown: Shown,
    mapping: Mapping,
    pixels: list[str],
    shape: tuple[int, int],
) -> None:
    """A pixel that is always blank has no term, and is put back as 0."""
    if len(pixels) != shape[0] * shape[1] or not set(mapping.names) <= set(pixels):
        return
    places = [pixels.index(name) for name in mapping.names]

    def whole(values: Floats) -> Floats:
        full = np.zeros((len(values), len(pixels)))
        full[:, places] = values
        return full.reshape(-1, *shape)

    block, (offset, unit) = shown.block, mapping.units()
    first = np.unique(block.label, return_index=True)[1][:10]
    samples = whole((block.x[1:, first].T + mapping.means) * unit + offset)
    titles = [shown.classes[each] if shown.classes else "" for each in block.label[first]]
    out.figure(
        "samples", "One image of each class.", rows.images, samples, titles, False, size=(6.4, 3.2)
    )
    axes = whole(found.axes[:10])
    out.figure(
        "components",
        "The components as images: red pixels raise one, and blue lower it.",
        rows.images,
        axes,
        [f"PC{at + 1}" for at in range(len(axes))],
        True,
        size=(6.4, 3.2),
    )


def embedding(
    out: Writer,
    points: Floats | None,
    label: Ints,
    classes: list[str],
    population: int,
    perplexity: float,
    wanted: float,
) -> None:
    out.heading("t-SNE")
    if points is None:
        out.say(
            f"t-SNE was skipped: it has {count(len(label), 'row')} to work on, or no "
            "variation among them."
        )
        return
    which = (
        f"A seeded sample of {len(label):,} of the {population:,} training rows"
        if len(label) < population
        else f"All {population:,} training rows"
    )
    lowered = f" (lowered from {wanted:g} for so few rows)" if perplexity < wanted else ""
    caption = (
        f"{which}, at perplexity {perplexity:.3g}{lowered}. Near points are alike; the distances "
        "between clusters mean little."
    )
    out.figure(
        "tsne",
        caption,
        rows.scatter,
        points,
        label,
        classes,
        ["t-SNE 1", "t-SNE 2"],
        size=(5.6, 4.6),
    )


def comparison(
    out: Writer, counts: Ints, by_components: Floats, by_terms: Floats, wanted: int
) -> None:
    out.heading("Components or selected terms?")
    lines = [
        (name, known_mean(each), standard_error(each))
        for name, each in (("k components", by_components), ("k selected terms", by_terms))
    ]
    out.say(
        f"With {count(int(counts[-1]), 'input')} to the classifier, components reach a "
        f"cross-validated ROC AUC of {score(lines[0][1][-1])}, and selected terms "
        f"{score(lines[1][1][-1])}.",
        (f"That is all the table has, of the {wanted} asked for." if counts[-1] < wanted else ""),
    )
    out.figure(
        "comparison",
        "Components never see the label; selected terms stay readable.",
        curves.score_by_size,
        counts,
        lines,
        None,
        "k",
        size=(5.6, 3.3),
    )
