"""`logitlab upgrade`."""

import os
import re
from argparse import Namespace

from logitlab import __version__
from logitlab.errors import UserError
from logitlab.runner.output import move_all, scratch
from logitlab.runner.project import Project
from logitlab.scaffold.upgrading import upgrade


def main(arguments: Namespace) -> None:
    project = Project.here()
    if not (version := project.version):
        raise UserError("This project runs logitlab from its source, so `git pull` upgrades it.")
    if _numbers(version) > _numbers(__version__):
        raise UserError(
            f"This project is for logitlab {version}, which is newer than this {__version__}. "
            "Install the project's own: `pip install -r requirements.txt`."
        )
    plan = upgrade(project)
    with scratch(project.root, "upgrade") as made:
        moves = []
        for number, (path, content) in enumerate(plan.files.items()):
            data = content.encode() if isinstance(content, str) else content
            if not path.exists() or path.read_bytes() != data:
                (made / str(number)).write_bytes(data)
                moves.append((made / str(number), path))
        move_all([*moves, *((path, made / "old") for path in plan.obsolete)])
    if not moves:
        print(f"This project is up to date with logitlab {__version__}.")
        return
    print(f"Upgraded from logitlab {version} to {__version__}. These files changed:")
    print("\n".join(f"  {os.path.relpath(path)}" for _, path in moves))
    print("\n".join([*plan.notes, "Next, run `dvc repro`, and commit everything."]))


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:3]]
