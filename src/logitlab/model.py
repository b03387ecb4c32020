"""The shipped model: `model.json`, and predictions from it. docs/model-file.md has the format."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np
import pandas as pd
from msgspec import Meta, field

from logitlab.arrays import Floats, Ints
from logitlab.blocks import Threads
from logitlab.errors import UserError
from logitlab.evaluation.prepared import Prepared
from logitlab.evaluation.scores import brief, predicted
from logitlab.evaluation.study import Candidate
from logitlab.features import splines
from logitlab.features.encoding import Record
from logitlab.features.mapping import Mapping
from logitlab.logistic.loss import probabilities
from logitlab.settings import Data, Split
from logitlab.tables.columns import Column
from logitlab.tables.formats import from_frame
from logitlab.tables.rereading import FileLayout
from logitlab.tables.roles import Roles
from logitlab.tables.table import Frame, Table

FORMAT_VERSION = 1
REASONS = 3


class Training(Record, frozen=True):
    """What `logitlab diff` needs to tell which rows the model has never seen. None is a row."""

    rows: int
    class_rows: dict[str, int]
    names: list[str]
    header: bool
    roles: Roles
    split: Split
    seed: int
    digests: dict[str, str]
    fold_log_loss: list[float]
    cv: dict[str, float | None]
    test: dict[str, float | None]


@dataclass(frozen=True)
class Predictions:
    raw: Floats  # (outputs, rows)
    unfamiliar: Ints  # (columns,)
    reasons: Ints | None  # (REASONS, rows): columns
    contributions: Floats | None


class Model(Record, frozen=True):
    """A fitted model, with its mapping.

    >>> Model.load("reports/model.json").predict(frame)
    """

    format_version: int
    kind: str
    target: str
    classes: Annotated[list[str], Meta(min_length=2)]
    threshold: Annotated[float, Meta(ge=0, le=1)]
    lam: float = field(name="lambda")
    l1_ratio: float
    intercept: list[float]
    coefficients: dict[str, list[float]]
    missing: tuple[str, ...]
    mapping: Mapping
    training: Training

    def __post_init__(self) -> None:
        outputs = 1 if len(self.classes) == 2 else len(self.classes)
        if not self.coefficients or sorted(self.coefficients) != sorted(self.mapping.names):
            raise ValueError("the coefficients are not those of the terms")
        if any(len(each) != outputs for each in (self.intercept, *self.coefficients.values())):
            raise ValueError("the coefficients do not fit the classes")
        inputs = self.mapping.inputs
        for term in self.mapping.terms:
            if max(term.inputs) >= len(inputs):
                raise ValueError(f"the term {term.name!r} has no such input")
            number = inputs[term.inputs[0]].number
            if term.spline is not None and term.spline >= splines.size(
                number.knots if number else ()
            ):
                raise ValueError(f"the term {term.name!r} has no such spline")

    @property
    def columns(self) -> list[Column]:
        return [each.column for each in self.mapping.encodings]

    @property
    def layout(self) -> FileLayout:
        return FileLayout(self.training.header, self.training.names, self.target, self.classes)

    @staticmethod
    def of(
        kind: str,
        fitted: Candidate,
        l1_ratio: float,
        mapping: Mapping,
        prepared: Prepared,
        missing: tuple[str, ...],
    ) -> "Model":
        """Without the terms whose coefficients are 0, or the columns that only those need."""
        schema, theta = prepared.schema, fitted.theta[0]
        assert schema.roles.target
        used = theta[:, 1:].any(axis=0).nonzero()[0].tolist() or [0]
        return Model(
            format_version=FORMAT_VERSION,
            kind=kind,
            target=schema.roles.target.name,
            classes=prepared.classes,
            threshold=float(fitted.thresholds[0]),
            lam=fitted.lam,
            l1_ratio=l1_ratio,
            intercept=(theta[:, 0] - theta[:, 1:] @ mapping.means).tolist(),
            coefficients={mapping.names[at]: theta[:, 1 + at].tolist() for at in used},
            missing=missing,
            mapping=mapping.only(used),
            training=Training(
                rows=prepared.rows,
                class_rows=dict(
                    zip(prepared.classes, prepared.counts.sum(axis=0).tolist(), strict=True)
                ),
                names=schema.names,
                header=schema.header,
                roles=schema.roles,
                split=prepared.split,
                seed=prepared.seed,
                digests=prepared.digests,
                fold_log_loss=[fold.log_loss for fold in fitted.folds],
                cv=brief(fitted.cv),
                test=brief(fitted.test),
            ),
        )

    @staticmethod
    def load(path: str | Path) -> "Model":
        try:
            content = Path(path).read_bytes()
        except (FileNotFoundError, IsADirectoryError):
            raise UserError(f"There is no model file {path}.") from None
        return Model.parse(content, str(path))

    @staticmethod
    def parse(content: bytes, name: str) -> "Model":
        try:
            fields = msgspec.json.decode(content, type=dict)
            version = fields.get("format_version")
            if isinstance(version, int) and version > FORMAT_VERSION:
                raise UserError(
                    f"{name} has format version {version}, and this logitlab reads up to "
                    f"{FORMAT_VERSION}. Upgrade logitlab."
                )
            if fields.keys() == {"format_version", "skipped"}:
                raise UserError(f"{name} holds no model: {fields['skipped']}")
            return msgspec.convert(fields, Model)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise UserError(f"{name} is damaged, or is not a logitlab model: {error}.") from None

    def save(self, path: str | Path) -> None:
        Path(path).write_bytes(msgspec.json.format(msgspec.json.encode(self), indent=1) + b"\n")

    def predict(self, frame: pd.DataFrame, explain: bool = False) -> pd.DataFrame:
        """`prediction` and `probability_<class>` for each row, with the frame's own index.

        Columns are found by name. `explain` adds each row's largest contributions to its log odds.
        """
        if not isinstance(frame, pd.DataFrame):
            raise TypeError(f"predict takes a pandas DataFrame, not {type(frame).__name__}.")
        if not len(frame):
            return pd.DataFrame(
                columns=["prediction", *(f"probability_{name}" for name in self.classes)]
            )
        table = Table.of(from_frame(frame), Data(missing=self.missing), Threads())
        (cells,) = table.grid.cells(Threads()).each()
        found = self.run(table.reader(table.as_before(self.columns))(cells), explain)
        for note in self.notes(found.unfamiliar):
            hint = " pandas reads NA and None as missing, unless keep_default_na=False."
            warnings.warn(note + (hint if "unseen" in note else ""), stacklevel=2)
        result = self.frame(found).set_axis(frame.index)
        labels = dict(zip(self.classes, _typed(self.classes), strict=True))
        return result.assign(prediction=result["prediction"].astype(str).map(labels))

    def run(self, whole: Frame, explain: bool = False) -> Predictions:
        """For typed columns, which are mapped to terms a run of rows at a time."""
        mapping = self.mapping
        weights = np.array([self.coefficients[name] for name in mapping.names])
        raws, reasons, contributions = [], [], []
        for run in mapping.runs(len(next(iter(whole.values())))):
            terms = mapping.expand(
                mapping.encode({name: each[run] for name, each in whole.items()})
            )
            raws.append(raw := weights.T @ terms + np.array(self.intercept)[:, None])
            if explain:
                toward = weights if len(raw) == 1 else weights[:, raw.argmax(axis=0)]
                shares = mapping.by_column((terms - mapping.means[:, None]) * toward)
                reasons.append(np.argsort(-np.abs(shares), axis=0, kind="stable")[:REASONS])
                contributions.append(np.take_along_axis(shares, reasons[-1], axis=0))
        unfamiliar = np.array(
            [each.unfamiliar(whole[each.column.name]) for each in mapping.encodings]
        )
        explained = (np.hstack(reasons), np.hstack(contributions)) if explain else (None, None)
        return Predictions(np.hstack(raws), unfamiliar, *explained)

    def frame(self, run: Predictions) -> pd.DataFrame:
        labels = pd.Categorical.from_codes(
            predicted(run.raw, self.threshold), pd.Index(self.classes)
        )
        columns: dict[str, object] = {"prediction": labels}
        for name, probability in zip(self.classes, probabilities(run.raw), strict=True):
            columns[f"probability_{name}"] = probability
        if run.reasons is not None and run.contributions is not None:
            for rank, (reason, size) in enumerate(
                zip(run.reasons, run.contributions, strict=True), 1
            ):
                columns[f"reason_{rank}"] = np.array(self.mapping.columns, object)[reason]
                columns[f"contribution_{rank}"] = size
        return pd.DataFrame(columns)

    def notes(self, unfamiliar: Ints) -> list[str]:
        """What to tell the user about values that the model has no term of their own for."""
        notes = []
        for each, count in zip(self.mapping.encodings, unfamiliar, strict=True):
            what = (
                "unseen" + (" or rare" if each.pooled else "")
                if each.column.kind == "category"
                else "missing"
            )
            if count:
                notes.append(f"{each.column.name!r}: {count:,} {what} value{'s' * int(count > 1)}.")
        return notes


def _typed(classes: list[str]) -> list[object]:
    """Labels as pandas would have read them."""
    if {name.lower() for name in classes} == {"true", "false"}:
        return [name.lower() == "true" for name in classes]
    try:
        numbers = pd.to_numeric(pd.Series(classes)).tolist()
    except ValueError:
        return list(classes)
    return list(
        numbers
        if all(name in (str(n), f"{n:g}") for name, n in zip(classes, numbers, strict=True))
        else classes
    )
