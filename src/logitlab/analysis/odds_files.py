"""Odds ratios and their tests, as tracked tables."""

import numpy as np

from logitlab.analysis.files import EXACT, Files, by_columns, plain
from logitlab.fitting.odds import FEWEST_EVENTS_PER_TERM, FEWEST_GROUPS, Odds, Ratio

HEADER = (
    *("term", "coefficient", "std_error", "odds_ratio", "ci_low", "ci_high", "p_value"),
    *("reference", "method", "crude_odds_ratio", "crude_ci_low", "crude_ci_high", "rows", "class"),
)


def why_withheld(odds: Odds) -> str:
    """It stands in the table's `method`, and on the page."""
    reasons = {
        "no terms": "no column is left that varies.",
        "few events": f"the rarest class has {odds.events:,.0f} training rows for {odds.terms:,} "
        f"terms, and estimates need at least {FEWEST_EVENTS_PER_TERM} for each term. Use fewer "
        "columns.",
        "unsettled": "it could not be settled whether the unpenalised fit has an optimum.",
        "separated": "the classes are separated, and Firth's remedy holds only for two classes "
        "and independent, whole cases.",
        "few groups": "rows of one group are not independent, and errors by group need "
        f"{FEWEST_GROUPS} groups or more.",
    }
    return reasons[odds.withheld or "no terms"]


def _method(odds: Odds, ratio: Ratio) -> str:
    if odds.is_firth:
        return f"Firth, {'profile' if ratio.profiled else 'Wald'} interval"
    return (
        "maximum likelihood"
        + {"model": "", "robust": ", robust errors", "by group": ", errors by group"}[odds.errors]
    )


def files(odds: Odds, classes: int) -> Files:
    # Firth's estimates come from a general optimiser, which leaves fewer digits certain.
    digits = 4 if odds.is_firth else EXACT
    rows = []
    for ratio in odds.ratios:
        with np.errstate(over="ignore"):
            ratios, crude = np.exp([ratio.value, ratio.low, ratio.high]), np.exp(ratio.crude)
        numbers = plain([ratio.value, ratio.error, *ratios], digits)
        rows.append(
            (
                ratio.term,
                *numbers,
                plain(ratio.p_value, min(digits, 7)),
                ratio.reference,
                _method(odds, ratio),
                *plain(crude, 7),
                ratio.rows,
                ratio.outcome,
            )
        )
    blank = (None,) * 6
    for cell in odds.strays if rows else ():
        method = "no estimate: its rows lack one of the classes, and are set aside"
        rows.append((f"{cell.column}={cell.level}", *blank, "", method, *blank[:3], cell.rows, ""))
    rows = rows or [(None, *blank, None, f"withheld: {why_withheld(odds)}", *blank[:5])]
    test = "Wald" if odds.tests_are_wald else "likelihood ratio"
    tests = [
        (column.name, round(column.statistic, 4), column.freedom, plain(column.p_value, 4), test)
        for column in odds.tests
    ]
    return {
        "tables/odds_ratios.csv": by_columns(HEADER if classes > 2 else HEADER[:-1], rows),
        "tables/column_tests.csv": by_columns(
            ("column", "chi_squared", "df", "p_value", "test"), tests
        ),
    }
