"""Set the listed λ side by side, and find the best by cross-validation."""

from logitlab.analysis.sweep import sweep_lambda
from logitlab.analysis.workspace import Workspace
from logitlab.settings import Settings


def run(settings: Settings, workspace: Workspace) -> None:
    if workspace.is_labelled:
        workspace.save(
            sweep_lambda(workspace.problem, settings.sweep, settings.train, workspace.watch)
        )
