"""The rows that neither of two models was trained on, with both models' predictions.

They are test rows of the second model. The first is scored on its own version of each. Only a case
that it never knew comes from the second's table, and only if its columns mean the same there.
"""

from dataclasses import dataclass

import numpy as np

from logitlab.arrays import Bools, Floats, Ints, uniform
from logitlab.compare import matching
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
# Of the rarest class's rows: with more new labels, the target has a new meaning.
RELABELLED = 0.25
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
    labels = np.r_[places, -1][base.marks.label]
    twin, is_by_id, relabelled = _twins(base, other, labels)
    is_known, is_test = twin >= 0, other.segment == TEST
    was_trained = is_known & base.trained[twin]
    is_open = is_test & ~was_trained
    if other.group is not None:
        is_open &= ~np.isin(other.group, other.group[was_trained])
    is_old = is_open & is_known & base.marks.admitted[twin]
    is_old &= ~_related(base, base.marks)[twin]
    if base.group is not None:
        is_old &= ~np.isin(base.group, base.group[twin[is_known & other.trained]])[twin]
    is_new, reading, why = is_open & ~is_known, base.reading, _why_trained(base, other)
    if is_new.any():
        try:
            reading, is_fresh = _new_cases(base, other, twin, is_by_id)
        except UserError as error:
            is_fresh, why = np.zeros_like(is_new), f"Its new rows cannot serve. {error}"
        is_new &= is_fresh
    (rows,), tested = (is_old | is_new).nonzero(), int(is_test.sum())
    if len(rows) < min(FEWEST_ROWS, tested):
        raise UserError(
            f"Only {len(rows):,} of the {count(tested, 'test row')} of {other.name} can be shown "
            f"to be new to {base.name}, and admitted by it. {why}"
        )
    raw = np.empty((len(base.model.intercept), len(rows)))
    raw[:, is_old[rows]] = base.reading.raw(twin[is_old])
    raw[:, is_new[rows]] = reading.raw(is_new.nonzero()[0])
    called = places[predicted(raw, base.model.thresholds)]
    group = None if other.group is None else other.group[rows]
    if group is not None and (group == group[0]).all():
        raise UserError(
            "The test rows are all of one group, which cannot show what chance would do. Raise "
            "split.test_size."
        )
    truth, own = (other.marks.label[rows], other.marks.weight[rows], group), other.reading.raw(rows)
    if len(shown := _some(is_known & other.trained & was_trained)) >= FEWEST_ROWS:
        samples = base.reading.sample(twin[shown]), other.reading.sample(shown)
    elif len(shown := _some(is_new)):
        samples = reading.sample(shown), other.reading.sample(shown)
    else:
        samples = base.reading.sample(twin[shown := _some(is_old)]), other.reading.sample(shown)
    return Unseen(
        Scored(aligned(raw, places), called, *truth),
        Scored(own, predicted(own, other.model.thresholds), *truth),
        rows,
        0 if relabelled else _fold_rows(base, other, twin),
        samples,
        relabelled,
    )


def _twins(base: Side, other: Side, labels: Ints) -> tuple[Ints, bool, int]:
    """Each row's in the first table; whether ids told them; and how many have a new label."""
    if base.reading.source.place == other.reading.source.place:
        ways = [matching.by_place]
    else:
        ways = [matching.by_id, matching.by_content]  # type: ignore[list-item]
    causes = []
    for way in ways:
        if (twin := way(base, other)) is None:
            continue
        both = (twin >= 0) & (labels[twin] >= 0) & (other.marks.label >= 0)
        now = other.marks.label[both]
        changed = int(np.count_nonzero(labels[twin[both]] != now))
        if causes and not both.any():
            break
        if not changed or changed <= RELABELLED * np.unique_counts(now).counts.min():
            return twin, way is matching.by_id, changed
        causes.append(f"{changed:,} of the {count(len(now), 'row')} that both tables have")
    raise UserError(
        f"The labels in “{other.model.target}” differ in {causes[0]}. Either the target has a new "
        "meaning, or the rows were renumbered."
    )


def _related(base: Side, marks: Marks) -> Bools:
    """The rows that share an id or a group with a training row of `base`, or are no later than
    one."""
    is_related = np.zeros(len(marks.label), bool)
    for role, trained in base.marks.roles.items():
        if role in ("id", "group"):
            is_related |= np.isin(marks.roles[role], trained[base.trained])
        elif role == "time":
            is_related |= ~(marks.roles[role] > trained[base.trained].max())
    return is_related


def _new_cases(base: Side, other: Side, twin: Ints, is_by_id: bool) -> tuple[Reading, Bools]:
    """The second table as the first model reads it, and which rows are surely new to that model."""
    reading, lost = base.reading, int(base.trained.sum() - base.trained[twin[twin >= 0]].sum())
    if lost and not (is_by_id or reading.roles.time):
        raise UserError(
            f"Any of them may be an edit of the {count(lost, 'training row')} of {base.name} that "
            "the table no longer has. With data.id, edited tables stay comparable."
        )
    if reading.source.place != other.reading.source.place:
        reading = Reading.of(base.model, other.reading.source)
        if changed := _with_new_meaning(base, reading, twin):
            raise UserError(
                f"{quoted(changed, 3)} may mean something else there than {base.name} was trained on."
            )
    marks = Marks.of(reading.keys(len(twin)), base.model)
    is_fresh, trained = marks.admitted & ~_related(base, marks), base.marks.content[base.trained]
    if len(np.unique(trained)) >= DISTINCT * len(trained):
        is_fresh &= ~np.isin(marks.content, trained)
    return reading, is_fresh


def _with_new_meaning(base: Side, reading: Reading, twin: Ints) -> list[str]:
    """By the cases that both tables have; and without such, by the columns' distributions."""
    if len(rows := _some(twin >= 0)) < FEWEST_ROWS:
        names = [column.name for column in reading.inputs if column.kind != "date"]
        then, now = base.reading.sample(_some(base.trained)), reading.sample(_some(twin < 0))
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
    own = twin[other.trained]
    if (own < 0).any() or len(own) != base.trained.sum():
        return 0
    ratio = base.marks.weight[own] / other.marks.weight[other.trained]
    segment, split = other.segment[other.trained], other.model.training.split
    if (base.segment[own] != segment).any() or not np.allclose(ratio / ratio[0], 1):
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
