"""The table: how it was read, what became of each column, and how it was split."""

from collections.abc import Iterator

from logitlab.analysis.preparation import Preparation
from logitlab.analysis.results import Results
from logitlab.dataset.prepared import Prepared
from logitlab.dataset.profile import Summary
from logitlab.report.content import Chapter, panel
from logitlab.report.figures import rows
from logitlab.report.wording import count, percent, quoted, spelled
from logitlab.tables.column import DURATION, Column
from logitlab.tables.schema import Reason

ROLES = {
    "target": "target",
    "weight": "row weight",
    "id": "row id",
    "group": "group",
    "time": "time of the split",
}
KINDS = {"presence": "whether it has a value", "time": "time of day"}
REASONS: dict[Reason, str] = {
    "dropped": "It is in data.drop.",
    "not kept": "It is not in data.keep.",
    "row names": "It holds row names.",
    "empty": "It is empty.",
    "constant": "It is constant.",
    "rounding noise": "It is constant but for rounding noise.",
    "nested": "It holds lists, records or bytes.",
    "free text": "It is free text. data.presence uses whether it is filled.",
    "identifier": "It looks like an id. data.numeric or data.categorical keeps it.",
    "repeated identifier": (
        "It looks like an id that rows share: see split.group. data.categorical keeps it."
    ),
    "row counter": "It counts the rows. data.numeric keeps it.",
    "too many levels": "It has too many levels.",
}


def chapter(results: Results) -> Chapter:
    out, preparation, source = Chapter("data", "The table"), results.preparation, results.source
    prepared, schema = preparation.prepared, preparation.prepared.schema
    out.say(source.about, f"Source: {source.credit}." * bool(source.credit))
    out.say(
        f"{prepared.name} was read as: {'; '.join(schema.reading)}." * bool(schema.reading),
        f"It has {count(prepared.rows, 'row')} and "
        f"{count(sum(map(bool, schema.layout.names)), 'column')}.",
        f"data.where ({schema.roles.where.expression}) leaves out "
        f"{count(prepared.filtered, 'row')}."
        if schema.roles.where
        else "",
        _split(prepared),
        f"Fits and scores use all rows. A seeded sample of {preparation.sampled:,} training rows "
        "gives the summaries, the medians and knots, the plain rates and the figures."
        * (preparation.sampled < prepared.train_rows),
    )
    _classes(out, prepared)
    out.table(
        "What became of each column (values are of the training rows)",
        ["Column", "Read as", "Missing", "Values, or why it is left out"],
        _columns(results),
    )
    out.table(
        "Spellings that differ only a little",
        ["Column", "Level", "Other spellings", "What was done"],
        _spellings(preparation),
        minor=True,
    )
    out.table(
        "Values far from the rest of their column",
        ["Column", "Value", "Rows"],
        ([wild.column, f"{wild.value:.15g}", f"{wild.rows:,}"] for wild in preparation.wild),
        minor=True,
    )
    columns = {column.name: column for column in schema.columns}
    head = (
        [cell if isinstance(cell, str) else spelled(columns[name], cell) for cell in cells]
        for name, cells in preparation.head.items()
    )
    out.table(
        "The first rows, as they were read",
        [columns[name].label for name in preparation.head],
        zip(*head, strict=True),
        minor=True,
    )
    if scatter := preparation.scatter:
        out.figure(
            "prepare/scatter",
            f"{len(scatter.label):,} training rows. Rows with the same values lie on top of each "
            "other.",
            panel(
                rows.scatter,
                "Two of the columns",
                rows.Cloud(scatter.names, scatter.points, scatter.label, prepared.classes),
            ),
        )
    return out


def _split(prepared: Prepared) -> str:
    roles, folds = prepared.schema.roles, prepared.split.folds
    if not prepared.classes:
        return "There are no labels, so there is no test split."
    if roles.time:
        test, kind = (
            f"the latest by “{roles.time.name}”",
            f"{folds} folds, each trained on the past only",
        )
    elif roles.group:
        test, kind = f"whole groups of “{roles.group.name}”", f"{folds} folds of whole groups"
    elif prepared.copies.any():
        test, kind = "drawn with their copies", f"{folds} folds that keep copies together"
    else:
        test, kind = (
            f"chosen by their “{roles.id.name}”" if roles.id else "a stratified draw",
            f"{folds} stratified folds",
        )
    held_out = (
        f"The {prepared.test_rows:,} test rows are {test}."
        if prepared.test_rows
        else "There is no test split."
    )
    return f"{held_out} The {prepared.train_rows:,} training rows form {kind}."


def _classes(out: Chapter, prepared: Prepared) -> None:
    train, test = prepared.counts[1:].sum(axis=0), prepared.counts[0]
    out.table(
        "Class balance",
        ["Class", "Share", "Training rows", "Test rows"],
        (
            [
                name + " (positive)" * (len(train) == 2 and at == 1),
                f"{(train + test)[at] / prepared.counts.sum():.1%}",
                f"{train[at]:,}",
                f"{test[at]:,}",
            ]
            for at, name in enumerate(prepared.classes)
        ),
    )


def _columns(results: Results) -> Iterator[list[str]]:
    schema = results.prepared.schema
    yield from (
        [column.name, ROLES[role], "", ""]
        for role, column in schema.roles.given().items()
        if role in ROLES
    )
    yield from ([name, "left out", "", REASONS[why]] for name, why in schema.left_out.items())
    summaries = {summary.column.name: summary for summary in results.preparation.summaries}
    varying = {axis.column for axis in results.mapped.axes} if results.mapped else summaries
    for column in schema.inputs:
        missing, values = (
            _contents(summaries[column.name]) if column.name in summaries else ("", "")
        )
        if column.name in varying:
            yield [column.name, _kind(column), missing, values]
        else:
            yield [
                column.name,
                "left out",
                missing,
                "In the training rows it is constant, or no value of it is shared by five rows.",
            ]


def _kind(column: Column) -> str:
    unit = {None: "", "%": ", in percentage points", DURATION: ", a duration in seconds"}.get(
        column.unit, f", in {column.unit}"
    )
    return (
        KINDS.get(column.kind, column.kind)
        + unit
        + f", derived: {column.expression}" * bool(column.expression)
    )


def _contents(summary: Summary) -> tuple[str, str]:
    """The share of missing values, and what the others are."""
    column = summary.column
    absent = 1 - summary.mean[0] if column.kind == "presence" else summary.missing[0]
    values = " to ".join(spelled(column, end) for end in summary.quantiles[0, [0, -1]].tolist())
    if column.kind == "category":
        values = (
            f"{count(summary.distinct, 'level')}, most often “{next(iter(summary.levels), '')}”"
        )
    return percent(absent) * bool(absent), "" if column.kind == "presence" else values


def _spellings(preparation: Preparation) -> Iterator[list[str]]:
    for spellings in preparation.spellings:
        name = spellings.column
        if spellings.kept_apart:
            yield [name, "", "", "Kept apart: letter case or zeros seem to have a meaning here."]
        yield from (
            [name, level, quoted(others), "Merged. data.verbatim keeps them apart."]
            for level, others in spellings.merged.items()
        )
        yield from (
            [name, level, quoted(others), "Kept apart. Check for a typing mistake."]
            for level, others in spellings.lookalikes.items()
        )
