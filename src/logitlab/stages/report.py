"""Compare the three models, ship one, and write the page."""

import json

import numpy as np

from logitlab.evaluation.estimates import TestIntervals, on_test_rows, paired_out_of_fold
from logitlab.evaluation.intervals import MOST_ROWS
from logitlab.evaluation.study import Candidate
from logitlab.model import FORMAT_VERSION, Model
from logitlab.report import alarms, page
from logitlab.report.chapters import findings
from logitlab.report.content import Chapter
from logitlab.report.writer import Writer
from logitlab.settings import Diff, Settings
from logitlab.stages.project import STAGES
from logitlab.stages.workspace import SKIPPED, Choice, Workspace


def run(settings: Settings, workspace: Workspace, out: Writer) -> None:
    prepared = workspace.store.prepared
    if prepared.classes:
        _ship(settings, workspace, out)
    else:
        out.chapter.findings.append(
            f"Training, the λ sweep and feature selection were skipped: {SKIPPED}"
        )
        out.metrics({"skipped": True})
        (out.reports / "model.json").write_text(
            json.dumps({"format_version": FORMAT_VERSION, "skipped": SKIPPED}) + "\n"
        )
    chapters = [
        out.chapter,
        *(workspace.load(Chapter, f"{stage.folder}/chapter") for stage in STAGES[:-1]),
    ]
    title = f"{settings.source.title or prepared.name}: logitlab report"
    workspace.gallery.finish()
    html = page.html(title, chapters, lambda file: workspace.find(f"reports/figures/{file}"))
    (out.reports / "report.html").write_text(html, encoding="utf-8", newline="")
    (out.reports / "report.md").write_text(
        page.summary(title, chapters), encoding="utf-8", newline=""
    )
    print(page.plain(chapters))


def _ship(settings: Settings, workspace: Workspace, out: Writer) -> None:
    prepared, shipped = workspace.store.prepared, settings.report.model
    study = workspace.scoring_study(settings.train, with_test=True)
    candidates = {"trained": workspace.load(Candidate, "trained/model")}
    for name in ("tuned", "selected"):
        choice = workspace.load(Choice, f"{name}/model")
        candidates[name] = study.assess(float(choice.lam[0]), choice.theta).candidate
    tests = {}
    if prepared.test_rows:
        test = workspace.sample_block(MOST_ROWS, test=True)
        tests = {
            name: on_test_rows(candidates[name], test, prepared.test_rows, prepared.seed)
            for name in ("tuned", "selected")
        }
        tests["trained"] = workspace.load(TestIntervals, "trained/intervals")
    sample = workspace.sample_block(MOST_ROWS)
    pairs = paired_out_of_fold(
        list(candidates.values()), study.folds, sample, prepared.train_rows, prepared.seed
    )
    contest = findings.Contest(candidates, tests, pairs, study.baseline(), study.nested, shipped)

    model = candidates[shipped]
    findings.headline(out, contest, prepared)
    findings.drivers(out, model, workspace.mapping, sample.rows(np.s_[:2000]))
    findings.comparison(out, contest, Diff().min_change)
    out.alarms(
        [
            alarms.no_skill(model, contest.baseline, study),
            alarms.overfitting(model),
            alarms.few_events(model, study),
        ]
    )
    Model.of(
        shipped, model, study.l1_ratio, workspace.mapping, prepared, settings.data.missing
    ).save(out.reports / "model.json")
