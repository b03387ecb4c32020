"""Whether the shipped model can be trusted: its scores, calibration, subgroups and rivals."""

from collections.abc import Iterator, Sequence

from logitlab.analysis.results import Results
from logitlab.analysis.shipped import Shipped, Trees
from logitlab.analysis.subgroups import Breakdown
from logitlab.report.content import Chapter, panel
from logitlab.report.figures import curves
from logitlab.report.wording import SCORE_NAMES, percent, score, with_interval
from logitlab.scoring.assessment import FEWEST_EVENTS, Assessment
from logitlab.scoring.calibration import Calibration
from logitlab.scoring.scores import PER_CLASS, Scores

SPREADS = {
    "right": "the probabilities are spread about right",
    "too extreme": "the probabilities are too extreme",
    "too timid": "the probabilities are too timid",
    "unsure": "the rows are too few to tell whether it differs from 1",
}
VERDICTS = {"better": "better", "worse": "worse", "indistinguishable": "no clear difference"}


def chapter(results: Results, shipped: Shipped) -> Chapter:
    assert results.trained
    out, classes = Chapter("trust", "Can it be trusted"), shipped.model.classes
    _scores(out, shipped, results.trained.baseline.cv)
    calibration(out, shipped.out_of_fold, classes, "out of fold", "train/")
    if shipped.honest is not shipped.out_of_fold:
        out.say(*_calibration_words(shipped.honest.calibration, classes, "test rows"))
    subgroups(out, shipped.breakdowns, "out of fold")
    _models(out, results, shipped)
    if shipped.trees:
        _trees(out, shipped.trees)
    out.say("Each row's prediction, by a fit that has not seen it, is under data/held_out/.")
    return out


def _scores(out: Chapter, shipped: Shipped, baseline: Scores) -> None:
    candidate, test = shipped.contender.candidate, shipped.contender.test
    sides, header = (
        (candidate.train, candidate.cv),
        ["Training rows", "Cross-validated", *["Test rows (95% interval)"] * bool(test)],
    )
    out.heading("Scores", "scores")
    out.say(
        "ROC AUC is the chance of ranking a positive row above a negative one. Log loss and the "
        "Brier score punish wrong probabilities, so lower is better. The baseline ignores every "
        "column."
    )
    out.table(
        f"Scores of the {shipped.model.kind} model",
        ["Score", *header, "Baseline"],
        (
            [
                title,
                *(score(getattr(side, name)) for side in sides),
                *([with_interval(test.overall[name])] if test else []),
                score(getattr(baseline, name)),
            ]
            for name, title in SCORE_NAMES.items()
        ),
    )
    out.table(
        "Precision, recall and F1 of each class",
        ["Class and score", *header],
        (
            [
                f"{label}: {name.replace('f1', 'F1')}",
                *(score(getattr(side, name)[at]) for side in sides),
                *([with_interval(test.per_class[name][at])] if test else []),
            ]
            for at, label in enumerate(shipped.model.classes)
            for name in PER_CLASS
        ),
        minor=True,
    )


def calibration(
    out: Chapter, assessment: Assessment, classes: list[str], rows: str, folder: str = ""
) -> None:
    """`rows` says which rows were scored, as `out of fold` does."""
    bins = assessment.calibration
    out.heading("Do the probabilities come true?", "calibration")
    out.say(*_calibration_words(bins, classes, rows))
    what = f"“{classes[1]}”" if len(classes) == 2 else "each class"
    out.figure(
        f"{folder}calibration",
        f"Probabilities of {what}, in bins ({rows}). On the dotted line, they come true.",
        panel(curves.calibration, bins.predicted, bins.observed, bins.low, bins.high),
    )


def _calibration_words(bins: Calibration, classes: list[str], rows: str) -> Iterator[str]:
    slope, seen = bins.slope, bins.mean_observed
    if bins.spread == "unknown":
        yield (
            f"The calibration slope cannot be estimated ({rows}): the scores are constant, or "
            "make no mistake."
        )
    else:
        yield (
            f"The calibration slope ({rows}) is {slope.value:.2f}, with a 95% interval of "
            f"{slope.low:.2f} to {slope.high:.2f}, where 1 is ideal: {SPREADS[bins.spread]}."
        )
    if len(classes) == 2:
        yield (
            f"On average the model says {bins.mean_predicted:.1%}, and {seen.value:.1%} "
            f"({seen.low:.1%} to {seen.high:.1%}) are “{classes[1]}”."
        )
    if bins.level != "right":
        yield f"So its probabilities are {bins.level} overall."


def subgroups(out: Chapter, breakdowns: Sequence[Breakdown], rows: str) -> None:
    if not breakdowns:
        return
    out.heading("Does it serve every group?", "subgroups")
    out.say(
        f"A group marked * has under {FEWEST_EVENTS} rows of its rarest class, so its scores are "
        "rough."
    )
    for breakdown in breakdowns:
        is_binary = all(len(group.confusion) == 2 for group in breakdown.groups.values())
        out.table(
            f"Scores by “{breakdown.column}”, with 95% intervals ({rows})",
            [
                "Group",
                "Rows",
                "ROC AUC",
                "Log loss",
                *(["Recall", "Predicted", "Observed"] if is_binary else ["Accuracy"]),
            ],
            (
                [name + " *" * group.is_small, *_group_scores(group, is_binary)]
                for name, group in breakdown.groups.items()
            ),
        )


def _group_scores(group: Assessment, is_binary: bool) -> list[str]:
    cells = [
        f"{group.rows:,}",
        *(with_interval(group.overall[name]) for name in ("roc_auc", "log_loss")),
    ]
    if not is_binary:
        return [*cells, with_interval(group.overall["accuracy"])]
    rates = (group.calibration.mean_predicted, group.calibration.mean_observed.value)
    return [*cells, with_interval(group.per_class["recall"][1]), *map(percent, rates)]


def _models(out: Chapter, results: Results, shipped: Shipped) -> None:
    contest = shipped.contest
    out.heading("Would another λ, or a shorter model, be better?", "models")
    out.say(
        "The trained model has the λ that was set, the tuned model has the best λ, and the "
        f"selected model also has fewer {results.unit}s.",
        f"The cross-validation is nested: each fold chose its own λ and {results.unit}s, without "
        "its held-out rows."
        if contest.nested
        else (
            "The test rows had no part in any choice. The pairs are compared on the folds that "
            "also chose λ and the size, which favours those two a little."
        ),
        "The selected model's bands do not allow for the selection, so they are too narrow."
        * (contest.shipped == "selected"),
    )
    lines = []
    for name, contender in contest.contenders.items():
        test = None if contest.nested else contender.test
        scores = (
            with_interval(test.overall[kind])
            if test
            else score(getattr(contest.estimate(name), kind))
            for kind in ("roc_auc", "log_loss")
        )
        lines.append(
            [
                name + " (shipped)" * (name == contest.shipped),
                f"{contender.candidate.lam:g}",
                f"{contender.size:,}",
                *scores,
            ]
        )
    out.table(
        "The three models, "
        f"{'by nested cross-validation' if contest.nested else 'on the test rows'}",
        ["Model", "λ", f"{results.unit.capitalize()}s", "ROC AUC", "Log loss"],
        lines,
    )
    out.table(
        "In pairs (out of fold)",
        ["Change", "Log loss (95% interval)", "Verdict"],
        (
            [
                f"{change.base} → {change.other}",
                with_interval(change.log_loss, signed=True),
                VERDICTS[contest.verdict(change)],
            ]
            for change in contest.changes
        ),
    )


def _trees(out: Chapter, trees: Trees) -> None:
    verdict = (
        "The trees are clearly better."
        if trees.are_better
        else "Readability costs little or nothing here."
    )
    if trees.seem_better and not trees.are_better:
        verdict = "The trees may be better, but the rows are too few to tell."
    out.heading("What does readability cost?", "trees")
    out.say(
        "Boosted trees, which no one can read, and this model were both fitted to the same folds "
        f"of {trees.rows:,} training rows.",
        f"The trees change the log loss by {with_interval(trees.log_loss, signed=True)}. {verdict}",
    )
    out.table(
        f"Beside boosted trees (out of fold, {trees.rows:,} rows)",
        ["Model", "ROC AUC", "Log loss"],
        (
            [name, score(scores.roc_auc), score(scores.log_loss)]
            for name, scores in (("this model", trees.model), ("boosted trees", trees.trees))
        ),
    )
