"""Running stages: one in the project's own folders, or several in a folder apart."""

import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from shutil import which
from types import ModuleType
from typing import TYPE_CHECKING, Any

from logitlab.errors import UserError
from logitlab.runner.engines import start_engine, watched
from logitlab.runner.output import replace_declared, results_in, scratch
from logitlab.runner.project import Project
from logitlab.runner.sharing import Shared
from logitlab.settings import Settings

# The analysis loads only once the crew has started, so that they load side by side.
if TYPE_CHECKING:
    from logitlab.analysis.workspace import Workspace


def stage_module(stage: str) -> ModuleType:
    return import_module(f"logitlab.stages.{stage.replace('-', '_')}")


def run_in_place(project: Project, settings: Settings, stage: str) -> None:
    if stage == "prepare":
        _refuse_unless_ignored(Path(settings.data.path))
    with scratch(project.root, stage) as made, ExitStack() as stack:
        tools = _tools(settings, [stage], stack)
        from logitlab.dataset.storage import Folder
        from logitlab.runner import saving

        outputs = project.outputs(stage)
        for path in (made / name for name in outputs):
            (path.parent if path.suffix else path).mkdir(parents=True, exist_ok=True)
        store = Folder((made if stage == "prepare" else project.root) / "data/prepared")
        workspace = saving.Relay(store, **tools, root=project.root, made=made)
        stage_module(stage).run(project.masked(settings, stage), workspace)
        saving.write_predictions(workspace, made)
        _mark_skipped(workspace, stage, outputs, made)
        replace_declared(made, project.root, outputs)
    _tell(workspace)


def run_apart(jobs: Mapping[str, Settings], stages: Sequence[str], folder: Path) -> None:
    """Each job goes to its subfolder, and takes over the stages that an earlier job has run with
    the same settings."""
    template, first = Project.packaged(), next(iter(jobs.values()))
    if any(settings.engine != first.engine for settings in jobs.values()):
        raise UserError(
            "The jobs of a sweep share one engine, and it does not change their results. Give "
            "each engine.* setting one value."
        )
    outputs = [name for stage in stages for name in template.outputs(stage) if Path(name).suffix]
    expected = [Path(place, name).as_posix() for place in jobs for name in outputs]
    with results_in(folder, expected) as made, ExitStack() as stack:
        tools = _tools(first, stages, stack)
        from logitlab.analysis.workspace import Workspace
        from logitlab.dataset.storage import Folder
        from logitlab.runner.saving import write_run

        shared = Shared(template, list(jobs.values()), stages)
        for place, settings in jobs.items():
            workspace = Workspace(Folder(made / place / "data/prepared"), **tools)
            unit = "stages" if len(jobs) == 1 else f"job {int(place) + 1} of {len(jobs)}"
            for stage in watched(stages, len(stages), unit, 0):
                shared.run(stage, settings, workspace, stage_module(stage).run)
                if stage != "report" and "report" in stages:
                    stage_module("report").look_ahead(settings, workspace)
            write_run(workspace, made / place)
            for stage in stages:
                _mark_skipped(workspace, stage, template.outputs(stage), made / place)
    if len(jobs) == 1:
        _tell(workspace)


def _tools(settings: Settings, stages: Sequence[str], stack: ExitStack) -> dict[str, Any]:
    """The fields of a `Workspace` that a command can offer, and a notebook cannot."""
    tools = {
        "start_engine": cache(partial(start_engine, settings.engine, stack)),
        "most_cells": settings.engine.most_cells or float("inf"),
        "watch": watched,
    }
    if "report" not in stages:
        return tools
    from logitlab.runner.crew import Processes

    return tools | {
        "crew": stack.enter_context(closing(Processes("logitlab.report.figures.canvas")))
    }


def _mark_skipped(
    workspace: Workspace, stage: str, outputs: dict[str, dict[str, Any]], root: Path
) -> None:
    from logitlab.analysis.workspace import SKIPPED
    from logitlab.runner.saving import placeholders, write_files

    if not workspace.is_labelled:
        files = placeholders(outputs)
        lacking = {name: files[name] for name in files if not (root / name).exists()}
        write_files(lacking, root)
        if lacking and stage != "report":
            print(f"{stage} was skipped: {SKIPPED}", file=sys.stderr)


def _tell(workspace: Workspace) -> None:
    """Only once the results are in place, since the reader may close the pipe."""
    if workspace.summary:
        print(workspace.summary)
    elif not all(getattr(record, "converged", True) for record in workspace.records.values()):
        print(
            "The solver stopped short of the minimum. The report says what to do.", file=sys.stderr
        )


def _refuse_unless_ignored(path: Path) -> None:
    """`dvc exp run` commits any dependency that Git neither tracks nor ignores."""
    untracked = ["git", "--literal-pathspecs", "ls-files", "-z", "--others", "--exclude-standard"]
    command = [*untracked, "--", str(path)]
    listed = subprocess.run(command, capture_output=True).stdout if which("git") else b""
    if any(
        name and not name.endswith((b".dvc", b".gitignore", b".md")) for name in listed.split(b"\0")
    ):
        raise UserError(
            f"Git does not ignore {path}, so an experiment would commit its rows. Move it to "
            "data/, or put it under DVC with `dvc add`."
        )
