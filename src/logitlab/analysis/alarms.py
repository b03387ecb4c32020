"""When a model should not be trusted as it is. docs/methods.md has the reasons."""

from typing import Literal

import numpy as np
from msgspec import Struct

from logitlab.analysis.contest import Contender
from logitlab.analysis.preparation import Preparation
from logitlab.analysis.sweep import Swept
from logitlab.analysis.training import Trained
from logitlab.arrays import Floats
from logitlab.dataset.prepared import Prepared
from logitlab.fitting.study import Candidate
from logitlab.scoring.scores import standard_error
from logitlab.selection.information import ColumnInformation

Kind = Literal[
    "leak",
    "repeats",
    "shift",
    "no skill",
    "overfitting",
    "few events",
    "smallest λ",
    "largest λ",
    "stopped short",
]


class Alarm(Struct, frozen=True):
    """With the columns and the numbers that its words need."""

    kind: Kind
    numbers: tuple[float, ...] = ()
    columns: tuple[str, ...] = ()


def leak(information: ColumnInformation, classes: int) -> Alarm | None:
    (telling,) = (
        information.normalized - information.by_chance >= (0.8 if classes == 2 else 0.93)
    ).nonzero()
    columns = tuple(information.columns[at] for at in telling.tolist())
    return (
        Alarm("leak", (float(information.normalized[telling].max()),), columns) if columns else None
    )


def repeats(preparation: Preparation) -> Alarm | None:
    repeated, tested = preparation.repeated, preparation.tested
    return Alarm("repeats", (repeated / tested,)) if repeated >= max(5, 0.05 * tested) else None


def shift(preparation: Preparation) -> Alarm | None:
    return Alarm("shift", columns=tuple(preparation.shifted)) if preparation.shifted else None


def _cases(prepared: Prepared) -> Floats:
    """Of each class, in the training rows."""
    counted = prepared.totals if prepared.weight_kind == "counts" else prepared.counts[1:]
    return np.asarray(counted.sum(axis=0), float)


def no_skill(model: Candidate, baseline: Candidate, prepared: Prepared) -> Alarm | None:
    rows = _cases(prepared)
    # Twice the standard error of a useless model's AUC, which cross-validation widens by √2.
    noise = 2 * np.sqrt(2 * np.mean((1 / rows + 1 / (rows.sum() - rows)) / 12) / prepared.outputs)
    cv, plain = model.cv, baseline.cv
    no_gain = cv.log_loss > 0.995 * plain.log_loss and cv.accuracy <= plain.accuracy
    if cv.roc_auc > 0.5 + min(float(noise), 0.25) and not no_gain:
        return None
    return Alarm("no skill", (cv.roc_auc, cv.log_loss, plain.log_loss))


def overfitting(model: Candidate) -> Alarm | None:
    train, cv = model.train, model.cv
    error = float(standard_error(np.array([fold.roc_auc for fold in model.folds])))
    if train.roc_auc - cv.roc_auc > max(0.07, 2 * error) or cv.log_loss > 2 * train.log_loss + 0.15:
        return Alarm("overfitting", (train.roc_auc, train.log_loss, cv.roc_auc, cv.log_loss))
    return None


def few_events(model: Contender, freedom: float, prepared: Prepared) -> Alarm | None:
    """A penalty leaves fewer terms' worth of `freedom` than there are terms."""
    events = float(_cases(prepared).min())
    return (
        Alarm("few events", (events, model.size, freedom))
        if events < max(2 * model.size, 5 * freedom)
        else None
    )


def lambda_at_edge(swept: Swept) -> Alarm | None:
    if swept.edge == "smallest":
        return Alarm("smallest λ", (float(swept.lambdas[-1]),))
    return Alarm("largest λ", (float(swept.lambdas[0]),)) if swept.edge else None


def stopped_short(trained: Trained) -> Alarm | None:
    return None if trained.converged else Alarm("stopped short", (trained.shortfall,))
