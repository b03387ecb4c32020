"""prepare: read, type, split and profile the table."""

from typing import Any

import numpy as np
from msgspec import Struct

from logitlab.analysis.files import Files
from logitlab.arrays import Floats, Ints
from logitlab.dataset import profile
from logitlab.dataset.batch import Batch
from logitlab.dataset.overlap import repeated_rows, shifted_columns
from logitlab.dataset.prepared import Dataset, Prepared
from logitlab.dataset.profile import PROFILED, Extremes, Spellings, Summary, WildValue
from logitlab.tables.words import Words

HEAD_ROWS, HEAD_COLUMNS, SHOWN_ROWS = 5, 15, 1500


class Scatter(Struct, frozen=True):
    """Training rows that have a value in both of two columns."""

    names: list[str]
    points: Floats
    label: Ints


class Preparation(Struct, frozen=True):
    """The table as it was read and divided."""

    prepared: Prepared
    sampled: int  # the training rows that the summaries are of
    class_rows: Ints  # of those
    summaries: list[Summary]
    extremes: dict[str, tuple[float, float]]  # of each number and date, in the training rows
    spellings: list[Spellings]
    wild: list[WildValue]
    head: dict[str, list[Any]]
    scatter: Scatter | None
    tested: int  # the test rows that were examined
    repeated: int  # so many of them are also training rows
    shifted: list[str]

    def files(self) -> Files:
        prepared = self.prepared
        rows = {"train_rows": prepared.train_rows, "test_rows": prepared.test_rows}
        return {
            "metrics/prepare.json": {
                "rows": sum(rows.values()),
                **rows,
                "classes": len(prepared.classes),
            }
        }


def describe(dataset: Dataset) -> Preparation:
    prepared, sample, test = dataset.prepared, dataset.sample, dataset.test_sample
    inputs = prepared.schema.inputs
    names = [column.name for column in inputs]
    measured = [column for column in inputs if column.kind in ("number", "date")]
    extremes = Extremes.of(dataset.batches(), [column.name for column in measured])
    wild = (
        profile.wild_value(column.name, sample.numbers(column.name), ends, rows)
        for column, ends, rows in zip(measured, extremes.ends, extremes.rows, strict=True)
        if column.kind == "number"
    )
    categories = [
        column
        for column in prepared.schema.columns
        if column.kind == "category" and column != prepared.schema.roles.id
    ]
    seen = Batch.joined([sample, test]) if len(test) else sample
    return Preparation(
        prepared,
        len(sample),
        np.bincount(sample.label, minlength=len(prepared.classes)),
        [profile.summarise(column, sample, len(prepared.classes)) for column in inputs[:PROFILED]],
        extremes.by_name([column.name for column in measured]),
        list(
            filter(
                None,
                (profile.spellings(column, seen.words(column.name)) for column in categories),
            )
        ),
        list(filter(None, wild)),
        _head(dataset),
        _scatter(dataset),
        len(test),
        repeated_rows(dataset.batches(), sample, test, names, prepared.train_rows)
        if len(test)
        else 0,
        shifted_columns(sample[: 5 * len(test) + 1000], test, names) if len(test) else [],
    )


def _head(dataset: Dataset) -> dict[str, list[Any]]:
    schema, frame = dataset.prepared.schema, dataset.store.get("rows-0")
    shown = [*schema.inputs[: HEAD_COLUMNS - 1], *filter(None, [schema.roles.target])]
    cells = {column.name: frame[column.name][:HEAD_ROWS] for column in shown}
    return {
        name: own.strings() if isinstance(own, Words) else own.tolist()
        for name, own in cells.items()
    }


def _scatter(dataset: Dataset) -> Scatter | None:
    names = [column.name for column in dataset.prepared.schema.inputs if column.kind == "number"]
    if len(names) < 2:
        return None
    sample = dataset.sample[:SHOWN_ROWS]
    names = profile.most_telling(sample, names)
    points = np.array([sample.numbers(name) for name in names])
    known = ~np.isnan(points).any(axis=0)
    return Scatter(names, points[:, known], sample.label[known]) if known.any() else None
