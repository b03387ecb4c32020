"""A project's files as they are at a Git revision, in a DVC experiment, or in the workspace."""

import re
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from logitlab.errors import UserError
from logitlab.model import Model, file
from logitlab.settings import Settings, defaults, flattened
from logitlab.settings.composing import Conf, compose
from logitlab.settings.files import read_yaml

WORKSPACE, MODEL = "workspace", "reports/model.json"


def git(*words: str) -> bytes:
    """Nothing if it fails."""
    done = subprocess.run(["git", *words], capture_output=True)
    return b"" if done.returncode else done.stdout


def dvc(*words: str) -> str:
    command = [sys.executable, "-X", "utf8", "-m", "dvc", *words]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
    if done.returncode:
        raise UserError(f"`dvc {words[0]}` failed: {done.stderr.strip()}")
    return done.stdout


def commit_of(name: str) -> str:
    """Its hash, or nothing."""
    asked = git("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")
    return asked.decode().strip()


def project_folder() -> str:
    """From the top of its repository."""
    return git("rev-parse", "--show-prefix").decode().strip("/\n")


def _experiment(name: str) -> str:
    """DVC keeps them as refs/exps/<their baseline's hash, split after two digits>/<name>."""
    lines = git("for-each-ref", "--format=%(objectname) %(refname)", "refs/exps").decode()
    by_baseline = {
        ref[2] + ref[3]: ref[1]
        for ref in re.finditer(rf"(?m)^(\w+) refs/exps/(\w\w)/(\w+)/{re.escape(name)}$", lines)
    }
    if len(by_baseline) < 2:
        return "".join(by_baseline.values())
    if (head := commit_of("HEAD")) not in by_baseline:
        raise UserError(f"Several experiments are called {name!r}. Give its commit's hash.")
    return by_baseline[head]


@dataclass(frozen=True)
class Revision:
    """Paths are from the project's folder, wherever that lies in its repository."""

    name: str
    commit: str | None  # None for the workspace

    @staticmethod
    def named(name: str) -> Revision:
        if name == WORKSPACE:
            return Revision(name, None)
        if not (commit := commit_of(name) or _experiment(name)):
            raise UserError(
                f"{name!r} is neither a Git revision nor a DVC experiment here. A shallow "
                "clone may lack it."
            )
        return Revision(name[:7] if name == commit else name, commit)

    def read(self, path: str) -> bytes:
        """Nothing if there is no such file."""
        if self.commit:
            return git("cat-file", "blob", f"{self.commit}:./{path}")
        return Path(path).read_bytes() if Path(path).is_file() else b""

    def text(self, path: str) -> str:
        return self.read(path).decode("utf-8-sig", "replace")

    def listed(self, folder: str, suffix: str) -> list[str]:
        """The names of a folder's files, without their suffix."""
        if not self.commit:
            return sorted(path.stem for path in Path(folder).glob(f"*{suffix}"))
        paths = git("ls-tree", "--name-only", "-z", self.commit, f"{folder}/").decode()
        return [path.stem for path in map(Path, paths.split("\0")) if path.suffix == suffix]

    def model(self) -> Model:
        if not (content := self.read(MODEL)):
            raise UserError(f"{self.name} has no {MODEL}.")
        return file.parse(content, f"{MODEL} of {self.name}")

    @cached_property
    def _params(self) -> dict[str, Any]:
        text = self.text("params.yaml")
        return flattened(read_yaml(text, f"params.yaml of {self.name}")) if text else {}

    @property
    def _conf(self) -> Conf:
        return Conf(lambda group: self.listed(f"conf/{group}", ".yaml"), self.text)

    def table_settings(self) -> Settings:
        """Only those that say how to read the table, since another release may have written it."""
        params = self._params.items()
        reading = {key: value for key, value in params if key.startswith(("data", "engine."))}
        return compose(reading, {}, self._conf)

    def written_settings(self) -> dict[str, Any]:
        """By dotted key, with the values of its data set and its presets."""
        params = self._params
        values = defaults() if params else {}
        with suppress(UserError):
            values |= self._conf.option("dataset", params.get("dataset"))
        values |= {key: value for key, value in params.items() if value is not None}
        for key, name in params.items():
            if key.endswith(".preset") and name:
                with suppress(UserError):
                    values |= self._conf.option(key.removesuffix(".preset"), name)
        return {key: value for key, value in values.items() if not key.startswith("source.")}

    def fetch(self, path: str, folder: Path) -> Path | None:
        """Copy a table as it was then into `folder`: from Git, or from DVC's cache or remote."""
        if not self.commit or Path(path).is_absolute():
            return None
        copy = folder / Path(path).name
        if content := self.read(path):
            copy.write_bytes(content)
            return copy
        from dvc.fs import GitFileSystem
        from dvc.repo import Repo

        # Each kind of remote has errors of its own, as for credentials that a fork's run lacks.
        with suppress(Exception), Repo() as now:
            # Today's cache and remotes, which the revision may not have known yet.
            config = {section: now.config[section] for section in ("cache", "core", "remote")}
            # `Repo(rev=...)` would look for the project at the top of the repository.
            files = GitFileSystem(scm=now.scm, rev=self.commit)
            with Repo(f"/{project_folder()}", files, scm=now.scm, config=config) as then:
                then.dvcfs.get(Path(path).as_posix(), str(copy), recursive=True)
            return copy
        return None
