"""Running stages: one in the project's own folders, or several in a folder apart."""

from collections.abc import Sequence
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path

from logitlab.report.gallery import Gallery
from logitlab.settings import Settings
from logitlab.stages.engines import start_engine, watched
from logitlab.stages.output import Manifest, replace_declared, scratch
from logitlab.stages.project import Project, Stage


def run_in_place(project: Project, settings: Settings, stage: Stage) -> None:
    with scratch(project.root, stage.name) as made:
        _run(project, settings, [stage], project.root, made)
        replace_declared(made, project.root, project.outputs(stage))


def run_apart(project: Project, settings: Settings, stages: Sequence[Stage], folder: Path) -> None:
    outputs = {
        name: options for stage in stages for name, options in project.outputs(stage).items()
    }
    with scratch(folder, "run") as made:
        manifest = Manifest(folder)
        manifest.refuse_others(name for name in outputs if Path(name).suffix)
        _run(project, settings, stages, made, made)
        # The folder may lie in a Git repository, which must not pick up anyone's rows.
        for name, options in outputs.items():
            if (made / name).is_dir():
                (made / name / ".gitignore").write_text("*\n")
            elif name.endswith(".html") and options.get("cache", True):
                (made / name).with_name(".gitignore").write_text(f"/{Path(name).name}\n")
        manifest.replace_all(made)


def _run(
    project: Project, settings: Settings, stages: Sequence[Stage], root: Path, made: Path
) -> None:
    with ExitStack() as stack:
        gallery = stack.enter_context(Gallery())
        if any("figures" in name for stage in stages for name in project.outputs(stage)):
            gallery.warm_up()
        # Only now, so that Matplotlib and these load side by side.
        from logitlab.stages.workspace import Workspace

        workspace = Workspace(root, made, start_engine(settings.engine, stack), gallery)
        for stage in watched(stages, len(stages), "stages", 0) if len(stages) > 1 else stages:
            outputs = project.outputs(stage)
            out = workspace.begin(stage, outputs)
            if stage.supervised and not workspace.store.prepared.classes:
                workspace.skip(stage, outputs, out)
            else:
                module = import_module(f"logitlab.stages.{stage.name.replace('-', '_')}")
                module.run(project.masked(settings, stage), workspace, out)
            workspace.end(stage, out)
        gallery.finish()
