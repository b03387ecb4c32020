"""Compare the three models, ship one, and write the page."""

from logitlab.analysis.mapped import Mapped
from logitlab.analysis.preparation import Preparation
from logitlab.analysis.reduced import Reduced
from logitlab.analysis.results import Results
from logitlab.analysis.selected import Selected
from logitlab.analysis.shipped import held_out_predictions, ship
from logitlab.analysis.sweep import Swept
from logitlab.analysis.training import Trained
from logitlab.analysis.workspace import Workspace
from logitlab.report.model_page import model_page
from logitlab.report.publishing import Publication
from logitlab.settings import Settings


def run(settings: Settings, workspace: Workspace) -> None:
    load = workspace.load
    load(Mapped), load(Reduced)
    if workspace.is_labelled:
        earlier = load(Preparation), load(Trained), load(Swept), load(Selected)
        look_ahead(settings, workspace)
        shipped = ship(
            workspace.problem, *earlier, settings.train, settings.report, settings.diff.min_change
        )
        workspace.save(shipped)
        workspace.predictions = held_out_predictions(workspace.problem, shipped)
    page = model_page(Results.so_far(workspace, settings.source))
    workspace.summary = page.text()
    workspace.save(Publication(page, workspace.crew))


def look_ahead(settings: Settings, workspace: Workspace) -> None:
    """The figures of the stages so far can be drawn while the rest is computed."""
    workspace.crew.begin(model_page(Results.so_far(workspace, settings.source)).drawings)
