"""Whether results still belong to their code, data and settings."""

import json
from collections.abc import Iterator
from math import isclose
from typing import Any

from logitlab.compare.revisions import Revision, dvc, flattened

# Another processor rounds differently, and an iterative fit may then stop one step apart.
RELATIVE, ABSOLUTE = 1e-4, 1e-6


def stale_stages(revision: Revision) -> list[str]:
    """Those that `dvc repro` would run for a reason other than a file missing from the cache."""
    locked = revision.yaml("dvc.lock").get("stages", {})
    if revision.commit:
        return [name for name, stage in locked.items() if _has_other_settings(revision, stage)]
    status = json.loads(dvc("status", "--json"))
    return [
        name for name, reasons in status.items() if any(_is_change(name, each) for each in reasons)
    ]


def _has_other_settings(revision: Revision, stage: dict[str, Any]) -> bool:
    for file, used in stage.get("params", {}).items():
        written = flattened(revision.yaml(file))
        if any(written.get(key) != value for key, value in flattened(used).items()):
            return True
    return False


def _is_change(stage: str, reason: str | dict[str, dict[str, Any]]) -> bool:
    if isinstance(reason, str):
        return True
    states = [*reason.get("changed deps", {}).values(), *reason.get("changed outs", {}).values()]
    return not stage.endswith(".dvc") and any(
        state not in ("deleted", "not in cache") for state in states
    )


def changed_results(committed: Revision, workspace: Revision) -> list[str]:
    """Metrics and model values that differ by more than rounding."""
    stages = workspace.yaml("dvc.yaml")["stages"].values()
    files = [next(iter(entry)) for stage in stages for entry in stage.get("metrics", [])]
    changes = []
    for file in [*files, "reports/model.json"]:
        before, now = (json.loads(side.read(file) or "null") for side in (committed, workspace))
        changes += [f"{file}{difference}" for difference in _differences(before, now)]
    return changes


def _differences(before: Any, now: Any) -> Iterator[str]:
    if isinstance(before, list) and isinstance(now, list):
        before, now = dict(enumerate(before)), dict(enumerate(now))
    if isinstance(before, dict) and isinstance(now, dict):
        for key in before | now:
            # The model leaves out a value that is exactly its default, which rounding may miss.
            default = {"mean": 0.0, "center": 0.0, "sd": 1.0, "scale": 1.0}.get(key)
            yield from (
                f" {key}{each}"
                for each in _differences(before.get(key, default), now.get(key, default))
            )
    elif isinstance(before, float) and isinstance(now, float):
        if not isclose(before, now, rel_tol=RELATIVE, abs_tol=ABSOLUTE):
            yield f": {before:.6g} is now {now:.6g}"
    elif before != now:
        yield f": {before!s:.40} is now {now!s:.40}"
