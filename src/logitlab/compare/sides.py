"""A model with the table that it was trained on, and the proof of which rows it has seen.

Git holds no record of rows. So the split is made again, and is believed only if the columns, the
test rows and the folds have the model's checksums, and the model scores there what it scored then.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from math import isclose
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import msgspec
import numpy as np

from logitlab.arrays import Bools, Floats, Hashes, Ints
from logitlab.blocks import Blocks, Threads
from logitlab.compare.revisions import Revision
from logitlab.dataset.batch import Batch
from logitlab.dataset.dividing import Divider, Division
from logitlab.dataset.keys import Keys, column_digests, place_hashes
from logitlab.dataset.splits import TEST
from logitlab.errors import UserError
from logitlab.model import Model
from logitlab.report.wording import quoted
from logitlab.scoring.scores import Scored, predicted
from logitlab.settings import Settings
from logitlab.tables.column import Column, Roles, sources_of
from logitlab.tables.roles import assign
from logitlab.tables.sources import open_source
from logitlab.tables.table import Run, Table
from logitlab.tables.words import Levels, Words, hashes


@dataclass(frozen=True)
class Source:
    """A table, and what tells it from another."""

    table: Table
    place: tuple[object, ...]
    fits_in_memory: bool


@dataclass(frozen=True)
class Reading:
    """A table as one model reads it, through that model's own derivations."""

    model: Model
    source: Source
    inputs: list[Column]
    roles: Roles
    runs: Blocks[Run]

    @staticmethod
    def of(model: Model, source: Source) -> Reading:
        given, table = model.training.roles.given(), source.table
        raw = sources_of([*model.columns, *given.values()])
        table = table.marked(
            {column.name: column.missing for column in raw if column.name in table.names}
        )
        inputs = table.as_before(model.columns)
        roles = Roles(**dict(zip(given, table.as_before(list(given.values())), strict=True)))
        runs = table.runs(roles.beside(inputs))
        return Reading(model, source, inputs, roles, runs.kept() if source.fits_in_memory else runs)

    def keys(self, rows: int) -> list[Keys]:
        """Of so many first rows."""

        def of_run(run: Run) -> Iterator[Keys]:
            if kept := run.rows[: max(rows - run.rows.start, 0)]:
                frame = {name: cells[: len(kept)] for name, cells in run.frame.items()}
                yield Keys.of(Run(frame, kept, run.start), self.roles, self.inputs)

        return list(self.runs.expand(of_run).each())

    def sample(self, rows: Ints) -> Batch:
        """Some different rows, in the order given."""
        return Batch.joined(list(self._batches(rows).each()))[rows.argsort().argsort()]

    def raw(self, rows: Ints) -> Floats:
        """The model's linear predictions for them: (outputs, rows)."""
        pieces = self._batches(rows).map(lambda batch: self.model.raw(batch.frame, len(batch)))
        nothing = np.zeros((len(self.model.intercept), 0))
        return np.hstack([nothing, *pieces.each()])[:, rows.argsort().argsort()]

    def _batches(self, rows: Ints) -> Blocks[Batch]:
        rising = np.sort(rows)

        def of_run(run: Run) -> Iterator[Batch]:
            first, last = rising.searchsorted([run.rows.start, run.rows.stop])
            if len(wanted := rising[first:last]):
                frame = {name: cells[wanted - run.rows.start] for name, cells in run.frame.items()}
                yield Batch(frame, 0 * wanted, 0 * wanted, wanted, np.ones(len(wanted)))

        return self.runs.expand(of_run)


@dataclass(frozen=True)
class Marks:
    """What a model's roles say of each row."""

    label: Ints  # among the model's classes, or −1
    admitted: Bools  # by its data.where
    content: Hashes  # of its inputs together
    roles: dict[str, Any]

    @staticmethod
    def of(keys: Sequence[Keys], model: Model) -> Marks:
        classes = classes_of(model)
        return Marks(
            np.concatenate([run.label.index_in(classes) for run in keys if run.label]),
            np.concatenate([run.admitted for run in keys]),
            np.concatenate([run.content for run in keys]),
            {role: np.concatenate([run.roles[role] for run in keys]) for role in keys[0].roles},
        )

    @property
    def weight(self) -> Floats:
        return np.asarray(self.roles.get("weight", np.ones(len(self.label))))


@dataclass(frozen=True)
class Side:
    """The rows that a model knew, which are the first of `reading` or all of them."""

    name: str
    reading: Reading
    marks: Marks
    segment: Ints
    group: Hashes | None  # of split.group, or of copies

    @property
    def model(self) -> Model:
        return self.reading.model

    @property
    def trained(self) -> Bools:
        return self.segment >= 0


def classes_of(model: Model) -> Levels:
    target = model.training.roles.target
    return Levels(model.classes, bool(target and target.exact))


@dataclass(frozen=True)
class Tables:
    """Finds the models' tables, and reads one that both use only once."""

    scratch: Path  # for those that DVC hands out
    _opened: dict[str, Source] = field(default_factory=dict)

    def side(self, revision: Revision, model: Model) -> Side:
        """On the table here if that is the model's, and otherwise on the revision's own."""
        settings, name = revision.table_settings(), revision.name
        path = settings.data.path
        try:
            return proved(name, model, self.open(settings, path))
        except UserError as error:
            if copy := revision.fetch(path, Path(mkdtemp(dir=self.scratch))):
                return proved(name, model, self.open(settings, str(copy)))
            if not Path(path).exists():
                raise UserError(
                    f"The data is not here to score the models on: there is no {path}. With a DVC "
                    "remote, dvc pull fetches it."
                ) from None
            hint = f" DVC's cache and remote lack the table of {name}: dvc push it."
            raise UserError(f"{error}{hint * bool(revision.commit)}") from None

    def open(self, settings: Settings, path: str) -> Source:
        data, limit = msgspec.structs.replace(settings.data, path=path), settings.engine.most_cells
        if (key := repr((settings.source, data))) not in self._opened:
            table = Table.of(
                open_source(settings.source, data, settings.dataset, limit), data, Threads()
            )
            place = (settings.source.built_in, settings.source.file, path, data.sheet, table.rows)
            self._opened[key] = Source(table, place, limit is not None)
        return self._opened[key]


def proved(name: str, model: Model, source: Source) -> Side:
    """Raises unless the table is the model's own, or that with more rows or columns."""
    training = model.training
    if training.refitted:
        raise UserError(f"The model of {name} was refitted, so its training rows are unknown.")
    reading = Reading.of(model, source)
    keys = reading.keys(source.table.rows)
    if (changed := _changed(keys, reading)) and (known := _rows_known(reading)):
        changed = _changed(keys := reading.keys(known), reading)
    if changed:
        raise UserError(
            f"The table here is not the one that {name} was trained on: it differs in "
            f"{quoted(changed, 3)}."
        )
    division = _divided(reading, keys)
    side = Side(name, reading, Marks.of(keys, model), division.segment, division.group)
    checksums = (division.test_checksum, division.folds_checksum)
    recorded = (training.test_checksum, training.folds_checksum)
    if recorded not in (checksums, (None, None)) or not _scores_as_then(side):
        raise UserError(f"The test rows of {name} cannot be told: its split comes out otherwise.")
    return side


def _changed(keys: Sequence[Keys], reading: Reading) -> list[str]:
    digests = column_digests(keys, reading.roles.beside(reading.inputs))
    recorded = reading.model.training.digests
    return [name for name, digest in digests.items() if digest != recorded.get(name)]


def _rows_known(reading: Reading) -> int:
    """How many first rows have the labels that the model knew, if there are more now; or 0."""
    target = reading.roles.target
    assert target

    def of_run(run: Run) -> Hashes:
        return hashes(run.frame[target.name], target.exact) * place_hashes(run.rows)

    digests = np.concatenate(list(reading.runs.map(of_run).each())).cumsum()[:-1]
    (ends,) = (digests == int(reading.model.training.digests.get(target.name, "0"), 16)).nonzero()
    return int(ends[0]) + 1 if len(ends) else 0


def _divided(reading: Reading, keys: Sequence[Keys]) -> Division:
    training, table = reading.model.training, reading.source.table
    runs, inputs = reading.runs, list[Column]()
    # Copies and a cross table's cells were told by every input, also those that the model lost.
    if training.has_copies or (training.roles.weight and training.test_checksum):
        assigned = assign(table, training.split).inputs
        inputs = [column for column in assigned if column.name in training.digests]
        runs = table.marked(table.data.marks_by_column).runs(reading.roles.beside(inputs))
        rows = sum(len(run.admitted) for run in keys)
        keys = replace(reading, inputs=inputs, runs=runs).keys(rows)
    if training.test_checksum is None:  # format 1 drew the positive class's test rows last
        numbers = Levels(reading.model.classes).place
        keys = [
            replace(
                run,
                label=Words(run.label.codes, [str(numbers(name)) for name in run.label.spellings]),
            )
            for run in keys
            if run.label
        ]
    return Divider(reading.roles, training.split, training.seed).divide(
        table.grid, keys, runs, inputs
    )


def _scores_as_then(side: Side) -> bool:
    (rows,), then = (side.segment == TEST).nonzero(), side.model.training.test.get("log_loss")
    if then is None or not len(rows):
        return then is None and not len(rows)
    raw = side.reading.raw(rows)
    scored = Scored(raw, predicted(raw), side.marks.label[rows], side.marks.weight[rows])
    return isclose(scored.tally(ranked=False).score("log_loss"), then, rel_tol=1e-4, abs_tol=1e-6)
