"""Principal components, their outliers, t-SNE, and components against selected terms."""

from dataclasses import replace

from logitlab.arrays import Floats, Ints
from logitlab.logistic.design import Design
from logitlab.reduction import pca, tsne
from logitlab.reduction.comparison import auc_of_components
from logitlab.reduction.outliers import find_outliers
from logitlab.report.chapters import structure
from logitlab.report.writer import Writer
from logitlab.settings import Settings
from logitlab.stages.workspace import Choice, Workspace

# Above this, the covariance's eigenvectors take too long for a cross-check.
MOST_CROSS_CHECKED = 1000


def run(settings: Settings, workspace: Workspace, out: Writer) -> None:
    own, prepared, mapping = settings.reduce, workspace.store.prepared, workspace.mapping
    if own.space == "inputs":
        mapping = mapping.unexpanded()
    design = workspace.design if mapping == workspace.mapping else workspace.design_of(mapping)
    components = pca.by_svd(design.blocks)
    gap = None
    if design.terms <= MOST_CROSS_CHECKED:
        gap = pca.disagreement(components, pca.by_covariance(design.blocks), own.components)
    outliers = find_outliers(design, components, own.outlier_distance, mapping.standardised)
    structure.components(
        out, components, outliers, mapping, own.components, gap, leading=not prepared.classes
    )
    if len(components.variance) < 2:
        return

    sample, named = workspace.sample[: structure.SHOWN_ROWS], prepared.schema.roles.id
    names = (
        sample.words(named.name).strings().to_pylist()
        if named
        else [f"row {row + 1}" for row in sample.row]
    )
    shown = structure.Shown(mapping.block(sample), prepared.classes, names, bool(named))
    if shape := settings.source.image:
        structure.pictures(
            out, components, shown, mapping, prepared.schema.names[: shape[0] * shape[1]], shape
        )
    structure.projection(out, components, outliers, shown, mapping)
    if prepared.classes:
        _compare(settings, workspace, out, design, components)

    rows = workspace.sample[: own.tsne_rows]
    perplexity, points = tsne.usable_perplexity(own.perplexity, len(rows)), None
    if len(rows) >= tsne.FEWEST_ROWS:
        scores = components.project(mapping.block(rows).x[1:], tsne.MOST_DIMENSIONS)
        points = tsne.embed(scores, perplexity, prepared.seed) if scores[0].std() else None
    structure.embedding(
        out, points, rows.label, prepared.classes, prepared.train_rows, perplexity, own.perplexity
    )


def _compare(
    settings: Settings,
    workspace: Workspace,
    out: Writer,
    design: Design,
    components: pca.Components,
) -> None:
    sizes, by_terms = workspace.load(tuple[Ints, Floats], "selected/curve")
    shared = sizes <= min(settings.reduce.components, components.rank)
    study = replace(workspace.study(settings.train), design=design)
    lam = workspace.load(Choice, "selected/model").lam[0]
    by_components = auc_of_components(study, components, sizes[shared], lam)
    structure.comparison(
        out, sizes[shared], by_components, by_terms[:, shared], settings.reduce.components
    )
