"""The settings: their types, limits and general defaults."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct, field

from logitlab.errors import suggestion

NO_TABLE = "data/raw"  # DVC needs `data.path` to exist even when nothing reads it
EXAMPLE = "breast_cancer"

Amount = Annotated[float, Meta(ge=0, le=1e15)]
Positive = Annotated[float, Meta(gt=0, le=1e15)]
Count = Annotated[int, Meta(ge=1)]
Names = tuple[str, ...]
Rule = Annotated[str, Meta(pattern=r"^(f1|balanced_accuracy|cost|(\d?\d(\.\d+)?|100) ?%)$")]
Score = Literal["log_loss", "roc_auc", "brier", "accuracy"]


class Section(Struct, frozen=True, forbid_unknown_fields=True):
    """A part of `params.yaml`."""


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
    lesson: bool = False  # whether the page begins with what the stages teach


class Data(Section, frozen=True):
    """The table, how to read it, and what its columns are."""

    path: str = NO_TABLE
    target: str | None = None
    positive: str | None = None
    drop: Names = ()
    keep: Names = ()
    categorical: Names = ()
    verbatim: Names = ()
    numeric: Names = ()
    presence: Names = ()
    reference: dict[str, str] = field(default_factory=dict)
    derive: dict[str, str] = field(default_factory=dict)
    where: str | None = None
    id: str | None = None
    weight: str | None = None
    weight_kind: Literal["counts", "survey"] | None = None
    names: Names = ()
    header: bool | None = None
    encoding: str | None = None
    separator: Literal[",", ";", "|", "\t", " ", "comma", "semicolon", "tab", "space"] | None = None
    sheet: str | None = None
    decimal: Literal["point", "comma"] | None = None
    dayfirst: bool | None = None
    percent: Literal["points", "fractions"] | None = None
    missing: Names | dict[str, Names] = ()

    @property
    def marks(self) -> Names:
        """Those of `missing` that hold for every column."""
        return self.missing.get("*", ()) if isinstance(self.missing, dict) else self.missing

    @property
    def marks_by_column(self) -> dict[str, Names]:
        by_column = self.missing if isinstance(self.missing, dict) else {}
        return {name: marks for name, marks in by_column.items() if name != "*"}


class Split(Section, frozen=True):
    """Which rows are held out."""

    test_size: Annotated[float, Meta(ge=0, lt=1)] = 0.2
    folds: Annotated[int, Meta(ge=2, le=20)] = 5
    group: str | None = None
    time: str | None = None


class Features(Section, frozen=True):
    """Which effects the model may have."""

    preset: str | None = None
    learn: bool | None = None
    splines: bool | Names | None = None
    pairs: Annotated[int, Meta(ge=0)] | tuple[tuple[str, str], ...] | None = None
    rising: Names = ()
    falling: Names = ()
    degree: Annotated[int, Meta(ge=1, le=50)] = 1
    scale: bool = True
    max_levels: Annotated[int, Meta(ge=2, le=100_000)] | None = None


class Train(Section, frozen=True):
    """The fit, and the decisions that follow from it."""

    preset: str | None = None
    lam: Amount = field(default=1.0, name="lambda")
    l1_ratio: Annotated[float, Meta(ge=0, le=1)] = 0.0
    solver: Literal["newton", "newton-cg", "tnc", "gradient-descent", "sklearn"] = "newton"
    max_steps: Count = 5000
    class_weight: Literal["none", "balanced"] = "none"
    threshold: Annotated[float, Meta(ge=0, le=1)] | Rule = 0.5
    false_positive_cost: Positive = 1.0
    false_negative_cost: Positive = 1.0
    profile_terms: Annotated[int, Meta(ge=0)] | None = None


class Sweep(Section, frozen=True):
    """The values of λ to try."""

    lambdas: Annotated[tuple[Amount, ...], Meta(min_length=1, max_length=12)] = (0.0, 1.0, 100.0)
    path_length: Annotated[int, Meta(ge=2, le=500)] = 40
    path_range: tuple[Positive, Positive] | None = None
    rule: Literal["min", "one_se"] = "min"


class Select(Section, frozen=True):
    """Elimination, and the other rankings."""

    keep: Names = ()
    rule: Literal["best", "one_se"] = "one_se"
    trees: Annotated[int, Meta(ge=1, le=10_000)] = 200
    rows: Annotated[int, Meta(ge=100, le=50_000)] = 5000


class Reduce(Section, frozen=True):
    """Principal components and t-SNE."""

    space: Literal["inputs", "terms"] = "inputs"
    components: Annotated[int, Meta(ge=2)] = 10
    outlier_distance: Positive | None = None
    tsne_rows: Annotated[int, Meta(ge=0, le=50_000)] = 2000
    perplexity: Positive = 30.0


class Report(Section, frozen=True):
    """Which model ships, and how its scores are broken down."""

    model: Literal["trained", "tuned", "selected"] = "trained"
    by: Names = ()


class Diff(Section, frozen=True):
    """The verdict on a change, and when it fails the check."""

    score: Score = "log_loss"
    min_change: Amount = 0.001
    fail_on: tuple[Literal["worse", "alarm", "not_comparable"], ...] = ()


class Compute(Section, frozen=True):
    """The section `engine`: where the work is done."""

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
    """All of `params.yaml`, with the data set's source."""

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
    engine: Compute = Compute()


@cache
def keys(section: type[Struct] = Settings, prefix: str = "") -> dict[str, Any]:
    """Every dotted key of `params.yaml`, with its type."""
    types: dict[str, Any] = {}
    for member in msgspec.structs.fields(section):
        if not (isinstance(member.type, type) and issubclass(member.type, Section)):
            types[prefix + member.encode_name] = member.type
        elif member.type is not Source:
            types |= keys(member.type, f"{member.encode_name}.")
    return types


SECTIONS = frozenset(key.partition(".")[0] for key in keys() if "." in key)


def takes_names(key: str) -> bool:
    """Whether the setting holds names, labels or expressions, which must arrive as typed."""
    has_text = re.search(r"\bstr\b", str(keys().get(key))) and key != "train.threshold"
    return bool(has_text) or key.endswith(".preset")


def takes_list(key: str) -> bool:
    return "tuple" in str(keys().get(key))


def mapping_of(key: str) -> str | None:
    """The setting that a key such as `data.derive.rate` is one entry of."""
    setting = ".".join(key.split(".")[:2])
    return setting if setting != key and "dict" in str(keys().get(setting)) else None


def flattened(tree: Mapping[str, Any]) -> dict[str, Any]:
    """By dotted key. A setting whose value is a mapping stays whole."""
    flat: dict[str, Any] = {}
    for name, content in tree.items():
        if isinstance(content, Mapping):
            flat |= {f"{name}.{key}": value for key, value in content.items()}
        else:
            flat[str(name)] = content
    return flat


def nested(flat: Mapping[str, Any]) -> dict[str, Any]:
    tree: dict[str, Any] = {}
    for key, value in flat.items():
        section, _, name = key.rpartition(".")
        (tree.setdefault(section, {}) if section else tree)[name] = value
    return tree


def defaults() -> dict[str, Any]:
    """As `params.yaml` has them: null where a data set may have a value of its own."""
    tree = msgspec.json.decode(msgspec.json.encode(Settings(dataset=EXAMPLE)))
    values = {key: None if value in ([], {}) else value for key, value in flattened(tree).items()}
    return {key: values[key] for key in keys()} | {"features.degree": None, "features.scale": None}


def unknown_key(key: str) -> str:
    if key in SECTIONS:
        return f"{key} is a section of settings. To choose one of its presets, set {key}.preset."
    in_a_section = [known for known in keys() if known.endswith(f".{key}")]
    hint = f"Did you mean {in_a_section[0]!r}?" if in_a_section else suggestion(key, keys())
    return f"There is no setting {key!r}. {hint}"
