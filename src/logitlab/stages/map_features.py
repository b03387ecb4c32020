"""Fit the mapping from columns to named terms."""

from logitlab.features.fitting import check_size, fit_encodings, fit_terms
from logitlab.report.chapters import terms
from logitlab.report.writer import Writer
from logitlab.settings import Settings
from logitlab.stages.workspace import Workspace


def run(settings: Settings, workspace: Workspace, out: Writer) -> None:
    prepared, features = workspace.store.prepared, settings.features
    batches = workspace.store.batches()
    encodings = fit_encodings(
        batches, workspace.sample, prepared.schema.inputs, features, settings.data.reference
    )
    outputs = len(prepared.classes) if len(prepared.classes) > 2 else 1
    most_cells = settings.engine.most_cells
    check_size(encodings, features.degree, prepared.train_rows, outputs, most_cells)
    mapping = fit_terms(batches, encodings, features)
    workspace.save(mapping, "features/mapping")
    terms.write(out, mapping, prepared, features)
