import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from logitlab.features.knots import Spread, round_span

SEEDS = st.integers(0, 2**32)


def spread_of(numbers):
    return Spread.of(np.asarray(numbers, float), np.ones(len(numbers)))


@given(SEEDS, st.integers(2, 3000))
def test_knots_rise_within_the_values_and_give_away_no_row(seed, rows):
    numbers = np.random.default_rng(seed).lognormal(0, 2, rows)
    knots = np.array(spread_of(numbers).knots())
    assert 2 <= len(knots) <= 32
    assert (np.diff([numbers.min(), *knots, numbers.max()]) > 0).all()
    assert not np.isin(knots, numbers).any()


@given(SEEDS)
def test_the_median_counts_weights_as_copies_and_skips_gaps(seed):
    random = np.random.default_rng(seed)
    numbers, counts = random.normal(size=30), random.integers(1, 4, 30)
    numbers[:5] = np.nan
    assert Spread.of(numbers, counts * 1.0).median == np.nanmedian(numbers.repeat(counts))


def test_a_column_of_few_values_has_a_knot_at_each():
    assert spread_of(np.arange(60).repeat(50)).knots() == tuple(range(60))


def test_a_value_that_most_rows_share_does_not_take_all_the_knots():
    knots = spread_of(np.r_[np.zeros(9000), np.linspace(1, 2, 1000)]).knots()
    assert knots[0] == 0
    assert len(knots) > 25


@pytest.mark.parametrize("wild", [999_999_999, -1e150])
def test_a_wild_value_leaves_the_other_knots_apart(wild):
    numbers = np.r_[np.random.default_rng(0).random(4000), [wild] * 40]
    knots = np.array(spread_of(numbers).knots())
    assert ((knots > 0) & (knots < 1)).sum() > 25


def test_knots_move_with_the_units():
    numbers = np.random.default_rng(0).normal(size=500)
    moved = spread_of(numbers * 1e-7 + 3e-5).knots()
    assert_allclose((np.array(moved) - 3e-5) * 1e7, spread_of(numbers).knots(), atol=1e-6)


def test_a_span_is_round_and_shows_neither_end():
    assert round_span(18.0, 90.0) == (17.0, 91.0)
    assert round_span(0.0137, 0.912) == (0.01, 0.92)
