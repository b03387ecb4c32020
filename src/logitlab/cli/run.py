"""`logitlab run`."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from logitlab.errors import UserError
from logitlab.runner import pipeline
from logitlab.runner.project import STAGES, Project
from logitlab.settings import overrides


def changes_from(arguments: Namespace) -> dict[str, Any]:
    table = {"dataset": "custom", "data.path": arguments.table} if arguments.table else {}
    target = {"data.target": arguments.target} if arguments.target else {}
    return table | overrides.changes(arguments.settings) | target


def main(arguments: Namespace) -> None:
    here = Project(Path.cwd())
    project = here if here.exists() and not arguments.table else Project.packaged()
    settings = project.settings(changes_from(arguments))
    folder = Path(arguments.out or ("outputs/run" if here.exists() else "."))
    stages = list(STAGES)[: list(STAGES).index(arguments.until) + 1]
    results = {(folder / name).resolve() for stage in STAGES for name in project.outputs(stage)}
    if results & {table := Path(settings.data.path).resolve(), *table.parents}:
        raise UserError(
            f"{settings.data.path} lies where the results would go. Choose another folder "
            "with --out."
        )
    pipeline.run_apart([settings], stages, folder)
    print(
        f"Report: {folder / 'reports/report.html'}"
        if "report" in stages
        else f"Results: {folder / 'reports'}"
    )
