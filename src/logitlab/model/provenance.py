"""What a model remembers of its training. None of it is a row."""

from typing import Annotated, Literal

from msgspec import Meta, field

from logitlab.dataset.weights import WeightKind
from logitlab.records import Record
from logitlab.scoring.drift import Bins
from logitlab.settings import Split
from logitlab.tables.column import Column, FileLayout, Roles


class Raised(Record, frozen=True):
    """An alarm of the model's report, so that a comparison can tell a new one."""

    kind: str
    columns: tuple[str, ...] = ()


class Estimate(Record, frozen=True):
    """A model's scores on rows that it was not fitted to."""

    source: Literal["test", "cv"]
    rows: int
    scores: dict[str, float | None]
    intervals: dict[str, tuple[float | None, float | None]] = field(default_factory=dict)


class Training(Record, frozen=True):
    """For `diff` to prove which rows the model has never seen, and `evaluate` to see drift."""

    rows: Annotated[int, Meta(gt=0)]
    class_rows: dict[str, int]
    layout: FileLayout
    roles: Roles
    split: Split
    seed: int
    digests: dict[str, str] = field(default_factory=dict)
    test_checksum: str | None = None
    folds_checksum: str | None = None
    has_copies: bool = False  # whether copies of a row were kept on one side
    weight_kind: WeightKind | None = None
    class_shares: list[float] = field(default_factory=list)  # by weight
    refitted: bool = False  # so that it has no scores of its own
    inherited: Estimate | None = None  # of the model that was refitted
    learned: bool = False
    nested: bool = False  # whether each fold made its own choices
    cv: dict[str, float | None] = field(default_factory=dict)
    folds: dict[str, list[float | None]] = field(default_factory=dict)
    test: dict[str, float | None] = field(default_factory=dict)
    test_intervals: dict[str, tuple[float | None, float | None]] = field(default_factory=dict)
    alarms: list[Raised] | None = None  # None where the release that trained it kept none
    bins: dict[str, Bins] = field(default_factory=dict)  # of each column
    score_bins: Bins | None = None
    worth: Annotated[int, Meta(gt=0)] | None = None  # as in `Bins`, for the classes' shares
    gaps: tuple[str, ...] = ()  # the columns that had missing values

    def check(self, classes: list[str], columns: list[Column]) -> None:
        """Raises if the counts are not of these."""
        if set(self.class_rows) != set(classes) or len(self.class_shares) not in (0, len(classes)):
            raise ValueError("the training rows' classes are not the model's")
        for column in columns:
            bins = self.bins.get(column.name)
            if bins and (bins.edges is None) != (column.kind == "category"):
                raise ValueError(f"the counts of {column.name!r} do not fit its kind")

    @property
    def estimate(self) -> Estimate | None:
        """What new rows were expected to score: as the test rows did, unless those were too few."""
        if self.test.get("log_loss") is not None and not (self.nested and self.cv):
            rows = round(self.rows * self.split.test_size / (1 - self.split.test_size))
            return Estimate("test", max(rows, 1), self.test, self.test_intervals)
        return Estimate("cv", self.rows, self.cv) if self.cv else self.inherited
