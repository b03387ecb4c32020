from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import PolynomialFeatures
from support import shared, synthetic

from logitlab.blocks import Blocks
from logitlab.dataset.splits import Folds
from logitlab.fitting.study import Study
from logitlab.fitting.training import train
from logitlab.logistic import design as design_module
from logitlab.logistic.design import Design, DesignRows, centred
from logitlab.logistic.objective import Objective
from logitlab.logistic.path import fit, lambda_grid, lambda_range, path


def study_of(X, y):
    return Study(Design.from_arrays(X, y, segment=np.arange(len(y)) % 3), Folds.of(3))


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
    assert not trained.stands_in
    assert study.judge(lam, trained.solution.theta).train.accuracy == right / 118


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
    lambdas = lambda_grid(lambda_range(objective), 25)
    for lam, solution in zip(lambdas, path(objective, lambdas.tolist()), strict=True):
        least = alone.at(lam).evaluate(fit(alone.at(lam)).theta)[0][0]
        assert objective.at(lam).evaluate(solution.theta)[0][2] == pytest.approx(least, abs=1e-9)


@pytest.mark.parametrize(("shape", "classes"), [((1500, 200), 2), ((1500, 20), 10), ((30, 90), 2)])
def test_each_fit_has_its_own_terms_and_penalties(shape, classes):
    X, y = synthetic(*shape, classes)
    random = np.random.default_rng(0)
    penalties = 10 ** random.uniform(-1, 2, (4, shape[1]))
    penalties[random.random(penalties.shape) < 0.2] = np.inf
    study = replace(study_of(X, y), learned=penalties)
    theta = study.design.uncentred(train(study, 2.0).solution.theta)
    for at, rows in ((0, slice(None)), (2, np.arange(len(y)) % 3 != 1)):
        root = np.sqrt(penalties[at])
        peer = LogisticRegression(alpha=2, solver="newton-cholesky", tol=1e-12)
        assert_allclose(theta[at, :, 1:], peer.fit(X[rows] / root, y[rows]).coef_ / root, atol=1e-7)


def test_folds_that_share_a_hessian_converge_on_terms_of_any_size():
    X, y = synthetic(1500, 200)
    X[:, 0] *= 1e25
    objective = study_of(X, y).objective(1.0)
    assert_allclose(
        fit(objective).theta[1:2, :, 2:], fit(objective.fits([1])).theta[..., 2:], atol=1e-7
    )


@given(st.integers(0, 999))
def test_bounded_coefficients_reach_the_constrained_minimum(seed):
    objective = Objective.of(Design.from_arrays(*synthetic(80, 5, seed=seed)), 0.5)

    def smooth(flat):
        value, gradient = objective.evaluate(flat[None, None])
        return value[0], gradient.ravel()

    bounded = np.array([False, True, True, True, False, False])
    bounds = [(0 if is_bounded else None, None) for is_bounded in bounded]
    peer = minimize(smooth, np.zeros(6), jac=True, bounds=bounds, tol=1e-15)
    assert_allclose(fit(replace(objective, bounded=bounded)).theta[0, 0], peer.x, atol=1e-5)


@pytest.mark.parametrize("classes", [2, 3])
def test_levels_kept_as_codes_fit_like_their_dummies(classes):
    X, y = synthetic(600, 2, classes)
    level = np.random.default_rng(0).integers(40, size=600)
    rows = DesignRows(centred(X.T, np.zeros(2)), y, np.ones(600), 0 * y, codes=(3 + level,))
    design = replace(Design.of(Blocks.of([rows]), np.zeros(42), 1, classes), levels=40)
    peer = LogisticRegression(solver="newton-cholesky", tol=1e-12).fit(
        np.c_[X, np.eye(40)[level]], y
    )
    assert_allclose(fit(Objective.of(design, 1.0)).theta[0, :, 1:], peer.coef_, atol=1e-6)


def test_a_path_over_rows_that_are_not_held_is_the_same():
    objective = study_of(*synthetic(900, 5)).objective(1.0)
    streamed = replace(objective, design=replace(objective.design, held=False))
    lambdas = np.geomspace(1e3, 0.1, 12).tolist()
    for ours, held in zip(path(streamed, lambdas), path(objective, lambdas), strict=True):
        assert_allclose(ours.theta, held.theta, atol=1e-4)


def test_many_classes_converge_on_a_block_diagonal_hessian(monkeypatch):
    objective = Objective.of(Design.from_arrays(*synthetic(300, 8, 5)), 1.0)
    expected = fit(objective).theta
    monkeypatch.setattr(design_module, "MOST_COUPLED", 0)
    assert_allclose(fit(objective).theta, expected, atol=1e-7)


@pytest.mark.parametrize("solver", ["newton-cg", "tnc", "gradient-descent", "sklearn"])
@pytest.mark.parametrize("classes", [2, 3])
def test_solvers_agree(solver, classes):
    study = study_of(*synthetic(200, 4, classes))
    other = train(study, 2.0, solver, 5000)
    assert other.solution.converged.all()
    assert_allclose(other.solution.theta, train(study, 2.0).solution.theta, atol=1e-4)


@pytest.mark.parametrize("solver", ["tnc", "gradient-descent", "sklearn"])
def test_a_solver_that_stops_short_says_so(solver):
    trained = train(microchips(), 0.0, solver, 100)
    assert not trained.solution.converged[0]
    assert trained.objective > trained.minimum + 1e-3
