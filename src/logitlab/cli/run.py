"""`logitlab run`."""

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from logitlab.errors import UserError
from logitlab.runner import pipeline
from logitlab.runner.project import STAGES, Project, stages_until
from logitlab.settings import Settings, overrides


def main(arguments: Namespace) -> None:
    here = Project(Path.cwd())
    project = here if here.exists() and not arguments.table else Project.packaged()
    changes = overrides.jobs(arguments.settings, arguments.multirun)
    # Every job's mistakes show before the first job's work.
    jobs = [project.settings(changes_from(arguments, job)) for job in changes]
    usual = "outputs/multirun" if arguments.multirun else "outputs/run" if here.exists() else "."
    folder, stages = Path(arguments.out or usual), stages_until(arguments.until)
    places = [str(number) for number in range(len(jobs))] if arguments.multirun else ["."]
    _refuse_table_among_results(jobs, [folder / place for place in places])
    pipeline.run_apart(dict(zip(places, jobs, strict=True)), stages, folder)
    if arguments.multirun:
        print(_ranking(changes, [folder / place for place in places]))
    elif "report" in stages:
        print(f"Report: {folder / 'reports/report.html'}")
    else:
        print(f"Results: {folder / 'reports'}")


def changes_from(arguments: Namespace, given: dict[str, Any]) -> dict[str, Any]:
    """The `given` settings, and those that TABLE and --target stand for."""
    named = {"dataset": "custom", "data.path": arguments.table} if arguments.table else {}
    named |= {"data.target": arguments.target} if arguments.target else {}
    for key, value in named.items():
        if given.get(key, value) != value:
            source = "--target" if key == "data.target" else "The table"
            raise UserError(f"{source} already sets {key}={value}. Leave out {key}={given[key]}.")
    return given | named


def _refuse_table_among_results(jobs: Sequence[Settings], folders: Sequence[Path]) -> None:
    template = Project.packaged()
    outputs = [name for stage in STAGES for name in template.outputs(stage)]
    results = {(folder / name).resolve() for folder in folders for name in outputs}
    for path in {settings.data.path for settings in jobs}:
        if results & {table := Path(path).resolve(), *table.parents}:
            raise UserError(
                f"{path} lies where the results would go. Choose another folder with --out."
            )


def _ranking(changes: Sequence[dict[str, Any]], folders: Sequence[Path]) -> str:
    return "\n".join(f"{folder}: {job}" for folder, job in zip(folders, changes, strict=True))
