import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import expit, log_softmax
from support import shared, synthetic

from logitlab.logistic import loss
from logitlab.logistic.design import Design
from logitlab.logistic.objective import Objective


@given(st.floats(-1e300, 1e300))
def test_sigmoid_and_loss_are_stable(z):
    assert_allclose(loss.sigmoid(np.array([z])), expit(z), rtol=1e-14, atol=1e-300)
    losses, slope = loss.loss_and_slope(np.array([[z, z]]), np.array([0, 1]))
    assert_allclose(losses, np.logaddexp(0, [z, -z]), rtol=1e-14, atol=1e-300)
    assert_allclose(slope[0], [expit(z), -expit(-z)], rtol=1e-14, atol=1e-300)


def test_multinomial_loss_is_stable():
    raw, label = np.array([[1e4, 0], [-1e4, 1], [0, 2.0]]), np.array([1, 2])
    assert_allclose(
        loss.loss_and_slope(raw.copy(), label)[0], -log_softmax(raw, axis=0)[label, [0, 1]]
    )


@given(st.integers(0, 999), st.sampled_from([2, 4]), st.floats(0, 50))
def test_derivatives_match_finite_differences(seed, classes, lam):
    random = np.random.default_rng(seed)
    objective = Objective.of(
        Design.from_arrays(*synthetic(40, 3, classes, seed), random.random(40)), lam
    )
    theta, way = random.normal(size=(2, *objective.null_model().shape))
    (above, up), (below, down) = (objective.evaluate(theta + step * way) for step in (1e-5, -1e-5))
    assert_allclose((objective.evaluate(theta)[1] * way).sum(), (above - below) / 2e-5, atol=1e-7)
    bend = objective.hessians(theta)[0, 0] @ way.ravel() + (objective.l2 * way).ravel()
    assert_allclose(bend, (up - down).ravel() / 2e-5, atol=1e-7)


def test_admissions_at_zero_matches_the_course():
    rows = np.loadtxt(shared("ex2data1.txt"), delimiter=",")
    design = Design.from_arrays(rows[:, :2], rows[:, 2].astype(int))
    value, gradient = Objective.of(design, 0.0).evaluate(np.zeros((1, 1, 3)))
    uncentred = gradient[0, 0] + gradient[0, 0, 0] * np.r_[0, design.center]
    assert value[0] == pytest.approx(0.693, abs=5e-4)
    assert_allclose(uncentred, [-0.1, -12.0092, -11.2628], atol=5e-5)
