"""The records of one run, which each stage takes from and adds to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol

from logitlab.analysis.files import Files
from logitlab.analysis.mapped import Mapped, Problem
from logitlab.analysis.preparation import Preparation
from logitlab.blocks import Blocks, Engine, Threads
from logitlab.dataset.prepared import Dataset
from logitlab.dataset.storage import Memory, Store
from logitlab.fitting.tuning import Watch, unwatched
from logitlab.tables.grid import Grid
from logitlab.tables.words import Frame

SKIPPED = "the table has no labels. Set data.target to name them."


class Result(Protocol):
    """What a stage returns."""

    def files(self) -> Files: ...


class Crew:
    """Does independent jobs, one after another. The runner's own kind has more processes."""

    def begin(self, jobs: Sequence[Callable[[], Any]]) -> None:
        """A hint that these will be asked for."""

    def finish[T](self, jobs: Sequence[Callable[[], T]]) -> list[T]:
        return [job() for job in jobs]


@dataclass
class Workspace:
    """In memory. The runner's own kind also keeps each record on disk."""

    store: Store = field(default_factory=Memory)
    start_engine: Callable[[], Engine] = Threads
    most_cells: float = float("inf")  # of a design that is held in memory
    watch: Watch = unwatched
    crew: Crew = field(default_factory=Crew)
    given: Grid | None = None  # a table that stands in for the one that the settings name
    records: dict[type, Any] = field(default_factory=dict)
    predictions: Blocks[Frame] | None = None  # of the held-out rows
    summary: str = ""  # for the terminal

    def load[T](self, kind: type[T]) -> T:
        record: T = self.records[kind]
        return record

    def save(self, record: Result) -> None:
        self.records[type(record)] = record

    @property
    def is_labelled(self) -> bool:
        return bool(self.load(Preparation).prepared.classes)

    @cached_property
    def dataset(self) -> Dataset:
        return Dataset(
            self.load(Preparation).prepared, self.store, self.start_engine, self.most_cells
        )

    @cached_property
    def problem(self) -> Problem:
        return Problem(self.dataset, self.load(Mapped))
