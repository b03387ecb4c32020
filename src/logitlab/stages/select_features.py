"""Rank the effects in several ways, and keep as few as cross-validation allows."""

from logitlab.analysis.selected import select_features
from logitlab.analysis.sweep import Swept
from logitlab.analysis.workspace import Workspace
from logitlab.settings import Settings


def run(settings: Settings, workspace: Workspace) -> None:
    if workspace.is_labelled:
        workspace.save(
            select_features(
                workspace.problem, workspace.load(Swept), settings.select, workspace.watch
            )
        )
