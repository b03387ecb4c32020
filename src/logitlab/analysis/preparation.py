"""prepare: read, type, split and profile the table."""

from collections import Counter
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
from logitlab.tables.column import Column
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
    return Preparation(
        prepared,
        len(sample),
        np.bincount(sample.label, minlength=len(prepared.classes)),
        [profile.summarise(column, sample, len(prepared.classes)) for column in inputs[:PROFILED]],
        extremes.by_name([column.name for column in measured]),
        _spellings(dataset),
        _wild(dataset, measured, extremes),
        _head(dataset),
        _scatter(dataset),
        len(test),
        repeated_rows(dataset.batches(), sample, test, names, prepared.train_rows)
        if len(test)
        else 0,
        shifted_columns(sample[: 5 * len(test) + 1000], test, names) if len(test) else [],
    )


def _spellings(dataset: Dataset) -> list[Spellings]:
    """Of all rows: a lone slip is as likely to be among the test rows as any."""
    schema = dataset.prepared.schema
    columns = [
        column
        for column in schema.columns
        if column.kind == "category" and column != schema.roles.id
    ]

    def counted(batch: Batch) -> list[Counter[str]]:
        return [Counter(batch.words(column.name).counts()) for column in columns]

    training = dataset.batches().sum(counted)
    test = dataset.batches(test=True).sum(counted) or [Counter() for _ in columns]
    return list(filter(None, map(profile.spellings, columns, training, test, strict=True)))


def _wild(dataset: Dataset, measured: list[Column], training: Extremes) -> list[WildValue]:
    """Of all rows, too."""
    extremes = training
    if dataset.prepared.test_rows:
        extremes += Extremes.of(dataset.batches(test=True), [column.name for column in measured])
    wild = (
        profile.wild_value(column.name, dataset.sample.numbers(column.name), ends, rows)
        for column, ends, rows in zip(measured, extremes.ends, extremes.rows, strict=True)
        if column.kind == "number"
    )
    return list(filter(None, wild))


def _head(dataset: Dataset) -> dict[str, list[Any]]:
    schema, frame = dataset.prepared.schema, dataset.store.get("rows-0")
    shown = [*schema.inputs[: HEAD_COLUMNS - 1], *filter(None, [schema.roles.target])]
    cells = {column.name: frame[column.name][:HEAD_ROWS] for column in shown}
    return {
        name: values.strings() if isinstance(values, Words) else values.tolist()
        for name, values in cells.items()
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
