import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy.special import expit, logit
from statsmodels.stats.proportion import proportion_confint

from logitlab.scoring.calibration import calibration
from logitlab.scoring.ranking import Ranking


@pytest.mark.parametrize(
    ("stretch", "shift", "spread", "level"),
    [
        (1, 0, "right", "right"),
        (1.25, 0, "too extreme", "right"),
        (0.5, 1, "too timid", "too high"),
    ],
)
def test_the_slope_and_its_interval_are_statsmodels(stretch, shift, spread, level):
    random = np.random.default_rng(0)
    z = random.normal(size=5000)
    y, said = random.random(5000) < expit(z), stretch * z + shift
    ours = calibration(Ranking.of(said, y, np.ones(5000)))
    peer = sm.Logit(y, sm.add_constant(said)).fit(disp=0)
    slope = ours.slope
    assert_allclose([slope.value, slope.low, slope.high], [peer.params[1], *peer.conf_int()[1]])
    assert (ours.spread, ours.level) == (spread, level)
    assert ours.mean_predicted == pytest.approx(expit(said).mean())


def test_each_bin_has_wilsons_interval():
    rows, hits = np.array([40, 25, 10]), np.array([0, 12, 9])
    y = np.concatenate([np.arange(count) < hit for count, hit in zip(rows, hits, strict=True)])
    ours = calibration(Ranking.of(logit([0.05, 0.5, 0.9]).repeat(rows), y, np.ones(75)))
    assert_allclose([ours.predicted, ours.observed], [[0.05, 0.5, 0.9], hits / rows])
    assert_allclose(
        [ours.low, ours.high], proportion_confint(hits, rows, method="wilson"), atol=1e-12
    )


@pytest.mark.parametrize("said", [np.arange(10.0), np.zeros(10)])
def test_scores_that_separate_or_do_not_vary_have_no_slope(said):
    assert calibration(Ranking.of(said, np.arange(10) > 4, np.ones(10))).spread == "unknown"
