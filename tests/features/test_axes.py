import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.interpolate import RegularGridInterpolator

from logitlab.features.axes import Axis, looked_up

DOSE = Axis("dose", knots=(0.0, 1.0, 4.0, 10.0), fill=1.0)


def test_a_table_is_linear_between_knots_level_beyond_them_and_has_a_slot_for_gaps():
    table, doses = np.array([3.0, -1.0, 2.0, 5.0, 7.0]), np.r_[np.linspace(-5, 15, 81), np.nan]
    expected = np.nan_to_num(np.interp(doses, DOSE.knots, table[:-1]), nan=7.0)
    assert_allclose(looked_up(table, [DOSE.locate(doses)]), expected, atol=1e-12)


def test_a_pair_is_bilinear():
    random, hours = np.random.default_rng(0), Axis("hours", knots=(-1.0, 0.0, 2.0))
    table, points = random.normal(size=(5, 4)), random.uniform([0, -1], [10, 2], (50, 2))
    expected = RegularGridInterpolator((DOSE.knots, hours.knots), table[:-1, :-1])(points)
    places = [DOSE.locate(points[:, 0]), hours.locate(points[:, 1])]
    assert_allclose(looked_up(table, places), expected)


def test_waves_with_a_constant_are_an_orthonormal_basis():
    waves = np.vstack([np.ones(4), DOSE.table(["wave1", "wave2", "wave3"])[:, :-1]])
    assert_allclose(waves @ waves.T / 4, np.eye(4), atol=1e-12)


def test_steps_go_one_way_and_take_a_gap_for_the_usual_value():
    assert DOSE.table(["rise1", "fall2"]).tolist() == [[0, 1, 1, 1, 1], [1, 1, 0, 0, 1]]


def test_parts_of_a_date_match_the_calendar():
    times = pd.Series(pd.date_range("1965-03-01", periods=200, freq="2851h"))
    frame = {"at": (times - pd.Timestamp(0)).dt.total_seconds().to_numpy()}
    assert_allclose(Axis("at", "weekday").values(frame), times.dt.day_of_week + 1)
    assert_allclose(Axis("at", "hour").values(frame), times.dt.hour)
    years = times.dt.year + times.dt.day_of_year / 365.25
    assert_allclose(Axis("at", "year").values(frame), years, atol=0.01)


@pytest.mark.parametrize("knots", [(1.0,), (1.0, 1.0), (2.0, 1.0)])
def test_knots_that_do_not_rise_are_refused(knots):
    with pytest.raises(ValueError, match="do not rise"):
        Axis("dose", knots=knots)
