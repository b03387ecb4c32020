"""Rows that neither of two models has seen, and both models' predictions for them.

Git holds no record of rows. A model holds its split's settings and a checksum of each column, from
which the split is made again, once the table here has proved to be the same.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from logitlab.arrays import Bools, Floats, Hashes, Ints
from logitlab.blocks import Threads
from logitlab.errors import UserError
from logitlab.evaluation.intervals import Rows
from logitlab.evaluation.parts import Keys, divide
from logitlab.evaluation.prepared import batch_of
from logitlab.evaluation.splits import TEST
from logitlab.model import Model
from logitlab.report.wording import quoted
from logitlab.settings import Settings
from logitlab.tables import values
from logitlab.tables.batch import digests
from logitlab.tables.grid import Cells, Place
from logitlab.tables.sources import open_source
from logitlab.tables.table import Table


@dataclass(frozen=True)
class HeldOut:
    raw: list[Floats]  # each model's, for the classes in the second model's order
    thresholds: list[float]
    rows: Rows


def held_out(named: list[tuple[str, Model]], settings: Settings) -> HeldOut:
    """The second model's test rows, in the table that `settings` name. Raises if there are none."""
    (base_name, base), (other_name, other) = named
    if _task(base) != _task(other):
        raise UserError(
            f"The target differs: “{base.target}” ({quoted(base.classes)}) against "
            f"“{other.target}” ({quoted(other.classes)})."
        )
    for name, model in named:
        if not model.training.split.test_size:
            raise UserError(
                f"There are no test rows: {name} was trained on all of them (split.test_size=0)."
            )
    most_cells = settings.engine.most_cells
    try:
        grid = open_source(settings.source, settings.data, settings.dataset, most_cells)
    except UserError as error:
        raise UserError(
            f"The data is not here to score the models on. {error} With a DVC remote, dvc "
            "pull fetches it."
        ) from None
    table = Table.of(grid, settings.data, Threads())
    lengths = dict(
        table.cells(Threads(), []).map(lambda cells: (cells.start, len(cells.columns[0]))).each()
    )
    firsts = dict(zip(lengths, np.cumsum([0, *lengths.values()]).tolist(), strict=False))
    (_, unseen), (test, _) = (_sides(table, firsts, name, model) for name, model in named)
    if seen := np.count_nonzero(test & ~unseen):
        raise UserError(
            f"{base_name} may have been trained on {seen:,} of the {test.sum():,} test rows "
            f"of {other_name}: {_why(base, other)}"
        )
    return _predict(table, firsts, base, other, test)


def _task(model: Model) -> tuple[str, set[str]]:
    return values.key(model.target), set(values.key_list(model.classes))


def _why(base: Model, other: Model) -> str:
    a, b = base.training, other.training
    if a.seed != b.seed:
        return "the seed differs, and with it the split."
    if a.split != b.split or a.roles != b.roles:
        return "the split's settings differ."
    return "the rows have changed. With data.id, new rows leave the old ones on their sides."


def _sides(table: Table, firsts: dict[Place, int], name: str, model: Model) -> tuple[Bools, Bools]:
    """Which rows of the table are the model's test rows, and which it has not been trained on."""
    training = model.training
    roles, split = training.roles, training.split
    columns = table.as_before(roles.beside(model.columns))
    read, names = table.reader(columns), [each.name for each in columns]
    by_id = bool(roles.id and not roles.time)

    def of_cells(cells: Cells) -> tuple[Keys, Hashes]:
        frame, first = read(cells), firsts[cells.start]
        old = {column: each[: max(training.rows - first, 0)] for column, each in frame.items()}
        sums = digests(old, names, first + np.arange(len(old[names[0]])))
        return Keys.of(frame if by_id else old, roles, cells.start), sums

    keys, sums = zip(*table.cells(Threads(), columns).map(of_cells).each(), strict=True)
    totals = zip(names, np.sum(sums, axis=0), strict=True)
    changed = [
        column for column, total in totals if f"{total:016x}" != training.digests.get(column)
    ]
    if changed and not by_id:
        raise UserError(
            f"The table here is not the one that {name} was trained on (it differs in "
            f"{quoted(changed, 3)}), so any row may have been a training row. With data.id, "
            "edited tables stay comparable."
        )
    if roles.id and model.target in changed and _is_renumbered(table, roles.id.name):
        raise UserError(
            f"The labels have changed, and “{roles.id.name}” only counts the rows, so it may "
            f"have been renumbered since {name} was trained."
        )
    part = divide(table.grid, list(keys), roles, None, split, training.seed).part
    later = np.ones(table.rows - len(part), bool)
    return np.r_[part == TEST, ~later], np.r_[part == TEST, later]


def _is_renumbered(table: Table, name: str) -> bool:
    span = table.surveys[table.position(name, "data.id")].range
    return bool(span and span.rising and span.high - span.low + 1 == table.rows)


def _predict(
    table: Table, firsts: dict[Place, int], base: Model, other: Model, test: Bools
) -> HeldOut:
    roles = other.training.roles
    readers = [table.reader(table.as_before(model.columns)) for model in (base, other)]
    read_roles = table.reader(table.as_before(list(roles.given().values())))

    def of_cells(cells: Cells) -> Iterator[tuple[Floats, Floats, Ints, Floats, Hashes | None]]:
        (rows,) = test[firsts[cells.start] :][: len(cells.columns[0])].nonzero()
        if len(rows):
            chosen = Cells([column.take(rows) for column in cells.columns], cells.start)
            batch = batch_of(read_roles(chosen), roles, rows, rows, rows)
            label = batch.words(other.target).index_in(other.classes)
            yield (
                base.run(readers[0](chosen)).raw,
                other.run(readers[1](chosen)).raw,
                label,
                batch.weight,
                batch.group,
            )

    columns = [*base.columns, *other.columns, *roles.given().values()]
    found = table.cells(Threads(), columns).expand(of_cells)
    *arrays, groups = zip(*found.each(), strict=True)
    base_raw, other_raw, label, weight = map(np.hstack, arrays)
    if (label < 0).any():
        raise UserError(f"The test rows have a class of “{other.target}” that neither model knows.")
    threshold = base.threshold
    if len(base_raw) == 1 and values.key(base.classes[1]) != values.key(other.classes[1]):
        base_raw, threshold = -base_raw, 1 - threshold
    rows = Rows(label, weight, np.hstack(groups) if roles.group else None)
    return HeldOut([base_raw, other_raw], [threshold, other.threshold], rows)
