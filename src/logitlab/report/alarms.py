"""Each alarm in words, with a remedy that agrees with the page's advice."""

from logitlab.analysis.alarms import Alarm
from logitlab.analysis.contest import Advice
from logitlab.report.content import Alert
from logitlab.report.wording import count, percent, quoted, score

TITLES = {
    "leak": "A column gives the label away",
    "repeats": "The same rows are in train and test",
    "shift": "The test rows are unlike the training rows",
    "no skill": "The model is no better than the baseline",
    "overfitting": "The model is overfitting",
    "few events": "There are too few events per term",
    "smallest λ": "The best λ is at the edge of the grid",
    "largest λ": "The best λ is at the edge of the grid",
    "stopped short": "The solver stopped short",
}


def alert(alarm: Alarm, advice: Advice | None, is_learned: bool) -> Alert:
    """A remedy names another `report.model` only if that one is known to be better."""
    better = (
        f"Set report.model={advice.change.other}, which is better."
        if advice and advice.why == "better"
        else ""
    )
    return Alert(TITLES[alarm.kind], *_told(alarm, better, is_learned))


def _told(alarm: Alarm, better: str, is_learned: bool) -> tuple[str, str, str]:
    """What was seen, what to do, and where the evidence is."""
    columns = quoted(alarm.columns)
    match alarm.kind, alarm.numbers:
        case "leak", (share,):
            return (
                f"Knowing {columns} alone removes {percent(share)} of the uncertainty about the "
                "label, which is often a leak.",
                "If it is not known before the outcome, list it in data.drop.",
                "information",
            )
        case "repeats", (share,):
            return (
                f"{percent(share)} of the test rows are duplicates of training rows, so the "
                "scores may be too good.",
                "Remove the duplicates, or name the column that marks one case in split.group.",
                "data",
            )
        case "shift", _:
            return (
                f"The distribution of {columns} has shifted between them.",
                "Expect the test score, not the cross-validated one, on such rows. Retrain on "
                "recent rows, or list a column that only marks the time or the batch in data.drop.",
                "scores",
            )
        case "no skill", (auc, loss, baseline):
            curves = (
                ""
                if is_learned
                else "Try features.learn=true, which looks for curves and pairs. Failing that: "
            )
            return (
                f"Its cross-validated ROC AUC is {score(auc)} (chance is 0.5), and its log loss "
                f"is {score(loss)} against {score(baseline)} for ignoring every column.",
                "Do not use it as it is. "
                + (
                    better
                    or f"{curves}{'i' if curves else 'I'}t needs other columns, or more rows."
                ),
                "scores",
            )
        case "overfitting", (train_auc, train_loss, auc, loss):
            return (
                f"On its training rows, ROC AUC is {score(train_auc)} and log loss "
                f"{score(train_loss)}; on held-out rows they are {score(auc)} and {score(loss)}.",
                better or "Trust only the held-out scores. It needs more rows, or fewer columns.",
                "scores",
            )
        case "few events", (events, size, _):
            unit = "effect" if is_learned else "term"
            return (
                f"The rarest class has {count(round(events), 'training row')} for "
                f"{count(round(size), unit)}, so single {unit}s are unreliable.",
                "Get more rows of that class, merge rare classes, or use fewer columns.",
                "data",
            )
        case "smallest λ", (lam,):
            return (
                f"The loss is still falling at the smallest λ tried, {lam:g}.",
                "Widen sweep.path_range. If it goes on falling, the classes are separable: check "
                "for a leak.",
                "penalty",
            )
        case "largest λ", (lam,):
            return (
                f"The loss is still falling at the largest λ tried, {lam:g}.",
                "The columns say next to nothing about the label. Look for others.",
                "penalty",
            )
    return (
        f"It did not converge in every fit. On all training rows, J is {alarm.numbers[0]:.2g} "
        "above its minimum.",
        "Raise train.max_steps, set features.scale=true, or use train.solver=newton.",
        "fit",
    )
