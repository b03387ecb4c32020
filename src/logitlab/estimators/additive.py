"""The learned model as a scikit-learn estimator."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import Tags, check_array, check_consistent_length, column_or_1d
from sklearn.utils.validation import assert_all_finite, check_is_fitted, validate_data

from logitlab.analysis.single_fit import fit_once
from logitlab.arrays import Floats
from logitlab.errors import UserError
from logitlab.estimators.base import LogisticClassifier, check_penalty, one_blas_thread
from logitlab.settings.composing import resolve
from logitlab.tables.frames import from_frame, read_frame
from logitlab.tables.table import kept_apart
from logitlab.tables.words import tidy

# Log odds at which a probability is 0 to all purposes, and still has a logarithm.
NEVER = -500.0
Columns = Sequence[str | int] | str | int | None
# Each parameter, and the setting that it is.
SETTINGS = {
    "lam": "train.lambda",
    "splines": "features.splines",
    "pairs": "features.pairs",
    "rising": "features.rising",
    "falling": "features.falling",
    "keep": "select.keep",
    "categorical": "data.categorical",
    "missing": "data.missing",
    "max_levels": "features.max_levels",
    "weight_kind": "data.weight_kind",
}


class AdditiveLogit(LogisticClassifier):
    """Logistic regression that learns its lines, curves, levels and pairs, and their penalties.

    `X` is a DataFrame as it comes, with text, dates and gaps, or an array of numbers. Parameters
    give a column by its name or its position. The columns of an array are called x0, x1, ….

    Parameters
    ----------
    lam : float, default=1.0
        Multiplies all the learned penalties. 1 is about the best.
    splines : bool or list of columns, default=None
        The numbers that get a curve. None gives one where it helps.
    pairs : int or list of two columns each, default=None
        At most so many pairs, or exactly these. None finds them.
    rising, falling : list of columns, default=None
        Numbers whose effect may only go that way, whatever the other columns are.
    keep : list of columns, default=None
        Columns that stay in the model, however weak.
    categorical : list of columns, default=None
        Numbers that are codes, and have no order.
    missing : list, or dict of lists by column, default=None
        More marks for a missing value, such as -999.
    max_levels : int, default=None
        Of a category. None gives every level with five rows its own effect.
    weight_kind : {"counts", "survey"}, default=None
        A count equals so many copies of the row. A survey's weights only say how the rows weigh
        against each other. None tells them by their values.

    Attributes
    ----------
    model_ : logitlab.Model
        With the effects as tables. It saves, explains its predictions, and exports to SQL.
    left_out_ : dict
        The columns that could be no input, such as identifiers, each with the reason.
    classes_ : ndarray of shape (n_classes,)
    """

    def __init__(
        self,
        lam: float = 1.0,
        *,
        splines: bool | Columns = None,
        pairs: int | Sequence[Sequence[str | int]] | None = None,
        rising: Columns = None,
        falling: Columns = None,
        keep: Columns = None,
        categorical: Columns = None,
        missing: Any = None,
        max_levels: int | None = None,
        weight_kind: str | None = None,
    ) -> None:
        self.lam = lam
        self.splines = splines
        self.pairs = pairs
        self.rising = rising
        self.falling = falling
        self.keep = keep
        self.categorical = categorical
        self.missing = missing
        self.max_levels = max_levels
        self.weight_kind = weight_kind

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Rows of one of the `groups`, such as a patient's visits, count as less evidence than
        independent ones."""
        check_penalty([self.lam])
        table = self._as_table(X, y)
        labels = column_or_1d(y, warn=True)
        check_consistent_length(table, labels, groups)
        if pd.isna(labels).any():
            raise ValueError("Input y contains NaN. Leave out the rows that have no label.")
        assert_all_finite(labels, input_name="y")
        label, weight = self._labels_and_weights(labels, sample_weight)
        roles = {
            ("data.target", tidy(str(getattr(y, "name", None) or "y"))): label,
            ("data.weight", "sample_weight"): None if sample_weight is None else weight,
            ("split.group", "groups"): None
            if groups is None
            else pd.factorize(np.ravel(groups))[0],
        }
        given, added = self._overrides(), dict[str, Any]()
        if sample_weight is None:
            del given["data.weight_kind"]
        for (setting, wanted), values in roles.items():
            if values is not None:
                given[setting] = kept_apart([*self._names, *added, wanted])[-1]
                added[given[setting]] = values
        given["data.categorical"] = [*(given["data.categorical"] or ()), given["data.target"]]
        if not hasattr(X, "columns"):  # no name marks a column of an array as an identifier
            numbers = table.select_dtypes("number").columns
            given["data.numeric"] = numbers.difference(given["data.categorical"]).tolist()
        table = pd.concat([table, pd.DataFrame(added)], axis=1)
        try:
            with one_blas_thread():
                classes = list(map(str, self.classes_))
                self.model_, self.left_out_ = fit_once(
                    from_frame(table, "X"), resolve(given), classes
                )
        except UserError as error:
            raise UserError(_by_parameters(str(error))) from None
        return self

    def _as_table(self, X: Any, y: Any = "no_validation") -> pd.DataFrame:
        """A frame of its own, with the names that `fit` gave the columns. `fit` passes `y`."""
        is_fitting = not (isinstance(y, str) and y == "no_validation")
        if hasattr(X, "columns"):
            table = pd.DataFrame(X, columns=X.columns) if not isinstance(X, pd.DataFrame) else X
            if is_fitting and table.empty:
                raise ValueError(f"X has the shape {table.shape}, and needs rows and columns.")
        else:
            rows = np.array(X, object) if isinstance(X, list | tuple) else X
            cells = check_array(rows, dtype=None, ensure_all_finite=False, estimator=self)
            table = pd.DataFrame(cells).infer_objects().add_prefix("x")
        validate_data(self, X, y, reset=is_fitting, skip_check_array=True)
        if is_fitting:
            names = [tidy(str(name)) or f"x{at}" for at, name in enumerate(table.columns)]
            self._names = kept_apart(names)
        return table.set_axis(self._names, axis=1).reset_index(drop=True)

    def _overrides(self) -> dict[str, Any]:
        """The parameters as settings, with names in place of positions."""
        given = self.get_params(deep=False)
        for name in ("splines", "rising", "falling", "keep", "categorical"):
            if given[name] is not None and not isinstance(given[name], bool):
                given[name] = self._named(given[name], name)
        if np.iterable(self.pairs):
            given["pairs"] = [self._named(pair, "pairs") for pair in given["pairs"]]
        return {SETTINGS[name]: value for name, value in given.items()}

    def _named(self, columns: Any, parameter: str) -> list[str]:
        names = []
        for column in [columns] if isinstance(columns, str | Integral) else columns:
            if isinstance(column, Integral) and not 0 <= int(column) < len(self._names):
                raise ValueError(
                    f"{parameter} has the position {column}, and X has {len(self._names)} columns."
                )
            names.append(self._names[column] if isinstance(column, Integral) else str(column))
        return names

    def _raw(self, X: ArrayLike) -> Floats:
        check_is_fitted(self, "model_")
        table, model = self._as_table(X), self.model_
        raw = model.raw(read_frame(table, model.columns), len(table))
        if len(model.classes) == len(self.classes_):
            return raw
        # A class whose rows all had a weight of 0 is never predicted.
        scores = np.full((len(self.classes_), len(table)), NEVER)
        fitted = np.isin(list(map(str, self.classes_)), model.classes)
        scores[fitted] = raw if len(raw) > 1 else np.vstack([-raw, raw]) / 2
        return scores


def _by_parameters(message: str) -> str:
    """With the estimator's own words for the settings."""
    for parameter, setting in SETTINGS.items():
        message = message.replace(setting, parameter)
    return message
