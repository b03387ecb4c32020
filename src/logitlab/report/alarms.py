"""When to raise each alarm, and what to tell the user to do. docs/methods.md has the reasons."""

import numpy as np

from logitlab.evaluation.scores import known_mean, standard_error
from logitlab.evaluation.study import Candidate, Study
from logitlab.evaluation.tuning import Tuning
from logitlab.logistic.inference import effective_terms
from logitlab.report.content import Alarm
from logitlab.report.wording import count, quoted, score
from logitlab.selection.information import ColumnInformation


def leak(information: ColumnInformation, columns: list[str], classes: int) -> Alarm | None:
    telling = information.normalized - information.by_chance >= (0.8 if classes == 2 else 0.93)
    if not telling.any():
        return None
    return Alarm(
        "A column gives the label away",
        f"Knowing {quoted(np.array(columns)[telling])} alone removes "
        f"{information.normalized[telling].max():.0%} of the uncertainty about the label, "
        "which is often a leak.",
        "If it is not known before the outcome, list it in data.drop.",
    )


def repeats(repeated: int, rows: int) -> Alarm | None:
    if repeated < max(5, 0.05 * rows):
        return None
    return Alarm(
        "The same rows are in train and test",
        f"{repeated / rows:.0%} of the test rows are duplicates of training rows, so the scores "
        "may be too good.",
        "Remove the duplicates, or name the column that marks one case in split.group.",
    )


def shift(columns: list[str]) -> Alarm | None:
    if not columns:
        return None
    return Alarm(
        "The test rows are unlike the training rows",
        f"The distribution of {quoted(columns)} has shifted between them.",
        "Expect the test score, not the cross-validated one, on such rows. Retrain on recent "
        "rows, or list a column that only marks the time or the batch in data.drop.",
    )


def no_skill(model: Candidate, baseline: Candidate, study: Study) -> Alarm | None:
    by_class = study.design.totals.sum(axis=0)
    rows = by_class / by_class.sum() * study.design.rows
    # Twice the standard error of a useless model's AUC, which cross-validation widens by √2.
    noise = 2 * np.sqrt(
        2 * np.mean((1 / rows + 1 / (rows.sum() - rows)) / 12) / study.design.outputs
    )
    cv, plain = model.cv, baseline.cv
    no_gain = (
        cv.log_loss > 0.995 * plain.log_loss
        and cv.accuracy <= plain.accuracy
        and not study.balanced
    )
    if cv.roc_auc > 0.5 + min(noise, 0.25) and not no_gain:
        return None
    return Alarm(
        "The model is no better than the baseline",
        f"Its cross-validated ROC AUC is {score(cv.roc_auc)} (chance is 0.5), and its log loss is "
        f"{score(cv.log_loss)} against {score(plain.log_loss)} for ignoring every column.",
        "Do not use it as it is. Try report.model=tuned, features.splines=true or a higher "
        "features.degree; failing those, it needs other columns or more rows.",
    )


def overfitting(model: Candidate) -> Alarm | None:
    train, cv = model.train, model.cv
    error = float(standard_error(np.array([fold.roc_auc for fold in model.folds])))
    if not (
        train.roc_auc - cv.roc_auc > max(0.07, 2 * error) or cv.log_loss > 2 * train.log_loss + 0.15
    ):
        return None
    return Alarm(
        "The model is overfitting",
        f"On its training rows, ROC AUC is {score(train.roc_auc)} and log loss "
        f"{score(train.log_loss)}; on held-out rows they are {score(cv.roc_auc)} and "
        f"{score(cv.log_loss)}.",
        "Raise train.lambda, set report.model=tuned, or use fewer terms.",
    )


def few_events(model: Candidate, study: Study) -> Alarm | None:
    events, terms = study.design.events, model.terms
    if events >= 5 * terms:
        return None
    # The penalty leaves fewer terms' worth of freedom than there are terms.
    if events >= 2 * terms and events >= 5 * effective_terms(
        study.objective(model.lam).fits([0]), model.theta[:1]
    ):
        return None
    return Alarm(
        "There are too few events per term",
        f"The rarest class has {count(round(events), 'training row')} for {count(terms, 'term')}, "
        "so single coefficients are unreliable.",
        "Get more rows of that class, merge rare classes, or use fewer columns or a lower "
        "features.degree.",
    )


def lambda_at_edge(tuning: Tuning) -> Alarm | None:
    mean, lambdas = known_mean(tuning.losses), tuning.lambdas
    inward = min(int(np.count_nonzero(lambdas > 10 * lambdas[-1])), len(lambdas) - 2)
    # Where the curve has levelled out, its lowest point may be the last without mattering.
    falling = mean.argmin() == len(mean) - 1 and mean[inward] - mean[-1] > 0.005 * mean[-1]
    if not (falling or mean.argmin() == 0):
        return None
    return Alarm(
        "The best λ is at the edge of the grid",
        f"The loss is still falling at the {'smallest' if falling else 'largest'} λ tried, "
        f"{lambdas[-1 if falling else 0]:g}.",
        "Widen sweep.path_range. "
        + (
            "If it goes on falling, the classes are separable: check for a leak."
            if falling
            else "If it goes on falling, the columns say next to nothing."
        ),
    )


def stopped_short(solver: str, gap: float) -> Alarm:
    return Alarm(
        "The solver stopped short",
        f"{solver} did not converge in every fit. On all training rows, J is "
        f"{max(gap, 0):.2g} above its minimum.",
        "Raise train.max_steps, set features.scale=true, or use train.solver=newton.",
    )
