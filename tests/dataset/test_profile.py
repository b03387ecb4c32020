import numpy as np
import pandas as pd
import pytest
from support import customers, worked

from logitlab.analysis.preparation import Preparation

RANDOM = np.random.default_rng(0)


def described(frame, settings=None):
    return worked(frame, "Churn", settings, until="prepare").load(Preparation)


def with_some(values, odd, rows):
    return np.r_[[odd] * rows, values[rows:]]


def test_wild_values_are_named_and_long_tails_are_not():
    frame = customers(600).assign(
        salary=with_some(RANDOM.normal(5e4, 1e4, 600).round(), 999_999_999, 3),
        pulse=with_some(RANDOM.normal(70, 9, 600).round(1), -999, 24),
        answer=with_some(RANDOM.integers(1, 6, 600), 99, 30),
        height=with_some(RANDOM.normal(1.7, 0.1, 600).round(2), 183, 1),
        claims=RANDOM.lognormal(5, 1.5, 600).round(2),
        score=RANDOM.integers(0, 100, 600),
    )
    assert {wild.column: (wild.value, wild.rows) for wild in described(frame).wild} == {
        "salary": (999_999_999, 3),
        "pulse": (-999, 24),
        "answer": (99, 30),
        "height": (183, 1),
    }


def test_the_summaries_are_those_of_the_training_rows():
    frame = customers(300)
    frame.loc[::7, "income"] = np.nan
    workspace = worked(frame, "Churn", until="prepare")
    training = frame.iloc[workspace.dataset.outline.row]
    by_name = {summary.column.name: summary for summary in workspace.load(Preparation).summaries}
    sides = [training.income, *(side for _, side in training.groupby("Churn").income)]
    np.testing.assert_allclose(by_name["income"].mean, [side.mean() for side in sides])
    np.testing.assert_allclose(by_name["income"].sd, [side.std() for side in sides])
    np.testing.assert_allclose(by_name["income"].missing, [side.isna().mean() for side in sides])
    counts = pd.crosstab(training.city, training.Churn)
    assert {city: rows[1:].tolist() for city, rows in by_name["city"].levels.items()} == dict(
        zip(counts.index, counts.to_numpy().tolist(), strict=True)
    )


@pytest.mark.parametrize(("split", "shifted"), [({}, set()), ({"time": "day"}, {"price", "plan"})])
def test_columns_that_differ_between_the_sides_are_named(split, shifted):
    day = np.arange(600)
    frame = customers(600).assign(
        day=day, price=RANDOM.normal(day / 150), plan=np.where(day > 500, "new", "old")
    )
    assert set(described(frame, {"split": split} if split else {}).shifted) == shifted
