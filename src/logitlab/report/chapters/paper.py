"""For a paper: the columns by outcome, and classical odds ratios with their tests."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np

from logitlab.analysis.odds_files import why_withheld
from logitlab.analysis.preparation import Preparation
from logitlab.arrays import Floats, Ints
from logitlab.dataset.profile import Summary
from logitlab.fitting.odds import INFLATED, Odds, Ratio
from logitlab.report.content import Chapter, panel
from logitlab.report.figures import lists
from logitlab.report.wording import NOTHING, count, number, odds, p_value, percent, quoted, spelled
from logitlab.tables.words import in_order

MOST_CLASSES, MOST_DRAWN, PER_PANEL = 10, 45, 15
FARTHEST = float(np.log(1000))


class _Line(NamedTuple):
    """Of the odds ratios' table. Without a `ratio`, it is a column's name or its reference
    level."""

    label: str
    full_label: str
    rows: str
    ratio: Ratio | None = None
    is_inset: bool = False
    test: str = ""


def chapter(preparation: Preparation, fit: Odds) -> Chapter:
    out, classes = Chapter("paper", "For a paper"), preparation.prepared.classes
    if len(classes) <= MOST_CLASSES:
        _by_outcome(out, preparation)
    out.heading("Odds ratios", "odds")
    if fit.withheld:
        out.say(f"No odds ratios, intervals or p-values are given: {why_withheld(fit)}")
    else:
        _method(out, fit, classes)
        _ratios(out, fit, classes)
    _caveats(out, fit, classes)
    return out


def _by_outcome(out: Chapter, preparation: Preparation) -> None:
    sizes = np.r_[preparation.sampled, preparation.class_rows]
    lines: list[list[str]] = []
    inset: list[int] = []
    for summary in preparation.summaries:
        first, *rest = _described(summary, sizes)
        inset += range(len(lines) + 1, len(lines) + 1 + len(rest))
        lines += [first, *rest]
    is_sample = preparation.sampled < preparation.prepared.train_rows
    sides = zip(["All", *preparation.prepared.classes], sizes.tolist(), strict=True)
    out.table(
        f"The columns by outcome, in {'a sample of ' * is_sample}the training "
        f"rows{', unweighted' * bool(preparation.prepared.weight_kind)}. Numbers are given as "
        "mean (SD) and median [quartiles], and levels as rows (share).",
        ["Column", *(f"{name} (n = {size:,})" for name, size in sides)],
        lines,
        inset,
    )


def _described(summary: Summary, sizes: Ints) -> Iterator[list[str]]:
    column = summary.column

    def tally(name: str, rows: Floats) -> list[str]:
        return [
            name,
            *(
                f"{part:,.0f} ({percent(part / size)})" if size else NOTHING
                for part, size in zip(rows, sizes, strict=True)
            ),
        ]

    if column.kind == "presence":
        yield tally(column.label, summary.mean * sizes)
        return
    if _is_flag(summary, sizes[0]):
        yield tally(f"{column.name}=1", summary.mean * sizes * (1 - summary.missing))
    elif column.kind == "category":
        yield [column.name, *[""] * len(sizes)]
        yield from (tally(level, summary.levels[level]) for level in in_order(list(summary.levels)))
        if (more := summary.distinct - len(summary.levels)) > 0:
            yield tally(
                count(more, "other level"),
                sizes * (1 - summary.missing) - sum(summary.levels.values()),
            )
    else:
        moments = zip(summary.mean.tolist(), summary.sd.tolist(), strict=True)
        yield [
            column.name,
            *(f"{number(mean)} ({number(sd)})" * (column.kind == "number") for mean, sd in moments),
        ]
        quartiles = (
            [spelled(column, value) for value in side[[2, 1, 3]].tolist()]
            for side in summary.quantiles
        )
        yield ["median", *("{} [{} to {}]".format(*side) for side in quartiles)]
    if summary.missing.any():
        yield tally("(missing)", summary.missing * sizes)


def _is_flag(summary: Summary, rows: int) -> bool:
    """Only a column of zeros and ones has both those ends and the variance of a share."""
    share, known = summary.mean[0], rows * (1 - summary.missing[0])
    has_ends = summary.quantiles[0, [0, -1]].tolist() == [0, 1]
    return has_ends and bool(
        np.isclose(summary.sd[0] ** 2 * (known - 1), share * (1 - share) * known)
    )


def _method(out: Chapter, fit: Odds, classes: list[str]) -> None:
    outcome = f"“{classes[1]}”" if len(classes) == 2 else f"a class rather than “{classes[0]}”"
    profiled = sum(ratio.profiled for ratio in fit.ratios)
    errors = {
        "model": "",
        "robust": "Standard errors are robust, for survey weights.",
        "by group": "Standard errors allow for rows that belong together.",
    }
    out.say(
        f"Each ratio multiplies the odds of {outcome}, for the stated step of a number, or for a "
        "level against its reference. A crude ratio is of the column alone, and an adjusted one "
        "holds all the others equal.",
        f"They come from a separate fit of straight lines, without a penalty, to {fit.rows:,} "
        "training rows, whatever model ships. They show association, not cause.",
        f"The {'Wald' if fit.tests_are_wald else 'likelihood-ratio'} test asks whether the whole "
        "column adds to the others.",
        errors[fit.errors],
        "These are Firth's estimates, which stay finite under separation." * fit.is_firth,
        f"The intervals of the {count(profiled, 'least certain term')} come from the profile "
        "likelihood, and the rest are Wald's; train.profile_terms asks for more."
        * (fit.is_firth and profiled < len(fit.ratios)),
    )


def _lines(fit: Odds, outcome: str) -> Iterator[_Line]:
    tests = {test.name: p_value(test.p_value) for test in fit.tests}
    presence = {f"has_{name.lower()}": name for name in tests}
    references = {cell.column: cell for cell in fit.references}
    ratios = (ratio for ratio in fit.ratios if ratio.effect and ratio.outcome == outcome)
    for effect, members in groupby(ratios, lambda ratio: ratio.effect):
        group, reference = list(members), references.get(effect)
        # The parts of a date, and whether a cell has a value, are tested with their column.
        test = (
            tests.get(effect)
            or tests.get(effect.rpartition(":")[0])
            or tests.get(presence.get(effect, ""), "")
        )
        if len(group) == 1 and not reference:
            yield _Line(
                _label(group[0]), _label(group[0]), f"{group[0].rows:,}", group[0], test=test
            )
            continue
        yield _Line(effect, "", "", test=test)
        if reference:
            yield _Line(
                reference.level,
                f"{effect}={reference.level} (reference)",
                f"{reference.rows:,}",
                is_inset=True,
            )
        for ratio in group:
            yield _Line(
                _label(ratio).removeprefix(f"{effect}="),
                _label(ratio),
                f"{ratio.rows:,}",
                ratio,
                is_inset=True,
            )


def _label(ratio: Ratio) -> str:
    return ratio.term + f", per {number(ratio.step)}" * bool(ratio.step)


def _per_step(ratio: Ratio | None) -> Floats:
    """Log odds: adjusted and crude, each with its interval."""
    if not ratio:
        return np.full((2, 3), np.nan)
    per_unit = np.array([(ratio.value, ratio.low, ratio.high), ratio.crude])
    return np.asarray(per_unit * (ratio.step or 1.0))


def _cells(line: _Line) -> list[str]:
    if not line.ratio:
        return [line.label, line.rows, *["reference" * line.is_inset] * 2, "", line.test]
    adjusted, crude = (
        NOTHING
        if np.isnan(side[0])
        else "{} ({} to {})".format(*(odds(value, 3) for value in side))
        for side in _per_step(line.ratio).tolist()
    )
    return [line.label, line.rows, crude, adjusted, p_value(line.ratio.p_value), line.test]


def _ratios(out: Chapter, fit: Odds, classes: list[str]) -> None:
    drawn: list[_Line] = []
    for outcome in classes[1:MOST_CLASSES]:
        lines = list(_lines(fit, outcome))
        out.table(
            f"Odds ratios of “{outcome}” against “{classes[0]}”, with 95% intervals (n = "
            f"{fit.rows:,} training rows)",
            ["Column", "Rows", "Crude", "Adjusted", "p", "p of the column"],
            map(_cells, lines),
            [at for at, line in enumerate(lines) if line.is_inset],
            minor=len(classes) > 2,
        )
        prefix = f"{outcome}: " * (len(classes) > 2)
        drawn += [
            line._replace(full_label=prefix + line.full_label) for line in lines if line.full_label
        ]
    p_values = [line.ratio.p_value if line.ratio else 1.0 for line in drawn]
    shown = [drawn[at] for at in np.sort(np.argsort(p_values, kind="stable")[:MOST_DRAWN])]
    values = np.array([_per_step(line.ratio) for line in shown])
    low, high = np.clip(
        [np.nanmin(values[:, 0], initial=-0.1), np.nanmax(values[:, 0], initial=0.1)],
        -FARTHEST,
        FARTHEST,
    ).tolist()
    out.figure(
        "train/odds_ratios",
        f"The {len(shown)} clearest of {len(drawn):,} lines. " * (len(shown) < len(drawn))
        + (
            "The odds ratios in the same steps as in the table. Squares are reference levels, and "
            "what lies beyond the scale is drawn at its end."
        ),
        *(
            panel(
                lists.odds_ratios,
                [shown[at].full_label for at in part],
                values[part, 0].T,
                values[part, 1].T,
                (low, high),
            )
            for part in np.array_split(np.arange(len(shown)), -(-len(shown) // PER_PANEL))
        ),
    )


def _caveats(out: Chapter, fit: Odds, classes: list[str]) -> None:
    separating = quoted(fit.separating, 8)
    twins = [
        f"“{term}” follows from {quoted(others, 3) or 'the intercept'}"
        for term, others in fit.twins.items()
    ]
    strays = quoted(f"{cell.column}={cell.level}" for cell in fit.strays)
    lack = "all have the same outcome" if len(classes) == 2 else "lack one of the classes"
    out.say(
        f"Complete separation: terms of {separating} sort every training row into its class."
        * (fit.separation == "complete"),
        f"Quasi-complete separation: terms of {separating} predict some training rows perfectly."
        * (fit.separation == "quasi-complete"),
        f"The rows of {strays} {lack}, so no finite ratio exists for them, and they are "
        "set aside here." * bool(strays and fit.ratios),
        "Exactly collinear terms get no estimate of their own: "
        f"{'; '.join(twins[:4])}{f'; and {len(twins) - 4} more' * (len(twins) > 4)}." * bool(twins),
        f"Nearly collinear (variance inflation above {INFLATED}), so hard to tell from other "
        f"terms: {quoted(fit.inflated)}." * bool(fit.inflated),
    )
