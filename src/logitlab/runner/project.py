"""A project's own files: its settings, and what `dvc.yaml` declares for each stage."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, cast

import logitlab
from logitlab.errors import UserError
from logitlab.settings import Settings, defaults, flattened
from logitlab.settings.composing import Conf, compose
from logitlab.settings.files import read_yaml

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


@dataclass(frozen=True)
class Project:
    """A folder with `dvc.yaml`, `params.yaml` and `conf/`."""

    root: Path
    is_template: bool = False

    @staticmethod
    def packaged() -> "Project":
        """The files that the wheel was built with; in an editable install, the checkout's."""
        package = Path(logitlab.__file__).parent
        return Project(
            package / "project" if (package / "project").is_dir() else package.parents[1], True
        )

    @staticmethod
    def here() -> "Project":
        if not (project := Project(Path.cwd())).exists():
            raise UserError(
                "This is not a project's top folder, with its dvc.yaml and conf/. `logitlab init` "
                "makes one."
            )
        return project

    def exists(self) -> bool:
        return all(
            (self.root / name).exists() for name in ("dvc.yaml", "params.yaml", "conf/dataset")
        )

    def text(self, name: str) -> str:
        try:
            return (self.root / name).read_text("utf-8-sig")
        except UnicodeDecodeError:
            raise UserError(f"{name} must be saved as UTF-8.") from None

    @property
    def conf(self) -> Conf:
        return Conf(
            lambda group: sorted(path.stem for path in (self.root / "conf" / group).glob("*.yaml")),
            self.text,
        )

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
        entries = (
            entry
            for kind in ("outs", "metrics", "plots")
            for entry in self.stages[stage].get(kind, [])
        )
        return dict(
            (entry, {}) if isinstance(entry, str) else next(iter(entry.items()))
            for entry in entries
        )

    def declared(self, stage: str) -> list[str]:
        """The settings, or whole sections, that DVC tracks for the stage."""
        return ["source", *(key for key in self.stages[stage]["params"] if isinstance(key, str))]

    def masked(self, settings: Settings, stage: str) -> Settings:
        """Reading a setting that DVC does not track for the stage would leave stale results."""
        return cast(Settings, _Mask(settings, frozenset(self.declared(stage)), ""))


@dataclass(frozen=True)
class _Mask:
    _section: Any
    _declared: frozenset[str]
    _prefix: str

    def __getattr__(self, name: str) -> Any:
        key = self._prefix + name
        if key in self._declared:
            return getattr(self._section, name)
        if any(own.startswith(f"{key}.") for own in self._declared):
            return _Mask(getattr(self._section, name), self._declared, f"{key}.")
        raise UserError(f"dvc.yaml must list {key} among this stage's params.")
