"""The table: how it was read, what is in it, and how it was split."""

import numpy as np

from logitlab.arrays import Floats
from logitlab.evaluation.prepared import Prepared, Store
from logitlab.report.figures import rows as row_figures
from logitlab.report.wording import NOTHING, count, number, quoted
from logitlab.report.writer import Writer
from logitlab.settings import Source
from logitlab.tables.batch import Batch
from logitlab.tables.columns import Column
from logitlab.tables.values import Words, merged

HEAD_COLUMNS, MOST_CROSSTAB_LEVELS, SHOWN_ROWS = 15, 12, 1500
PROFILED = 200
ROLES = {
    "target": "target",
    "weight": "row weight",
    "id": "row id",
    "group": "group",
    "time": "time of the split",
}


def write(out: Writer, store: Store, sample: Batch, source: Source) -> None:
    prepared = store.prepared
    used = prepared.train_rows + prepared.test_rows
    out.metrics(
        {
            "rows": used,
            "train_rows": prepared.train_rows,
            "test_rows": prepared.test_rows,
            "classes": len(prepared.classes),
        }
    )
    schema = prepared.schema
    out.say(source.about, f"Source: {source.credit}." if source.credit else "")
    out.say(
        f"{prepared.name} was read as: {'; '.join(schema.reading)}." if schema.reading else "",
        f"It has {count(prepared.rows, 'row')} and "
        f"{count(sum(map(bool, schema.names)), 'column')}.",
        _split(prepared),
    )
    if prepared.rows > used:
        why = "no label" + (" or a weight of 0" if schema.roles.weight else "")
        out.finding(f"Left out for having {why}: {count(prepared.rows - used, 'row')}.")
    if schema.roles.weight:
        many = prepared.train_rows < 200 and sample.weight.mean() > 5
        (out.finding if many else out.say)(
            "A weight counts as that many copies in a fit, but a row is held out whole"
            + (", so the scores of so few, heavy rows are unreliable." if many else "."),
            "Odds ratios take whole-number weights as counts of cases. Scale survey weights "
            "to a mean of 1, and they get robust errors instead.",
        )
    if unasked := [name for name, why in schema.left_out.items() if "data.drop" not in why]:
        out.finding(f"Left out of the model: {quoted(unasked)}. The table of columns says why.")
    if len(sample) < prepared.train_rows:
        out.say(
            f"Counts of classes, fits and scores use all rows. A seeded sample of {len(sample):,} "
            "training rows gives the summaries below, the medians and knots, the figures, the "
            "forest, nearest-neighbour mutual information and t-SNE."
        )
    if prepared.classes:
        positive = [
            (" (positive)" if len(prepared.classes) == 2 and at == 1 else "")
            for at in range(len(prepared.classes))
        ]
        counts = zip(
            prepared.classes,
            positive,
            prepared.counts[1:].sum(axis=0),
            prepared.counts[0],
            strict=True,
        )
        out.table(
            "Class balance",
            ["Class", "Share", "Training rows", "Test rows"],
            (
                [name + mark, f"{(train + test) / used:.1%}", f"{train:,}", f"{test:,}"]
                for name, mark, train, test in counts
            ),
        )
    _columns(out, prepared, sample)
    head, shown = store.head(5), schema.columns
    shown = shown if len(shown) <= HEAD_COLUMNS else [*shown[: HEAD_COLUMNS - 1], shown[-1]]
    cells = zip(*(_spelled(each, head[each.name]) for each in shown), strict=True)
    out.table(
        "The first rows" + (f" ({HEAD_COLUMNS} of the columns)" if shown != schema.columns else ""),
        [each.label for each in shown],
        cells,
        folded=True,
    )
    _crosstabs(out, prepared, sample)
    _scatter(out, prepared, sample[:SHOWN_ROWS])


def _split(prepared: Prepared) -> str:
    split, roles = prepared.split, prepared.schema.roles
    if not prepared.classes:
        return "There are no labels, so there is no test split."
    test = f"The {prepared.test_rows:,} test rows are"
    folds = f"{split.folds} folds"
    if roles.time:
        test, folds = (
            f"{test} the latest by “{roles.time.name}”",
            f"{folds}, each trained on the past only",
        )
    elif roles.group:
        test, folds = f"{test} whole groups of “{roles.group.name}”", f"{folds} of whole groups"
    else:
        test += (
            f" chosen by their “{roles.id.name}”, without stratifying"
            if roles.id
            else " a stratified draw"
        )
        folds = f"{split.folds} stratified folds"
    return (
        f"{test if prepared.test_rows else 'There is no test split'}. The {prepared.train_rows:,} "
        f"training rows form {folds}."
    )


def _spelled(column: Column, cells: Floats | Words) -> list[str]:
    if isinstance(cells, Words):
        return list(cells.strings().to_pylist())
    if column.kind == "date":
        return [
            NOTHING
            if np.isnan(each)
            else str(np.datetime64(int(each), "s")).removesuffix("T00:00:00")
            for each in cells
        ]
    return [number(each, 4) for each in cells]


def _columns(out: Writer, prepared: Prepared, sample: Batch) -> None:
    schema = prepared.schema
    kinds = [[each.name, ROLES[role], "", ""] for role, each in schema.roles.given().items()]
    kinds += [[name, "left out", "", why] for name, why in schema.left_out.items()]
    summaries = []
    for column in schema.inputs[:PROFILED]:
        cells = sample.frame[column.name]
        if isinstance(cells, Words):
            levels = {level: rows for level, rows in merged(cells.counts()).items() if level}
            absent, about = (
                float(cells.missing().mean()),
                f"{count(len(levels), 'level')}, most often “{next(iter(levels), '')}”",
            )
        elif len(known := cells[~np.isnan(cells)]):
            low, median, high = _spelled(column, np.quantile(known, [0, 0.5, 1]))
            absent, about = 1 - len(known) / len(cells), f"{low} to {high}"
            if column.kind == "number":
                summaries.append(
                    [
                        column.name,
                        number(float(known.mean()), 4),
                        number(float(known.std()), 4),
                        low,
                        median,
                        high,
                    ]
                )
        else:
            absent, about = 1.0, ""
        kind = "whether it has a value" if column.kind == "presence" else column.kind
        kinds.append([column.name, kind, f"{absent:.1%}" if absent else "", about])
    kinds += [[column.name, column.kind, "", ""] for column in schema.inputs[PROFILED:]]
    out.table(
        "Columns: type and missing values, or why left out",
        ["Column", "Read as", "Missing", "Values"],
        kinds,
    )
    out.table(
        "Summary statistics of the training rows",
        ["Column", "Mean", "SD", "Lowest", "Median", "Highest"],
        summaries,
        folded=True,
    )


def _crosstabs(out: Writer, prepared: Prepared, sample: Batch) -> None:
    classes, rows = prepared.classes, []
    for column in prepared.schema.inputs if 0 < len(classes) <= 10 else ():
        if isinstance(words := sample.frame[column.name], Words):
            levels = list(merged(words.counts()))[:MOST_CROSSTAB_LEVELS]
            index = words.index_in(levels)
            for at, level in enumerate(levels):
                found = np.bincount(sample.label[index == at], minlength=len(classes))
                rows.append(
                    [
                        column.name,
                        level or "(missing)",
                        f"{found.sum():,}",
                        *(f"{each:.0%}" for each in found / found.sum()),
                    ]
                )
    out.table(
        "The label by category, in the training rows",
        ["Column", "Level", "Rows", *classes],
        rows,
        folded=True,
    )


def _scatter(out: Writer, prepared: Prepared, sample: Batch) -> None:
    names = [each.name for each in prepared.schema.inputs if each.kind == "number"]
    if len(names) < 2:
        return
    points = np.array([sample.numbers(name) for name in names])
    which = ""
    if len(names) > 2 and prepared.classes:
        # The share of each column's variance that lies between the classes. Codes plot badly.
        filled = np.nan_to_num(points)
        gaps = filled - filled.mean(axis=1, keepdims=True)
        between = sum(
            gaps[:, own].sum(axis=1) ** 2 / own.sum()
            for own in sample.label == np.unique(sample.label)[:, None]
        )
        varied = np.count_nonzero(np.diff(np.sort(filled, axis=1)), axis=1) > 10
        best = np.argsort(-between / (np.square(gaps).sum(axis=1) + 1e-300) - varied)[:2]
        names, points, which = (
            [names[at] for at in best],
            points[best],
            ", in two columns that tell the classes apart",
        )
    out.figure(
        "scatter",
        f"{len(sample):,} training rows{which}.",
        row_figures.scatter,
        points[:2],
        sample.label,
        prepared.classes,
        names[:2],
    )
