"""How well the trained model does: scores, curves, mistakes and calibration."""

import numpy as np

from logitlab.arrays import Floats
from logitlab.evaluation.decisions import calibration
from logitlab.evaluation.estimates import PER_CLASS, TestIntervals
from logitlab.evaluation.ranking import Ranking
from logitlab.evaluation.study import Assessment, Candidate
from logitlab.evaluation.training import Trained
from logitlab.report.figures import curves
from logitlab.report.wording import SCORE_NAMES, count, score, with_interval
from logitlab.report.writer import Writer
from logitlab.settings import Train

GRID = np.linspace(0, 1, 101)
RULES = {
    "f1": "the best F1",
    "balanced_accuracy": "the best balanced accuracy",
    "cost": "the lowest stated cost",
}


def write(
    out: Writer,
    found: Assessment,
    baseline: Candidate,
    intervals: TestIntervals | None,
    classes: list[str],
    train: Train,
) -> None:
    model = found.candidate
    penalty = {0.0: "ridge", 1.0: "lasso"}.get(
        train.l1_ratio, f"elastic-net (l1_ratio {train.l1_ratio:g})"
    )
    chosen = (
        f", chosen on out-of-fold predictions for {RULES[train.threshold]}"
        if isinstance(train.threshold, str)
        else ""
    )
    out.say(
        f"This is the {penalty} fit at λ = {train.lam:g}."
        if train.lam
        else "This is the fit without a penalty (λ = 0).",
        (
            "The classes weigh equally in it, so its probabilities overstate the rarer ones."
            if train.class_weight == "balanced"
            else ""
        ),
        (
            f"It predicts “{classes[1]}” from a probability of {model.thresholds[0]:.3g}{chosen}."
            if len(classes) == 2
            else ""
        ),
        "ROC AUC is the chance of ranking a positive row above a negative one; log loss and the "
        "Brier score punish wrong probabilities, so lower is better. The baseline always "
        "predicts the majority class.",
    )
    out.table(
        "Scores",
        [
            "Score",
            "Train",
            "Cross-validated",
            *["Test (95% interval)"] * bool(intervals),
            "Baseline",
        ],
        (
            [
                title,
                score(getattr(model.train, name)),
                score(getattr(model.cv, name)),
                *([with_interval(intervals.overall[name])] if intervals else []),
                score(getattr(baseline.cv, name)),
            ]
            for name, title in SCORE_NAMES.items()
        ),
    )
    out.table(
        "Precision, recall and F1 of each class",
        ["Class", "Score", "Train", "Cross-validated", *["Test (95% interval)"] * bool(intervals)],
        (
            [
                each,
                name.capitalize(),
                *(score(getattr(side, name)[at]) for side in (model.train, model.cv)),
                *([with_interval(intervals.per_class[name][at])] if intervals else []),
            ]
            for at, each in enumerate(classes)
            for name in PER_CLASS
        ),
        folded=True,
    )
    _score_table(out, model, baseline, intervals, classes)
    _curves(out, found, classes)
    _calibration(out, found, classes)


def _score_table(
    out: Writer,
    model: Candidate,
    baseline: Candidate,
    intervals: TestIntervals | None,
    classes: list[str],
) -> None:
    rows = []
    for side in ("train", "cv", "test")[: 3 if intervals else 2]:
        for name, at in [
            *((name, None) for name in SCORE_NAMES),
            *((name, at) for at in range(len(classes)) for name in PER_CLASS),
        ]:
            value, plain = (
                np.asarray(getattr(getattr(each, side), name))[() if at is None else at]
                for each in (model, baseline)
            )
            ends = None
            if intervals and side == "test":
                ends = intervals.overall[name] if at is None else intervals.per_class[name][at]
            rows.append(
                (
                    side,
                    name,
                    "" if at is None else classes[at],
                    value,
                    ends and ends.low,
                    ends and ends.high,
                    plain,
                )
            )
    header = ("rows", "score", "class", "value", "ci_low", "ci_high", "baseline")
    out.csv("tables/scores.csv", dict(zip(header, zip(*rows, strict=True), strict=True)))


def _on_grid(ranking: Ranking) -> tuple[Floats, Floats]:
    """The true positive rate by false positive rate, and precision by recall: no point is a row."""
    _, true, false = ranking.cuts()
    recall, alarm_rate = true / max(true[-1], 1e-300), false / max(false[-1], 1e-300)
    reached = np.searchsorted(recall, np.maximum(GRID - 1e-12, 1e-12)).clip(1, len(true) - 1)
    return np.interp(GRID + 1e-12, alarm_rate, recall), true[reached] / (true + false)[reached]


def _curves(out: Writer, found: Assessment, classes: list[str]) -> None:
    sides = [("out of fold", found.out_of_fold), *([("test", found.test)] if found.test else [])]
    lines = [(name, *_on_grid(tally.pooled)) for name, tally in sides]
    out.csv(
        "plots/roc.csv", {"false_positive_rate": GRID, "true_positive_rate": lines[0][1].round(4)}
    )
    out.csv("plots/precision_recall.csv", {"recall": GRID, "precision": lines[0][2].round(4)})
    counts = found.out_of_fold.confusion
    base_rate = counts[1].sum() / counts.sum() if len(classes) == 2 else 1 / len(classes)
    caption = "What each threshold would trade. Higher is better in both panels."
    caption += " Every class against the rest, pooled." if len(classes) > 2 else ""
    out.figure("roc", caption, curves.roc_and_precision, lines, GRID, base_rate, size=(7, 3.5))
    outcomes = [f"{actual} → {called}" for actual in classes for called in classes]
    shown = (counts.ravel() > 0) | (len(classes) == 2)
    out.csv(
        "plots/confusion.csv", {"outcome": np.array(outcomes)[shown], "rows": counts.ravel()[shown]}
    )
    size = (4.2, 3.2) if len(classes) < 5 else (5.6, 4.6)
    out.figure(
        "confusion",
        "Out-of-fold predictions. The diagonal is right.",
        curves.confusion,
        counts,
        classes,
        size=size,
    )


def _calibration(out: Writer, found: Assessment, classes: list[str]) -> None:
    bins = calibration(found.out_of_fold.pooled)
    out.heading("Can the probabilities be believed?")
    if np.isnan(bins.slope):
        verdict = (
            "The calibration slope cannot be estimated: the out-of-fold scores are constant, or "
            "make no mistake."
        )
    else:
        reading = (
            "too extreme"
            if bins.slope < 0.8
            else "too timid"
            if bins.slope > 1.25
            else "spread about right"
        )
        verdict = (
            f"The calibration slope is {bins.slope:.2f}, where 1 is ideal: the probabilities are "
            f"{reading}."
        )
    said, seen = (
        float(np.average(each, weights=bins.weight)) for each in (bins.predicted, bins.observed)
    )
    if abs(said - seen) > max(0.02, 0.1 * min(seen, 1 - seen)):
        verdict += (
            f" But they are too {'high' if said > seen else 'low'} overall: {said:.0%} on "
            f"average, where {seen:.0%} of the rows are “{classes[1]}”."
        )
    out.say(verdict, f"The Brier score is {score(found.candidate.cv.brier)}.")
    out.csv(
        "plots/calibration.csv",
        {"predicted": bins.predicted.round(4), "observed": bins.observed.round(4)},
    )
    smoothed = (bins.observed * bins.weight + 2) / (bins.weight + 4)
    error = 1.96 * np.sqrt(smoothed * (1 - smoothed) / (bins.weight + 4))
    what = f"“{classes[1]}”" if len(classes) == 2 else "each class"
    caption = (
        f"Out-of-fold probabilities of {what} in {count(len(error), 'bin')}, with rough 95% bars. "
        "On the dotted line, they come true."
    )
    out.figure(
        "calibration",
        caption,
        curves.calibration,
        bins.predicted,
        bins.observed,
        error,
        size=(4.2, 3.6),
    )


def convergence(out: Writer, trained: Trained, solver: str) -> None:
    history = trained.solution.history
    steps = np.unique(np.geomspace(1, len(history), 200).round().astype(int) - 1)
    out.csv(
        "plots/convergence.csv",
        {"iteration": steps, "objective": np.array(history)[steps].round(8)},
    )
    ended = "converged" if trained.solution.converged[0] else "stopped short"
    caption = f"The solver {ended} at J = {trained.objective:.7g}."
    caption += " scikit-learn shows only the start and the end." if solver == "sklearn" else ""
    out.figure("convergence", caption, curves.convergence, history, solver, size=(4.2, 3.0))
