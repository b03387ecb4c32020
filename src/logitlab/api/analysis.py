"""`logitlab.run`: the whole analysis, with no file written."""

import io
import os
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from threadpoolctl import threadpool_limits

from logitlab.analysis.files import Files, plain
from logitlab.analysis.shipped import Shipped
from logitlab.analysis.workspace import SKIPPED, Workspace
from logitlab.errors import UserError
from logitlab.model import Model
from logitlab.model.predicting import as_data_frame
from logitlab.report.publishing import Publication
from logitlab.runner.output import results_in
from logitlab.runner.pipeline import stage_module
from logitlab.runner.project import STAGES, Project
from logitlab.runner.saving import write_run
from logitlab.settings import Settings, flattened, keys
from logitlab.settings.overrides import known
from logitlab.tables.formats import refuse_settings
from logitlab.tables.frames import NAME, from_frame

if TYPE_CHECKING:
    from PIL.Image import Image

AnyTable = pd.DataFrame | str | os.PathLike[str] | None


class Analysis:
    """What `logitlab.run` found. A notebook shows it as the page, and `print` as the findings.

    `model` predicts; `metrics`, `tables` and `figures` have what the files under `reports/` have,
    by their names without a suffix; `held_out` has each row's honest prediction; `save` writes it
    all.
    """

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def __repr__(self) -> str:
        return self._publication.page.text()

    def _repr_html_(self) -> str:
        return self._publication.framed

    @property
    def model(self) -> Model:
        """The model that `report.model` chose."""
        if not self._workspace.is_labelled:
            raise UserError(f"There is no model: {SKIPPED}")
        return self._workspace.load(Shipped).model

    @cached_property
    def metrics(self) -> dict[str, dict[str, Any]]:
        """Such as `metrics["train"]["cv"]["roc_auc"]`."""
        files = self._files.items()
        return {
            Path(name).stem: plain(content, 17)
            for name, content in files
            if name.startswith("metrics/")
        }

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Such as `tables["effects"]`, `tables["odds_ratios"]` or `tables["roc"]`."""
        files = self._files.items()
        return {
            Path(name).stem: pd.DataFrame(content)
            for name, content in files
            if name.endswith(".csv")
        }

    @cached_property
    def figures(self) -> dict[str, Image]:
        """Images of Pillow, such as `figures["importance"]`. They are drawn when first asked
        for."""
        from PIL import Image

        drawn = self._publication.figures.items()
        return {Path(name).stem: Image.open(io.BytesIO(png)) for name, png in drawn}

    @cached_property
    def held_out(self) -> pd.DataFrame:
        """Each row's prediction by a fit that has not seen it. `row` counts the table's rows from
        1."""
        if not self._workspace.predictions:
            raise UserError(f"There are no predictions: {SKIPPED}")
        return pd.concat(map(as_data_frame, self._workspace.predictions.each()), ignore_index=True)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write `reports/` and `data/held_out/` under `folder`, as `logitlab run --out` does."""
        with results_in(Path(folder)) as made:
            write_run(self._workspace, made)

    @property
    def _publication(self) -> Publication:
        return self._workspace.load(Publication)

    @cached_property
    def _files(self) -> Files:
        records = (
            record for record in self._workspace.records.values() if record is not self._publication
        )
        return {name: content for record in records for name, content in record.files().items()}


def run(
    table: AnyTable = None, target: str | None = None, settings: Mapping[str, Any] | None = None
) -> Analysis:
    """Model a table, as `logitlab run` does, without writing a file.

    `table` is a DataFrame or the path of a file; without one, the example data set is used.
    `target` is the column to predict. `settings` has keys of `params.yaml`, dotted or by section.
    A mistake in any of them raises `logitlab.UserError`, which is a `ValueError`.

    >>> analysis = logitlab.run(frame, "Churn", settings={"train.lambda": 10})
    >>> analysis.metrics["train"]["cv"]["roc_auc"]
    >>> analysis.tables["importance"]
    >>> analysis.model.predict(new_rows)
    >>> analysis.save("results")
    """
    return Analysis(work(table, target, settings or {}))


def work(
    table: AnyTable, target: str | None, given: Mapping[str, Any], until: str = "report"
) -> Workspace:
    """The stages up to one, in memory."""
    settings = _settings(table, target, given)
    if settings.engine.kind != "local":
        raise UserError(
            "Dask's workers read the prepared table from disk, and logitlab.run writes no file. "
            "Use the command: logitlab run TABLE engine.kind=dask"
        )
    workspace = Workspace(most_cells=settings.engine.max_cells)
    if isinstance(table, pd.DataFrame):
        refuse_settings(settings.data, NAME, "sheet", "encoding", "separator", "header")
        workspace.given = from_frame(table)
    # Blocks of rows have their own threads. BLAS's would spin against them.
    with threadpool_limits(1):
        for stage in list(STAGES)[: list(STAGES).index(until) + 1]:
            stage_module(stage).run(settings, workspace)
    workspace.given = None
    return workspace


def _settings(table: AnyTable, target: str | None, given: Mapping[str, Any]) -> Settings:
    whole = {key: value for key, value in given.items() if key in keys()}
    sections = flattened({key: value for key, value in given.items() if key not in whole})
    changes = {known(key): value for key, value in (sections | whole).items()}
    named: dict[str, Any] = {} if target is None else {"data.target": target}
    if isinstance(table, str | os.PathLike):
        named |= {"dataset": "custom", "data.path": os.fspath(table)}
    elif isinstance(table, pd.DataFrame):
        named |= {"dataset": "custom", "data.path": None}
    elif table is not None:
        raise TypeError(f"table must be a DataFrame or a path, not {type(table).__name__}.")
    if clashes := [key for key in named if changes.get(key, named[key]) != named[key]]:
        raise UserError(
            f"settings has {clashes[0]}, which the table and the target already decide."
        )
    return Project.packaged().settings_of_run(changes | named)
