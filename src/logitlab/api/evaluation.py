"""`Model.evaluate`: a saved model on new rows, with no file written."""

import json
import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from threadpoolctl import threadpool_limits

from logitlab.analysis import evaluation
from logitlab.analysis.evaluation import Evaluation
from logitlab.blocks import Threads
from logitlab.model import Model
from logitlab.report.evaluation_page import evaluation_page
from logitlab.report.publishing import Publication
from logitlab.runner.output import results_in
from logitlab.settings import Compute, Data
from logitlab.tables.frames import from_frame

if TYPE_CHECKING:
    import pandas as pd

PAGE, SUMMARY = "evaluation.html", "evaluation.json"


class Evaluated:
    """What `Model.evaluate` found. A notebook shows it as the page, and `print` as the verdict.

    `summary` has all that `logitlab evaluate --json` prints. Its main keys are attributes too:
    `rows`; `log_loss` and `roc_auc`, which are None without labels; `drift`, each column's PSI
    beyond chance; and `drifted`, which is empty if all is well.
    """

    def __init__(self, evaluated: Evaluation) -> None:
        self._evaluation = evaluated
        self.summary: dict[str, Any] = evaluated.summary()
        self.rows: int = self.summary["rows"]
        self.log_loss: float | None = self.summary["log_loss"]
        self.roc_auc: float | None = self.summary["roc_auc"]
        self.drift: dict[str, float] = self.summary["drift"]
        self.drifted: list[str] = self.summary["drifted"]

    def __repr__(self) -> str:
        return self._publication.page.text()

    def _repr_html_(self) -> str:
        return self._publication.framed

    def to_json(self) -> str:
        return json.dumps(self.summary, indent=2, ensure_ascii=False)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write `evaluation.html` and `evaluation.json`, as `logitlab evaluate --out` does."""
        with results_in(Path(folder), (PAGE, SUMMARY), "evaluated") as made:
            (made / PAGE).write_bytes(self._publication.html.encode())
            (made / SUMMARY).write_bytes(f"{self.to_json()}\n".encode())

    @cached_property
    def _publication(self) -> Publication:
        return Publication(evaluation_page(self._evaluation))


def evaluate(
    model: Model, table: pd.DataFrame | str | os.PathLike[str], by: str | Sequence[str] = ()
) -> Evaluated:
    import pandas as pd

    names = [by] if isinstance(by, str) else list(map(str, by))
    if isinstance(table, pd.DataFrame):
        opened = model.precedent.survey(from_frame(table), Data(), Threads())
    elif isinstance(table, str | os.PathLike):
        opened = model.precedent.open(Path(table), Data(), Compute().most_cells, Threads())
    else:
        raise TypeError(f"evaluate takes a DataFrame or a path, not {type(table).__name__}.")
    # Blocks of rows have their own threads. BLAS's would spin against them.
    with threadpool_limits(1):
        return Evaluated(evaluation.evaluate(model, opened, names))
