"""From a table's labels, ids, groups and times to its classes and each row's part of the split."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from logitlab.arrays import Bools, Floats, Hashes, Ints
from logitlab.errors import UserError, listing, suggestion
from logitlab.evaluation import splits
from logitlab.evaluation.splits import TEST, Folds
from logitlab.settings import Split
from logitlab.tables import values
from logitlab.tables.grid import Grid, Place
from logitlab.tables.roles import Roles
from logitlab.tables.table import Frame

UNUSED = -2  # no label, or a weight of 0


@dataclass(frozen=True)
class Keys:
    """All that the split needs of a run of rows: a byte for each, and eight more for each role."""

    start: Place
    label: values.Words | None
    usable: Bools
    roles: dict[str, Hashes | Floats]
    fault: tuple[int, str, str] | None  # a row, a column, and what is wrong there

    @staticmethod
    def of(frame: Frame, roles: Roles, start: Place) -> "Keys":
        usable = np.ones(len(next(iter(frame.values()))), bool)
        label, found, fault = None, dict[str, Hashes | Floats](), None
        for role, column in roles.given().items():
            cells = frame[column.name]
            if isinstance(cells, values.Words) and role == "target":
                small = cells.codes.astype(np.min_scalar_type(len(cells.spellings)))
                label, usable = values.Words(small, cells.spellings), ~cells.missing()
                continue
            if isinstance(cells, values.Words):
                bad, found[role] = cells.missing(), values.hashes(cells)
            elif role == "weight":
                bad, usable = ~(cells >= 0), usable & (cells != 0)
            else:
                bad, found[role] = np.isnan(cells), cells
            if (bad := bad & usable).any():
                need = "a weight of 0 or more" if role == "weight" else f"its {role}"
                fault = fault or (int(bad.argmax()), column.name, f"every row needs {need}")
        return Keys(start, label, usable, found, fault)


@dataclass(frozen=True)
class Parts:
    classes: list[str]  # of two, the second is the positive one
    label: Ints
    part: Ints


def divide(
    grid: Grid, keys: list[Keys], roles: Roles, positive: str | None, split: Split, seed: int
) -> Parts:
    for each in keys:
        if each.fault:
            row, column, problem = each.fault
            raise UserError(
                f"{grid.where((each.start[0], each.start[1] + row), column)}: {problem}."
            )
    usable = np.concatenate([each.usable for each in keys])
    part = np.full(len(usable), UNUSED, np.int8)
    if not roles.target:
        if usable.sum() < 3:
            raise UserError(f"{grid.name} has fewer than three rows.")
        part[usable] = 0
        return Parts([], np.zeros(len(part), np.int8), part)
    classes = _classes(keys, roles.target.name, positive)
    label = np.concatenate(
        [each.label.index_in(classes).astype(np.int8) for each in keys if each.label]
    )
    columns: dict[str, Any] = {
        role: np.concatenate([each.roles[role] for each in keys])[usable] for role in keys[0].roles
    }
    part[usable] = _parts(label[usable], columns, split, seed)
    _check_folds(classes, label[usable], part[usable], split)
    return Parts(classes, np.maximum(label, 0), part)


def _classes(keys: list[Keys], target: str, positive: str | None) -> list[str]:
    counts = Counter[str]()
    for each in keys:
        counts.update(each.label[each.usable].counts() if each.label else {})
    classes = values.in_order(list(values.merged(dict(counts))))
    if len(classes) < 2:
        found = f"only the class {classes[0]!r}" if classes else "no labels"
        raise UserError(f"The target {target!r} has {found}. It needs rows of two classes or more.")
    if positive is None:
        return classes
    if len(classes) > 2:
        raise UserError(f"data.positive needs two classes, and {target!r} has {len(classes)}.")
    chosen = [
        name for name in classes if values.key(name) == values.key(positive.removesuffix(".0"))
    ]
    if not chosen:
        raise UserError(
            f"data.positive={positive!r} is no class of {target!r}. {suggestion(positive, classes)}"
        )
    return sorted(classes, key=lambda name: name in chosen)


def _parts(label: Ints, columns: dict[str, Hashes | Floats], split: Split, seed: int) -> Ints:
    time = columns["time"].astype(float) if "time" in columns else None
    group = columns["group"].astype(np.uint64) if "group" in columns else None
    if time is not None:
        test = splits.latest(time, split.test_size)
    elif "id" in columns:
        by = columns["id"].astype(np.uint64) if group is None else group
        test = splits.uniform(by, seed) < split.test_size
    elif group is not None:
        test = splits.grouped_test(label, group, split.test_size, seed)
    else:
        test = splits.stratified_test(label, split.test_size, seed)
    if (split.test_size and not test.any()) or np.count_nonzero(~test) <= split.folds:
        raise UserError(
            f"split.test_size={split.test_size:g} leaves {np.count_nonzero(~test)} training "
            f"rows and {np.count_nonzero(test)} test rows. Change it (0 means no test split), or "
            "add rows."
        )
    part = np.full(len(label), TEST, np.int8)
    if time is not None:
        part[~test] = splits.periods(time[~test], split.folds + 1)
    elif group is not None:
        part[~test] = splits.grouped_folds(label[~test], group[~test], split.folds, seed)
    else:
        part[~test] = splits.stratified_folds(label[~test], split.folds, seed)
    return part


def _check_folds(classes: list[str], label: Ints, part: Ints, split: Split) -> None:
    folds = Folds.of(split.folds, by_time=bool(split.time))
    counts = class_counts(label, part, folds.train.shape[1], len(classes))[1:]
    rare = [
        f"{name!r} ({total} training row{'s' * int(total != 1)})"
        for name, total in zip(classes, counts.sum(axis=0), strict=True)
        if total < split.folds
    ]
    if rare:
        raise UserError(
            f"Too rare for {split.folds} folds: {listing(rare)}. Merge or remove rare classes, "
            "mend any that is a misspelling, or lower split.folds."
        )
    design = "split.time" if split.time else "split.group"
    if not counts.sum(axis=1).all():
        raise UserError(
            f"{design} has too few different values for {split.folds} folds. Lower split.folds."
        )
    if len(lost := (folds.train @ counts == 0).any(axis=0).nonzero()[0]):
        raise UserError(
            f"Under {design}, a fold would train without any row of the class "
            f"{classes[lost[0]]!r}. Lower split.folds, or merge the class with another."
        )


def class_counts(label: Ints, part: Ints, parts: int, classes: int) -> Ints:
    """(1 + parts, classes), with the test split first."""
    width = classes or 1
    cell = (part.astype(int) - UNUSED) * width + label
    return np.bincount(cell, minlength=(parts - UNUSED) * width).reshape(-1, width)[TEST - UNUSED :]
