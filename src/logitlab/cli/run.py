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
    jobs = [project.settings_of_run(changes_from(arguments, job)) for job in changes]
    usual = "outputs/multirun" if arguments.multirun else "outputs/run" if here.exists() else "."
    folder, stages = Path(arguments.out or usual), stages_until(arguments.until)
    places = [str(number) for number in range(len(jobs))] if arguments.multirun else ["."]
    folders = [folder / place for place in places]
    _refuse_table_among_results(jobs, folders)
    pipeline.run_apart(dict(zip(places, jobs, strict=True)), stages, folder)
    if arguments.multirun:
        has_models = "report" in stages and all(settings.data.target for settings in jobs)
        print(_ranking(dict(zip(folders, changes, strict=True)), has_models))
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


def _ranking(changes: dict[Path, dict[str, Any]], has_models: bool) -> str:
    """Of the jobs, by their folders. Without models, they are only listed."""
    from logitlab.compare import sweep
    from logitlab.model import Model

    if not has_models:
        return "\n".join(
            " ".join([f"{folder}:", *(f"{key}={value}" for key, value in job.items())])
            for folder, job in changes.items()
        )
    trials = {
        str(folder): sweep.Trial(str(folder), job, Model.load(folder / "reports/model.json"))
        for folder, job in changes.items()
    }
    ranking = sweep.rank(list(trials.values()))
    best = trials[ranking.entries[0].name]
    report = Path(best.name, "reports/report.html")
    lines = [sweep.table(ranking, "job"), f"Report of the best: {report}"]
    if best.model.training.alarms:
        lines.append("ALARM: read that report's alarms before you trust these scores.")
    return "\n".join(lines)
