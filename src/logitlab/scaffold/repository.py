"""The Git repository that a project is, or lies in."""

import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from logitlab.errors import UserError

WORKFLOW = ".github/workflows/model.yml"
PYTHON = "{}.{}".format(*sys.version_info)


def attempt(folder: Path, *command: str) -> subprocess.CompletedProcess[str]:
    if not shutil.which("git"):
        raise UserError("A project needs Git on the PATH.")
    return subprocess.run(
        command, cwd=folder, capture_output=True, encoding="utf-8", errors="replace"
    )


def call(folder: Path, *command: str) -> str:
    if (done := attempt(folder, *command)).returncode:
        reason = done.stderr.strip() or done.stdout.strip()
        raise UserError(f"`{shlex.join(command)}` failed: {reason}")
    return done.stdout.strip()


@dataclass(frozen=True)
class Place:
    """Where a project lies in its repository."""

    top: Path  # of the repository
    prefix: str = ""  # from there to the project
    is_new: bool = False  # whether the repository is still to be made

    @staticmethod
    def of(folder: Path) -> Place:
        """A repository that ignores the folder has no use for it, and nor could DVC work there."""
        folder = folder.resolve()
        nearest = next(filter(Path.is_dir, [folder, *folder.parents]))
        if (asked := attempt(nearest, "git", "rev-parse", "--show-toplevel")).returncode:
            return Place(folder, is_new=True)
        top = Path(asked.stdout.rstrip("\n")).resolve()
        prefix = "/".join(folder.relative_to(top).parts)
        if prefix and not attempt(top, "git", "check-ignore", "--", f"./{prefix}/").returncode:
            return Place(folder, is_new=True)
        if call(top, "git", "rev-parse", "--show-object-format") != "sha1":
            raise UserError(
                f"{top} is a SHA-256 repository, which DVC cannot use. Choose a folder outside it."
            )
        return Place(top, prefix)

    @property
    def workflow(self) -> Path:
        """GitHub runs only those at the top of a repository."""
        return self.top / WORKFLOW.replace("model", self._name)

    def moved_here(self, workflow: str) -> str:
        """The text of a workflow that was written for a project at the top."""
        if not self.prefix:
            return workflow
        folder = "'" + self.prefix.replace("'", "''") + "'"
        edits = {
            "\njobs:": f"\ndefaults:\n  run:\n    working-directory: {folder}\n\njobs:",
            "name: Model\n": f"name: {self._name}\n",
            "group: model-": f"group: {self._name}-",
        }
        for old, new in edits.items():
            workflow = workflow.replace(old, new, 1)
        return workflow

    @property
    def _name(self) -> str:
        return "-".join(["model", *re.findall(r"\w+", self.prefix)])


def for_this_python(workflow: str) -> str:
    """The libraries are pinned for it."""
    return with_python(workflow, f'"{PYTHON}"')


def with_python(workflow: str, python: str) -> str:
    return re.sub(r"(?<=python-version: ).*", lambda _: python, workflow)
