"""All that the split and its proof need of each row, in a few bytes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from logitlab.arrays import Bools, Floats, Hashes, Ints, mixed
from logitlab.tables.column import Column, Roles
from logitlab.tables.grid import Place
from logitlab.tables.table import Run
from logitlab.tables.words import Words, hashes


@dataclass(frozen=True)
class Keys:
    """Of a run of rows."""

    start: Place
    label: Words | None
    labelled: Bools  # and with a weight above 0
    admitted: Bools  # by data.where
    roles: dict[str, Hashes | Floats]
    content: Hashes  # of the inputs together
    digests: Hashes  # a checksum of each column's values and their places, which adds up over runs
    fault: tuple[int, str, str] | None  # a row, a column, and what is wrong there

    @staticmethod
    def of(run: Run, roles: Roles, inputs: Sequence[Column]) -> Keys:
        frame, rows = run.frame, run.rows
        place, content = place_hashes(rows), np.zeros(len(rows), np.uint64)
        given, by_role, digests = roles.given(), dict[str, Hashes | Floats](), []
        for at, column in enumerate(roles.beside(list(inputs))):
            cells = frame[column.name]
            if column.expression and not isinstance(cells, Words):
                with np.errstate(over="ignore"):  # another machine's logarithm may end differently
                    cells = cells.astype(np.float32).astype(float)
            hashed = hashes(cells, column.exact)
            digests.append(hashed @ place)
            if at < len(inputs):
                content = content * np.uint64(1_000_003) + hashed
            by_role |= {role: hashed for role in ("id", "group") if given.get(role) == column}
        by_role |= {
            role: np.asarray(frame[given[role].name])
            for role in ("weight", "time")
            if role in given
        }
        label = frame[roles.target.name] if roles.target else None
        assert label is None or isinstance(label, Words)
        labelled = np.ones(len(rows), bool) if label is None else ~label.missing()
        labelled &= by_role.get("weight", 1) != 0
        admitted = frame[roles.where.name] == 1 if roles.where else np.ones(len(rows), bool)
        fault = _fault(run, given, labelled & admitted)
        if label is not None:
            label = Words(
                label.codes.astype(np.min_scalar_type(len(label.spellings))), label.spellings
            )
        return Keys(
            run.start,
            label,
            labelled,
            np.asarray(admitted),
            by_role,
            content,
            np.array(digests, np.uint64),
            fault,
        )


def place_hashes(rows: range) -> Hashes:
    """What a digest multiplies each value's hash by, so that it depends on their order."""
    return hashes(np.arange(rows.start, rows.stop, dtype=float)) | np.uint64(1)


def _fault(run: Run, given: dict[str, Column], used: Bools) -> tuple[int, str, str] | None:
    for role in ("weight", "id", "group", "time"):
        if role in given:
            cells = run.frame[given[role].name]
            absent = cells.missing() if isinstance(cells, Words) else np.isnan(cells)
            if (
                bad := used & (absent | (np.asarray(cells) < 0 if role == "weight" else False))
            ).any():
                need = "a weight of 0 or more" if role == "weight" else f"its {role}"
                return int(bad.argmax()), given[role].name, f"every row needs {need}"
    return None


def column_digests(keys: Sequence[Keys], columns: Sequence[Column]) -> dict[str, str]:
    totals = np.sum([run.digests for run in keys], axis=0)
    return {column.name: f"{total:016x}" for column, total in zip(columns, totals, strict=True)}


def checksum(marks: Ints) -> str:
    """Of which rows have which mark. Rows with a mark of 0 do not count."""
    (rows,) = marks.nonzero()
    marked = rows.astype(np.uint64) * np.uint64(32) + marks[rows].astype(np.uint64)
    return f"{mixed(marked).sum():016x}"
