"""`logitlab init`."""

import os
import re
import shlex
import shutil
import sys
import sysconfig
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path

from logitlab.blocks import Threads
from logitlab.cli.run import changes_from
from logitlab.errors import UserError
from logitlab.runner.output import move_all, scratch
from logitlab.runner.project import Project
from logitlab.runner.saving import write_files
from logitlab.scaffold.creating import clean_template, new_files
from logitlab.scaffold.repository import WORKFLOW, Place, attempt, call, for_this_python
from logitlab.settings import NO_TABLE, Settings, overrides
from logitlab.tables.roles import assign
from logitlab.tables.sources import open_source
from logitlab.tables.table import Table
from logitlab.tables.useless import ID_NAME


def main(arguments: Namespace) -> None:
    folder = Path(arguments.folder)
    changes = changes_from(arguments, overrides.changes(arguments.settings))
    settings, place = Project.packaged().settings(changes), Place.of(folder)
    table = None if settings.data.path == NO_TABLE else Path(settings.data.path).absolute()
    likely_id = _examine(settings) if table else None
    if table:
        changes["data.path"] = f"{NO_TABLE}/{table.name}"
    template = clean_template()
    files = new_files(template | _named_presets(changes), changes, settings, folder.resolve().name)
    if (folder / "README.md").exists():
        del files["README.md"]
    _refuse_overwrite([*(folder / name for name in files), place.workflow])
    files[WORKFLOW] = place.moved_here(for_this_python(template[WORKFLOW]))
    with scratch(folder, "init") as made:
        write_files({name: _encoded(content) for name, content in files.items()}, made)
        Project(made).settings({})
        # Also within a repository, so that DVC and Git touch nothing of it.
        call(made, "git", "init", "--quiet", "--object-format=sha1")
        if table:
            _add_table(table, made, folder)
        if place.is_new:
            _commit(made)
        moves = _moves(made, folder, place, table)
        _refuse_overwrite(target for _, target in moves)
        move_all(moves)
    print(_next_steps(folder, place, likely_id))


def _examine(settings: Settings) -> str | None:
    """Refuses a table that prepare could not read. Gives a column that could be `data.id`."""
    grid = open_source(settings.source, settings.data, settings.dataset, settings.engine.most_cells)
    table = Table.of(grid, settings.data, Threads())
    left_out = assign(table, settings.split).left_out
    complete = [
        name
        for name, reason in left_out.items()
        if reason == "identifier" and table.surveys[table.position(name, "")].filled == table.rows
    ]
    if settings.data.id or settings.split.time:
        return None
    return next(iter([*filter(ID_NAME.search, complete), *complete]), None)


def _named_presets(changes: dict[str, object]) -> dict[str, str]:
    """Those that the working folder offered."""
    names = (
        f"conf/{key.removesuffix('.preset')}/{name}.yaml"
        for key, name in changes.items()
        if key.endswith(".preset")
    )
    return {name: Project(Path()).text(name) for name in names if Path(name).is_file()}


def _encoded(content: str | bytes) -> bytes:
    return content.encode() if isinstance(content, str) else content


def _refuse_overwrite(paths: Iterable[Path]) -> None:
    if taken := next(filter(os.path.lexists, paths), None):
        raise UserError(
            f"{taken} exists already, and `logitlab init` overwrites nothing. Choose a new "
            "folder; it may lie inside this repository."
        )


def _add_table(table: Path, made: Path, folder: Path) -> None:
    copy = shutil.copytree if table.is_dir() else shutil.copyfile
    copy(table, made / NO_TABLE / table.name)
    call(made, sys.executable, "-m", "dvc", "add", "--", f"{NO_TABLE}/{table.name}")
    if (original := table.parent.resolve() / table.name).is_relative_to(folder.resolve()):
        pattern = re.sub(r"([\\*?\[ ])", r"\\\1", original.relative_to(folder.resolve()).as_posix())
        with (made / ".gitignore").open("ab") as ignored:
            ignored.write(f"/{pattern}\n".encode())


def _commit(made: Path) -> None:
    """An experiment needs a commit to start from."""
    stand_in = ["-c", "user.name=logitlab", "-c", "user.email=logitlab@localhost"]
    identity = [] if _has_identity(made) else stand_in
    call(made, "git", "add", "--all")
    call(made, "git", *identity, "commit", "--quiet", "--message", "Start a logitlab project")


def _has_identity(folder: Path) -> bool:
    return not attempt(folder, "git", "var", "GIT_AUTHOR_IDENT").returncode


def _moves(made: Path, folder: Path, place: Place, table: Path | None) -> list[tuple[Path, Path]]:
    names = [path.relative_to(made) for path in made.rglob("*") if path.is_file()]
    names = [name for name in names if name.parts[0] != ".git"] + [Path(".git")] * place.is_new
    targets = {name: folder / name for name in names} | {Path(WORKFLOW): place.workflow}
    # The table may be in its place already.
    return [
        (made / name, target)
        for name, target in targets.items()
        if not (table and target.resolve().is_relative_to(table.resolve()))
    ]


def _next_steps(folder: Path, place: Place, likely_id: str | None) -> str:
    scripts = Path(sysconfig.get_path("scripts"))
    command = "logitlab" if shutil.which("logitlab") else shlex.quote(str(scripts / "logitlab"))
    is_active = command == "logitlab" and shutil.which("dvc")
    workflow = Path(os.path.relpath(place.workflow, folder.resolve())).as_posix()
    steps = [f"cd {shlex.quote(str(folder))}", "dvc repro" if is_active else f"{command} dvc repro"]
    if not place.is_new:
        steps.append(f"git add . {shlex.quote(workflow)} && git commit")
    notes = [
        (
            likely_id,
            f"{likely_id!r} looks like an id. If it names each row for good, set data.id to it in "
            "params.yaml: rows then keep their side of the test split as the table changes, so "
            "that models stay comparable.",
        ),
        (
            not is_active,
            f"`dvc` and `logitlab` are not both on the PATH. Write `{command} dvc` for `dvc`, or "
            f"add {scripts} to the PATH.",
        ),
        (
            not _has_identity(folder),
            "Experiments need a Git identity: set user.name and user.email with `git config`.",
        ),
    ]
    made = "a Git and DVC project" if place.is_new else "a DVC project within the Git repository,"
    lines = [f"Made {made} in {folder}. Next:", *(f"  {step}" for step in steps)]
    return "\n".join([*lines, *(note for applies, note in notes if applies)])
