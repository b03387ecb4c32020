import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from support import synthetic

from logitlab.logistic.design import Design
from logitlab.logistic.firth import firth
from logitlab.logistic.inference import Estimates, Submodel, covariances, inverted
from logitlab.logistic.objective import Objective
from logitlab.logistic.path import fit
from logitlab.logistic.posterior import posterior


@pytest.mark.parametrize(("method", "rows", "trials"), [("wald", 200, 400), ("profile", 30, 200)])
def test_odds_ratio_intervals_cover(method, rows, trials):
    random, covered, slopes = np.random.default_rng(0), [], np.eye(3)[1:]
    for _ in range(trials):
        X = random.normal(size=(rows, 2))
        design = Design.from_arrays(X, (random.random(rows) < expit(X @ [2.0, 0.0])).astype(int))
        if method == "wald":
            model = Submodel(np.arange(3), fit(Objective.of(design, 0.0)).theta[0])
            ours = Estimates.wald(slopes, model.theta[0], *covariances(design, [model], "model"))
        else:
            ours = firth(design, slopes, 2)
        covered.append((ours.low <= [2, 0]) & (ours.high >= [2, 0]))
    print(method, share := np.mean(covered))
    assert 0.92 < share < 0.98


@pytest.mark.parametrize("shape", [(200, 6), (20, 60)])
def test_the_posterior_is_the_inverse_of_the_penalised_information(shape):
    X, y = synthetic(*shape)
    objective = Objective.of(Design.from_arrays(X, y), 3.0)
    theta, x = fit(objective).theta[0], np.c_[np.ones(len(y)), X - X.mean(axis=0)]
    p = expit(x @ theta[0])
    information = x.T * p * (1 - p) @ x
    inverse = np.linalg.inv(information + 3 * np.diag(np.arange(x.shape[1]) > 0))
    ours = posterior(objective, theta, [np.arange(1, 4), np.arange(4, x.shape[1])], "model")
    assert_allclose(ours.covariances[0][0], inverse[1:4, 1:4], atol=1e-5)
    assert ours.freedom == pytest.approx(np.trace(inverse @ information) - 1, abs=1e-3)


def test_a_matrix_that_is_singular_up_to_rounding_gives_positive_variances():
    random = np.random.default_rng(0)
    for _ in range(20):
        terms = random.normal(size=(150, 140))
        information = np.pad(terms @ terms.T, (0, 1))
        variances = np.diag(inverted(information))
        assert np.isfinite(variances).all() and variances.min() > 1e5
