"""The stages that several jobs of a sweep have in common, which run only once."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import reduce
from typing import TYPE_CHECKING, Any

from logitlab.runner.project import STAGES, Project
from logitlab.settings import Settings

if TYPE_CHECKING:
    from logitlab.analysis.workspace import Workspace

# What a workspace builds from a stage's record, at a cost.
BUILT = {"prepare": "dataset", "map-features": "problem"}


class Shared:
    """Holds a stage's records for just as long as a later job needs them."""

    def __init__(self, project: Project, jobs: Sequence[Settings], stages: Sequence[str]) -> None:
        self._project = project
        self._uses = Counter(self._signature(job, stage) for job in jobs for stage in stages)
        self._kept: dict[str, tuple[dict[type, Any], Any]] = {}

    def run(
        self,
        stage: str,
        settings: Settings,
        workspace: Workspace,
        work: Callable[[Settings, Workspace], None],
    ) -> None:
        signature = self._signature(settings, stage)
        self._uses[signature] -= 1
        if signature in self._kept:
            records, built = self._kept.pop(signature)
            workspace.records |= records
            if built:
                setattr(workspace, BUILT[stage], built)
        else:
            earlier = set(workspace.records)
            work(self._project.masked(settings, stage), workspace)
            records = {
                kind: workspace.records[kind] for kind in workspace.records if kind not in earlier
            }
        # The report leaves more than records, so each job writes its own.
        if self._uses[signature] and stage != "report":
            self._kept[signature] = records, stage in BUILT and getattr(workspace, BUILT[stage])

    def _signature(self, settings: Settings, stage: str) -> str:
        """All that the stage's result follows from, as DVC would see it. A preset's name adds
        nothing to its values."""
        tracked = [key for key in self._project.declared(stage) if not key.endswith(".preset")]
        values = [reduce(getattr, key.split("."), settings) for key in tracked]
        inputs = self._project.stages[stage]["deps"]
        earlier = [name for name, folder in STAGES.items() if f"data/{folder}" in inputs]
        return repr([stage, values]) + "".join(self._signature(settings, name) for name in earlier)
