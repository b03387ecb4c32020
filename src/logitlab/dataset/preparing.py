"""From a surveyed table to a dataset: type it, divide it, and store it."""

from collections.abc import Iterator, Sequence

import numpy as np

from logitlab.blocks import Blocks
from logitlab.dataset.batch import Batch
from logitlab.dataset.dividing import Divider, Division, with_positive
from logitlab.dataset.keys import Keys, column_digests
from logitlab.dataset.prepared import Dataset, Prepared
from logitlab.dataset.splits import UNUSED
from logitlab.dataset.storage import Store
from logitlab.dataset.weights import WeightKind, is_cross_table, kind_of
from logitlab.settings import Split
from logitlab.tables.column import Column
from logitlab.tables.roles import assign
from logitlab.tables.table import Run, Table
from logitlab.tables.words import Frame

# Quantiles, figures and forests use a sample of each side: all of a smaller table.
SAMPLE_ROWS, SAMPLE_CELLS = 50_000, 2_500_000


def prepare(
    table: Table, split: Split, seed: int, store: Store, most_cells: float = np.inf
) -> Dataset:
    schema = assign(table, split)
    roles, inputs = schema.roles, schema.inputs

    def keep(run: Run) -> tuple[range, Keys]:
        store.put(f"rows-{run.rows.start}", run.frame)
        return run.rows, Keys.of(run, roles, inputs)

    def stored(rows: range) -> Iterator[Run]:
        yield Run(store.get(f"rows-{rows.start}"), rows, (0, 0))

    spans, keys = zip(*table.runs([*schema.columns, *schema.spare]).map(keep).each(), strict=True)
    runs = Blocks(spans, stored, table.engine)
    division = Divider(roles, split, seed).divide(table.grid, keys, runs, inputs)
    if roles.target:
        division = with_positive(division, roles.target.name, table.data.positive)
    for rows in spans:
        store.put(f"marks-{rows.start}", _marks(division, slice(rows.start, rows.stop)))
    kind, scale = _weights(division, keys, roles.weight, table.data.weight_kind)
    group, segments = division.group, split.folds + bool(split.time)
    prepared = Prepared(
        name=table.grid.name,
        schema=schema,
        split=split,
        seed=seed,
        classes=division.classes,
        rows=table.rows,
        filtered=int(np.count_nonzero(~division.admitted)),
        counts=division.counts(segments),
        runs={str(rows.start): rows.start for rows in spans},
        digests=column_digests(keys, schema.columns),
        test_checksum=division.test_checksum,
        folds_checksum=division.folds_checksum,
        copies=division.copies,
        groups=0 if group is None else len(np.unique(group[division.segment != UNUSED])),
        weight_kind=kind,
        weight_scale=scale,
        totals=division.counts(segments, weighted=True)[1:] * scale,
    )
    dataset = Dataset(prepared, store, lambda: table.engine, most_cells)
    _store_samples(dataset)
    return dataset


def _marks(division: Division, rows: slice) -> Frame:
    marks = {"label": division.label, "segment": division.segment, "group": division.group}
    return {name: np.asarray(values[rows]) for name, values in marks.items() if values is not None}


def _weights(
    division: Division, keys: Sequence[Keys], column: Column | None, kind: WeightKind | None
) -> tuple[WeightKind | None, float]:
    """Their kind, and the factor that gives a survey's a mean of 1 in the training rows."""
    if division.weight is None or column is None:
        return None, 1.0
    if kind is None:
        used = division.segment != UNUSED
        content = np.concatenate([run.content for run in keys])
        are_cells = is_cross_table(content[used], division.label[used])
        kind = kind_of(division.weight[used], column.name, are_cells)
    mean = float(division.weight[division.segment >= 0].mean())
    return kind, 1 / mean if kind == "survey" else 1.0


def _store_samples(dataset: Dataset) -> None:
    prepared = dataset.prepared
    size = np.clip(SAMPLE_CELLS // len(prepared.digests), 2500, SAMPLE_ROWS)
    every_class = np.ones(prepared.counts.shape[1])
    sides = [dataset.drawn(every_class * size / prepared.train_rows)]
    if prepared.test_rows:
        sides.append(dataset.drawn(every_class * size / 5 / prepared.test_rows, test=True))
    dataset.store.put("sample", Batch.joined(sides).packed())
    if prepared.is_large:
        dataset.store.put("outline", dataset.drawn(dataset.outline_shares).packed())
