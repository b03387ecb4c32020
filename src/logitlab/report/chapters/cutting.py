"""Where to cut: what each threshold, or each share of the rows, would trade."""

import numpy as np
from msgspec.structs import replace

from logitlab.analysis.costs import Costs
from logitlab.analysis.shipped import Shipped
from logitlab.report.content import Chapter, panel
from logitlab.report.figures import curves, lists
from logitlab.report.wording import number, percent, score
from logitlab.scoring.assessment import Assessment
from logitlab.scoring.decisions import GRID

SHARES = np.array([1, 5, 10, 20, 30, 50, 75])
THRESHOLDS = np.array([1, 2, 5, 10, 15, 20, 30, 40, 50, 60, 70, 80, 90])
MOST_CURVES, MOST_WRITTEN_CLASSES = 10, 10
RULES = {
    "f1": "the best F1",
    "balanced_accuracy": "the best balanced accuracy",
    "cost": "the lowest cost",
}


def chapter(shipped: Shipped) -> Chapter:
    out, classes, held = (
        Chapter("cutting", "Where to cut"),
        shipped.model.classes,
        shipped.out_of_fold,
    )
    gains(out, held, classes, "out of fold", "train/")
    test = shipped.contender.test
    _curves(out, [("out of fold", held), *([("test", test)] if test else [])], len(classes))
    out.heading("The threshold", "thresholds")
    if len(classes) == 2:
        out.say(
            _rule(shipped),
            "Set train.threshold to a probability, to a share of the rows such as 10%, or to f1, "
            "balanced_accuracy or cost.",
        )
        _thresholds(out, held, shipped.costs)
        _decision_curve(out, held, classes[1])
    else:
        out.say(
            "The likeliest class is predicted"
            + ", as if all were equally common" * shipped.threshold.balanced
            + "."
        )
    confusion(out, held, classes, "out of fold", "train/")
    return out


def gains(
    out: Chapter, assessment: Assessment, classes: list[str], rows: str, folder: str = ""
) -> None:
    """`rows` says which rows were scored, as `out of fold` does."""
    tradeoffs, cuts = assessment.tradeoffs, assessment.tradeoffs.by_share
    named = (
        zip(classes, assessment.by_class, strict=True)
        if assessment.by_class
        else [("model", tradeoffs)]
    )
    solid = [(name, GRID, np.r_[0, one.by_share.recall]) for name, one in named][:MOST_CURVES]
    what = f"“{classes[1]}”" if len(classes) == 2 else "each class"
    out.say(
        f"Sort the rows by their probability of {what}, and act on the first ones.",
        f"The Gini coefficient is {score(assessment.gini)}"
        + f" and the KS statistic {score(tradeoffs.ks)}" * (len(classes) == 2)
        + f" ({rows}); 0 is chance and 1 is perfect.",
    )
    if len(classes) == 2:
        top = cuts.taken(SHARES - 1)
        lines = zip(SHARES, top.threshold, top.recall, top.precision, top.lift, strict=True)
        out.table(
            f"Gains and lift ({rows})",
            ["First rows", "From probability", "Found (recall)", "Right (precision)", "Lift"],
            (
                [f"{share}%", score(least), percent(recall), percent(precision), f"{lift:.1f}"]
                for share, least, recall, precision, lift in lines
            ),
        )
    out.figure(
        f"{folder}gains",
        f"How much of {what} the first rows hold ({rows}).",
        panel(
            curves.lines,
            ("Gains", "Share of the rows flagged", "Share found"),
            solid,
            [("by chance", GRID[::100], GRID[::100])],
            "xy",
        ),
    )


def confusion(
    out: Chapter, assessment: Assessment, classes: list[str], rows: str, folder: str = ""
) -> None:
    counts = assessment.confusion
    text = [
        [f"{cell:,.0f}" if cell or len(classes) < 5 else "" for cell in line]
        for line in counts.tolist()
    ]
    fits = (
        len(classes) <= MOST_WRITTEN_CLASSES and len(classes) * len(f"{counts.max():,.0f} ") <= 44
    )
    shade = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-300)
    out.figure(
        f"{folder}confusion",
        f"Predictions against the truth ({rows}). The diagonal is right.",
        panel(
            lists.cells,
            "Right and wrong",
            ("Predicted", "Actual"),
            classes,
            classes,
            shade,
            text * fits,
        ),
    )


def _curves(out: Chapter, sides: list[tuple[str, Assessment]], classes: int) -> None:
    pooled, ends = " Every class against the rest, pooled." * (classes > 2), GRID[::100]
    roc = [(name, GRID, side.tradeoffs.by_false_rate.recall) for name, side in sides]
    out.figure(
        "train/roc",
        f"What each threshold finds, against its false alarms. Higher is better.{pooled}",
        panel(
            curves.lines,
            ("ROC curve", "False positive rate", "Recall"),
            roc,
            [("by chance", ends, ends)],
            "xy",
        ),
    )
    precise = [(name, GRID, side.tradeoffs.by_recall.precision) for name, side in sides]
    chance = ("by chance", ends, np.full(2, sides[0][1].tradeoffs.by_share.base_rate))
    out.figure(
        "train/precision_recall",
        f"How often a flag is right, against how much is found.{pooled}",
        panel(
            curves.lines, ("Precision and recall", "Recall", "Precision"), precise, [chance], "xy"
        ),
    )


def _rule(shipped: Shipped) -> str:
    rule, why = shipped.threshold.rule, ""
    if isinstance(rule, str):
        why = (
            ", chosen out of fold "
            f"{f'for {RULES[rule]}' if rule in RULES else f'to flag {rule} of the rows'}"
        )
    elif shipped.threshold.balanced:
        why = (
            ", which decides as if both classes were equally common. The probabilities stay true "
            "risks"
        )
    return (
        f"The model predicts “{shipped.model.classes[1]}” from a probability of "
        f"{shipped.model.threshold:.3g}{why}."
    )


def _thresholds(out: Chapter, assessment: Assessment, costs: Costs | None) -> None:
    cuts = assessment.tradeoffs.by_threshold
    rates = (cuts.flagged, cuts.recall, cuts.precision, cuts.false_positive_rate)
    out.table(
        "What each threshold would do (out of fold)",
        [
            "Threshold",
            "Flagged",
            "Recall",
            "Precision",
            "False positive rate",
            *["Cost per row"] * bool(costs),
        ],
        (
            [
                f"{cuts.threshold[at]:.2f}",
                *(percent(rate[at]) for rate in rates),
                *([number(costs.by_threshold[at])] if costs else []),
            ]
            for at in THRESHOLDS - 1
        ),
    )


def _decision_curve(out: Chapter, assessment: Assessment, positive: str) -> None:
    cuts = assessment.tradeoffs.by_threshold
    cuts = cuts.taken(np.arange(max(int((cuts.flagged > 0.002).sum()), 10)))
    everyone = replace(
        cuts,
        true=np.full_like(cuts.true, cuts.base_rate),
        false=np.full_like(cuts.true, 1 - cuts.base_rate),
    )
    others = [
        ("flag all", cuts.threshold, everyone.net_benefit),
        ("flag none", cuts.threshold, 0 * cuts.threshold),
    ]
    out.figure(
        "train/decision_curve",
        f"Net benefit is the true “{positive}” found for each row, less the false alarms at the "
        "price that the threshold implies (out of fold). The model helps where it is above both "
        "grey lines.",
        panel(
            curves.lines,
            ("Decision curve", "Threshold", "Net benefit"),
            [("model", cuts.threshold, cuts.net_benefit)],
            others,
            "x",
            -0.1 * cuts.base_rate,
        ),
    )
