"""The typed and divided table, in a folder from which any engine can read it in batches."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
from msgspec import Struct

from logitlab import records
from logitlab.arrays import Floats, Ints
from logitlab.blocks import Blocks, Engine
from logitlab.evaluation.parts import UNUSED, Keys, class_counts, divide
from logitlab.evaluation.splits import TEST, Folds, uniform
from logitlab.settings import Split
from logitlab.tables import values
from logitlab.tables.batch import Batch, digests, joined, read_frame, to_arrow, write_frame
from logitlab.tables.grid import Cells
from logitlab.tables.roles import Roles, Schema, assign
from logitlab.tables.table import Frame, Table

# Quantiles, figures, forests and resampling use a sample of each side: all of a smaller table.
SAMPLE_ROWS, SAMPLE_CELLS = 50_000, 2_500_000


class Prepared(Struct, frozen=True):
    name: str
    schema: Schema
    split: Split
    seed: int
    classes: list[str]
    rows: int  # of the file, with those that have no label
    counts: Ints  # (1 + parts, classes), with the test split first
    files: dict[str, int]  # and the first row of each
    digests: dict[str, str]

    @property
    def folds(self) -> Folds:
        return Folds.of(self.split.folds, by_time=bool(self.split.time))

    @property
    def train_rows(self) -> int:
        return int(self.counts[1:].sum())

    @property
    def test_rows(self) -> int:
        return int(self.counts[0].sum())


@dataclass(frozen=True)
class Store:
    folder: Path
    prepared: Prepared
    engine: Engine

    @staticmethod
    def open(folder: Path, engine: Engine) -> "Store":
        return Store(folder, records.load(Prepared, folder / "table.json"), engine)

    def batches(self, test: bool = False) -> Blocks[Batch]:
        """The training rows, or the test rows."""

        def side(batch: Batch) -> Iterator[Batch]:
            if len(rows := (batch.part == TEST if test else batch.part >= 0).nonzero()[0]):
                yield batch if len(rows) == len(batch) else batch[rows]

        return _batches(
            self.folder, self.prepared.files, self.prepared.schema.roles, self.engine
        ).expand(side)

    def sample(self, test: bool = False) -> Batch:
        """In random order, so that its first rows are a smaller sample."""
        label, part, row = np.load(self.folder / "sample.npy")
        frame = read_frame(self.folder / "sample.arrow")
        return batch_of(frame, self.prepared.schema.roles, label, part, row)[(part == TEST) == test]

    def head(self, rows: int) -> Frame:
        frame = read_frame(self.folder / next(iter(self.prepared.files)))
        return {name: column[:rows] for name, column in frame.items()}


def batch_of(frame: Frame, roles: Roles, label: Ints, part: Ints, row: Ints) -> Batch:
    weight = np.asarray(frame[roles.weight.name]) if roles.weight else np.ones(len(row))
    group = values.hashes(frame[roles.group.name]) if roles.group else None
    return Batch(frame, label.astype(int), part.astype(int), row, weight, group)


def _batches(folder: Path, files: dict[str, int], roles: Roles, engine: Engine) -> Blocks[Batch]:
    def read(group: list[tuple[str, int]]) -> Iterator[Batch]:
        for file, first in group:
            frame = read_frame(folder / file)
            row = first + np.arange(len(next(iter(frame.values()))))
            label, part = np.load(folder / "parts.npy", mmap_mode="r")[:, first : first + len(row)]
            yield batch_of(frame, roles, np.array(label), np.array(part), row)

    # Several files to a task, once there are enough to keep every worker busy.
    listed, step = list(files.items()), min(1 + len(files) // 12, 8)
    return Blocks([listed[at : at + step] for at in range(0, len(listed), step)], read, engine)


def prepare(table: Table, split: Split, seed: int, folder: Path, engine: Engine) -> Store:
    schema = assign(table, split)
    read, roles = table.reader(schema.columns), schema.roles

    def write(cells: Cells) -> tuple[str, Keys]:
        frame, file = read(cells), "rows-{:05}-{}.arrow".format(*cells.start)
        write_frame(frame, folder / file)
        return file, Keys.of(frame, roles, cells.start)

    names, keys = zip(*table.cells(engine, schema.columns).map(write).each(), strict=True)
    parts = divide(table.grid, list(keys), roles, table.data.positive, split, seed)
    np.save(folder / "parts.npy", np.array([parts.label, parts.part]))
    firsts = np.cumsum([0, *(len(each.usable) for each in keys)]).tolist()
    files = dict(zip(names, firsts, strict=False))
    counts = class_counts(
        parts.label, parts.part, split.folds + bool(split.time), len(parts.classes)
    )

    batches, columns = (
        _batches(folder, files, roles, engine),
        [each.name for each in schema.columns],
    )
    _write_sample(batches, counts, len(columns), seed, folder)
    sums = batches.sum(lambda batch: digests(batch.frame, columns, batch.row))
    checksums = {name: f"{total:016x}" for name, total in zip(columns, sums, strict=True)}
    prepared = Prepared(
        table.grid.name, schema, split, seed, parts.classes, table.rows, counts, files, checksums
    )
    records.save(prepared, folder / "table.json")
    return Store(folder, prepared, engine)


def _write_sample(
    batches: Blocks[Batch], counts: Ints, columns: int, seed: int, folder: Path
) -> None:
    """A row is drawn by its number, so the sample does not depend on the partitions."""
    size = np.clip(SAMPLE_CELLS // columns, 2500, SAMPLE_ROWS)
    test_share, train_share = size / 5 / max(counts[0].sum(), 1), size / counts[1:].sum()

    def drawn(batch: Batch) -> tuple[pa.Table, Ints, Floats]:
        draw = uniform(batch.row.astype(np.uint64), seed + 1)
        chosen = (batch.part != UNUSED) & (
            draw < np.where(batch.part == TEST, test_share, train_share)
        )
        rows = batch[chosen.nonzero()[0]]
        return (
            to_arrow(rows.frame, compact=True),
            np.array([rows.label, rows.part, rows.row]),
            draw[chosen],
        )

    tables, marks, draws = zip(*batches.map(drawn).each(), strict=True)
    order = np.concatenate(draws).argsort()
    write_frame(
        {name: column[order] for name, column in joined(tables).items()}, folder / "sample.arrow"
    )
    np.save(folder / "sample.npy", np.hstack(marks)[:, order])
