"""Whether results still belong to their code, data and settings."""

import json
from collections.abc import Iterator
from functools import cache, reduce
from math import isclose
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from logitlab.compare.revisions import MODEL, Revision, dvc, git
from logitlab.errors import UserError

# Another processor rounds differently, and an iterative fit may then stop one step apart.
RELATIVE, ABSOLUTE = 1e-4, 2e-6
# The model leaves out a value that is exactly its default, which rounding may miss.
LEFT_OUT = {"center": 0.0, "fill": 0.0, "scale": 1.0}
# Stages track these, but they do not change the model.
NO_SAY = ("engine", "diff.min_change")


def stale_stages(revision: Revision) -> list[str]:
    """Those that `dvc repro` would run for a reason other than a file missing from the cache. Of a
    commit, only the settings and the files under `dvc add` can be checked."""
    if not revision.commit:
        status = json.loads(dvc("status", "--json")).items()
        return [name for name, reasons in status if any(_is_change(name, why) for why in reasons)]

    @cache
    def yaml(path: str) -> Any:
        try:
            return YAML(typ="safe").load(revision.read(path)) or {}
        except YAMLError:
            raise UserError(f"{path} of {revision.name} is not valid YAML.") from None

    tracked = set(git("ls-tree", "-r", "--name-only", "-z", revision.commit).decode().split("\0"))

    def is_stale(stage: dict[str, Any]) -> bool:
        has_other_settings = any(
            _looked_up(yaml(file), key) != value
            for file, used in stage.get("params", {}).items()
            if file in tracked and file.endswith((".yaml", ".yml", ".json"))
            for key, value in used.items()
            if key not in NO_SAY
        )
        return has_other_settings or any(
            dep.get("md5") not in [out.get("md5") for out in yaml(pointer).get("outs", [])]
            for dep in stage.get("deps", [])
            if (pointer := f"{dep['path']}.dvc") in tracked
        )

    return [name for name, stage in yaml("dvc.lock").get("stages", {}).items() if is_stale(stage)]


def _looked_up(tree: Any, key: str) -> Any:
    return reduce(
        lambda node, name: node.get(name) if isinstance(node, dict) else None, key.split("."), tree
    )


def _is_change(stage: str, reason: str | dict[str, dict[str, Any]]) -> bool:
    if isinstance(reason, str):
        return reason != "always changed"
    states = [*reason.get("changed deps", {}).values(), *reason.get("changed outs", {}).values()]
    return not stage.endswith(".dvc") and any(
        state not in ("deleted", "not in cache") for state in states
    )


def missing_data() -> list[str]:
    """What prepare and the stages before it need, and none of them makes."""
    from dvc.exceptions import DvcException
    from dvc.repo import Repo

    try:
        with Repo() as repo:
            stages = repo.stage.collect("prepare", with_deps=True)
    except DvcException as error:
        raise UserError(f"DVC cannot read the pipeline: {error}") from None
    running = [stage for stage in stages if stage.cmd and not stage.frozen]
    needed = [dep for stage in running for dep in stage.deps]
    needed += [out for stage in stages if stage not in running for out in stage.outs]
    made = [out.fs_path for stage in running for out in stage.outs]
    return sorted(
        {
            str(file)
            for file in needed
            if file.protocol == "local"
            and not file.exists
            and not any(map(Path(file.fs_path).is_relative_to, made))
        }
    )


def changed_results(committed: Revision, workspace: Revision) -> list[str]:
    """Metrics and model values that differ by more than rounding."""
    metrics = [
        f"reports/metrics/{name}.json" for name in workspace.listed("reports/metrics", ".json")
    ]
    changes = []
    for file in [*metrics, MODEL]:
        try:
            before, now = (json.loads(side.read(file) or "null") for side in (committed, workspace))
        except ValueError:
            raise UserError(f"{file} is not valid JSON. Run `dvc repro`, and commit it.") from None
        changes += [f"{file}{difference}" for difference in _differences(before, now)]
    return changes


def _differences(before: Any, now: Any) -> Iterator[str]:
    if isinstance(before, list) and isinstance(now, list):
        before, now = dict(enumerate(before)), dict(enumerate(now))
    if isinstance(before, dict) and isinstance(now, dict):
        for key in before | now:
            usual = LEFT_OUT.get(key)
            inside = _differences(before.get(key, usual), now.get(key, usual))
            yield from (f" {key}{difference}" for difference in inside)
    elif isinstance(before, float) and isinstance(now, float):
        if not isclose(before, now, rel_tol=RELATIVE, abs_tol=ABSOLUTE):
            yield f": {before:.6g} is now {now:.6g}"
    elif before != now:
        yield f": {before!s:.40} is now {now!s:.40}"
