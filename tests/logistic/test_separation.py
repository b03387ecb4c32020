import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import linprog
from support import synthetic

from logitlab.logistic.design import Design
from logitlab.logistic.objective import Objective
from logitlab.logistic.separation import fit_unpenalised, separating_terms


def by_linear_programme(X, y):
    classes, ones = np.eye(y.max() + 1), np.c_[np.ones(len(y)), X]
    leads = np.array(
        [
            np.kron(classes[label] - classes[other], row)
            for row, label in zip(ones, y, strict=True)
            for other in range(len(classes))
            if other != label
        ]
    )
    if linprog(0 * leads[0], -leads, -np.ones(len(leads)), bounds=(None, None)).status == 0:
        return "complete"
    most = linprog(-leads.sum(axis=0), -leads, np.zeros(len(leads)), bounds=(-1, 1))
    return "quasi-complete" if -most.fun > 1e-7 else "none"


@settings(max_examples=300)
@given(
    st.integers(0, 10**6),
    st.integers(8, 50),
    st.integers(1, 5),
    st.sampled_from([2, 3]),
    st.booleans(),
)
def test_the_verdict_is_that_of_a_linear_programme(seed, rows, terms, classes, coarse):
    X, y = synthetic(rows, terms, classes, seed, strength=3)
    X = X.round() if coarse else X
    units = 10.0 ** np.random.default_rng(seed).integers(-4, 5, terms)
    result = fit_unpenalised(Objective.of(Design.from_arrays(X * units, y), 0.0))
    assert result.kinds == [by_linear_programme(X, y)]
    assert np.isfinite(result.solution.theta).all()


@pytest.mark.parametrize("kind", ["complete", "quasi-complete"])
def test_only_the_guilty_columns_are_named(kind):
    X, y = synthetic(300, 8)
    if kind == "complete":
        y = (X[:, 2] + X[:, 5] > 0).astype(int)
    else:
        X[:, 2] = X[:, 5] + (y == 1) * (np.arange(300) < 40)
    objective = Objective.of(Design.from_arrays(X, y), 0.0)
    result = fit_unpenalised(objective)
    assert result.kinds == [kind]
    assert set(separating_terms(objective, result, np.arange(8))) == {2, 5}


@pytest.mark.parametrize("strength", [1, 1000])
def test_units_and_twins_change_no_prediction(strength):
    X, y = synthetic(100, 3, strength=strength)
    X = np.c_[X, X[:, 0] + X[:, 1]]

    def raw(terms):
        design = Design.from_arrays(terms, y)
        theta = design.uncentred(fit_unpenalised(Objective.of(design, 0.0)).solution.theta)[0, 0]
        return theta[0] + terms @ theta[1:]

    assert_allclose(raw(X * [1e-9, 1, 1e9, 3] + [0, 1e6, 0, 0]), raw(X), rtol=1e-5, atol=1e-5)
