from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.preprocessing import PolynomialFeatures
from support import shared, synthetic

from logitlab.evaluation.splits import Folds
from logitlab.evaluation.study import Study
from logitlab.evaluation.training import train
from logitlab.logistic import objective as objective_module
from logitlab.logistic.design import Design
from logitlab.logistic.objective import Objective
from logitlab.logistic.path import fit, lambda_grid, path


def study_of(X, y):
    return Study(Design.from_arrays(X, y, part=np.arange(len(y)) % 3), Folds.of(3))


def microchips():
    rows = np.loadtxt(shared("ex2data2.txt"), delimiter=",")
    return study_of(
        PolynomialFeatures(6, include_bias=False).fit_transform(rows[:, :2]), rows[:, 2].astype(int)
    )


@pytest.mark.parametrize(
    ("lam", "cost", "right"),
    [(0, 0.219290401394, 105), (1, 0.529002729713, 98), (100, 0.686483833873, 72)],
)
def test_microchips_reaches_the_known_minimum(lam, cost, right):
    study = microchips()
    trained = train(study, lam)
    assert trained.objective == pytest.approx(cost, abs=1e-11)
    assert not trained.guarded
    assert study.assess(lam, trained.solution.theta).candidate.train.accuracy == right / 118


@given(
    st.integers(0, 999),
    st.sampled_from([(80, 5), (25, 70)]),
    st.sampled_from([2, 3]),
    st.sampled_from([0, 0.5, 1]),
    st.floats(-2, 2),
)
def test_the_optimality_conditions_hold(seed, shape, classes, l1_ratio, log_lam):
    X, y = synthetic(*shape, classes, seed)
    X = np.c_[X, X[:, 0], np.ones(len(X))]
    objective = Objective.of(Design.from_arrays(X, y), 10**log_lam, l1_ratio)
    solution = fit(objective)
    gradient, l1, theta = objective.evaluate(solution.theta)[1], objective.l1, solution.theta
    miss = np.where(theta == 0, np.abs(gradient) - l1, np.abs(gradient + l1 * np.sign(theta)))
    assert solution.converged.all()
    assert miss.max() < 1e-8


@pytest.mark.parametrize("l1_ratio", [0, 1])
@pytest.mark.parametrize("shape", [(3000, 12), (40, 150)])
def test_each_fit_on_a_path_is_its_folds_own_minimum(shape, l1_ratio):
    X, y = synthetic(*shape)
    objective = replace(study_of(X, y), l1_ratio=l1_ratio).objective(1.0)
    rows = np.arange(len(y)) % 3 != 1
    alone = Objective.of(Design.from_arrays(X[rows], y[rows]), 1.0, l1_ratio)
    lambdas = lambda_grid(objective, 25)
    for lam, solution in zip(lambdas, path(objective, lambdas.tolist()), strict=True):
        least = alone.at(lam).evaluate(fit(alone.at(lam)).theta)[0][0]
        assert objective.at(lam).evaluate(solution.theta)[0][2] == pytest.approx(least, abs=1e-9)


def test_many_classes_converge_on_a_block_diagonal_hessian(monkeypatch):
    objective = Objective.of(Design.from_arrays(*synthetic(300, 8, 5)), 1.0)
    expected = fit(objective).theta
    monkeypatch.setattr(objective_module, "MOST_COUPLED", 0)
    assert_allclose(fit(objective).theta, expected, atol=1e-7)


@pytest.mark.parametrize("solver", ["newton-cg", "tnc", "gradient-descent", "sklearn"])
@pytest.mark.parametrize("classes", [2, 3])
def test_solvers_agree(solver, classes):
    study = replace(study_of(*synthetic(200, 4, classes)), balanced=True)
    other = train(study, 2.0, solver, 5000)
    assert other.solution.converged.all()
    assert_allclose(other.solution.theta, train(study, 2.0).solution.theta, atol=1e-4)


@pytest.mark.parametrize("solver", ["tnc", "gradient-descent", "sklearn"])
def test_a_solver_that_stops_short_says_so(solver):
    trained = train(microchips(), 0.0, solver, 100)
    assert not trained.solution.converged[0]
    assert trained.objective > trained.minimum + 1e-3
