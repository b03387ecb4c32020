"""Which effects matter, by each method, and how steadily."""

import numpy as np

from logitlab.analysis.results import Results
from logitlab.analysis.selected import Selected
from logitlab.report.chapters.fit import coefficients
from logitlab.report.content import Chapter, panel
from logitlab.report.figures import curves, lists
from logitlab.report.wording import NOTHING, count, of_how_many, quoted, score
from logitlab.scoring.scores import known_mean, standard_error

MOST_SHOWN, MOST_LISTED = 12, 200
METHODS = {
    "elimination": "Elimination",
    "information": "Information",
    "permutation": "Permutation",
    "impurity": "Impurity",
    "lasso": "Lasso entry",
}
RULES = {
    "best": "the best cross-validated ROC AUC",
    "one_se": "the fewest within one standard error of the best ROC AUC",
}


def chapter(results: Results, selected: Selected) -> Chapter:
    out = Chapter("selection", "Selection")
    _elimination(out, results, selected)
    _rankings(out, selected, results.unit)
    return out


def _elimination(out: Chapter, results: Results, selected: Selected) -> None:
    assert results.mapped
    unit, kept, about = results.unit, selected.kept_names, selected.information
    steady = set(selected.steady)
    unsteady = [name for name in kept if name not in steady]
    out.heading(f"How few {unit}s are enough?", "information")
    out.say(
        f"Dropping the weakest {unit} again and again, within each fold, leaves the selected "
        f"model: {count(len(kept), unit)}, {RULES[selected.rule]}.",
        f"It keeps {quoted(kept, 20)}." * bool(kept),
        "Elimination keeps them all in at least four folds of five too."
        if not unsteady
        else (
            f"Elimination keeps {quoted(unsteady, 20)} in under four folds of five, so that choice "
            "could change with the rows."
        ),
    )
    top = np.argsort(-about.nats, kind="stable")[:MOST_SHOWN]
    out.figure(
        "select/information",
        of_how_many(len(top), len(about.nats), "column")
        + (
            "Mutual information over the label's entropy, in the training rows: 0 says nothing, "
            "and 1 says all."
        ),
        panel(
            lists.bars,
            "Each column on its own",
            "Share of the label's uncertainty removed",
            [about.columns[at] for at in top],
            about.normalized[top],
        ),
    )
    curve = ("mean ± standard error", known_mean(selected.gains), standard_error(selected.gains))
    out.figure(
        "select/elimination",
        f"ROC AUC by the number of {unit}s.",
        panel(
            curves.score_by_size,
            "Recursive elimination",
            f"{unit.capitalize()}s",
            selected.sizes,
            [curve],
            len(kept),
        ),
    )
    if unit == "term":
        coefficients(
            out,
            "select/kept_terms",
            "The kept terms",
            selected.theta[0],
            results.mapped.structure.mapping,
            results.prepared.classes,
        )


def _rankings(out: Chapter, selected: Selected, unit: str) -> None:
    rankings, folds = selected.rankings, len(selected.gains)
    order = [at for at in rankings.order if not np.isnan(rankings.scores["elimination"][0, at])]
    if not order:
        return
    ranks = [
        [NOTHING if np.isnan(rank) else f"{rank:.0f}" for rank in line]
        for line in np.array([rankings.rank(method) for method in METHODS])
        .T[order[:MOST_LISTED]]
        .tolist()
    ]
    times_kept = np.array([rankings.kept(method).sum(axis=0) for method in METHODS]).T[order]
    names, top = [selected.units[at] for at in order], slice(MOST_SHOWN)
    out.heading("Do the methods agree?", "rankings")
    out.say(
        f"In each fold, each of five methods keeps its best {count(rankings.size, unit)}: "
        "recursive elimination, mutual information, a forest's permutation and impurity "
        "importance, and the order of entry into a lasso.",
        f"The forest has {selected.trees} trees; it and mutual information use "
        f"{selected.sampled:,} training rows.",
    )
    out.figure(
        "select/rankings",
        of_how_many(len(names[top]), len(names), unit)
        + (
            f"Each method's rank (1 is best; {NOTHING} is unranked). Darker cells were kept in "
            "more folds."
        ),
        panel(
            lists.cells,
            "Ranks by method",
            ("Method", ""),
            names[top],
            list(METHODS.values()),
            times_kept[top] / folds,
            ranks[top],
        ),
    )
    _forest(out, selected, order, unit)
    out.table(
        f"Each {unit}'s rank, and in how many of the {folds} folds it is kept"
        + f" (the first {MOST_LISTED})" * (len(names) > MOST_LISTED),
        [unit.capitalize(), *METHODS.values()],
        (
            [name, *(f"{rank} ({times}/{folds})" for rank, times in zip(line, kept, strict=True))]
            for name, line, kept in zip(names, ranks, times_kept, strict=False)
        ),
        minor=True,
    )
    out.table(
        f"In how many of the {folds} folds each column is kept",
        ["Column", *METHODS.values()],
        (
            [column, *(f"{times[method]}/{folds}" for method in METHODS)]
            for column, times in selected.column_stability.items()
        ),
        minor=True,
    )
    titles = [METHODS[method] for method in rankings.scores]
    out.table(
        "Rank correlation of the methods",
        ["Method", *titles],
        (
            [title, *map(score, line)]
            for title, line in zip(titles, rankings.agreement.tolist(), strict=True)
        ),
        minor=True,
    )


def _forest(out: Chapter, selected: Selected, order: list[int], unit: str) -> None:
    permutation, impurity = (
        selected.rankings.scores[method][0, order] for method in ("permutation", "impurity")
    )
    top = np.argsort(-permutation, kind="stable")[:MOST_SHOWN]
    names = [selected.units[order[at]] for at in top.tolist()]
    out.figure(
        "select/forest",
        f"Believe the first panel, which shuffles one {unit} in held-out rows. Impurity is "
        "measured on training rows, and favours noise with many values.",
        panel(lists.bars, "Forest: permutation", "Rise in Brier score", names, permutation[top]),
        panel(lists.bars, "Forest: impurity", "Impurity importance", names, impurity[top]),
    )
