import numpy as np
import pytest
from scipy.stats import chi2_contingency

from logitlab.scoring.drift import Drift, independent_rows


def drift_of(before, after):
    return Drift.of(np.array(before), np.array(after), (sum(before), sum(after)))


def test_the_index_and_its_test_are_the_textbooks():
    before, after = [250, 250, 250, 250], [285, 280, 220, 215]
    old, new = np.array([before, after]) / 1000
    drift = drift_of(before, after)
    assert drift.psi == pytest.approx(((new - old) * np.log(new / old)).sum())
    g_test = chi2_contingency([before, after], lambda_="log-likelihood")
    assert drift.p_value == pytest.approx(2 * g_test.pvalue, rel=0.02)  # one of two tests


@pytest.mark.parametrize("sizes", [(30, 5000), (5000, 8), (200, 200), (50_000, 40)])
def test_chance_stays_within_the_p_value(sizes):
    random, shares = np.random.default_rng(0), [0.5, 0.3, 0.1, 0.05, 0.03, 0.019, 0.001]
    drifts = [drift_of(*(random.multinomial(size, shares) for size in sizes)) for _ in range(1000)]
    assert np.mean([drift.p_value < 0.02 for drift in drifts]) <= 0.02


def test_one_odd_row_hides_no_gross_change():
    assert drift_of([5000] * 10 + [0], [0] * 9 + [19, 1]).p_value < 1e-10


def test_groups_and_uneven_weights_are_worth_fewer_rows():
    assert independent_rows(100, 400, 0, counts_cases=True) == 100
    assert independent_rows(100, 400, 0, counts_cases=False) == 25
    assert independent_rows(100, 100, 7, counts_cases=True) == 7
