"""`logitlab run`."""

from argparse import Namespace
from pathlib import Path

from logitlab.errors import UserError
from logitlab.settings import Settings
from logitlab.stages import config, pipeline
from logitlab.stages.project import NAMES, STAGES, Project


def settings_from(arguments: Namespace, project: Project) -> Settings:
    given = {"path": arguments.table, "target": arguments.target}
    overrides = ["dataset=custom"] * bool(arguments.table) + arguments.settings
    return config.composed(
        project, overrides, {key: value for key, value in given.items() if value}
    )


def main(arguments: Namespace) -> None:
    here = Project(Path.cwd())
    project = here if here.exists() and not arguments.table else Project.packaged()
    settings = settings_from(arguments, project)
    folder = Path(arguments.out or ("outputs/run" if here.exists() else "."))
    stages = STAGES[: NAMES.index(arguments.until) + 1]
    results = {(folder / name).resolve() for stage in STAGES for name in project.outputs(stage)}
    if results & {table := Path(settings.data.path).resolve(), *table.parents}:
        raise UserError(
            f"{settings.data.path} lies where the results would go. Choose another folder with --out."
        )
    pipeline.run_apart(project, settings, stages, folder)
    print(
        f"Report: {folder / 'reports/report.html'}"
        if stages == STAGES
        else f"Results: {folder / 'reports'}"
    )
