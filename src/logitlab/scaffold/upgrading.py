"""What becomes of a project's files in this version.

The project's wheel holds the files that it was made from, so whatever differs from those is the
user's, and stays.
"""

import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from logitlab.errors import UserError
from logitlab.runner.project import OUTPUT_KINDS, STAGES, Project, path_of
from logitlab.scaffold import vendoring
from logitlab.scaffold.creating import COPIED, clean_template
from logitlab.scaffold.editing import entries, with_value
from logitlab.scaffold.pipeline import upgraded_pipeline, users_paths
from logitlab.scaffold.repository import WORKFLOW, Place, attempt, for_this_python, with_python
from logitlab.settings import defaults, flattened
from logitlab.settings.composing import compose
from logitlab.settings.files import read_yaml


@dataclass(frozen=True)
class Upgrade:
    """The files to write, those to remove, and what is left to the user."""

    files: dict[Path, str | bytes]
    obsolete: list[Path]
    notes: list[str]


def upgrade(project: Project) -> Upgrade:
    root, old_wheel = project.root, vendoring.wheel_name(project.version)
    if not (root / old_wheel).is_file():
        raise UserError(
            f"{old_wheel} is missing, and the upgrade needs it to tell your edits from its files. "
            "Get it back from Git."
        )
    old, new = vendoring.template_in(root / old_wheel), clean_template()
    _refuse_to_claim_users_files(project, old, new)
    params = _params(project, old["params.yaml"], new["params.yaml"])
    settings = compose(flattened(read_yaml(params, "params.yaml")), {}, project.conf)

    def renamed(name: str) -> str:
        return project.text(name).replace(old_wheel, vendoring.wheel_name())

    pinned = renamed("requirements.txt")
    files: dict[str, str | bytes] = {
        **_merged_files(project, old, new),
        "params.yaml": params,
        "requirements.txt": vendoring.requirements(settings.engine.kind == "dask", pinned),
        vendoring.wheel_name(): vendoring.wheel(new),
        "dvc.yaml": upgraded_pipeline(renamed("dvc.yaml"), old["dvc.yaml"], new["dvc.yaml"]),
    }
    workflow = _workflow(root, old[WORKFLOW], new[WORKFLOW])
    return Upgrade(
        workflow.files | {root / name: content for name, content in files.items()},
        workflow.obsolete + [root / old_wheel] * (old_wheel not in files),
        workflow.notes + _lost_inputs(project, old, new),
    )


def _params(project: Project, old_template: str, template: str) -> str:
    text, theirs = project.text("params.yaml"), project.params
    before = flattened(read_yaml(old_template, "params.yaml"))
    for key, entry in entries(template).items():
        if key in defaults() and key not in theirs and key not in before:
            text = with_value(text, key, defaults()[key], template[entry.end : entry.line_end])
    if "features.learn" not in before and "features.learn" not in theirs:
        # The model stays what it was. For it, null means just what these two spelled out, but
        # they would hold the learned model back once that is switched on.
        text = with_value(text, "features.learn", False)
        beneath = project.conf.option("dataset", theirs.get("dataset"))
        for key, value in {"features.splines": False, "features.max_levels": 100}.items():
            if theirs.get(key) == value and key not in beneath:
                text = with_value(text, key, None)
    return text


def _merged_files(project: Project, old: dict[str, str], new: dict[str, str]) -> dict[str, str]:
    files = {}
    for name in [*COPIED, *(name for name in new if name.startswith("conf/"))]:
        if not (project.root / name).exists():
            if name not in old and not name.startswith("conf/dataset/"):
                files[name] = new[name]
        elif (theirs := project.text(name)) == old.get(name):
            files[name] = new[name]
        elif name.startswith(".") and old[name] != new[name]:
            # In these, a later line wins, so the user's go last.
            known = {*old[name].splitlines(), *new[name].splitlines()}
            added = [line for line in theirs.splitlines() if line not in known]
            files[name] = "\n".join([new[name], *added, ""])
    return files


def _workflow(root: Path, old: str, new: str) -> Upgrade:
    place = Place.of(root)
    path = next(filter(Path.is_file, [place.workflow, root / WORKFLOW]), None)
    if not path:
        return Upgrade({}, [], [])
    theirs = path.read_text("utf-8")
    theirs = theirs if path == place.workflow else place.moved_here(theirs)
    python = re.search(r"python-version: (.*)", theirs)
    old = place.moved_here(with_python(old, python[1]) if python else old)
    new = place.moved_here(for_this_python(new))
    obsolete = [path] * (path != place.workflow)
    if merged := _three_way(theirs, old, new):
        return Upgrade({place.workflow: merged}, obsolete, [])
    offered = place.workflow.with_suffix(".yml.new")
    note = f"Your edits of {place.workflow.name} clash with this version's, which is in {offered}."
    return Upgrade({place.workflow: theirs, offered: new}, obsolete, [note])


def _three_way(*texts: str) -> str | None:
    with TemporaryDirectory() as folder:
        for name, text in zip("abc", texts, strict=True):
            Path(folder, name).write_bytes(text.encode())
        done = attempt(Path(folder), "git", "merge-file", "--stdout", *"abc")
    return None if done.returncode else done.stdout


def _outputs(template: dict[str, str]) -> set[str]:
    stages = read_yaml(template["dvc.yaml"], "dvc.yaml")["stages"]
    return {
        path_of(entry)
        for stage in STAGES
        for kind in OUTPUT_KINDS
        for entry in stages[stage].get(kind, [])
    }


def _refuse_to_claim_users_files(
    project: Project, old: dict[str, str], new: dict[str, str]
) -> None:
    """DVC clears a stage's outputs, with whatever else lies there."""
    before = _outputs(old)
    declared = [path for _, path in users_paths(project.text("dvc.yaml"), OUTPUT_KINDS)]
    for output in sorted(_outputs(new) - before):
        place = project.root / output
        present = [
            path.relative_to(project.root) for path in [place, *place.rglob("*")] if path.is_file()
        ]
        for path in map(PurePosixPath, [*declared, *(path.as_posix() for path in present)]):
            if path.is_relative_to(output) and not any(map(path.is_relative_to, before)):
                raise UserError(
                    f"{path} is yours, and this version writes {output}. Move yours elsewhere, "
                    "and upgrade again."
                )


def _lost_inputs(project: Project, old: dict[str, str], new: dict[str, str]) -> list[str]:
    gone = _outputs(old) - _outputs(new)
    return [
        f"Your stage {stage} depends on {path}, which this version does not write."
        for stage, path in users_paths(project.text("dvc.yaml"), ("deps",))
        if any(map(PurePosixPath(path).is_relative_to, gone))
    ]
