"""A project's files as they are at a Git revision, in a DVC experiment, or in the workspace."""

import re
import subprocess
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from logitlab.errors import UserError
from logitlab.model import Model
from logitlab.settings import Settings, read_yaml, resolve

WORKSPACE = "workspace"


def git(*words: str) -> bytes | None:
    done = subprocess.run(["git", *words], capture_output=True)
    return None if done.returncode else done.stdout


def dvc(*words: str) -> str:
    done = subprocess.run([sys.executable, "-m", "dvc", *words], capture_output=True, text=True)
    if done.returncode:
        raise UserError(f"`dvc {words[0]}` failed: {done.stderr.strip()}")
    return done.stdout


def _commit(name: str) -> str | None:
    found = git("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")
    return found.decode().strip() if found else None


def _experiment(name: str) -> str | None:
    """DVC keeps them as refs/exps/<their baseline's hash, split after two digits>/<name>."""
    lines = (git("for-each-ref", "--format=%(objectname) %(refname)", "refs/exps") or b"").decode()
    by_baseline = {
        found[2] + found[3]: found[1]
        for found in re.finditer(rf"(?m)^(\w+) refs/exps/(\w\w)/(\w+)/{re.escape(name)}$", lines)
    }
    if len(by_baseline) > 1 and (head := _commit("HEAD")) not in by_baseline:
        raise UserError(f"Several experiments are called {name!r}. Give its commit's hash.")
    return (
        by_baseline[head or ""] if len(by_baseline) > 1 else next(iter(by_baseline.values()), None)
    )


@dataclass(frozen=True)
class Revision:
    name: str
    commit: str | None  # None for the workspace

    @staticmethod
    def named(name: str) -> Revision:
        if name == WORKSPACE:
            return Revision(name, None)
        if not (commit := _commit(name) or _experiment(name)):
            raise UserError(
                f"{name!r} is neither a Git revision nor a DVC experiment here. A shallow "
                "clone may lack it."
            )
        return Revision(name[:7] if name == commit else name, commit)

    def read(self, path: str) -> bytes | None:
        if self.commit:
            return git("cat-file", "blob", f"{self.commit}:./{path}")
        return Path(path).read_bytes() if Path(path).is_file() else None

    def yaml(self, path: str) -> dict[str, Any]:
        content = self.read(path)
        return read_yaml(content.decode(), f"{path} of {self.name}") if content else {}

    def model(self) -> Model:
        if not (content := self.read("reports/model.json")):
            raise UserError(f"{self.name} has no reports/model.json.")
        return Model.parse(content, f"reports/model.json of {self.name}")

    @cached_property
    def layers(self) -> tuple[dict[str, Any], dict[str, Any]]:
        params = self.yaml("params.yaml")
        return params, self.yaml(f"conf/dataset/{params.get('dataset')}.yaml")

    def settings(self) -> Settings:
        return resolve(*self.layers)

    def flat_settings(self) -> dict[str, Any]:
        """As written, with the data set's own values in place of nulls."""
        params, dataset = map(flattened, self.layers)
        return {key: dataset.get(key) if value is None else value for key, value in params.items()}


def flattened(tree: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in tree.items():
        flat |= (
            flattened(value, f"{prefix}{key}.")
            if isinstance(value, dict)
            else {f"{prefix}{key}": value}
        )
    return flat
