"""The typed and divided table, which any engine can read in batches."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from msgspec import Struct

from logitlab.arrays import Floats, Ints, uniform
from logitlab.blocks import Blocks, Engine, Threads
from logitlab.dataset.batch import Batch
from logitlab.dataset.splits import TEST, Folds
from logitlab.dataset.storage import Store
from logitlab.dataset.weights import WeightKind
from logitlab.logistic.inference import Errors
from logitlab.settings import Split
from logitlab.tables.schema import Schema

# Beyond this many training rows, the model's structure is learned on an outline of about so many.
LARGE_ROWS, OUTLINE_ROWS = 60_000, 50_000
SMALL_CELLS = 25_000_000
# A smaller test split leaves AUC uncertain by more than about ±0.08.
TRUSTED_TEST_ROWS, TRUSTED_CLASS_ROWS = 200, 30


class Prepared(Struct, frozen=True):
    """What is known of a divided table, without its rows."""

    name: str
    schema: Schema
    split: Split
    seed: int
    classes: list[str]
    rows: int  # of the file, with those that are not used
    filtered: int  # so many are not admitted by data.where
    counts: Ints  # (1 + segments, classes), with the test split first
    runs: dict[str, int]  # the stored frames, and the first row of each
    digests: dict[str, str]
    test_checksum: str
    folds_checksum: str
    copies: Ints  # of each class
    groups: int  # 0 where rows are independent
    weight_kind: WeightKind | None
    weight_scale: float
    totals: Floats  # (segments, classes): the training rows' weights

    @property
    def folds(self) -> Folds:
        return Folds.of(self.split.folds, by_time=bool(self.split.time))

    @property
    def train_rows(self) -> int:
        return int(self.counts[1:].sum())

    @property
    def test_rows(self) -> int:
        return int(self.counts[0].sum())

    @property
    def outputs(self) -> int:
        return len(self.classes) if len(self.classes) > 2 else 1

    @property
    def is_large(self) -> bool:
        return self.train_rows > LARGE_ROWS

    @property
    def nested(self) -> bool:
        """Whether the test rows are too few to trust, so that each fold makes its own choices."""
        return self.test_rows < TRUSTED_TEST_ROWS or bool(self.counts[0].min() < TRUSTED_CLASS_ROWS)

    @property
    def is_correlated(self) -> bool:
        """Whether rows say much less than their number. A few copies come up in new rows too."""
        oversampled = bool((3 * self.copies > self.counts.sum(axis=0)).any())
        return bool(self.split.group) or self.weight_kind == "survey" or oversampled

    @property
    def errors(self) -> Errors:
        return "by group" if self.groups else "robust" if self.weight_kind == "survey" else "model"


@dataclass(frozen=True)
class Dataset:
    """A divided table with its rows."""

    prepared: Prepared
    store: Store
    start_engine: Callable[[], Engine] = Threads
    most_cells: float = np.inf  # of a design that is held in memory

    @cached_property
    def engine(self) -> Engine:
        """A cluster would take longer to hear of a small table than this process to work on it."""
        prepared = self.prepared
        is_small = not prepared.is_large and prepared.rows * len(prepared.digests) < SMALL_CELLS
        return Threads() if is_small else self.start_engine()

    def batches(self, test: bool = False) -> Blocks[Batch]:
        """The training rows, or the test rows."""
        return self._test if test else self._train

    @cached_property
    def _train(self) -> Blocks[Batch]:
        return self.rows_in(lambda segment: segment >= 0).kept()

    @cached_property
    def _test(self) -> Blocks[Batch]:
        return self.rows_in(lambda segment: segment == TEST).kept()

    def rows_in(self, is_wanted: Callable[[Ints], np.ndarray]) -> Blocks[Batch]:
        """Those of some segments, in the table's order."""
        store, weight, scale = (
            self.store,
            self.prepared.schema.roles.weight,
            self.prepared.weight_scale,
        )

        def read(runs: list[tuple[str, int]]) -> Iterator[Batch]:
            for name, first in runs:
                marks = {
                    key: np.asarray(cells) for key, cells in store.get(f"marks-{name}").items()
                }
                if not len(rows := is_wanted(marks["segment"]).nonzero()[0]):
                    continue
                frame = {key: cells[rows] for key, cells in store.get(f"rows-{name}").items()}
                yield Batch(
                    frame,
                    marks["label"][rows].astype(int),
                    marks["segment"][rows].astype(int),
                    first + rows,
                    np.asarray(frame[weight.name]) * scale if weight else np.ones(len(rows)),
                    marks["group"][rows] if "group" in marks else None,
                )

        # Several runs to a task, once there are enough to keep every worker busy.
        runs = list(self.prepared.runs.items())
        step = min(1 + len(runs) // 12, 3)
        return Blocks([runs[at : at + step] for at in range(0, len(runs), step)], read, self.engine)

    @cached_property
    def _samples(self) -> Batch:
        return Batch.unpacked(self.store.get("sample"))

    @cached_property
    def sample(self) -> Batch:
        """Training rows in random order, so that its first rows are a smaller sample."""
        return self._samples[self._samples.segment >= 0]

    @cached_property
    def test_sample(self) -> Batch:
        return self._samples[self._samples.segment == TEST]

    @cached_property
    def outline_shares(self) -> Floats:
        """The share of each class that the outline has. A rare class keeps all its rows."""
        sizes = self.prepared.counts[1:].sum(axis=0)
        if not self.prepared.is_large:
            return np.ones(len(sizes))
        rising = np.sort(sizes)
        most = ((OUTLINE_ROWS - rising.cumsum() + rising) / np.arange(len(sizes), 0, -1)).max()
        return np.asarray(np.minimum(most / sizes, 1.0))

    @cached_property
    def outline(self) -> Batch:
        """The rows that structure is learned on: all training rows, unless the table is large."""
        if self.prepared.is_large:
            return Batch.unpacked(self.store.get("outline"))
        return Batch.joined(list(self.batches().each()))

    @property
    def weighted_outline(self) -> Batch:
        """With weights that make it stand for all training rows."""
        outline = self.outline
        return replace(outline, weight=outline.weight / self.outline_shares[outline.label])

    def drawn(self, shares: Floats, test: bool = False) -> Batch:
        """Each class's share of the rows, in random order. A row is drawn by its number, so the
        sample does not depend on the partitions."""
        seed = self.prepared.seed + 1
        pieces = self.batches(test).map(
            lambda batch: batch[uniform(batch.row, seed) < shares[batch.label]].compact()
        )
        sample = Batch.joined(list(pieces.each()))
        return sample[uniform(sample.row, seed).argsort()]
