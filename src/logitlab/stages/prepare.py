"""Read, type, split and profile the table."""

from logitlab.analysis.preparation import describe
from logitlab.analysis.workspace import Workspace
from logitlab.dataset.preparing import prepare
from logitlab.settings import Settings
from logitlab.tables.sources import open_source
from logitlab.tables.table import Table


def run(settings: Settings, workspace: Workspace) -> None:
    grid = workspace.given or open_source(
        settings.source, settings.data, settings.dataset, settings.engine.most_cells
    )
    table = Table.of(grid, settings.data, workspace.start_engine())
    workspace.dataset = prepare(
        table, settings.split, settings.seed, workspace.store, workspace.most_cells
    )
    workspace.save(describe(workspace.dataset))
