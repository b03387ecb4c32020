"""A table that a saved model has not seen, typed and weighted as its training rows were."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from logitlab.arrays import Floats, Hashes, Ints, uniform
from logitlab.blocks import Blocks
from logitlab.dataset.batch import Batch
from logitlab.dataset.keys import Keys, column_digests
from logitlab.dataset.preparing import SAMPLE_CELLS, SAMPLE_ROWS
from logitlab.dataset.weights import WeightKind
from logitlab.errors import UserError, listing
from logitlab.model import Model
from logitlab.model.strangers import count_strangers
from logitlab.scoring.drift import independent_rows
from logitlab.tables.column import Column, Roles
from logitlab.tables.grid import Place
from logitlab.tables.table import Run, Table
from logitlab.tables.words import Levels, Words, hashes

NO_LABEL, NO_CLASS = -1, -2


@dataclass(frozen=True)
class NewRows:
    """The rows that data.where admits, and whose weight is above 0. A label may be `NO_LABEL`."""

    name: str
    batches: Blocks[Batch]
    roles: Roles  # those of the model's that the table has
    left_out: int  # by data.where, or by a weight of 0
    counts: Ints  # (1 + classes,): the rows without a label, and then of each class
    totals: Floats  # the same, in weights
    weight_kind: WeightKind | None
    worth: float  # so many independent rows, for each unit of weight
    groups: int  # 0 where rows are independent
    strangers: Ints  # see `count_strangers`
    digests: dict[str, str]  # of the roles' columns
    sampled: float  # the share of the rows that `sample` has

    @property
    def labelled(self) -> NewRows:
        if not self.counts[0]:
            return self
        batches = self.batches.expand(lambda batch: batch.where(batch.label >= 0)).kept()
        counts, totals = np.r_[0, self.counts[1:]], np.r_[0, self.totals[1:]]
        return replace(self, batches=batches, counts=counts, totals=totals)

    @cached_property
    def sample(self) -> Batch:
        """All rows, unless they are many."""
        share = self.sampled
        drawn = self.batches.map(lambda batch: batch[uniform(batch.row, 0) < share].compact())
        return Batch.joined(list(drawn.each()))


def new_rows(model: Model, table: Table, others: Sequence[Column] = ()) -> NewRows:
    """With the model's columns, and some `others` of the table."""
    roles, inputs = _roles_in(model, table), table.as_before(model.columns)
    columns = roles.beside([*others, *inputs])
    classes = Levels(model.classes, bool(roles.target and roles.target.exact))
    runs = table.runs(columns).kept()
    tallies = list(runs.map(lambda run: _Tally.of(run, model, roles, classes)).each())
    for tally in tallies:
        if tally.fault:
            place, column, problem = tally.fault
            raise UserError(f"{table.grid.where(place, column)}: {problem}.")
    counts, totals, strangers = (
        np.sum([getattr(tally, name) for tally in tallies], axis=0)
        for name in ("counts", "totals", "strangers")
    )
    if not (rows := int(counts.sum())):
        rule = f"data.where ({roles.where.expression})" if roles.where else "weights above 0"
        raise UserError(f"{table.grid.name} has no row with the model's {rule}.")
    total, training = float(totals.sum()), model.training
    groups = len(np.unique(np.concatenate([tally.groups for tally in tallies])))
    squares = sum(tally.squares for tally in tallies)
    kind = training.weight_kind if roles.weight else None
    if roles.weight and not kind:  # format 1 did not say
        kind = "counts" if all(tally.are_whole for tally in tallies) else "survey"
    worth = independent_rows(total, squares, groups, kind != "survey")
    if training.worth and not roles.group and (training.roles.group or training.has_copies):
        worth = min(worth, rows * training.worth / training.rows)  # grouped as they were then
    scale = rows / total if kind == "survey" else 1.0

    def batch_of(run: Run) -> list[Batch]:
        batch = _batch(run, roles, classes)
        return replace(batch, weight=batch.weight * scale).where(batch.weight > 0)

    return NewRows(
        table.grid.name,
        runs.expand(batch_of).kept(),
        roles,
        table.rows - rows,
        counts,
        totals * scale,
        kind,
        worth / (total * scale),
        groups,
        strangers,
        column_digests([tally.keys for tally in tallies], roles.beside([])),
        float(np.clip(SAMPLE_CELLS // max(len(columns), 1), 2500, SAMPLE_ROWS)) / rows,
    )


def _roles_in(model: Model, table: Table) -> Roles:
    """An id and a time only served the split."""
    present = {
        role: column
        for role, column in model.training.roles.given().items()
        if role not in ("id", "time")
        and all(table.find(raw.name) is not None for raw in column.raw)
    }
    return Roles(**dict(zip(present, table.as_before(list(present.values())), strict=True)))


def _batch(run: Run, roles: Roles, classes: Levels) -> Batch:
    """Of all the run's rows. One that is left out has a weight of 0."""
    frame, row = run.frame, np.arange(run.rows.start, run.rows.stop)
    label, weight = np.full(len(row), NO_LABEL), np.ones(len(row))
    if roles.target and isinstance(cells := frame[roles.target.name], Words):
        place = cells.index_in(classes)
        label = np.where(place >= 0, place, np.where(cells.missing(), NO_LABEL, NO_CLASS))
    if roles.weight:
        weight = np.nan_to_num(np.asarray(frame[roles.weight.name]))
    if roles.where:
        weight = weight * (frame[roles.where.name] == 1)
    group = hashes(frame[roles.group.name], roles.group.exact) if roles.group else None
    return Batch(frame, label, np.zeros(len(row), int), row, weight, group)


@dataclass(frozen=True)
class _Tally:
    """What the first pass brings back from a run of rows."""

    counts: Ints
    totals: Floats
    squares: float
    are_whole: bool
    groups: Hashes
    strangers: Ints
    keys: Keys
    fault: tuple[Place, str, str] | None

    @staticmethod
    def of(run: Run, model: Model, roles: Roles, classes: Levels) -> _Tally:
        keys, whole = Keys.of(run, roles, ()), _batch(run, roles, classes)
        fault, is_used = keys.fault, whole.weight > 0
        if roles.target and (is_wrong := is_used & (whole.label == NO_CLASS)).any():
            row, target = int(is_wrong.argmax()), roles.target.name
            (label,) = whole.words(target)[row : row + 1].strings()
            problem = (
                f"{label[:60]!r} is none of the model's classes, "
                f"{listing(list(map(repr, model.classes)))}. Mend it, or list it in data.missing"
            )
            fault = fault or (row, target, problem)
        used = whole if is_used.all() else whole[is_used]
        kind, kinds = np.maximum(used.label + 1, 0), 1 + len(model.classes)
        return _Tally(
            np.bincount(kind, minlength=kinds),
            np.bincount(kind, used.weight, kinds) * 1.0,
            float(used.weight @ used.weight),
            not (used.weight % 1).any(),
            np.unique(np.zeros(0, np.uint64) if used.group is None else used.group),
            count_strangers(model, used.frame),
            keys,
            fault and ((run.start[0], run.start[1] + fault[0]), fault[1], fault[2]),
        )
