"""Whether each column, and each named pair, adds anything to all the others."""

import numpy as np
import scipy
from msgspec import Struct

from logitlab.arrays import Floats, Ints
from logitlab.features.mapping import Mapping
from logitlab.logistic.design import Design
from logitlab.logistic.inference import Collinearity, Errors, Submodel, covariances, inverted
from logitlab.logistic.objective import Objective, places_of
from logitlab.logistic.separation import guard_of, restated
from logitlab.logistic.submodels import rises_without

Names = tuple[str, ...]


class ColumnTest(Struct, frozen=True):
    """Of a column with its pairs, or of a named pair."""

    name: str
    statistic: float
    freedom: int
    p_value: float


def column_groups(mapping: Mapping, with_pairs: bool = False) -> dict[Names, Ints]:
    """The design's columns of each of the table's columns and pairs. `with_pairs`, a column's
    include those of its pairs."""
    groups: dict[Names, list[int]] = {}
    for at, basis in enumerate(mapping.owners.tolist(), 1):
        names = tuple(axis.column for axis in mapping.bases[basis].axes)
        sides = [(name,) for name in names] if with_pairs else []
        for key in dict.fromkeys([names, *sides]):
            groups.setdefault(key, []).append(at)
    return {names: np.array(columns) for names, columns in groups.items()}


def column_tests(
    design: Design, mapping: Mapping, theta: Floats, collinear: Collinearity, errors: Errors
) -> list[ColumnTest]:
    """For the unpenalised fit `theta`. What other columns say as well is no part of a column's
    test, so a column that follows from the others has none."""
    groups = column_groups(mapping, with_pairs=True)
    by_basis: dict[bytes, dict[Names, Ints]] = {}
    for names, columns in groups.items():
        kept = collinear.preferring_others(columns)
        if len(tested := (kept.cumsum() - 1)[columns[kept[columns]]]):
            by_basis.setdefault(kept.tobytes(), {})[names] = tested
    tests = {}
    for mask, tested_by_name in by_basis.items():
        kept, subsets = np.frombuffer(mask, bool), list(tested_by_name.values())
        smaller = design if kept.all() else design.only(kept[1:].nonzero()[0])
        same = theta if kept.all() else restated(theta, collinear.gram, kept)
        statistics = _statistics(smaller, same, subsets, errors)
        for names, subset, statistic in zip(tested_by_name, subsets, statistics, strict=True):
            freedom = len(subset) * (design.classes - 1)
            p_value = float(scipy.special.chdtrc(freedom, statistic))
            tests[names] = ColumnTest(" × ".join(names), statistic, freedom, p_value)
    return [tests[names] for names in groups if names in tests]


def _statistics(design: Design, theta: Floats, subsets: list[Ints], errors: Errors) -> list[float]:
    """Likelihood ratios; or Wald's, where rows are not independent cases."""
    if errors == "model":
        rises = rises_without(guard_of(Objective.of(design, 0.0)), theta, subsets)
        return [2 * float(rise) for rise in rises]
    model = Submodel(np.arange(theta.shape[1]), theta)
    (covariance,), values = covariances(design, [model], errors), model.against_first
    places = (places_of(subset, design.classes - 1, theta.shape[1]) for subset in subsets)
    return [float(values[at] @ inverted(covariance[at][:, at]) @ values[at]) for at in places]
