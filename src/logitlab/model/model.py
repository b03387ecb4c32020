"""The shipped model. docs/model-file.md has its format."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np
from msgspec import Meta, field

from logitlab.arrays import Floats, Ints
from logitlab.dataset.batch import Batch
from logitlab.features.axes import Axis, Places
from logitlab.model.effect import Effect
from logitlab.model.provenance import Training
from logitlab.records import Record
from logitlab.scoring.scores import Scored, predicted
from logitlab.tables.column import Column
from logitlab.tables.words import Frame

if TYPE_CHECKING:
    import pandas as pd

    from logitlab.api.evaluation import Evaluated
    from logitlab.tables.rereading import Precedent

FORMAT_VERSION = 2
type Explain = bool | Literal["supporting"]


class Model(Record, frozen=True):
    """A fitted logistic model: log odds = `intercept` + the sum of its `effects`.

    >>> model = Model.load("reports/model.json")
    >>> model.predict(frame)
    >>> model.evaluate(later_rows).drifted
    >>> print(model.export("sql", dialect="postgres"))
    """

    format_version: Annotated[int, Meta(ge=FORMAT_VERSION)]
    kind: str
    target: str
    classes: Annotated[list[str], Meta(min_length=2)]
    threshold: Annotated[float, Meta(ge=0, le=1)]
    lam: float = field(name="lambda")
    l1_ratio: float
    intercept: list[float]
    columns: list[Column]
    effects: list[Effect]
    training: Training
    # With more than two classes: the one with the highest probability over its own is predicted.
    class_thresholds: list[Annotated[float, Meta(gt=0)]] = field(default_factory=list)

    def __post_init__(self) -> None:
        outputs = 1 if len(self.classes) == 2 else len(self.classes)
        if len(self.intercept) != outputs or len(self.class_thresholds) not in (0, outputs):
            raise ValueError("the intercept or the thresholds do not fit the classes")
        if len(set(self.classes)) < len(self.classes):
            raise ValueError("two classes have one name")
        for effect in self.effects:
            effect.check(outputs)
        self._check_columns()
        self.training.check(self.classes, self.columns)

    def _check_columns(self) -> None:
        is_category = {column.name: column.kind == "category" for column in self.columns}
        for effect in self.effects:
            for axis in effect.axes:
                if is_category.get(axis.column) != (not axis.knots):
                    raise ValueError(
                        f"{effect.name!r} needs a column {axis.column!r} of another kind"
                    )
        if idle := is_category.keys() - {
            axis.column for effect in self.effects for axis in effect.axes
        }:
            raise ValueError(f"no effect uses {min(idle)!r}")

    def __repr__(self) -> str:
        return (
            f"<Model of {self.target!r}: {len(self.effects)} effects of {len(self.columns)} "
            "columns>"
        )

    @staticmethod
    def load(path: str | Path) -> Model:
        """Open a `model.json` of this or any earlier release."""
        from logitlab.model import file

        return file.load(Path(path))

    def save(self, path: str | Path) -> None:
        """Write it as `model.json`."""
        from logitlab.model import file

        Path(path).write_bytes(file.encode(self))

    def predict(
        self,
        frame: pd.DataFrame | pd.Series[Any] | Mapping[str, Any] | Sequence[Mapping[str, Any]],
        explain: Explain = False,
    ) -> pd.DataFrame:
        """`prediction` and `probability_<class>` for each row, with the frame's own index.

        `frame` is a DataFrame, one row as a dict or a Series, or a list of dicts. Columns are found
        by name. `explain=True` adds each row's three largest reasons, such as `month=may`, with
        their log odds; `"supporting"` gives only reasons that count towards the predicted class.
        Unseen levels, and values far outside the training range, are counted in a warning.
        """
        from logitlab.model.predicting import predict_rows

        predictions, notes = predict_rows(self, frame, explain)
        for note in notes:
            warnings.warn(note, stacklevel=2)
        return predictions

    def evaluate(self, table: pd.DataFrame | str | Path, by: str | Sequence[str] = ()) -> Evaluated:
        """Its drift on new rows and, if they have labels, its scores: see `Evaluated`."""
        from logitlab.api.evaluation import evaluate

        return evaluate(self, table, by)

    def export(
        self,
        to: Literal["sql", "python"],
        dialect: str | None = None,
        table: str | None = None,
        keep: Sequence[str] = (),
    ) -> str:
        """The model as one SELECT from `table`, which passes the columns in `keep` through; or as
        a module that needs only Python's standard library."""
        from logitlab.export import exported

        return exported(self, to, dialect, table, keep)

    @property
    def precedent(self) -> Precedent:
        """For reading another table as the training file was read."""
        from logitlab.tables.rereading import Precedent

        columns = self.training.roles.beside(self.columns)
        return Precedent(columns, self.training.layout, self.target, self.classes)

    @cached_property
    def thresholds(self) -> Floats:
        """(outputs,)."""
        return np.array(self.class_thresholds or [self.threshold] * len(self.intercept))

    @cached_property
    def typical(self) -> Floats:
        return np.array(self.intercept)

    @cached_property
    def axes(self) -> dict[str, Axis]:
        """For each column, its own effect's axis, or else a pair's."""
        widest_last = sorted(self.effects, key=lambda effect: -len(effect.axes))
        return {axis.column: axis for effect in widest_last for axis in effect.axes}

    def contributions(self, frame: Frame) -> Iterator[Floats]:
        """Each effect's log odds (outputs, rows), for typed columns."""
        values: Callable[[Axis], Floats | Ints] = _once(lambda axis: axis.values(frame))
        places: Callable[[Axis], Places] = _once(lambda axis: axis.locate(values(axis)))
        return (effect.of(values, places) for effect in self.effects)

    def raw(self, frame: Frame, rows: int) -> Floats:
        """The linear predictions: (outputs, rows)."""
        raw = self.typical[:, None].repeat(rows, axis=1)
        for contribution in self.contributions(frame):
            raw += contribution
        return raw

    def score(self, batch: Batch) -> Scored:
        raw = self.raw(batch.frame, len(batch))
        return Scored(raw, predicted(raw, self.thresholds), batch.label, batch.weight, batch.group)


def _once(function: Callable[[Axis], Any]) -> Callable[[Axis], Any]:
    """Pairs share their axes. A line's own is not kept, so that a wide model needs no more room."""
    known: dict[Axis, Any] = {}

    def remembered(axis: Axis) -> Any:
        if not axis.shares:
            return function(axis)
        if axis not in known:
            known[axis] = function(axis)
        return known[axis]

    return remembered
