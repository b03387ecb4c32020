"""sweep-lambda: the listed λ side by side, and the best by cross-validation."""

from typing import Any, Literal

import numpy as np
from msgspec import Struct

from logitlab.analysis.files import Files, plain
from logitlab.analysis.mapped import Problem
from logitlab.arrays import Floats
from logitlab.fitting.study import Study
from logitlab.fitting.training import train
from logitlab.fitting.tuning import Tuning, Watch, tune, unwatched
from logitlab.logistic.elimination import variances
from logitlab.logistic.path import lambda_grid, lambda_range
from logitlab.reduction.plane import Plane, plane
from logitlab.scoring.scores import Scores, brief, known_mean, standard_error
from logitlab.settings import Sweep, Train

# Learned penalties are about right at 1, whatever the table.
LEARNED_RANGE = (0.1, 1000.0)
SHOWN_PATHS = 200
TRACKED = ("train_accuracy", "cv_accuracy", "cv_log_loss")

Reading = Literal["good", "overfits", "underfits"]


class Listed(Struct, frozen=True):
    """One of `sweep.lambdas`."""

    lam: float
    train: Scores
    cv: Scores
    thresholds: Floats
    stands_in: bool

    @property
    def row(self) -> dict[str, Any]:
        row = {"lambda": self.lam}
        for side, scores in (("train", self.train), ("cv", self.cv)):
            row |= {f"{side}_{name}": plain(value, 8) for name, value in brief(scores).items()}
            if self.stands_in:  # without an optimum, the last digits are the processor's
                row[f"{side}_log_loss"] = plain(round(scores.log_loss, 4), 4)
        return row


class Swept(Struct, frozen=True):
    """The path, and the tuned model. Arrays by fit begin with the fit to all training rows."""

    lambdas: Floats  # falling
    losses: Floats  # (folds, lambdas)
    chosen: Floats  # (1 + folds,)
    theta: Floats
    l1_ratio: float
    rule: str
    converged: bool
    listed: list[Listed]
    plane: Plane | None
    path_names: list[str]  # the strongest at the best λ first
    # (names, lambdas): a coefficient per standard deviation, or an effect's importance.
    paths: Floats

    @property
    def best(self) -> float:
        return float(self.chosen[0])

    @property
    def mean(self) -> Floats:
        return known_mean(self.losses)

    @property
    def error(self) -> Floats:
        return standard_error(self.losses)

    def reading(self, lam: float, cv_log_loss: float) -> Reading:
        at = self.mean.argmin()
        if cv_log_loss <= self.mean[at] + max(self.error[at], 0.001):
            return "good"
        return "overfits" if lam < self.lambdas[at] else "underfits"

    @property
    def edge(self) -> Literal["smallest", "largest"] | None:
        """The end of the path at which the loss is still falling, if any."""
        mean, lambdas = self.mean, self.lambdas
        inward = max(min(int(np.count_nonzero(lambdas > 10 * lambdas[-1])), len(lambdas) - 2), 0)
        # Where the curve has levelled out, its lowest point may be the last without mattering.
        if mean.argmin() == len(mean) - 1 and mean[inward] - mean[-1] > 0.005 * mean[-1]:
            return "smallest"
        return "largest" if mean.argmin() == 0 and np.ptp(mean) > 1e-9 else None

    def files(self) -> Files:
        table = [listed.row for listed in self.listed]
        metrics: dict[str, Any] = {"best_lambda": self.best}
        for row in table:
            # DVC cannot diff a key with a dot.
            written = np.format_float_positional(row["lambda"], trim="-").replace(".", "p")
            metrics[f"lambda_{written}"] = {name: row[name] for name in TRACKED}
        path = {
            "log10_lambda": np.log10(self.lambdas).round(4),
            "lambda": self.lambdas,
            "cv_log_loss": self.mean.round(6),
            "standard_error": self.error.round(6),
        }
        return {
            "metrics/sweep.json": metrics,
            "tables/lambdas.csv": {name: [row[name] for row in table] for name in table[0]},
            "plots/lambda_path.csv": plain(path),
        }


def sweep_lambda(
    problem: Problem, settings: Sweep, deciding: Train, watch: Watch = unwatched
) -> Swept:
    study = problem.deciding_study(deciding)
    usual = LEARNED_RANGE if problem.structure.is_learned else lambda_range(study.objective(1.0))
    lambdas = lambda_grid(settings.path_range or usual, settings.path_length)
    tuning = tune(study, lambdas, settings.rule == "one_se", watch)
    listed, thetas = [], []
    for lam in dict.fromkeys(settings.lambdas):
        nearest = np.abs(np.log(lambdas / max(lam, 1e-9))).argmin()
        start = tuning.thetas[:, nearest]
        if study.learned is not None and lam < study.least_lambda:  # reported to four digits
            trained = train(study.rough, lam, start=start, tolerance=study.tolerance)
        else:
            trained = train(study, lam, start=start, tolerance=study.reported_tolerance)
        judged = study.judge(lam, trained.solution.theta)
        listed.append(Listed(lam, judged.train, judged.cv, judged.thresholds[0], trained.stands_in))
        thetas.append(judged.theta[0])
    return Swept(
        lambdas,
        tuning.losses,
        tuning.chosen,
        tuning.theta,
        study.l1_ratio,
        settings.rule,
        tuning.converged,
        listed,
        plane(problem.mapping, problem.dataset.sample, np.array(thetas)),
        *_paths(problem, study, tuning),
    )


def _paths(problem: Problem, study: Study, tuning: Tuning) -> tuple[list[str], Floats]:
    """With several outputs, a term is shown for the one where it is strongest."""
    units, best = problem.structure.units, np.abs(tuning.lambdas - tuning.chosen[0]).argmin()
    if study.are_plain_terms(units):
        weights = tuning.thetas[0, ..., 1:] * problem.mapping.spreads
        paths = weights[:, np.abs(weights[best]).argmax(axis=0), np.arange(len(units))].T
    else:
        paths = np.sqrt(
            variances(study.in_outline.design, units)(tuning.thetas[0]) / study.design.outputs
        ).T
    strength = np.abs(paths[:, best]) + 1e-12 * np.abs(paths[:, -1])
    top = np.argsort(-strength, kind="stable")[: min(np.count_nonzero(strength), SHOWN_PATHS)]
    names = problem.structure.unit_names
    return [names[at] for at in top.tolist()], paths[top]
