"""reduce-dim: principal components, their outliers, t-SNE, and components against selected
effects."""

import msgspec
import numpy as np
from msgspec import Struct

from logitlab.analysis.files import Files, plain
from logitlab.analysis.mapped import Problem
from logitlab.analysis.selected import Selected
from logitlab.arrays import Bools, Floats, Ints
from logitlab.features.mapping import Mapping
from logitlab.fitting.study import Study
from logitlab.logistic.design import Design
from logitlab.reduction import pca, tsne
from logitlab.reduction.comparison import auc_of_components
from logitlab.reduction.outliers import Outliers, distance, find_outliers, row_names
from logitlab.reduction.pca import Components
from logitlab.settings import Reduce

# Above this, the covariance's eigenvectors take too long for a cross-check.
MOST_CROSS_CHECKED = 1000
SHOWN_ROWS, SHOWN_IMAGES = 2000, 10


class Projection(Struct, frozen=True):
    """Some training rows, on the first two components."""

    points: Floats
    label: Ints
    names: list[str]  # their ids, if the table has them
    is_far: Bools
    refitted: Floats | None  # the others, on the components without the outliers
    terms: Floats | None  # the rows themselves, if there are just two terms


class Embedding(Struct, frozen=True):
    """t-SNE of the sample's first rows."""

    points: Floats | None  # None with too few rows, or no variation
    label: Ints
    names: list[str]
    perplexity: float
    wanted: float


class Rivals(Struct, frozen=True):
    """Held-out ROC AUC (folds, counts) with so many components, and with so many selected units."""

    counts: Ints
    by_components: Floats
    by_units: Floats


class Images(Struct, frozen=True):
    """For a table of pixels."""

    samples: Floats
    label: Ints
    components: Floats


class Reduced(Struct, frozen=True):
    """The shape of the training rows."""

    names: list[str]  # of the terms
    means: Floats
    components: Components
    wanted: int
    disagreement: float | None  # of the SVD and the covariance's eigenvectors
    outliers: Outliers
    projection: Projection | None
    embedding: Embedding | None
    rivals: Rivals | None
    images: Images | None

    @property
    def needed(self) -> int:
        """The components that hold 90% of the variance."""
        return int(np.searchsorted(self.components.ratio.cumsum(), 0.9)) + 1

    @property
    def shown_ratio(self) -> Floats:
        return self.components.ratio[: max(self.wanted, min(self.needed + 5, 60))]

    def files(self) -> Files:
        ratio, shown = self.components.ratio, self.shown_ratio
        variance = {"pc1": ratio[0], "pc2": ratio[1] if len(ratio) > 1 else None}
        axes = self.components.axes[: min(self.wanted, self.components.rank)]
        curve = {
            "component": range(1, len(shown) + 1),
            "ratio": shown.round(8),
            "cumulative": shown.cumsum().round(8),
        }
        return {
            "metrics/reduce.json": plain(
                {"explained_variance": variance, "outliers": self.outliers.count}, 10
            ),
            "tables/loadings.csv": plain(
                {"term": self.names}
                | {f"pc{at}": axis.round(8) for at, axis in enumerate(axes, 1)},
                8,
            ),
            "plots/explained_variance.csv": plain(curve, 8),
        }


def reduce_dimensions(
    problem: Problem, selected: Selected | None, settings: Reduce, image: tuple[int, int] | None
) -> Reduced:
    dataset, mapping = problem.dataset, _space(problem, settings.space)
    prepared, design = dataset.prepared, problem.design_for(mapping)
    components = pca.by_svd(design.blocks)
    gap = None
    if design.terms <= MOST_CROSS_CHECKED:
        gap = pca.disagreement(components, pca.by_covariance(design.blocks), settings.components)
    named = prepared.schema.roles.id and prepared.schema.roles.id.name
    outliers = find_outliers(
        dataset.batches(), mapping, design, components, settings.outlier_distance, named or None
    )
    reduced = Reduced(
        mapping.names,
        mapping.means,
        components,
        settings.components,
        gap,
        outliers,
        None,
        None,
        None,
        None,
    )
    if len(components.variance) < 2:
        return reduced
    sample = dataset.sample[: max(SHOWN_ROWS, settings.tsne_rows)]
    block, names = mapping.block(sample), row_names(sample, named) if named else []
    shown, embedded = block[:SHOWN_ROWS], block[: settings.tsne_rows]
    is_far = distance(components, shown) > outliers.limit
    projection = Projection(
        components.project(shown.x[1:]),
        shown.label,
        names[:SHOWN_ROWS],
        is_far,
        outliers.without.project(shown.x[1:, ~is_far]) if outliers.without else None,
        shown.x[1:] + mapping.means[:, None] if design.terms == 2 else None,
    )
    perplexity, points = tsne.usable_perplexity(settings.perplexity, len(embedded)), None
    if len(embedded) >= tsne.FEWEST_ROWS:
        scores = components.project(embedded.x[1:], tsne.MOST_DIMENSIONS)
        points = tsne.embed(scores, perplexity, prepared.seed) if scores[0].std() else None
    return msgspec.structs.replace(
        reduced,
        projection=projection,
        embedding=Embedding(
            points, embedded.label, names[: len(embedded)], perplexity, settings.perplexity
        ),
        rivals=_rivals(problem, selected, design, components, settings.components)
        if selected
        else None,
        images=_images(problem, mapping, components, image) if image else None,
    )


def _space(problem: Problem, space: str) -> Mapping:
    terms = np.isfinite(problem.structure.penalties[0, : problem.mapping.dense]).nonzero()[0]
    return (
        problem.mapping.only(terms.tolist())
        if space == "terms" and len(terms)
        else problem.mapped.inputs
    )


def _rivals(
    problem: Problem, selected: Selected, design: Design, components: Components, most: int
) -> Rivals | None:
    shared = selected.sizes <= min(most, components.rank)
    if not shared.any():
        return None
    study = Study(design.outline or design, problem.dataset.prepared.folds)
    by_components = auc_of_components(study, components, selected.sizes[shared], selected.lam[0])
    return Rivals(selected.sizes[shared], by_components, selected.gains[:, shared])


def _images(
    problem: Problem, mapping: Mapping, components: Components, shape: tuple[int, int]
) -> Images | None:
    """A pixel that is always blank has no term, and is put back as 0."""
    pixels = problem.dataset.prepared.schema.layout.names[: shape[0] * shape[1]]
    if len(pixels) != shape[0] * shape[1] or not set(mapping.names) <= set(pixels):
        return None

    def whole(values: Floats) -> Floats:
        full = np.zeros((len(values), len(pixels)))
        full[:, [pixels.index(name) for name in mapping.names]] = values
        return full.reshape(-1, *shape)

    sample = problem.dataset.sample
    sample = sample[np.unique(sample.label, return_index=True)[1][:SHOWN_IMAGES]]
    values = np.array([sample.numbers(name) for name in mapping.names]).T
    return Images(whole(values), sample.label, whole(components.axes[:SHOWN_IMAGES]))
