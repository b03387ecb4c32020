"""The rows that neither of two models was trained on, with both models' predictions.

They are test rows of the second model. The first is scored on its own version of each. Only a case
that it never knew comes from the second's table, and only if its columns mean the same there.
"""

from dataclasses import dataclass

import numpy as np

from logitlab.arrays import Bools, Floats, Ints, uniform
from logitlab.compare.matching import Match, content_keys, distinct_share, match
from logitlab.compare.sides import Marks, Reading, Side, classes_of
from logitlab.dataset.batch import Batch
from logitlab.dataset.overlap import shifted_columns
from logitlab.dataset.splits import TEST, Folds
from logitlab.errors import UserError
from logitlab.model import Model
from logitlab.report.wording import count, quoted
from logitlab.scoring.scores import Scored, predicted
from logitlab.tables.words import hashes, key

# Where test rows had to be left out, fewer than this many give no verdict.
FEWEST_ROWS = 30
SAMPLE_ROWS = 2000
# A column that changed in more than this share of the same cases has a new meaning.
EDITED = 0.05
# Where this share of the training rows have their inputs to themselves, a twin is a copy.
DISTINCT = 0.9


@dataclass(frozen=True)
class Unseen:
    """Labels, weights and the order of the classes are the second model's."""

    base: Scored
    other: Scored
    rows: Ints  # their places in the second model's table
    fold_rows: int  # those that were cross-validated, if both had the same in each fold; or 0
    samples: tuple[Batch, Batch]  # some cases, as each model reads them
    relabelled: int


def class_places(base: Model, other: Model) -> Ints:
    """Where each class of `base` stands among those of `other`. Raises if the tasks differ."""
    places = np.array(list(map(classes_of(other).place, base.classes)))
    if key(base.target) != key(other.target) or sorted(places) != list(range(len(other.classes))):
        raise UserError(
            f"The target differs: “{base.target}” ({quoted(base.classes)}) against "
            f"“{other.target}” ({quoted(other.classes)})."
        )
    return places


def aligned(raw: Floats, places: Ints) -> Floats:
    """The first model's log odds, for the second's classes."""
    return raw[places.argsort()] if len(raw) > 1 else raw if places[1] else -raw


def refuse_other_splits(base: Model, other: Model) -> None:
    """A model that may train on a row's group or on its future has an unfair lead."""
    a, b = base.training, other.training
    if not b.split.test_size:
        raise UserError("There are no test rows: split.test_size is 0.")
    for role in ("group", "time"):
        if key(getattr(a.split, role) or "") != key(getattr(b.split, role) or ""):
            raise UserError(
                f"The split's settings differ in split.{role}, so the two models were not held to "
                "the same test."
            )
    if a.seed != b.seed and not b.split.time:
        raise UserError(
            "Each model was trained on most test rows of the other: the seed differs, and with it "
            "the split."
        )


def unseen_rows(base: Side, other: Side) -> Unseen:
    """Raises if there are too few."""
    places = class_places(base.model, other.model)
    paired = match(base, other, np.r_[places, -1][base.marks.label])
    twin, is_test = paired.twin, other.segment == TEST
    is_old, is_new = _candidates(base, other, twin)
    reading, why = base.reading, _why_trained(base, other)
    if is_new.any():
        try:
            reading, is_fresh = _new_cases(base, other, paired)
        except UserError as error:
            is_fresh, why = np.zeros_like(is_new), f"Its new rows cannot serve. {error}"
        is_new &= is_fresh
    (rows,), tested = (is_old | is_new).nonzero(), int(is_test.sum())
    if len(rows) < min(FEWEST_ROWS, tested):
        raise UserError(
            f"Only {len(rows):,} of the {count(tested, 'test row')} of {other.name} can be shown "
            f"to be new to {base.name}, and admitted by it. {why}"
        )
    group = None if other.group is None else other.group[rows]
    if group is not None and (group == group[0]).all():
        raise UserError(
            "The test rows are all of one group, which cannot show what chance would do. Raise "
            "split.test_size."
        )
    before, after = np.empty((len(base.model.intercept), len(rows))), other.reading.raw(rows)
    before[:, is_old[rows]] = base.reading.raw(twin[is_old])
    before[:, is_new[rows]] = reading.raw(is_new.nonzero()[0])
    truth = other.marks.label[rows], other.marks.weight[rows], group
    is_shared = (twin >= 0) & other.marks.admitted & base.marks.admitted[twin]
    if len(shown := _some(is_shared)) >= FEWEST_ROWS:
        samples = base.reading.sample(twin[shown]), other.reading.sample(shown)
    else:
        shown = _some(is_new if is_new.any() else is_old)
        then = reading.sample(shown) if is_new.any() else base.reading.sample(twin[shown])
        samples = then, other.reading.sample(shown)
    return Unseen(
        Scored(aligned(before, places), places[predicted(before, base.model.thresholds)], *truth),
        Scored(after, predicted(after, other.model.thresholds), *truth),
        rows,
        0 if paired.relabelled else _fold_rows(base, other, twin),
        samples,
        paired.relabelled,
    )


def _candidates(base: Side, other: Side, twin: Ints) -> tuple[Bools, Bools]:
    """Of the second model's test rows: those that the first knew and held out, and those that its
    table lacks. A group that either model has trained on has none."""
    is_known = twin >= 0
    was_trained = is_known & base.trained[twin]
    is_open = (other.segment == TEST) & ~was_trained
    if other.group is not None:
        is_open &= ~np.isin(other.group, other.group[was_trained])
    is_held_out = base.marks.admitted & ~_related(base, base.marks)
    if base.group is not None:
        is_used = base.trained.copy()
        is_used[twin[is_known & other.trained]] = True
        is_held_out &= ~np.isin(base.group, base.group[is_used])
    return is_open & is_known & is_held_out[twin], is_open & ~is_known


def _related(base: Side, marks: Marks) -> Bools:
    """The rows that share an id or a group with a training row of `base`, or are no later than
    one."""
    is_related = np.zeros(len(marks.label), bool)
    for role, values in base.marks.roles.items():
        if role in ("id", "group"):
            is_related |= np.isin(marks.roles[role], values[base.trained])
        elif role == "time":
            is_related |= ~(marks.roles[role] > values[base.trained].max())
    return is_related


def _new_cases(base: Side, other: Side, paired: Match) -> tuple[Reading, Bools]:
    """The second table as the first model reads it, and which rows are surely new to that model."""
    reading, twin, is_lost = base.reading, paired.twin, base.trained.copy()
    is_lost[twin[twin >= 0]] = False
    # A row that is later than every training row is none of them.
    may_return = is_lost.any() and not reading.roles.time
    if may_return and not paired.is_by_id:
        raise UserError(
            f"Any of them may be an edit of the {count(int(is_lost.sum()), 'training row')} of "
            f"{base.name} that the table no longer has. With data.id, edited tables stay "
            "comparable."
        )
    if reading.source.place != other.reading.source.place:
        reading = Reading.of(base.model, other.reading.source)
        if changed := _with_new_meaning(base, reading, twin):
            raise UserError(
                f"{quoted(changed, 3)} may mean something else there than what {base.name} was "
                "trained on."
            )
    marks, content = Marks.of(reading.keys(len(twin)), base.model), base.marks.content
    is_fresh = marks.admitted & ~_related(base, marks)
    if distinct_share(content[base.trained]) >= DISTINCT:
        is_fresh &= ~np.isin(marks.content, content[base.trained])
    if may_return:  # under a new id
        keys = content_keys(base, other)
        is_telling = keys and distinct_share(keys[0]) >= DISTINCT
        before, after = keys if keys and is_telling else (content, marks.content)
        is_fresh &= ~np.isin(after, before[is_lost])
    return reading, is_fresh


def _with_new_meaning(base: Side, reading: Reading, twin: Ints) -> list[str]:
    """By the cases that both tables have; and without such, by the columns' distributions."""
    if len(rows := _some(twin >= 0)) < FEWEST_ROWS:
        names = [column.name for column in reading.inputs if column.kind != "date"]
        everything = np.ones_like(base.trained)  # as neither filter has a say in `twin`
        then, now = base.reading.sample(_some(everything)), reading.sample(_some(twin < 0))
        return shifted_columns(then, now, names) if names else []
    then, now = base.reading.sample(twin[rows]), reading.sample(rows)
    return [
        name
        for name in (column.name for column in reading.inputs)
        if np.mean(hashes(then.frame[name]) != hashes(now.frame[name])) > EDITED
    ]


def _some(is_wanted: Bools) -> Ints:
    (rows,) = is_wanted.nonzero()
    return np.asarray(rows[uniform(rows, 0) * len(rows) < SAMPLE_ROWS])


def _fold_rows(base: Side, other: Side, twin: Ints) -> int:
    rows = twin[other.trained]
    if (rows < 0).any() or len(rows) != base.trained.sum():
        return 0
    ratio = base.marks.weight[rows] / other.marks.weight[other.trained]
    segment, split = other.segment[other.trained], other.model.training.split
    if (base.segment[rows] != segment).any() or not np.allclose(ratio / ratio[0], 1):
        return 0
    return int(Folds.of(split.folds, bool(split.time)).held.any(axis=0)[segment].sum())


def _why_trained(base: Side, other: Side) -> str:
    a, b = base.model.training, other.model.training
    if not a.split.test_size:
        return f"There are no test rows in {base.name}: its split.test_size is 0."
    if a.split.test_size != b.split.test_size or bool(a.roles.id) != bool(b.roles.id):
        return "The split's settings differ."
    if a.roles.where != b.roles.where:
        return "data.where differs."
    hint = " With data.id, new rows leave the old ones on their sides." * (not b.roles.id)
    return f"The rows have changed.{hint}"
