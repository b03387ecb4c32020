"""A model's scores, broken down by a column."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from msgspec import Struct

from logitlab.analysis.files import by_columns, plain
from logitlab.arrays import Floats
from logitlab.dataset.batch import Batch
from logitlab.errors import UserError, suggestion
from logitlab.features.axes import MISSING, OTHER
from logitlab.features.knots import Spread
from logitlab.scoring.assessment import Assessment, Rows, Scorer, assess_subgroups
from logitlab.scoring.drift import Bins
from logitlab.tables.column import Column
from logitlab.tables.table import Names
from logitlab.tables.words import FEWEST_SHARING, Words, in_order, merged, spelling_matters

MOST_LEVELS, QUARTERS = 20, 4


class Breakdown(Struct, frozen=True):
    """By the levels of one column, or by ranges of it."""

    column: str
    groups: dict[str, Assessment]


def bins_of(column: Column, cells: Floats | Words, ranges: int, levels: int) -> Bins:
    """So many ranges of about equal size, or the commonest levels. No level is a few rows' own
    text."""
    if isinstance(cells, Words):
        counts = cells.counts()
        exact = column.exact or spelling_matters(counts)
        common = [
            name for name, rows in merged(counts, exact).items() if name and rows >= FEWEST_SHARING
        ]
        return Bins((), None, tuple(in_order(common[:levels])), exact).counted(cells)
    spread = Spread.of(cells, np.ones(len(cells)))
    if len(spread.values) <= max(ranges, 10) and (spread.rows >= FEWEST_SHARING).all():
        spread, ranges = (
            Spread(spread.values, np.ones(len(spread.values)), spread.rows),
            len(spread.values),
        )
    return Bins((), spread.edges(ranges)).counted(cells)


def bin_names(bins: Bins, column: Column) -> list[str]:
    if bins.edges is None:
        return [*bins.levels, OTHER, MISSING]
    if column.kind == "presence":
        return [*["no", "yes"][: len(bins.edges) + 1], MISSING]
    ends = [column.spelled(edge) for edge in bins.edges]
    between = [f"{low} to {high}" for low, high in pairwise(ends)]
    return [f"up to {ends[0]}", *between, f"over {ends[-1]}", MISSING] if ends else ["any", MISSING]


def columns_named(names: Sequence[str], columns: Sequence[Column], setting: str) -> list[Column]:
    known, chosen = Names([column.name for column in columns]), []
    for name in dict.fromkeys(names):
        if (at := known.find(name)) is None:
            hint = suggestion(name, (column.name for column in columns))
            raise UserError(
                f"{setting} names {name!r}, which is no column to group rows by. {hint}"
            )
        chosen.append(columns[at])
    return chosen


def break_down(model: Scorer, rows: Rows, sample: Batch, column: Column) -> Breakdown:
    cells = sample.frame[column.name]
    bins = bins_of(column, cells, QUARTERS, MOST_LEVELS)
    names, places = bin_names(bins, column), np.arange(len(bins.rows))[:, None]
    if not isinstance(cells, Words) and column.kind == "number":
        by_range = (cells[mask] for mask in bins.places(cells) == places)
        names = [
            column.spelled(values[0])
            if len(values) >= FEWEST_SHARING and np.ptp(values) == 0
            else name
            for name, values in zip(names, by_range, strict=True)
        ]
    assessed = assess_subgroups(
        model,
        rows,
        lambda batch: list(bins.places(batch.frame[column.name]) == places),
        [count / len(sample) for count in bins.rows],
    )
    # The scores of a handful of rows would tell their labels.
    groups = zip(names, assessed, strict=True)
    return Breakdown(
        column.name,
        {
            name: assessment
            for name, assessment in groups
            if assessment and assessment.rows >= FEWEST_SHARING
        },
    )


def as_table(breakdowns: Sequence[Breakdown]) -> dict[str, list[object]]:
    scores = ("roc_auc", "log_loss", "accuracy")
    header = (
        "column",
        "group",
        "rows",
        "small",
        *(name + end for name in scores for end in ("", "_low", "_high")),
    )
    rows = [
        (
            breakdown.column,
            group,
            assessment.rows,
            assessment.is_small,
            *(
                getattr(assessment.overall[name], end)
                for name in scores
                for end in ("value", "low", "high")
            ),
        )
        for breakdown in breakdowns
        for group, assessment in breakdown.groups.items()
    ]
    return dict(plain(by_columns(header, rows), 4))
