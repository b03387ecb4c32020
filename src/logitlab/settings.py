"""The settings: their types, limits and general defaults."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct, field
from msgspec.structs import replace
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from logitlab.errors import UserError, suggestion

NO_TABLE = "data/raw"  # DVC needs `data.path` to exist even when nothing reads it

Amount = Annotated[float, Meta(ge=0, le=1e15)]
Positive = Annotated[float, Meta(gt=0, le=1e15)]
Count = Annotated[int, Meta(ge=1)]


class Section(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Source(Section, frozen=True):
    """Where a data set comes from. It stands only in `conf/dataset/`."""

    title: str | None = None
    about: str = ""
    credit: str | None = None
    built_in: Literal["breast_cancer", "digits", "toy_gaussian", "toy_ring"] | None = None
    file: str | None = None
    url: str | None = None
    sha256: str | None = None
    image: tuple[int, int] | None = None


class Data(Section, frozen=True):
    path: str = NO_TABLE
    target: str | None = None
    positive: str | None = None
    drop: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    numeric: tuple[str, ...] = ()
    presence: tuple[str, ...] = ()
    reference: dict[str, str] = field(default_factory=dict)
    id: str | None = None
    weight: str | None = None
    names: tuple[str, ...] = ()
    header: bool | None = None
    encoding: str | None = None
    separator: Literal[",", ";", "|", "\t", " ", "comma", "semicolon", "tab", "space"] | None = None
    sheet: str | None = None
    decimal: Literal["point", "comma"] | None = None
    dayfirst: bool | None = None
    missing: tuple[str, ...] = ()


class Split(Section, frozen=True):
    test_size: Annotated[float, Meta(ge=0, lt=1)] = 0.2
    folds: Annotated[int, Meta(ge=2, le=20)] = 5
    group: str | None = None
    time: str | None = None


class Features(Section, frozen=True):
    degree: Annotated[int, Meta(ge=1, le=50)] = 1
    scale: bool = True
    splines: bool = False
    max_levels: Annotated[int, Meta(ge=2, le=2000)] = 100


class Train(Section, frozen=True):
    lam: Amount = field(default=1.0, name="lambda")
    l1_ratio: Annotated[float, Meta(ge=0, le=1)] = 0.0
    solver: Literal["newton", "newton-cg", "tnc", "gradient-descent", "sklearn"] = "newton"
    max_steps: Count = 5000
    class_weight: Literal["none", "balanced"] = "none"
    threshold: Annotated[float, Meta(ge=0, le=1)] | Literal["f1", "balanced_accuracy", "cost"] = 0.5
    false_positive_cost: Positive = 1.0
    false_negative_cost: Positive = 1.0
    profile_terms: Annotated[int, Meta(ge=0)] | None = None


class Sweep(Section, frozen=True):
    lambdas: Annotated[tuple[Amount, ...], Meta(min_length=1, max_length=12)] = (0.0, 1.0, 100.0)
    path_length: Annotated[int, Meta(ge=2, le=500)] = 40
    path_range: tuple[Positive, Positive] | None = None
    rule: Literal["min", "one_se"] = "min"


class Select(Section, frozen=True):
    rule: Literal["best", "one_se"] = "one_se"
    trees: Annotated[int, Meta(ge=1, le=10_000)] = 200
    rows: Annotated[int, Meta(ge=100, le=50_000)] = 5000


class Reduce(Section, frozen=True):
    space: Literal["inputs", "terms"] = "inputs"
    components: Annotated[int, Meta(ge=2)] = 10
    outlier_distance: Positive | None = None
    tsne_rows: Annotated[int, Meta(ge=0, le=50_000)] = 2000
    perplexity: Positive = 30.0


class Report(Section, frozen=True):
    model: Literal["trained", "tuned", "selected"] = "trained"


class Diff(Section, frozen=True):
    min_change: Amount = 0.001


class Engine(Section, frozen=True):
    kind: Literal["local", "dask"] = "local"
    address: str | None = None
    workers: Count | None = None
    timeout: Positive = 30.0
    max_cells: Positive = 250_000_000

    @property
    def most_cells(self) -> float | None:
        """The limit in memory, or None on an engine that holds no table."""
        return self.max_cells if self.kind == "local" else None


class Settings(Section, frozen=True):
    dataset: str = "custom"
    seed: Annotated[int, Meta(ge=0, lt=2**32)] = 123
    source: Source = Source()
    data: Data = field(default_factory=Data)
    split: Split = Split()
    features: Features = Features()
    train: Train = Train()
    sweep: Sweep = Sweep()
    select: Select = Select()
    reduce: Reduce = Reduce()
    report: Report = Report()
    diff: Diff = Diff()
    engine: Engine = Engine()


def read_yaml(text: str, name: str) -> dict[str, Any]:
    """As YAML 1.2, like DVC, so that `1e-3` is a number and `no` is a word."""
    try:
        content = YAML(typ="safe").load(text)
    except YAMLError as error:
        raise UserError(f"{name} is not valid YAML: {error}") from None
    if not isinstance(content, dict):
        raise UserError(f"{name} must hold keys and values.")
    return content


def resolve(params: Mapping[str, Any], dataset: Mapping[str, Any]) -> Settings:
    """`params.yaml` over the data set's own file, over the defaults. A null defers to the next."""
    merged: dict[str, Any] = {}
    for layer in (dataset, params):
        for name, value in layer.items():
            if isinstance(value, Mapping):
                given = {key: each for key, each in value.items() if each is not None}
                merged[name] = {**merged.get(name, {}), **given}
            elif value is not None:
                merged[name] = value
    for section in ("data", "split"):
        if isinstance(merged.get(section), dict):
            merged[section] = {key: _as_text(key, each) for key, each in merged[section].items()}
    try:
        settings = msgspec.convert(merged, Settings)
    except msgspec.ValidationError as error:
        raise UserError(_explain(str(error), merged)) from None
    if settings.engine.address:
        settings = replace(settings, engine=replace(settings.engine, kind="dask"))
    _check_together(settings)
    return settings


def keys(section: type[Struct] = Settings, prefix: str = "") -> dict[str, Any]:
    """Every dotted key of `params.yaml`, with its type."""
    found: dict[str, Any] = {}
    for each in msgspec.structs.fields(section):
        if not (isinstance(each.type, type) and issubclass(each.type, Section)):
            found[prefix + each.encode_name] = each.type
        elif each.type is not Source:
            found |= keys(each.type, f"{each.encode_name}.")
    return found


def unknown_key(key: str) -> str:
    return f"There is no setting {key!r}. {suggestion(key, keys())}"


def _as_text(key: str, value: Any) -> Any:
    """Names and labels are text, even where YAML reads `1` or `true` as something else."""
    if key in ("target", "positive", "id", "weight", "sheet", "group", "time", "encoding"):
        return value if isinstance(value, list | dict) else str(value)
    if key in ("drop", "categorical", "numeric", "presence", "names", "missing"):
        return [str(each) for each in (value if isinstance(value, list) else [value])]
    if key == "reference" and isinstance(value, dict):
        return {str(column): str(level) for column, level in value.items()}
    return value


def _explain(problem: str, merged: dict[str, Any]) -> str:
    cause, _, place = problem.partition(" - at `$.")
    key = re.sub(r"\[.*|`", "", place)
    if unknown := re.search(r"unknown field `(.*)`", cause):
        return unknown_key(f"{key}.{unknown[1]}".lstrip("."))
    value: Any = merged
    for name in key.split("."):
        value = value[name]
    if "enum" in cause:
        cause = suggestion(str(value), re.findall(r"'(.*?)'", str(keys().get(key))))
    return f"{key} cannot be {value!r}. {cause.replace('`', '').rstrip('.')}."


def _check_together(settings: Settings) -> None:
    data, train, own = settings.data, settings.train, settings.source
    is_custom = not (own.built_in or own.file)
    faults = [
        (
            data.path != NO_TABLE and not is_custom,
            f"data.path is set, but dataset is {settings.dataset}. Set dataset=custom to read it.",
        ),
        (
            settings.split.group and settings.split.time,
            "split.group and split.time cannot both hold: a group that spans a cut in time would "
            "be on both sides of it. Keep the one that matches how the model will be used.",
        ),
        (
            train.l1_ratio and train.solver != "newton",
            f"train.solver={train.solver} has no lasso. Use train.solver=newton.",
        ),
        (
            settings.engine.kind == "dask" and train.solver == "sklearn",
            "train.solver=sklearn needs the table in memory, so it cannot run on engine.kind=dask.",
        ),
    ]
    for fault, message in faults:
        if fault:
            raise UserError(message)
