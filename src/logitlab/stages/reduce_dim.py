"""Principal components, their outliers, t-SNE, and components against selected effects."""

from logitlab.analysis.reduced import reduce_dimensions
from logitlab.analysis.selected import Selected
from logitlab.analysis.workspace import Workspace
from logitlab.settings import Settings


def run(settings: Settings, workspace: Workspace) -> None:
    selected = workspace.load(Selected) if workspace.is_labelled else None
    workspace.save(
        reduce_dimensions(workspace.problem, selected, settings.reduce, settings.source.image)
    )
