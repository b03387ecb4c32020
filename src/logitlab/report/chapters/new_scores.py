"""A saved model's scores on new rows, beside those at training."""

from math import nan

from logitlab.analysis.evaluation import Evaluation
from logitlab.model.provenance import Estimate
from logitlab.report.chapters import cutting, trust
from logitlab.report.content import Chapter
from logitlab.report.wording import SCORE_NAMES, count, with_interval
from logitlab.scoring.assessment import Assessment
from logitlab.scoring.intervals import Interval
from logitlab.scoring.scores import PER_CLASS

ROWS = "new rows"
SOURCES = {"test": "test rows", "cv": "cross-validated"}


def chapter(evaluation: Evaluation, assessment: Assessment) -> Chapter:
    out, training = Chapter("scores", "Scores"), evaluation.model.training
    classes, before = evaluation.model.classes, training.estimate
    out.say(
        "This model was refitted, and has no test score of its own. The scores at training are "
        "those of the model that it was made from." * bool(training.inherited)
    )
    out.table(
        f"Scores on {count(assessment.rows, 'row')}, with 95% intervals",
        ["Score", "Now", *([f"At training ({SOURCES[before.source]})"] if before else [])],
        (
            [
                title,
                with_interval(assessment.overall[name]),
                *([_then(before, name)] if before else []),
            ]
            for name, title in SCORE_NAMES.items()
        ),
    )
    out.table(
        f"Each class ({ROWS})",
        ["Class", "Precision", "Recall", "F1"],
        (
            [label, *(with_interval(assessment.per_class[name][at]) for name in PER_CLASS)]
            for at, label in enumerate(classes)
        ),
    )
    cutting.confusion(out, assessment, classes, ROWS)
    trust.calibration(out, assessment, classes, ROWS)
    if assessment.confusion.any(axis=1).all():
        out.heading("What do the first rows hold?", "gains")
        cutting.gains(out, assessment, classes, ROWS)
    trust.subgroups(out, evaluation.breakdowns, ROWS)
    return out


def _then(before: Estimate, name: str) -> str:
    known = (before.scores.get(name), *before.intervals.get(name, (None, None)))
    return with_interval(Interval(*(nan if value is None else value for value in known)))
