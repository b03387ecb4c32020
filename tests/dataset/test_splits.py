import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from sklearn.model_selection import StratifiedKFold, TimeSeriesSplit
from support import customers, prepared

from logitlab.dataset import splits
from logitlab.dataset.splits import TEST, Folds
from logitlab.errors import UserError

COUNTS = st.lists(st.integers(7, 60), min_size=2, max_size=5)


def labels(counts, seed):
    return np.random.default_rng(seed).permutation(np.repeat(range(len(counts)), counts))


def segments(dataset):
    return dataset.store.get("marks-0")["segment"]


@given(COUNTS, st.integers(2, 7), st.integers(0, 2**32 - 1))
def test_the_folds_are_scikit_learns(counts, folds, seed):
    y = labels(counts, seed)
    ours = splits.stratified_folds(y, folds, seed)
    for fold, (_, held) in enumerate(
        StratifiedKFold(folds, shuffle=True, random_state=seed).split(y, y)
    ):
        assert_array_equal(np.flatnonzero(ours == fold), held)


@given(COUNTS, st.floats(0.05, 0.6), st.integers(0, 999))
def test_the_test_split_is_stratified(counts, size, seed):
    y = labels(counts, seed)
    taken = np.bincount(y, splits.stratified_test(y, size, seed))
    assert np.abs(taken - size * np.array(counts)).max() < 1


def test_time_folds_are_scikit_learns():
    segment, folds = splits.periods(np.arange(103.0), 6), Folds.of(5, by_time=True)
    for fold, (train, held) in enumerate(TimeSeriesSplit(5).split(segment)):
        assert_array_equal(np.flatnonzero(folds.train[fold, segment]), train)
        assert_array_equal(np.flatnonzero(folds.held[fold, segment]), held)


def test_every_split_trains_on_the_past():
    day = np.random.default_rng(0).integers(0, 60, 400)
    frame = customers().assign(day=pd.Timestamp("2021-01-01") + pd.to_timedelta(day, "D"))
    dataset = prepared(frame, "Churn", {"time": "day"})
    segment, outer = segments(dataset), dataset.prepared.folds
    inner = [outer.inside(fold, dataset.prepared.totals) for fold in range(5)]
    assert day[segment != TEST].max() < day[segment == TEST].min()
    day, segment = day[segment != TEST], segment[segment != TEST]
    for folds in [outer, *inner]:
        for train, held in zip(folds.train, folds.held, strict=True):
            assert day[train[segment]].max() < day[held[segment]].min()
    assert "day" not in [column.name for column in dataset.prepared.schema.inputs]


@pytest.mark.parametrize("data", [{}, {"id": "customer"}])
def test_no_group_is_on_both_sides(data):
    frame = customers().assign(clinic=np.random.default_rng(0).integers(0, 40, 400))
    segment = segments(prepared(frame, "Churn", {"group": "clinic"}, **data))
    assert frame.assign(segment=segment).groupby("clinic").segment.nunique().max() == 1
    assert set(segment) == set(range(TEST, 5))


def test_too_few_groups_are_named():
    with pytest.raises(UserError, match=r"split\.group has too few"):
        prepared(customers(), "Churn", {"group": "city"})


def test_with_ids_new_rows_move_no_old_one():
    frame = customers(1000)
    old = segments(prepared(frame[:600], "Churn", id="customer")) == TEST
    new = segments(prepared(frame[::-1], "Churn", id="customer"))[::-1] == TEST
    assert_array_equal(new[:600], old)
    assert 0.16 < new.mean() < 0.24


@given(st.lists(st.sampled_from([1, 1, 2, 5, 90]), min_size=6, max_size=40), st.integers(2, 6))
def test_crowded_moments_stay_whole_and_leave_no_period_empty(sizes, count):
    time = np.repeat(np.arange(len(sizes), dtype=float), sizes)
    period = splits.periods(time, count)
    assert set(period) == set(range(count))
    assert (np.diff(period) >= 0).all()
    assert (np.diff(time)[np.diff(period) > 0] > 0).all()


@pytest.mark.parametrize(
    ("moments", "message"), [(1, "same 'day' stay together"), (3, r"split\.time has too few")]
)
def test_too_few_moments_are_named(moments, message):
    with pytest.raises(UserError, match=message):
        prepared(customers().assign(day=np.arange(400) % moments), "Churn", {"time": "day"})


def test_a_group_that_is_most_of_the_table_is_trained_on():
    group = np.maximum(np.arange(100), 80).astype(np.uint64)
    for seed in range(30):
        assert not splits.grouped_test(np.arange(100) % 2, group, 0.4, seed)[:80].any()


@pytest.mark.parametrize("split", [{}, {"group": "pair"}])
def test_six_positives_go_one_to_each_fold_and_to_the_test_rows(split):
    row = np.arange(200)
    frame = customers(200).assign(Churn=row % 34 == 0, pair=row // 2)
    assert prepared(frame, "Churn", split).prepared.counts[:, 1].tolist() == [1] * 6


def test_the_positive_class_moves_no_row():
    usual, turned = (prepared(customers(), "Churn", positive=name) for name in ("yes", "no"))
    assert_array_equal(segments(usual), segments(turned))
