"""An assessment's curves, as tracked tables. They are on fixed grids, so no point is a row."""

import numpy as np

from logitlab.analysis.files import Files, plain
from logitlab.arrays import Floats
from logitlab.scoring.assessment import Assessment
from logitlab.scoring.decisions import GRID


def files(assessment: Assessment, classes: list[str]) -> Files:
    tradeoffs, calibration, counts = (
        assessment.tradeoffs,
        assessment.calibration,
        assessment.confusion.ravel(),
    )
    roc, precise = tradeoffs.by_false_rate, tradeoffs.by_recall
    outcomes = np.array(
        [f"{actual} → {called}" for actual in classes for called in classes], object
    )
    shown = (counts > 0) | (len(classes) == 2)
    return {
        "tables/gains.csv": gains(assessment, classes),
        "plots/roc.csv": _rounded(
            false_positive_rate=GRID, true_positive_rate=roc.recall, threshold=roc.threshold
        ),
        "plots/precision_recall.csv": _rounded(
            recall=GRID, precision=precise.precision, threshold=precise.threshold
        ),
        "plots/calibration.csv": _rounded(
            predicted=calibration.predicted,
            observed=calibration.observed,
            low=calibration.low,
            high=calibration.high,
        ),
        "plots/confusion.csv": plain({"outcome": outcomes[shown], "rows": counts[shown]}, 10),
    }


def gains(assessment: Assessment, classes: list[str]) -> dict[str, list[object]]:
    """With more than two classes, of each against the rest."""
    cuts = [side.by_share for side in assessment.by_class or [assessment.tradeoffs]]
    columns = {
        name: np.concatenate([getattr(side, name) for side in cuts])
        for name in ("threshold", "recall", "precision", "lift")
    }
    table = _rounded(share=np.tile(GRID[1:], len(cuts)), **columns)
    if assessment.by_class:
        table["class"] = [name for name in classes for _ in GRID[1:]]
    return table


def _rounded(**columns: Floats) -> dict[str, list[object]]:
    return dict(
        plain(
            {
                name: values if name == "threshold" else values.round(4)
                for name, values in columns.items()
            },
            5,
        )
    )
