"""A project's own files: its settings, and what `dvc.yaml` declares for each stage."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, cast

from logitlab.errors import UserError, suggestion
from logitlab.settings import Settings, read_yaml, resolve


@dataclass(frozen=True)
class Stage:
    name: str
    short: str  # names its metrics file and its figures' folder
    folder: str  # under data/
    title: str  # of its chapter
    supervised: bool = False


STAGES = [
    Stage("prepare", "prepare", "prepared", "The data"),
    Stage("map-features", "features", "features", "The terms"),
    Stage("train-logreg", "train", "trained", "The trained model", supervised=True),
    Stage("sweep-lambda", "sweep", "tuned", "The penalty λ", supervised=True),
    Stage("select-features", "select", "selected", "Which terms matter", supervised=True),
    Stage("reduce-dim", "reduce", "reduced", "The shape of the data"),
    Stage("report", "report", "", "Which model to use"),
]
NAMES = [stage.name for stage in STAGES]


def changed(params: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    for key, value in changes.items():
        section, _, name = key.rpartition(".")
        (params.setdefault(section, {}) if section else params)[name] = value
    return params


@dataclass(frozen=True)
class Project:
    root: Path

    @staticmethod
    def packaged() -> "Project":
        """The files that the wheel was built with; in an editable install, the checkout's."""
        package = Path(__file__).parents[1]
        return Project(
            package / "project" if (package / "project").is_dir() else package.parents[1]
        )

    @staticmethod
    def here() -> "Project":
        if not (project := Project(Path.cwd())).exists():
            raise UserError(
                "This is not a project's top folder, with its dvc.yaml and conf/. `logitlab "
                "init` makes one."
            )
        return project

    def exists(self) -> bool:
        return all(
            (self.root / name).exists() for name in ("dvc.yaml", "params.yaml", "conf/dataset")
        )

    def read(self, name: str) -> dict[str, Any]:
        return read_yaml((self.root / name).read_text(encoding="utf-8"), name)

    def settings(self, changes: dict[str, Any]) -> Settings:
        """With `changes`, by dotted key, over `params.yaml`."""
        params = changed(self.read("params.yaml"), changes)
        known = sorted(path.stem for path in (self.root / "conf/dataset").glob("*.yaml"))
        if (name := params.get("dataset")) not in known:
            raise UserError(
                f"There is no dataset {name!r} in conf/dataset. {suggestion(str(name), known)}"
            )
        return resolve(params, self.read(f"conf/dataset/{name}.yaml"))

    @cached_property
    def _stages(self) -> dict[str, Any]:
        return dict(self.read("dvc.yaml")["stages"])

    def outputs(self, stage: Stage) -> dict[str, dict[str, Any]]:
        """Each path, with its options."""
        entries = (
            each
            for kind in ("outs", "metrics", "plots")
            for each in self._stages[stage.name].get(kind, [])
        )
        return dict(
            (each, {}) if isinstance(each, str) else next(iter(each.items())) for each in entries
        )

    def masked(self, settings: Settings, stage: Stage) -> Settings:
        """Reading a setting that DVC does not track for the stage would leave stale results."""
        declared = [
            each if isinstance(each, str) else "source"
            for each in self._stages[stage.name]["params"]
        ]
        return cast(Settings, _Mask(settings, frozenset(declared), ""))


@dataclass(frozen=True)
class _Mask:
    _section: Any
    _declared: frozenset[str]
    _prefix: str

    def __getattr__(self, name: str) -> Any:
        key = self._prefix + name
        if key in self._declared:
            return getattr(self._section, name)
        if any(each.startswith(f"{key}.") for each in self._declared):
            return _Mask(getattr(self._section, name), self._declared, f"{key}.")
        raise AttributeError(f"dvc.yaml does not list {key} among this stage's params")
