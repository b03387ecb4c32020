"""Odds ratios, separation and collinearity."""

import numpy as np

from logitlab.evaluation.odds import Odds
from logitlab.features.mapping import Mapping
from logitlab.logistic.separation import GUARD_LAMBDA
from logitlab.report.chapters.coefficients import of_how_many, strongest
from logitlab.report.figures import terms
from logitlab.report.figures.style import rows_size
from logitlab.report.wording import count, number, quoted
from logitlab.report.writer import Writer

COLUMNS = (
    "term",
    "coefficient",
    "std_error",
    "odds_ratio",
    "ci_low",
    "ci_high",
    "p_value",
    "reference",
    "method",
)
INFLATED = 10


def write(
    out: Writer, odds: Odds, mapping: Mapping, classes: list[str], guarded: bool, grouped: bool
) -> None:
    out.heading("Odds ratios")
    _separation(out, odds, mapping, guarded)
    if odds.estimates:
        _estimates(out, odds, mapping, classes, grouped)
    else:
        out.say(f"No odds ratios, intervals or p-values are given: {odds.withheld}")
        out.csv(
            "tables/odds_ratios.csv",
            {**dict.fromkeys(COLUMNS, (None,)), "method": [f"withheld: {odds.withheld}"]},
        )
    if odds.collinear:
        names = mapping.names
        twins = [
            f"“{names[term]}” follows from "
            f"{quoted((names[each] for each in others), 3) or 'the intercept'}"
            for term, others in odds.collinear.partners.items()
        ]
        inflation = np.nan_to_num(odds.collinear.inflation)
        inflated = [
            names[at]
            for at in np.argsort(-inflation)
            if inflation[at] > INFLATED and mapping.terms[at].spline is None
        ]
        if twins and all(term.spline is None for term in mapping.terms):
            more = f"; and {len(twins) - 4} more" if len(twins) > 4 else ""
            out.say(
                "Exactly collinear terms get no estimate of their own: "
                f"{'; '.join(twins[:4])}{more}."
            )
        if inflated and all(term.spline is None for term in mapping.terms):
            out.say(
                f"Nearly collinear (variance inflation above {INFLATED}), so hard to tell "
                f"from other terms: {quoted(inflated)}."
            )


def _separation(out: Writer, odds: Odds, mapping: Mapping, guarded: bool) -> None:
    stand_in = (
        f"The trained model is therefore the ridge fit at λ = {GUARD_LAMBDA:g} on "
        "standardised terms."
        if guarded
        else ""
    )
    if "complete" not in odds.separation:
        if guarded:
            out.finding("It could not be settled whether λ = 0 has a finite optimum.", stand_in)
        return
    found = [mapping.terms[at] for at in odds.separating]
    columns = dict.fromkeys(
        mapping.columns[mapping.inputs[at].owner] for term in found for at in term.inputs
    )
    if odds.separation == "complete":
        what = (
            f"Complete separation: terms of {quoted(columns, 8)} sort every training row into "
            "its class,"
        )
    else:
        what = (
            f"Quasi-complete separation in {quoted(columns, 8)}: some training rows are predicted "
            f"perfectly by {quoted((term.name for term in found), 4)},"
        )
    tell = out.finding if guarded else out.say
    tell(what, "so without a penalty there is no finite optimum.", stand_in)


def _estimates(
    out: Writer, odds: Odds, mapping: Mapping, classes: list[str], grouped: bool
) -> None:
    found = odds.estimates
    assert found
    against = [
        "" if not column else _reference(mapping, mapping.terms[column - 1].inputs[0])
        for column in odds.columns
    ] * (len(classes) - 1)
    names = [["intercept", *mapping.names][column] for column in odds.columns] * (len(classes) - 1)
    of_class = np.repeat(classes[1:], len(odds.columns))
    firth = odds.separation != "none"
    plain = (
        "Firth, Wald interval"
        if firth
        else "maximum likelihood" + (", errors by group" if grouped else "")
    )
    with np.errstate(over="ignore"):
        ratio, low, high = np.exp([found.value, found.low, found.high])
    methods = ["Firth, profile interval" if each else plain for each in found.profiled]
    values = (names, found.value, found.error, ratio, low, high, found.p_value, against, methods)
    out.csv(
        "tables/odds_ratios.csv",
        dict(zip(COLUMNS, values, strict=True)) | ({"class": of_class} if len(classes) > 2 else {}),
    )

    outcome = f"“{classes[1]}”" if len(classes) == 2 else f"a class rather than “{classes[0]}”"
    unit = (
        "one more unit of a number"
        if mapping.is_linear
        else "one more unit of a term, as the model scales it"
    )
    profiled = int(found.profiled.sum())
    out.say(
        f"Each ratio multiplies the odds of {outcome}, for {unit}, or for a level against its "
        "reference, with all else equal.",
        "They come from a separate fit to all the terms without a penalty, and show "
        "association, not cause.",
        ("Standard errors allow for the groups." if grouped else ""),
        ("These are Firth's estimates, which stay finite under separation." if firth else ""),
        ("The intervals come from the profile likelihood." if profiled == len(names) else ""),
        (
            f"Profile intervals are given for the {count(profiled, 'least certain term')}, "
            "and rougher "
            "Wald intervals for the rest; train.profile_terms asks for more."
            if firth and profiled < len(names)
            else ""
        ),
    )
    labels = [
        f"{each}: {name}" if len(classes) > 2 else name
        for each, name in zip(of_class, names, strict=True)
    ]
    evidence = np.abs(found.value / found.error) * (np.array(names) != "intercept")
    top = strongest(evidence)
    # One unit of an income is too small to see, so the figure takes a round step near the spread.
    spread = np.tile(
        np.r_[1.0, mapping.units()[1] * mapping.spreads][odds.columns], len(classes) - 1
    )
    is_number = [
        column and mapping.inputs[mapping.terms[column - 1].inputs[0]].number
        for column in odds.columns
    ]
    step = np.where(
        np.tile(np.array(is_number, bool), len(classes) - 1), 10 ** np.trunc(np.log10(spread)), 1.0
    )
    steps = [labels[at] + (f" (per {number(step[at])})" if step[at] != 1 else "") for at in top]
    caption = (
        of_how_many(len(top), np.count_nonzero(evidence))
        + "A hollow mark's interval includes 1, which is no effect."
    )
    with np.errstate(over="ignore"):
        shown = np.exp(np.array([found.value, found.low, found.high]) * step)[:, top]
    if shown.max() > terms.FARTHEST or shown.min() < 1 / terms.FARTHEST:
        caption += " The scale stops at a million either way."
    out.figure("odds_ratios", caption, terms.forest_plot, steps, *shown, size=rows_size(len(top)))
    out.table(
        "Odds ratios, the clearest first",
        ["Term", "Against", "Odds ratio", "95% interval", "p"],
        (
            [
                labels[at],
                against[at],
                number(ratio[at], digits := int(np.clip(2 - np.log10(found.error[at]), 3, 9))),
                f"{number(low[at], digits)} to {number(high[at], digits)}"
                + (" (profile)" if found.profiled[at] and profiled < len(names) else ""),
                "< 0.001" if found.p_value[at] < 0.001 else f"{found.p_value[at]:.3f}",
            ]
            for at in strongest(evidence, len(names))
        ),
    )


def _reference(mapping: Mapping, index: int) -> str:
    own = mapping.inputs[index]
    levels = mapping.encodings[own.owner].levels
    return levels[0] if levels else ""
