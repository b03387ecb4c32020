"""The experiments of a sweep, ranked by cross-validation. The test rows have no say."""

import json
import shlex
from contextlib import suppress
from typing import Any

import numpy as np
from msgspec import Struct

from logitlab.compare.revisions import Revision, dvc
from logitlab.errors import UserError, listing
from logitlab.evaluation.scores import standard_error
from logitlab.model import Model
from logitlab.report.figures import curves, style


class Entry(Struct, frozen=True):
    name: str
    settings: dict[str, Any]  # those that were swept
    cv_log_loss: float
    standard_error: float
    cv_roc_auc: float | None
    within_one_se: bool


class Ranking(Struct, frozen=True):
    entries: list[Entry]  # the best first
    swept: list[str]  # the setting with the most values first
    other_data: list[str]
    failed: list[str]


def rank() -> Ranking:
    found: dict[str, tuple[Revision, Model]] = {}
    failed = []
    for baseline in json.loads(dvc("exp", "show", "--json")):
        for experiment in baseline.get("experiments") or []:
            last = experiment["revs"][0]
            revision = Revision(experiment["name"] or last["rev"][:7], last["rev"])
            state = (experiment["executor"] or {}).get("state", "success")
            if state == "failed":
                failed.append(revision.name)
            elif state == "success":
                with suppress(UserError):
                    # A sweep that was run twice counts once.
                    model = revision.model()
                    found.setdefault(
                        repr((revision.flat_settings(), model.coefficients)), (revision, model)
                    )
    labels = [model.training.digests[model.target] for _, model in found.values()]
    commonest = max(labels, key=labels.count, default=None)
    other_data = [
        revision.name
        for (revision, _), own in zip(found.values(), labels, strict=True)
        if own != commonest
    ]
    ranked = sorted(
        (each for each in found.values() if each[0].name not in other_data),
        key=lambda each: sum(each[1].training.fold_log_loss) / len(each[1].training.fold_log_loss),
    )
    settings = [revision.flat_settings() for revision, _ in ranked]
    variety = {
        key: len({repr(each.get(key)) for each in settings}) for own in settings for key in own
    }
    swept = sorted((key for key in variety if variety[key] > 1), key=lambda key: -variety[key])
    losses = [np.array(model.training.fold_log_loss) for _, model in ranked]
    entries = [
        Entry(
            revision.name,
            {key: own.get(key) for key in swept},
            float(loss.mean()),
            float(standard_error(loss)),
            model.training.cv["roc_auc"],
            bool(loss.mean() <= losses[0].mean() + standard_error(losses[0])),
        )
        for (revision, model), own, loss in zip(ranked, settings, losses, strict=True)
    ]
    return Ranking(entries, swept, other_data, failed)


def table(ranking: Ranking) -> str:
    rows = [["", "experiment", *ranking.swept, "CV log loss", "CV ROC AUC"]]
    rows += [
        [
            "*" if each.within_one_se else "",
            each.name,
            *map(str, each.settings.values()),
            f"{each.cv_log_loss:.4f} ± {each.standard_error:.4f}",
            f"{each.cv_roc_auc or np.nan:.4f}",
        ]
        for each in ranking.entries
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    best = shlex.quote(ranking.entries[0].name)
    return "\n".join(
        [
            *("  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows),
            "* within one standard error of the best; of these, the simplest is a fine choice too.",
            *(
                [f"Not ranked, being on other data: {listing(ranking.other_data)}."]
                if ranking.other_data
                else []
            ),
            f"To confirm the best on the test rows: logitlab diff HEAD {best}",
            f"To adopt it: dvc exp apply {best}, then commit.",
        ]
    )


def figure(ranking: Ranking) -> bytes:
    entries, (across, *others) = ranking.entries, ranking.swept
    series = [", ".join(f"{key}={each.settings[key]}" for key in others) for each in entries]
    mean, error = np.array([(each.cv_log_loss, each.standard_error) for each in entries]).T
    values = [
        value if isinstance(value := each.settings[across], int | float) else str(value)
        for each in entries
    ]
    return style.render(
        curves.experiments, (6.4, 4.0), (across, values, series, mean, error, mean[0] + error[0])
    )
