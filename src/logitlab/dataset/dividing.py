"""From a table's labels, ids, groups and times to its classes and each row's segment."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from logitlab.arrays import Bools, Floats, Hashes, Ints, uniform
from logitlab.blocks import Blocks
from logitlab.dataset import splits
from logitlab.dataset.copies import linked, originals
from logitlab.dataset.keys import Keys, checksum
from logitlab.dataset.splits import TEST, UNUSED, Folds
from logitlab.dataset.weights import is_cross_table
from logitlab.errors import UserError, listing, suggestion
from logitlab.settings import Split
from logitlab.tables.column import Column, Roles
from logitlab.tables.grid import Grid
from logitlab.tables.roles import refuse_many_classes
from logitlab.tables.table import Run
from logitlab.tables.words import Levels, in_order, merged, spelling_matters


@dataclass(frozen=True)
class Division:
    """Every row of a table, with its class and its side."""

    classes: list[str]  # of two, the second is the positive one
    label: Ints  # −1 where there is none
    segment: Ints
    admitted: Bools  # by data.where
    weight: Floats | None
    group: Hashes | None  # rows that are not independent: of split.group, or copies
    copies: Ints  # of each class, the rows that repeat another

    @property
    def test_checksum(self) -> str:
        return checksum((self.segment == TEST) * 1)

    @property
    def folds_checksum(self) -> str:
        return checksum(np.maximum(self.segment + 1, 0))

    def counts(self, segments: int, weighted: bool = False) -> NDArray[Any]:
        """(1 + segments, classes), with the test split first."""
        width = len(self.classes) or 1
        cell = (self.segment.astype(int) - UNUSED) * width + np.maximum(self.label, 0)
        table = np.bincount(
            cell, self.weight if weighted else None, (segments - UNUSED) * width
        ).reshape(-1, width)
        return table[TEST - UNUSED :]


@dataclass(frozen=True)
class Divider:
    """The rules of a split. It does not depend on which class is the positive one."""

    roles: Roles
    split: Split
    seed: int

    def divide(
        self, grid: Grid, keys: Sequence[Keys], runs: Blocks[Run], inputs: Sequence[Column]
    ) -> Division:
        """Copies are looked for among `inputs`, which `runs` have."""
        for run in keys:
            if run.fault:
                row, column, problem = run.fault
                where = grid.where((run.start[0], run.start[1] + row), column)
                raise UserError(f"{where}: {problem}.")
        labelled, admitted, content = (
            np.concatenate([getattr(run, name) for run in keys])
            for name in ("labelled", "admitted", "content")
        )
        by_role: dict[str, Any] = {
            role: np.concatenate([run.roles[role] for run in keys]) for role in keys[0].roles
        }
        if self.roles.where and not admitted.any():
            raise UserError(f"data.where ({self.roles.where.expression}) admits no row.")
        segment = np.full(len(labelled), UNUSED, np.int8)
        weight, group, used = by_role.get("weight"), by_role.get("group"), labelled & admitted
        if not self.roles.target:
            if used.sum() < 3:
                raise UserError(f"{grid.name} has fewer than three rows.")
            segment[used] = 0
            return Division([], 0 * segment, segment, admitted, weight, group, np.zeros(1, int))
        classes, label = _labels(keys, self.roles.target, self.roles)
        # The test rows are drawn before the filter, so that a change of it moves no row.
        (rows,) = (used if self.roles.time else labelled & (label >= 0)).nonzero()
        columns = {role: values[rows] for role, values in by_role.items()}
        copies, original = np.zeros(len(classes), int), None
        is_searched = inputs and not self.roles.time  # by time, copies are together as it is
        if is_searched and group is None and weight is not None:
            columns |= _cells_of_a_cross_table(content[rows], label[rows])
        if is_searched:
            names = [column.name for column in inputs]
            original = originals(runs, names, content[rows], label[rows], rows, self.split.folds)
        if original is not None:
            copies = np.bincount(label[rows[used[rows] & (original != rows)]], None, len(classes))
            # Groups keep the names that the user gave, so that new rows move no old one.
            named, twins = columns.get("group", columns.get("id")), original.astype(np.uint64)
            group = np.zeros(len(label), np.uint64)
            group[rows] = columns["group"] = twins if named is None else linked(named, twins)
        test = self._test(label[rows], columns)
        train = ~test & admitted[rows]
        self._check_sides(int(train.sum()), int((test & admitted[rows]).sum()))
        segment[rows[test & admitted[rows]]] = TEST
        segment[rows[train]] = self._folds(
            label[rows[train]], {role: values[train] for role, values in columns.items()}
        )
        division = Division(classes, label, segment, admitted, weight, group, copies)
        if self.split.folds > 1:  # a single fit holds no rows out
            self._check_folds(division)
        return division

    def _test(self, label: Ints, columns: dict[str, Any]) -> Bools:
        size, group = self.split.test_size, columns.get("group")
        if self.roles.time:
            return splits.latest(columns["time"], size)
        if self.roles.id:
            return np.asarray(uniform(columns.get("group", columns["id"]), self.seed) < size)
        if group is None:
            return splits.stratified_test(label, size, self.seed)
        if self.roles.group:
            return splits.grouped_test(label, group, size, self.seed)
        return np.asarray(splits.class_positions(label, group, self.seed) < size)

    def _folds(self, label: Ints, columns: dict[str, Any]) -> Ints:
        count, group = self.split.folds, columns.get("group")
        if self.roles.time:
            return splits.periods(columns["time"], count + 1)
        if group is None:
            return splits.stratified_folds(label, count, self.seed)
        if self.roles.group:
            return splits.grouped_folds(label, group, count, self.seed)
        return (splits.class_positions(label, group, self.seed + 2) * count).astype(int)

    def _check_sides(self, train_rows: int, test_rows: int) -> None:
        size, whole = self.split.test_size, self.roles.time or self.roles.group
        if (size and not test_rows) or train_rows <= self.split.folds:
            why = f", since rows with the same {whole.name!r} stay together" if whole else ""
            raise UserError(
                f"split.test_size={size:g} leaves {train_rows} training rows and {test_rows} "
                f"test rows{why}. Change it (0 means no test split), or add rows."
            )

    def _check_folds(self, division: Division) -> None:
        split, classes = self.split, division.classes
        folds = Folds.of(split.folds, by_time=bool(split.time))
        counts = division.counts(folds.train.shape[1])[1:]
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
        setting = "split.time" if split.time else split.group and "split.group"
        rule = setting or "keeping rows with the same inputs together"
        if not counts.sum(axis=1).all():
            raise UserError(
                f"{rule} has too few different values for {split.folds} folds. Lower split.folds."
            )
        if len(lost := (folds.train @ counts == 0).any(axis=0).nonzero()[0]):
            raise UserError(
                f"Under {rule}, a fold would train without any row of the class "
                f"{classes[lost[0]]!r}. Lower split.folds, or merge the class with another."
            )


def _cells_of_a_cross_table(content: Hashes, label: Ints) -> dict[str, Hashes]:
    """As groups, if that is what the rows are. A fit to one outcome's cell alone would predict the
    opposite of the other's."""
    if not is_cross_table(content, label):
        return {}
    _, first, pattern = np.unique(content, return_index=True, return_inverse=True)
    return {"group": first[pattern].astype(np.uint64)}


def _labels(keys: Sequence[Keys], target: Column, roles: Roles) -> tuple[list[str], Ints]:
    counts = Counter[str]()
    for run in keys:
        counts.update(run.label[run.labelled & run.admitted].counts() if run.label else {})
    exact = target.exact or spelling_matters(counts)
    classes = in_order(merged(counts, exact))
    if len(classes) < 2:
        only = f"only the class {classes[0]!r}" if classes else "no labels"
        limits = ["have a weight above 0"] * bool(roles.weight)
        limits += ["data.where admits"] * bool(roles.where)
        among = f" in the rows that {' and '.join(limits)}" if limits else ""
        raise UserError(
            f"The target {target.name!r} has {only}{among}. It needs rows of two classes or more."
        )
    refuse_many_classes(target.name, len(classes))
    levels = Levels(classes, exact)
    return classes, np.concatenate(
        [run.label.index_in(levels).astype(np.int8) for run in keys if run.label]
    )


def with_positive(division: Division, target: str, positive: str | None) -> Division:
    """With the class that data.positive names as the second."""
    classes = division.classes
    if positive is None:
        return division
    if len(classes) > 2:
        raise UserError(f"data.positive needs two classes, and {target!r} has {len(classes)}.")
    if (place := Levels(classes).place(positive)) < 0:
        raise UserError(
            f"data.positive={positive!r} is no class of {target!r}. {suggestion(positive, classes)}"
        )
    if place == 1:
        return division
    label = np.where(division.label < 0, -1, 1 - division.label).astype(np.int8)
    return replace(division, classes=classes[::-1], label=label, copies=division.copies[::-1])
