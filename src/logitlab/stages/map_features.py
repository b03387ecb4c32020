"""Find the model's effects and their terms, for all training rows and for each fold."""

from logitlab.analysis.mapped import map_features
from logitlab.analysis.workspace import Workspace
from logitlab.settings import Settings


def run(settings: Settings, workspace: Workspace) -> None:
    workspace.save(
        map_features(
            workspace.dataset, settings.features, settings.data.reference, settings.select.keep
        )
    )
