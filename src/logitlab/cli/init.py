"""`logitlab init`."""

import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
from argparse import Namespace
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from logitlab.blocks import Threads
from logitlab.cli.run import changes_from
from logitlab.cli.vendoring import TEMPLATE, write_requirements
from logitlab.errors import UserError
from logitlab.runner.output import scratch
from logitlab.runner.project import Project
from logitlab.settings import NO_TABLE, Settings
from logitlab.tables.roles import assign
from logitlab.tables.sources import open_source
from logitlab.tables.table import Table


def main(arguments: Namespace) -> None:
    folder, template = Path(arguments.folder), Project.packaged()
    changes = changes_from(arguments)
    settings = template.settings(changes)
    table = None if settings.data.path == NO_TABLE else Path(settings.data.path).absolute()
    if not shutil.which("git"):
        raise UserError("`logitlab init` needs Git on the PATH.")
    if table:
        _check_readable(settings)
    _refuse_overwrite(folder, [name for name in TEMPLATE if name != "conf"])
    with scratch(folder, "init") as made:
        _write_project(made, template, changes, table, folder)
        _track(made, table)
        is_new = not (folder / ".git").exists()
        names = [path.relative_to(made) for path in made.rglob("*") if path.is_file()]
        names = [name for name in names if name.parts[0] != ".git"]
        names = [
            name
            for name in names
            if not (table and (folder / name).resolve().is_relative_to(table.resolve()))
        ]
        _refuse_overwrite(folder, names)
        for name in [*names, *[Path(".git")] * is_new]:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (made / name).rename(folder / name)
    print(_next_steps(folder, is_new))


def _check_readable(settings: Settings) -> None:
    most_cells = settings.engine.most_cells
    grid = open_source(settings.source, settings.data, settings.dataset, most_cells)
    assign(Table.of(grid, settings.data, Threads()), settings.split)


def _refuse_overwrite(folder: Path, names: list[str] | list[Path]) -> None:
    for name in names:
        if (folder / name).exists() or (folder / name).is_symlink():
            raise UserError(
                f"{folder / name} exists already, and `logitlab init` overwrites nothing. "
                "Choose a new folder."
            )


def _write_project(
    made: Path, template: Project, changes: dict[str, Any], table: Path | None, folder: Path
) -> None:
    for name in TEMPLATE:
        (made / name).parent.mkdir(parents=True, exist_ok=True)
        (shutil.copytree if name == "conf" else shutil.copyfile)(template.root / name, made / name)
    wheel = write_requirements(made, template)
    stages = (made / "dvc.yaml").read_text("utf-8")
    # The installed command stands in for the checkout's launcher and source.
    stages = stages.replace("python src/run.py", "logitlab stage").replace("src/logitlab", wheel)
    stages = re.sub(r'"\$\{code\}/[^"]*"', '"${code}"', stages).replace("src/run.py, ", "")
    stages = re.sub(r'("\$\{code\}")(,\s+"\$\{code\}")+', r"\1", stages)
    (made / "dvc.yaml").write_text(stages, "utf-8", newline="")

    # The pinned libraries are those for this Python.
    workflow = made / ".github/workflows/model.yml"
    python = 'python-version: "{}.{}"'.format(*sys.version_info)
    workflow.write_text(
        re.sub("python-version: .*", python, workflow.read_text("utf-8")), "utf-8", newline=""
    )

    if table:
        changes = changes | {"data.path": f"{NO_TABLE}/{table.name}"}
        (shutil.copytree if table.is_dir() else shutil.copyfile)(
            table, made / NO_TABLE / table.name
        )
        if table.is_relative_to(folder.absolute()):
            own = re.sub(r"([\\*?\[ ])", r"\\\1", table.relative_to(folder.absolute()).as_posix())
            with (made / ".gitignore").open("a", encoding="utf-8") as ignored:
                ignored.write(f"/{own}\n")
    yaml = YAML()
    params = yaml.load(made / "params.yaml")
    yaml.representer.add_representer(
        type(None), lambda it, _: it.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    for key, value in changes.items():
        section, _, name = key.rpartition(".")
        (params[section] if section else params)[name] = value
    yaml.dump(params, made / "params.yaml")


def _track(made: Path, table: Path | None) -> None:
    def run(*command: str) -> None:
        done = subprocess.run(command, cwd=made, capture_output=True, text=True)
        if done.returncode:
            raise UserError(f"`{shlex.join(command)}` failed: {done.stderr.strip()}")

    run("git", "init", "--quiet")
    (made / ".dvc/.gitignore").write_text("/config.local\n/tmp\n/cache\n")
    if table:
        run(sys.executable, "-m", "dvc", "add", "--quiet", f"{NO_TABLE}/{table.name}")
    run("git", "add", "--all")
    # An experiment needs a commit to start from.
    stand_in = (
        []
        if _has_identity(made)
        else ["-c", "user.name=logitlab", "-c", "user.email=logitlab@localhost"]
    )
    run("git", *stand_in, "commit", "--quiet", "--message", "Start a logitlab project")


def _has_identity(folder: Path) -> bool:
    return not subprocess.run(
        ["git", "var", "GIT_AUTHOR_IDENT"], cwd=folder, capture_output=True
    ).returncode


def _next_steps(folder: Path, committed: bool) -> str:
    scripts = Path(sysconfig.get_path("scripts"))
    own = "logitlab" if shutil.which("logitlab") else shlex.quote(str(scripts / "logitlab"))
    is_active = own == "logitlab" and shutil.which("dvc")
    steps = [f"cd {shlex.quote(str(folder))}", "dvc repro" if is_active else f"{own} dvc repro"]
    notes = [
        (not committed, "The folder was a Git repository already: commit the new files."),
        (
            not is_active,
            f"`dvc` and `logitlab` are not both on the PATH. Write `{own} dvc` for `dvc`, or "
            f"add {scripts} to the PATH.",
        ),
        (
            not _has_identity(folder),
            "Experiments need a Git identity: set user.name and user.email with `git config`.",
        ),
    ]
    lines = [f"Made a Git and DVC project in {folder}. Next:", *(f"  {step}" for step in steps)]
    return "\n".join([*lines, *(note for applies, note in notes if applies)])
