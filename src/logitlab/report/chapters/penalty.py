"""What λ does, and which is best."""

from logitlab.analysis.results import Results
from logitlab.analysis.sweep import Swept
from logitlab.report.chapters.fit import boundaries
from logitlab.report.content import Chapter, panel
from logitlab.report.figures import curves
from logitlab.report.wording import score

NAMED_PATHS = 5
RULES = {
    "min": "has the lowest cross-validated log loss",
    "one_se": "is the largest within one standard error of the lowest log loss",
}
PLACES = {
    "good": "within one standard error of the best",
    "overfits": "too small",
    "underfits": "too large",
}


def chapter(results: Results, swept: Swept) -> Chapter:
    out = Chapter("penalty", "The penalty λ")
    out.say(
        "λ is the price of large coefficients. Too little lets the model learn noise "
        "(overfitting); too much keeps it from learning the pattern (underfitting)."
    )
    _listed(out, results, swept)
    trained = results.trained.model if results.trained else None
    out.say(
        f"Of {len(swept.lambdas)} values, λ = {swept.best:g} {RULES[swept.rule]}, and gives the "
        "tuned model.",
        f"The trained λ = {trained.lam:g} is "
        f"{PLACES[swept.reading(trained.lam, trained.cv.log_loss)]}."
        if trained
        else "",
        "Some fits on the path stopped short of their minimum." * (not swept.converged),
    )
    out.figure(
        "sweep/path",
        "Lower is better. The lowest point flatters a little, having been picked; the findings "
        "give the honest estimate.",
        panel(
            curves.lambda_path,
            swept.lambdas,
            swept.mean,
            swept.error,
            swept.best,
            trained.lam if trained else None,
        ),
    )
    if swept.path_names:
        label = (
            "Coefficient per SD"
            if (swept.paths < 0).any() or results.unit == "term"
            else "Importance"
        )
        out.figure(
            "sweep/coefficient_paths",
            f"The {results.unit}s shrink as λ grows. The dotted line is the best λ.",
            panel(
                curves.paths,
                label,
                swept.lambdas,
                swept.paths,
                swept.path_names[:NAMED_PATHS],
                swept.best,
            ),
        )
    return out


def _listed(out: Chapter, results: Results, swept: Swept) -> None:
    classes = results.prepared.classes
    readings = [swept.reading(listed.lam, listed.cv.log_loss) for listed in swept.listed]
    names = [f"{listed.lam:g}{' (stand-in)' * listed.stands_in}" for listed in swept.listed]
    if swept.plane:
        titles = [f"λ = {name}: {reading}" for name, reading in zip(names, readings, strict=True)]
        boundaries(
            out,
            "sweep/boundaries",
            swept.plane,
            classes,
            titles,
            [listed.thresholds for listed in swept.listed],
        )
    out.table(
        "The listed λ side by side",
        [
            "λ",
            "Training accuracy",
            "Cross-validated accuracy",
            "Training log loss",
            "Cross-validated log loss",
            "Reading",
        ],
        (
            [
                name,
                *map(
                    score,
                    (
                        listed.train.accuracy,
                        listed.cv.accuracy,
                        listed.train.log_loss,
                        listed.cv.log_loss,
                    ),
                ),
                reading,
            ]
            for name, listed, reading in zip(names, swept.listed, readings, strict=True)
        ),
    )
    if any(listed.stands_in for listed in swept.listed):
        cause = (
            "Learned effects overlap"
            if results.unit == "effect"
            else "Some training rows can be predicted perfectly"
        )
        out.say(
            f"{cause}, so there is no single best fit without a penalty. A fit with a very slight "
            "one stands in for it."
        )
