"""Which terms matter, by each method, and how steadily."""

import numpy as np

from logitlab.arrays import Ints
from logitlab.evaluation.scores import known_mean, standard_error
from logitlab.evaluation.tuning import Selection
from logitlab.features.mapping import Mapping
from logitlab.report.chapters.coefficients import (
    SHOWN_TERMS,
    of_how_many,
    strongest,
    weights_figure,
)
from logitlab.report.figures import curves, terms
from logitlab.report.figures.style import rows_size
from logitlab.report.wording import NOTHING, count, quoted, score
from logitlab.report.writer import Writer
from logitlab.selection.information import ColumnInformation
from logitlab.selection.rankings import Rankings

METHODS = {
    "elimination": "Recursive elimination",
    "information": "Mutual information",
    "permutation": "Forest, permutation",
    "impurity": "Forest, impurity",
    "lasso": "Lasso entry",
}


def information(out: Writer, found: ColumnInformation, mapping: Mapping) -> None:
    order = np.argsort(-found.nats, kind="stable")
    names = np.array(mapping.columns, object)[order]
    methods = np.where(found.exact, "exact", "neighbours")
    out.csv(
        "tables/mutual_information.csv",
        {
            "column": names,
            "mi": found.nats[order],
            "normalized_mi": found.normalized[order],
            "method": methods[order],
        },
    )
    out.heading("Each column on its own")
    top = order[:SHOWN_TERMS]
    caption = (
        of_how_many(len(top), len(order), "columns")
        + "Mutual information over the label's entropy: 0 says nothing, and 1 says all."
    )
    panel = ("Share of the label's uncertainty removed, MI / H(y)", found.normalized[top])
    out.figure(
        "information",
        caption,
        terms.bars,
        list(names[:SHOWN_TERMS]),
        [panel],
        "Column",
        size=rows_size(len(top)),
    )


def elimination(
    out: Writer,
    selection: Selection,
    rule: str,
    mapping: Mapping,
    classes: list[str],
) -> None:
    kept, mean, error = (
        int(selection.kept[0].sum()),
        known_mean(selection.gains),
        standard_error(selection.gains),
    )
    out.metrics({"selected_terms": kept})
    out.csv(
        "plots/elimination.csv",
        {"terms": selection.sizes, "cv_roc_auc": mean.round(6), "standard_error": error.round(6)},
    )
    out.heading("How few terms are enough")
    why = (
        "the best cross-validated ROC AUC"
        if rule == "best"
        else "the fewest within one standard error of the best ROC AUC"
    )
    out.say(
        "Dropping the smallest coefficient again and again, within each fold, leaves the "
        f"selected model: {kept:,} of {count(len(mapping.terms), 'term')}, {why}.",
        "Its weights get no intervals or p-values, which would be invalid after selection.",
    )
    out.figure(
        "elimination",
        "ROC AUC by the number of terms.",
        curves.score_by_size,
        selection.sizes,
        [("mean ± standard error", mean, error)],
        kept,
        "Terms",
        size=(5.6, 3.3),
    )
    weights_figure(out, "kept_terms", selection.theta[0], mapping, classes)


def rankings(out: Writer, found: Rankings, mapping: Mapping, rows: int, trees: int) -> None:
    ranks = {method: found.rank(method) for method in METHODS}
    kept = {method: found.kept(method) for method in METHODS}
    folds = len(kept["elimination"])
    order = np.argsort(
        np.mean([np.nan_to_num(rank, nan=len(rank)) for rank in ranks.values()], axis=0),
        kind="stable",
    )
    names = np.array(mapping.names, object)
    out.csv(
        "tables/rankings.csv",
        {
            "term": names[order],
            **{
                f"{method}_rank": [
                    None if np.isnan(each) else int(each) for each in ranks[method][order]
                ]
                for method in METHODS
            },
            **{f"{method}_kept": kept[method].mean(axis=0)[order] for method in METHODS},
            **{
                method: found.scores[method][0, order].round(6)
                for method in ("information", "permutation", "impurity")
            },
        },
    )
    columns = {
        method: (mapping.by_column(each.T * 1.0) > 0).sum(axis=1) for method, each in kept.items()
    }
    by_use = np.argsort(-np.sum(list(columns.values()), axis=0), kind="stable")
    out.csv(
        "tables/column_stability.csv",
        {
            "column": [mapping.columns[at] for at in by_use],
            **{f"{method}_kept": each[by_use] / folds for method, each in columns.items()},
        },
    )
    out.heading("Do the methods agree?")
    steady = [
        names[at]
        for at in order
        if sum(each[:, at].sum() for each in kept.values()) >= 0.8 * folds * len(kept)
    ]
    out.say(
        f"In each fold, each method keeps its best {count(found.size, 'term')}.",
        f"Kept at least four times in five: {quoted(steady)}."
        if steady
        else "No term is kept four times in five, so do not read much into which ones were "
        "selected.",
        f"Mutual information of terms, and the forest of {trees} trees, use {rows:,} rows.",
    )
    top: Ints = order[:15]
    out.figure(
        "rankings",
        of_how_many(len(top), len(order))
        + f"Each method's rank (1 is best; {NOTHING} is unranked). Darker cells were kept in "
        "more folds.",
        terms.heat,
        list(names[top]),
        [title.replace(" ", "\n") for title in METHODS.values()],
        np.array([each.mean(axis=0)[top] for each in kept.values()]).T,
        [
            [NOTHING if np.isnan(rank[at]) else f"{rank[at]:.0f}" for rank in ranks.values()]
            for at in top
        ],
        ("Method", "Term"),
        size=rows_size(len(top) + 1, 6.8),
    )
    out.table(
        f"Each term's rank, and in how many of the {folds} folds it is kept",
        ["Term", *METHODS.values()],
        (
            [
                names[at],
                *(
                    f"{NOTHING if np.isnan(rank[at]) else int(rank[at])} "
                    f"({kept[method][:, at].sum()}/{folds})"
                    for method, rank in ranks.items()
                ),
            ]
            for at in order
        ),
        folded=True,
    )
    out.table(
        "How often each column is kept",
        ["Column", *METHODS.values()],
        (
            [mapping.columns[at], *(f"{each[at]}/{folds}" for each in columns.values())]
            for at in by_use
        ),
        folded=True,
    )
    agreement = found.agreement()
    out.table(
        "Rank correlation of the methods",
        ["Method", *METHODS.values()],
        ([METHODS[a], *(score(agreement[b][a]) for b in METHODS)] for a in METHODS),
        folded=True,
    )
    permutation, impurity = found.scores["permutation"][0], found.scores["impurity"][0]
    top = strongest(
        np.array(
            [permutation.clip(0) / (permutation.max() or 1), impurity / (impurity.max() or 1)]
        ),
        15,
    )
    top = top[np.argsort(-permutation[top], kind="stable")]
    out.figure(
        "forest",
        "Believe the left panel, which shuffles a term in held-out rows. Impurity is "
        "measured on training rows, and favours noise with many values.",
        terms.bars,
        list(names[top]),
        [("Rise in Brier score", permutation[top]), ("Impurity importance", impurity[top])],
        "Term",
        size=rows_size(len(top), 6.8),
    )
