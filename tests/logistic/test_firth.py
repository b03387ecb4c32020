import numpy as np
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import expit
from scipy.stats import chi2
from support import synthetic

from logitlab.logistic.design import Design
from logitlab.logistic.firth import firth


def estimates(X, y):
    design = Design.from_arrays(X, y)
    return firth(design, design.uncentred(np.eye(1 + X.shape[1])).T, 99)


def test_a_two_by_two_table_gets_a_half_in_each_cell():
    x, y = np.repeat([0, 0, 1], [7, 3, 6]), np.repeat([0, 1, 1], [7, 3, 6])
    expected = [np.log(3.5 / 7.5), np.log(6.5 / 0.5) - np.log(3.5 / 7.5)]
    assert_allclose(estimates(x[:, None] * 1.0, y).value, expected, atol=1e-6)


def test_intervals_and_p_values_follow_the_penalised_profile():
    X, _ = synthetic(40, 2)
    y, ones = (X[:, 0] > 0.2).astype(int), np.c_[np.ones(40), X]

    def deviance(theta):
        z = ones @ theta
        information = ones.T * (expit(z) * expit(-z)) @ ones
        return 2 * np.logaddexp(0, (1 - 2 * y) * z).sum() - np.linalg.slogdet(information)[1]

    ours = estimates(X, y)
    least = minimize(deviance, np.zeros(3), method="Nelder-Mead", tol=1e-10)
    assert_allclose(ours.value, least.x, atol=1e-5)
    assert ours.profiled.all()

    def profile(term, value):
        start = np.delete(ours.value, term)
        starts = [start * [a, b] for a in (-4, 1, 4) for b in (-4, 1, 4)]  # it has several minima
        with np.errstate(all="ignore"):
            ends = [
                minimize(lambda rest: deviance(np.insert(rest, term, value)), start)
                for start in starts
            ]
        return min(end.fun for end in ends) - least.fun

    for term in range(3):
        assert_allclose(
            [profile(term, end[term]) for end in (ours.low, ours.high)],
            chi2.ppf(0.95, 1),
            atol=1e-4,
        )
        assert_allclose(ours.p_value[term], chi2.sf(profile(term, 0.0), 1), rtol=1e-3)
