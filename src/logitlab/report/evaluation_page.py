"""The page of `evaluate`: whether a saved model still holds on new rows."""

from collections.abc import Iterator

from logitlab.analysis.drifting import Move, Watched
from logitlab.analysis.evaluation import Evaluation
from logitlab.model.provenance import Estimate
from logitlab.model.strangers import notes
from logitlab.report.chapters import drift, new_scores
from logitlab.report.content import Alert, Finding
from logitlab.report.page import Page
from logitlab.report.wording import count, number, percent, quoted, score, with_interval
from logitlab.scoring.assessment import Assessment

MOST_NAMED = 5
# A column is said to have moved the predictions from so many log odds.
LEAST_MOVE = 0.05
# With fewer rows, only a gross change stands out from chance.
FEW_ROWS = 100
WITHOUT = {
    "where": "what data.where needs, so no row was left out by it",
    "weight": "the weights, so every row counts once",
    "group": "the groups, so the intervals take the rows to be independent",
}


def evaluation_page(evaluation: Evaluation) -> Page:
    assessment = evaluation.assessment
    findings = {
        "Drift": list(_drift(evaluation)),
        "Scores": list(_scores(evaluation, assessment)) if assessment else [],
        "The rows": list(_rows(evaluation)),
    }
    return Page(
        f"Does the model of “{evaluation.model.target}” still hold for {evaluation.table}?",
        list(_alerts(evaluation)),
        findings,
        [
            drift.chapter(evaluation),
            *([new_scores.chapter(evaluation, assessment)] if assessment else []),
            drift.rows_chapter(evaluation),
        ],
    )


def _alerts(evaluation: Evaluation) -> Iterator[Alert]:
    changes, assessment = evaluation.changes, evaluation.assessment
    if drifted := [column for column in changes.columns if column.has_drifted]:
        more = f" So have {len(drifted) - MOST_NAMED:,} more." * (len(drifted) > MOST_NAMED)
        yield Alert(
            f"{count(len(drifted), 'column has', 'columns have')} drifted",
            " ".join(map(_change, drifted[:MOST_NAMED])) + more,
            "Check how the table was made: its units, codes and joins. If the rows have truly "
            "changed, train the model anew on recent ones.",
            "drift",
        )
    elif changes.score and changes.score.has_drifted:
        yield Alert(
            "The predictions have drifted",
            f"Their PSI is {changes.score.drift.beyond_chance:.2f}, though no single column's is "
            "large.",
            "See which columns moved the predictions, and score the model on labelled rows.",
            "moves",
        )
    if (labels := changes.labels) and labels.has_drifted:
        at = 1 if len(labels.bins) == 2 else labels.most_grown
        yield Alert(
            "The label rate has shifted",
            f"“{labels.name}” is “{labels.bins[at]}” in {percent(labels.drift.after[at])} of the "
            f"rows, against {percent(labels.drift.before[at])} at training.",
            "Check that the labels are complete, and mean what they did. If the probabilities no "
            "longer come true, renew the model with logitlab refit.",
            "calibration",
        )
    if assessment and evaluation.ranks_worse:
        yield Alert(
            "The model ranks the rows worse",
            _beside("roc_auc", "ROC AUC", assessment, evaluation.model.training.estimate),
            "Mend any column that has drifted. If none has, train the model anew on recent rows.",
            "scores",
        )


def _change(column: Watched) -> str:
    start, at = f"“{column.name}” (PSI {column.drift.beyond_chance:.2f}):", column.most_grown
    name, before, after = column.bins[at], column.drift.before[at], column.drift.after[at]
    if 2 * column.far >= after:
        suspect = "its years may be wrong" if column.is_date else "its unit may have changed"
        return (
            f"{start} {percent(column.far)} of the rows lie far outside the training range, so "
            f"{suspect}."
        )
    then = f"{'at most ' * (name in column.new_levels)}{percent(before)}" if before else "none"
    return f"{start} “{name}” holds {percent(after)} of the rows, against {then} at training."


def _drift(evaluation: Evaluation) -> Iterator[Finding]:
    model, changes = evaluation.model, evaluation.changes
    if model.columns and not changes.columns:
        yield Finding(
            "This model is of format 1, which kept no counts of its columns or its predictions, so "
            "their drift cannot be measured. Train it anew, or renew it with logitlab refit.",
            "drift",
        )
    elif evaluation.drifted:
        yield Finding(f"Drifted: {quoted(evaluation.drifted, 10)}.", "drift")
    else:
        yield Finding(
            f"Nothing has drifted: {count(evaluation.rows, 'row')} look like the training rows in "
            f"{count(len(changes.columns), 'column')}."
            + " So few rows can show only a gross change."
            * (evaluation.rows < FEW_ROWS),
            "drift",
        )
    moves = [move for move in changes.moves[:3] if move.size >= LEAST_MOVE]
    if moves and (evaluation.drifted or not changes.columns):
        listed = "; ".join(map(_move, moves))
        yield Finding(f"What moved the predictions most, in log odds: {listed}.", "moves")


def _move(move: Move) -> str:
    if abs(move.spread) > abs(move.log_odds):
        way = "apart" if move.spread > 0 else "together"
        return f"“{move.column}” moves them {way} by {number(abs(move.spread), 2)}"
    way = "towards" if move.log_odds > 0 else "away from"
    return f"“{move.column}” moves them {way} “{move.towards}” by {number(abs(move.log_odds), 2)}"


def _scores(evaluation: Evaluation, assessment: Assessment) -> Iterator[Finding]:
    model, fit = evaluation.model, assessment.calibration
    if evaluation.is_training_table:
        yield Finding(
            "This is the table that the model was trained on, so these scores flatter it.", "scores"
        )
    for name, title in (("roc_auc", "ROC AUC"), ("log_loss", "Log loss")):
        yield Finding(_beside(name, title, assessment, model.training.estimate), "scores")
    if len(model.classes) == 2:
        yield Finding(
            f"The model expects {fit.mean_predicted:.1%} “{model.classes[1]}”, and "
            f"{fit.mean_observed.value:.1%} are."
            + f" Its probabilities are {fit.level}."
            * (fit.level != "right"),
            "calibration",
        )
    if fit.spread in ("too extreme", "too timid"):
        yield Finding(
            f"The probabilities are {fit.spread}: the calibration slope is {fit.slope.value:.2f}.",
            "calibration",
        )
    for breakdown in evaluation.breakdowns:
        groups = [
            f"{score(group.scores.roc_auc)} for “{name}”" + " (few rows)" * group.is_small
            for name, group in breakdown.groups.items()
        ]
        listed = "; ".join(groups) or "no group has enough rows"
        yield Finding(f"ROC AUC by “{breakdown.column}”: {listed}.", "subgroups")


def _beside(name: str, title: str, assessment: Assessment, before: Estimate | None) -> str:
    if name == "roc_auc" and not assessment.confusion.any(axis=1).sum() > 1:
        return f"There is no {title}, as the rows are all of one class."
    then = before.scores.get(name) if before else None
    against = "" if then is None else f", against {score(then)} at training"
    return f"{title} is {with_interval(assessment.overall[name])}{against}."


def _rows(evaluation: Evaluation) -> Iterator[Finding]:
    model, unlabelled = evaluation.model, evaluation.rows - evaluation.labelled
    if not evaluation.labelled:
        yield Finding(f"There are no labels in “{model.target}”, and so no scores.", "rows")
    elif unlabelled:
        yield Finding(
            f"{unlabelled:,} of {count(evaluation.rows, 'row')} have no label. They count for "
            "drift, but not for the scores.",
            "rows",
        )
    if evaluation.left_out:
        yield Finding(
            f"Left out by data.where, or by a weight of 0: {count(evaluation.left_out, 'row')}.",
            "rows",
        )
    for role in evaluation.lacking:
        yield Finding(f"The table lacks {WITHOUT[role]}.", "rows")
    strangers = notes(model, evaluation.strangers)
    yield from (Finding(note, "rows") for note in strangers[:MOST_NAMED])
    if len(strangers) > MOST_NAMED:
        yield Finding(f"The page lists {len(strangers) - MOST_NAMED:,} more of these.", "rows")
