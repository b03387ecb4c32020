"""The report on a model, in the order of its reader's questions."""

from dataclasses import replace

from logitlab.analysis.results import Results
from logitlab.analysis.workspace import SKIPPED
from logitlab.report.alarms import alert
from logitlab.report.chapters import (
    cutting,
    data,
    drivers,
    fit,
    paper,
    penalty,
    selection,
    structure,
    trust,
)
from logitlab.report.content import Chapter, Finding
from logitlab.report.findings.checks import what_to_check
from logitlab.report.findings.drivers import drivers as driver_findings
from logitlab.report.findings.quality import how_good, what_to_do
from logitlab.report.page import Page


def model_page(results: Results) -> Page:
    """Of the stages that have run, so that their figures can be drawn while the rest is
    computed."""
    prepared, shipped = results.prepared, results.shipped
    title = results.source.title or prepared.name
    if not prepared.classes:
        shape = (
            [Finding(text, "shape") for text in structure.summary(results.reduced)]
            if results.reduced
            else []
        )
        findings = {
            "What it found": [Finding(f"There is no model: {SKIPPED}", "data"), *shape],
            "What to check": list(what_to_check(results)),
        }
        return Page(f"The shape of {title}", [], findings, _chapters(results))
    if not shipped:
        return Page(title, [], {}, _chapters(results))
    alerts = [
        alert(alarm, shipped.contest.advice, shipped.model.training.learned)
        for alarm in shipped.alarms
    ]
    findings = {
        "How good it is": list(how_good(results, shipped)),
        "What drives it, all else being equal": list(driver_findings(shipped)),
        "What to do": list(what_to_do(results, shipped)),
        "What to check": list(what_to_check(results)),
    }
    return Page(
        f"A model of “{shipped.model.target}” ({title})", alerts, findings, _chapters(results)
    )


def _chapters(results: Results) -> list[Chapter]:
    shipped, trained = results.shipped, results.trained
    answers = (
        [drivers.chapter(shipped), cutting.chapter(shipped), trust.chapter(results, shipped)]
        if shipped
        else []
    )
    answers += [paper.chapter(results.preparation, trained.odds)] if trained else []
    lessons = [fit.chapter(results, trained, shipped)] if trained and shipped else []
    lessons += [penalty.chapter(results, results.swept)] if results.swept else []
    lessons += [selection.chapter(results, results.selected)] if results.selected else []
    lessons += [structure.chapter(results, results.reduced)] if results.reduced else []
    table = data.chapter(results)
    if results.source.lesson or not results.prepared.classes:
        return [*lessons, *answers, table]
    appendix = [
        replace(lesson, title=f"Appendix: {lesson.title[0].lower()}{lesson.title[1:]}")
        for lesson in lessons
    ]
    return [*answers, table, *appendix]
