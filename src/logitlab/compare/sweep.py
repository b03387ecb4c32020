"""The models of a sweep, ranked by cross-validation. The test rows have no say."""

import json
import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from msgspec import Struct

from logitlab.arrays import Floats
from logitlab.compare.revisions import Revision, dvc
from logitlab.compare.staleness import stale_stages
from logitlab.errors import UserError, listing
from logitlab.model import Model
from logitlab.report.wording import NOTHING
from logitlab.scoring.scores import known_mean, standard_error

HEAD = "HEAD"


@dataclass(frozen=True)
class Trial:
    """An experiment, or a job of `logitlab run --multirun`."""

    name: str
    settings: dict[str, Any]
    model: Model

    @property
    def losses(self) -> Floats:
        return np.array(self.model.training.folds["log_loss"], float)

    @property
    def loss(self) -> float:
        return float(known_mean(self.losses))

    @property
    def leaks(self) -> frozenset[str]:
        alarms = (alarm for alarm in self.model.training.alarms or [] if alarm.kind == "leak")
        return frozenset(name for alarm in alarms for name in alarm.columns)

    @property
    def task(self) -> tuple[object, ...]:
        """Losses compare only over the same labels, filter and weights, under one kind of split."""
        training = self.model.training
        roles = training.roles.given()
        digests = [
            training.digests.get(roles[role].name) if role in roles else None
            for role in ("target", "where", "weight", "group", "time")
        ]
        return tuple(digests)


class Entry(Struct, frozen=True):
    """A line of the ranking."""

    name: str
    settings: dict[str, Any]  # those that were swept
    cv_log_loss: float
    standard_error: float
    cv_roc_auc: float | None
    within_one_se: bool


class Ranking(Struct, frozen=True):
    """All that `logitlab rank --json` prints."""

    entries: list[Entry]  # the best first
    swept: list[str]  # the setting with the most values first
    other_data: list[str]
    leaking: list[str]  # not ranked, for a column that gives the label away
    failed: list[str]


def rank_experiments() -> Ranking:
    """HEAD's, and HEAD itself if it has any."""
    trials, failed = dict[str, Trial](), []
    for baseline in json.loads(dvc("exp", "show", "--json")):
        for experiment in baseline.get("experiments") or []:
            last = experiment["revs"][0]
            revision = Revision(experiment["name"] or last["rev"][:7], last["rev"])
            state = (experiment["executor"] or {}).get("state", "success")
            if state == "failed":
                failed.append(revision.name)
            elif state == "success":
                with suppress(UserError):
                    trial = _trial(revision)  # a sweep that was run twice counts once
                    trials.setdefault(repr((trial.settings, trial.losses.tolist())), trial)
    head = []
    with suppress(UserError):
        if trials and not stale_stages(revision := Revision.named(HEAD)):
            head.append(_trial(revision))
    return rank([*head, *trials.values()], failed)


def _trial(revision: Revision) -> Trial:
    return Trial(revision.name, revision.written_settings(), revision.model())


def rank(trials: Sequence[Trial], failed: Sequence[str] = ()) -> Ranking:
    """Those on the commonest data. Of equals, the earlier comes first."""
    tasks = [trial.task for trial in trials]
    commonest = max(reversed(tasks), key=tasks.count, default=None)
    rivals = [trial for trial in trials if trial.task == commonest]
    # A leak that all have is the report's to tell.
    shared = frozenset.intersection(*(trial.leaks for trial in rivals)) if rivals else frozenset()
    ranked = sorted(
        [trial for trial in rivals if trial.leaks == shared] or rivals, key=lambda trial: trial.loss
    )
    variety = {
        key: len({repr(rival.settings.get(key)) for rival in ranked})
        for key in dict.fromkeys(key for trial in ranked for key in trial.settings)
    }
    swept = sorted((key for key in variety if variety[key] > 1), key=lambda key: -variety[key])
    losses = [(trial.loss, float(standard_error(trial.losses))) for trial in ranked]
    entries = [
        Entry(
            trial.name,
            {key: trial.settings.get(key) for key in swept},
            mean,
            error,
            trial.model.training.cv.get("roc_auc"),
            mean <= sum(losses[0]),
        )
        for trial, (mean, error) in zip(ranked, losses, strict=True)
    ]
    other_data = [trial.name for trial in trials if trial.task != commonest]
    names = {entry.name for entry in entries}
    leaking = [trial.name for trial in rivals if trial.name not in names]
    return Ranking(entries, swept, other_data, leaking, list(failed))


def table(ranking: Ranking, title: str = "experiment") -> str:
    rows = [["", title, *ranking.swept, "CV log loss", "CV ROC AUC"]]
    rows += [
        [
            "*" if entry.within_one_se else "",
            entry.name,
            *map(str, entry.settings.values()),
            f"{entry.cv_log_loss:.4f} ± {entry.standard_error:.4f}",
            NOTHING if entry.cv_roc_auc is None else f"{entry.cv_roc_auc:.4f}",
        ]
        for entry in ranking.entries
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows]
    lines.append(
        "* within one standard error of the best; of these, the simplest is a fine choice too."
    )
    if ranking.other_data:
        lines.append(f"Not ranked, being on other data: {listing(ranking.other_data)}.")
    if ranking.leaking:
        lines.append(f"Not ranked, as a column gives the label away: {listing(ranking.leaking)}.")
    return "\n".join(lines)


def advice(ranking: Ranking) -> str:
    if (best := shlex.quote(ranking.entries[0].name)) == HEAD:
        return "No experiment is better than HEAD."
    return (
        f"To check the best against HEAD: logitlab diff HEAD {best}\n"
        f"To adopt it: dvc exp apply {best}, then commit."
    )


def figure(ranking: Ranking) -> bytes:
    from logitlab.report.figures import curves, render

    entries, (across, *others) = ranking.entries, ranking.swept
    series = [", ".join(f"{key}={entry.settings[key]}" for key in others) for entry in entries]
    mean, error = np.array([(entry.cv_log_loss, entry.standard_error) for entry in entries]).T
    values = [
        value if isinstance(value := entry.settings[across], int | float) else str(value)
        for entry in entries
    ]
    return render(curves.experiments, (across, values, series, mean, error, mean[0] + error[0]))
