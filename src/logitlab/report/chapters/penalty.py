"""What λ does, and which is best."""

import numpy as np

from logitlab.evaluation.scores import known_mean, standard_error
from logitlab.evaluation.study import Candidate
from logitlab.evaluation.tuning import Tuning
from logitlab.features.mapping import Mapping
from logitlab.reduction.plane import Plane
from logitlab.report.chapters.coefficients import boundaries, strongest
from logitlab.report.figures import curves
from logitlab.report.wording import score
from logitlab.report.writer import Writer


def write(
    out: Writer,
    listed: list[Candidate],
    guarded: list[bool],
    plane: Plane,
    tuning: Tuning,
    classes: list[str],
) -> None:
    scores = [
        {
            "train_accuracy": each.train.accuracy,
            "cv_accuracy": each.cv.accuracy,
            "cv_log_loss": each.cv.log_loss,
        }
        for each in listed
    ]
    # DVC cannot diff a key with a dot.
    keys = [
        f"lambda_{np.format_float_positional(each.lam, trim='-').replace('.', 'p')}"
        for each in listed
    ]
    out.metrics({"best_lambda": tuning.chosen[0], **dict(zip(keys, scores, strict=True))})
    out.csv(
        "tables/lambdas.csv",
        {
            "lambda": [each.lam for each in listed],
            **{
                f"{side}_{name}": [getattr(getattr(each, side), name) for each in listed]
                for side in ("train", "cv")
                for name in ("accuracy", "log_loss", "roc_auc")
            },
        },
    )
    out.say(
        "λ is the price of large coefficients. Too little lets the model learn noise "
        "(overfitting); too much keeps it from learning the pattern (underfitting)."
    )
    mean, error = known_mean(tuning.losses), standard_error(tuning.losses)
    good = mean.min() + max(error[mean.argmin()], 0.001)
    readings = [
        "good"
        if each.cv.log_loss <= good
        else "overfits"
        if each.lam < tuning.lambdas[mean.argmin()]
        else "underfits"
        for each in listed
    ]
    titles = [
        f"λ = {each.lam:g}: {reading}\n"
        f"log loss {each.train.log_loss:.2f} train, {each.cv.log_loss:.2f} held out"
        for each, reading in zip(listed, readings, strict=True)
    ]
    boundaries(out, "boundaries", plane, classes, titles, [each.thresholds[0] for each in listed])
    out.table(
        "The listed λ side by side",
        ["λ", "Train accuracy", "CV accuracy", "CV log loss", "Reading"],
        (
            [
                f"{each.lam:g}",
                *map(score, own.values()),
                reading + ("; separable, so no finite optimum" if unbounded else ""),
            ]
            for each, own, reading, unbounded in zip(listed, scores, readings, guarded, strict=True)
        ),
    )


def path(out: Writer, tuning: Tuning, trained: Candidate, rule: str, mapping: Mapping) -> None:
    lambdas, best = tuning.lambdas, float(tuning.chosen[0])
    mean, error = known_mean(tuning.losses), standard_error(tuning.losses)
    out.csv(
        "plots/lambda_path.csv",
        {
            "log10_lambda": np.log10(lambdas).round(4),
            "lambda": lambdas,
            "cv_log_loss": mean.round(6),
            "standard_error": error.round(6),
        },
    )
    near = trained.cv.log_loss <= mean.min() + error[mean.argmin()]
    place = (
        "within one standard error of the best"
        if near
        else "too small"
        if trained.lam < best
        else "too large"
    )
    how = (
        "has the lowest cross-validated log loss"
        if rule == "min"
        else "is the largest within one standard error of the lowest log loss"
    )
    out.say(
        f"Of {len(lambdas)} values, λ = {best:g} {how}, and gives the tuned model.",
        f"The trained λ = {trained.lam:g} is {place}.",
        ("Some fits on the path stopped short of their minimum." if not tuning.converged else ""),
    )
    out.figure(
        "path",
        "Lower is better. The lowest point flatters a little, having been picked; the "
        "findings give the honest estimate.",
        curves.lambda_path,
        lambdas,
        mean,
        error,
        best,
        trained.lam,
        size=(6.4, 3.6),
    )
    weights = (tuning.coefficients[..., 1:] * mapping.spreads).transpose(1, 2, 0)
    at_best = weights[..., np.abs(lambdas - best).argmin()]
    top = strongest(at_best + 1e-12 * weights[..., -1], 200)
    lines = weights[np.abs(at_best[:, top]).argmax(axis=0), top]
    caption = (
        "Coefficients per standard deviation shrink as λ grows. The dotted line is the best λ."
    )
    caption += (
        " Each term is shown for the class where it is strongest." if len(weights) > 1 else ""
    )
    out.figure(
        "coefficient_paths",
        caption,
        curves.coefficient_paths,
        lambdas,
        lines,
        [mapping.names[at] for at in top[:6]],
        best,
        size=(6.4, 3.9),
    )
