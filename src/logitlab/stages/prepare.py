"""Read, type, split and profile the table."""

import subprocess
from pathlib import Path
from shutil import which

from logitlab.errors import UserError
from logitlab.evaluation.overlap import repeated_rows, shifted_columns
from logitlab.evaluation.prepared import prepare
from logitlab.report import alarms
from logitlab.report.chapters import data
from logitlab.report.writer import Writer
from logitlab.settings import Settings
from logitlab.stages.workspace import Workspace
from logitlab.tables.sources import open_source
from logitlab.tables.table import Table


def run(settings: Settings, workspace: Workspace, out: Writer) -> None:
    engine = workspace.engine
    most_cells = settings.engine.most_cells
    grid = open_source(settings.source, settings.data, settings.dataset, most_cells)
    if workspace.root != workspace.made:
        _refuse_unless_ignored(Path(settings.data.path))
    table = Table.of(grid, settings.data, engine)
    store = prepare(table, settings.split, settings.seed, workspace.made / "data/prepared", engine)
    data.write(out, store, workspace.sample, settings.source)
    if len(test := store.sample(test=True)):
        names = [column.name for column in store.prepared.schema.inputs]
        repeated = repeated_rows(
            store.batches(), workspace.sample, test, names, store.prepared.train_rows
        )
        shifted = shifted_columns(workspace.sample[: 5 * len(test) + 1000], test, names)
        out.alarms([alarms.repeats(repeated, len(test)), alarms.shift(shifted)])


def _refuse_unless_ignored(path: Path) -> None:
    """`dvc exp run` commits any dependency that Git neither tracks nor ignores."""
    command = [
        "git",
        "--literal-pathspecs",
        "ls-files",
        "--others",
        "--exclude-standard",
        "--",
        str(path),
    ]
    listed = subprocess.run(command, capture_output=True, text=True).stdout if which("git") else ""
    if any(not name.endswith((".dvc", ".gitignore", ".md")) for name in listed.splitlines()):
        raise UserError(
            f"Git does not ignore {path}, so an experiment would commit its rows. Move it to "
            "data/raw/, or put it under DVC with `dvc add`."
        )
