"""A project's own files: its settings, and what `dvc.yaml` declares for each stage."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, cast

import logitlab
from logitlab.errors import UserError
from logitlab.settings import NO_TABLE, Settings, defaults, flattened
from logitlab.settings.composing import Conf, compose
from logitlab.settings.files import PACKAGED, read_text, read_yaml

# Each stage, and the folder under data/ that takes its record.
STAGES = {
    "prepare": "prepared",
    "map-features": "features",
    "train-logreg": "trained",
    "sweep-lambda": "tuned",
    "select-features": "selected",
    "reduce-dim": "reduced",
    "report": "held_out",
}
GATE = ("diff.score", "diff.fail_on")
OUTPUT_KINDS = ("outs", "metrics", "plots")


def stages_until(last: str) -> list[str]:
    return list(STAGES)[: list(STAGES).index(last) + 1]


def path_of(entry: str | Mapping[str, Any]) -> str:
    """In `dvc.yaml`, a path stands alone or above its options."""
    return entry if isinstance(entry, str) else next(iter(entry))


@dataclass(frozen=True)
class Project:
    """A folder with `dvc.yaml`, `params.yaml` and `conf/`."""

    root: Path
    is_template: bool = False

    @staticmethod
    def packaged() -> Project:
        """For work outside a project."""
        return Project(PACKAGED, is_template=True)

    @staticmethod
    def here() -> Project:
        if not (project := Project(Path.cwd())).exists():
            raise UserError(
                "This is not a project's top folder, with its dvc.yaml and params.yaml. "
                "`logitlab init` makes one."
            )
        return project

    def exists(self) -> bool:
        """Another tool's DVC project is none."""
        pipeline = self.root / "dvc.yaml"
        has_files = pipeline.is_file() and (self.root / "params.yaml").is_file()
        return has_files and b"logitlab" in pipeline.read_bytes()

    def text(self, name: str) -> str:
        return read_text(self.root, name)

    @property
    def conf(self) -> Conf:
        if not self.is_template:
            return Conf.at(self.root)
        # A preset counts only when it is named, so the working folder may offer some.
        here = Conf.at(Path.cwd())
        return Conf(lambda group: [] if group == "dataset" else here.names(group), here.text)

    @cached_property
    def params(self) -> dict[str, Any]:
        """By dotted key. The template's may have been edited, so the defaults stand in for them."""
        return (
            defaults()
            if self.is_template
            else flattened(read_yaml(self.text("params.yaml"), "params.yaml"))
        )

    def settings(self, changes: Mapping[str, Any]) -> Settings:
        """With `changes`, by dotted key, over `params.yaml`."""
        return compose(self.params, changes, self.conf)

    def settings_of_run(self, changes: Mapping[str, Any]) -> Settings:
        """Refuses those `changes` that no stage reads."""
        if idle := [key for key in GATE if key in changes]:
            raise UserError(
                f"{idle[0]} would have no effect on a run. It is for `logitlab diff`, and for "
                "params.yaml."
            )
        return self.settings(changes)

    @property
    def version(self) -> str | None:
        """Of the logitlab that it was made for; None for logitlab's own checkout."""
        wheel = re.search(r"vendor/logitlab-([^-]+)-", self.text("dvc.yaml"))
        return wheel[1] if wheel else None

    @property
    def mismatch(self) -> str | None:
        if self.version in (None, logitlab.__version__):
            return None
        return (
            f"This project is for logitlab {self.version}, and this is logitlab "
            f"{logitlab.__version__}. Run `logitlab upgrade`, or install the project's own: `pip "
            "install -r requirements.txt`."
        )

    @cached_property
    def stages(self) -> dict[str, Any]:
        return dict(read_yaml(self.text("dvc.yaml"), "dvc.yaml")["stages"])

    def outputs(self, stage: str) -> dict[str, dict[str, Any]]:
        """Each path, with its options."""
        entries = (entry for kind in OUTPUT_KINDS for entry in self.stages[stage].get(kind, []))
        return {
            path_of(entry): {} if isinstance(entry, str) else entry[path_of(entry)]
            for entry in entries
        }

    def declared(self, stage: str) -> list[str]:
        """The settings, or whole sections, that DVC tracks for the stage."""
        return ["source", *(key for key in self.stages[stage]["params"] if isinstance(key, str))]

    def refuse_untracked(self, settings: Settings) -> None:
        """What DVC does not watch could change, and leave stale results."""
        if settings.data.path != (self.params.get("data.path") or NO_TABLE):
            raise UserError("data.path must be set in params.yaml itself, where DVC looks for it.")
        # A stage that tracks a few keys of a section must track its preset too.
        for preset in (key for key in self.params if key.endswith(".preset") and self.params[key]):
            for stage in (stage for stage in STAGES if stage in self.stages):
                declared = self.declared(stage)
                in_part = any(key.startswith(preset.removesuffix("preset")) for key in declared)
                if in_part and preset not in declared:
                    raise UserError(f"dvc.yaml must list {preset} among the params of {stage}.")

    def masked(self, settings: Settings, stage: str) -> Settings:
        """Reading a setting that DVC does not track for the stage would leave stale results."""
        return cast(Settings, _Mask(settings, frozenset(self.declared(stage)), ""))


@dataclass(frozen=True)
class _Mask:
    """Settings, or a section of them, of which only the declared keys can be read."""

    _section: Any
    _declared: frozenset[str]
    _prefix: str

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        key = self._prefix + name
        if key in self._declared:
            return getattr(self._section, name)
        if any(declared.startswith(f"{key}.") for declared in self._declared):
            return _Mask(getattr(self._section, name), self._declared, f"{key}.")
        raise UserError(f"dvc.yaml must list {key} among this stage's params.")
