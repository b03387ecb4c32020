import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from sklearn.model_selection import StratifiedKFold, TimeSeriesSplit
from support import build, customers

from logitlab.errors import UserError
from logitlab.evaluation import splits
from logitlab.evaluation.splits import TEST, Folds

COUNTS = st.lists(st.integers(7, 60), min_size=2, max_size=5)


def labels(counts, seed):
    return np.random.default_rng(seed).permutation(np.repeat(range(len(counts)), counts))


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
    part, folds = splits.periods(np.arange(103.0), 6), Folds.of(5, by_time=True)
    for fold, (train, held) in enumerate(TimeSeriesSplit(5).split(part)):
        assert_array_equal(np.flatnonzero(folds.train[fold, part]), train)
        assert_array_equal(np.flatnonzero(folds.held[fold, part]), held)


def test_every_split_trains_on_the_past(tmp_path):
    day = np.random.default_rng(0).integers(0, 60, 400)
    frame = customers().assign(day=pd.Timestamp("2021-01-01") + pd.to_timedelta(day, "D"))
    built = build(frame, tmp_path, target="Churn", split={"time": "day"})
    part = built.parts
    assert day[part != TEST].max() < day[part == TEST].min()
    day, part = day[part != TEST], part[part != TEST]
    for folds in [built.study.folds, *built.study.inner_folds()]:
        for train, held in zip(folds.train, folds.held, strict=True):
            assert day[train[part]].max() < day[held[part]].min()
    assert not any(name.startswith("day") for name in built.mapping.names)


@pytest.mark.parametrize("data", [{}, {"id": "customer"}])
def test_no_group_is_on_both_sides(data, tmp_path):
    frame = customers().assign(clinic=np.random.default_rng(0).integers(0, 40, 400))
    part = build(frame, tmp_path, target="Churn", split={"group": "clinic"}, **data).parts
    assert frame.assign(part=part).groupby("clinic").part.nunique().max() == 1
    assert set(part) == set(range(TEST, 5))


def test_too_few_groups_are_named(tmp_path):
    with pytest.raises(UserError, match=r"split\.group has too few"):
        build(customers(), tmp_path, target="Churn", split={"group": "city"})


def test_with_ids_new_rows_move_no_old_one(tmp_path):
    frame = customers(1000)
    old = build(frame[:600], tmp_path, target="Churn", id="customer").parts == TEST
    new = build(frame[::-1], tmp_path, target="Churn", id="customer").parts[::-1] == TEST
    assert_array_equal(new[:600], old)
    assert 0.16 < new.mean() < 0.24
