import numpy as np
import pandas as pd
import pytest
from support import customers, prepared

from logitlab.errors import UserError

RANDOM = np.random.default_rng(0)
FRAME = customers(200)


@pytest.mark.parametrize(
    ("weights", "kind"),
    [
        (RANDOM.integers(1, 9, 200), "counts"),
        (RANDOM.integers(800, 4000, 200), "survey"),
        (RANDOM.uniform(0.3, 3, 200), "survey"),
        (np.full(200, 1 / 200), "survey"),
    ],
)
def test_a_surveys_weights_get_a_mean_of_one_and_robust_errors(weights, kind):
    dataset = prepared(FRAME.assign(w=weights), "Churn", weight="w")
    rows, is_survey = dataset.outline, kind == "survey"
    assert dataset.prepared.weight_kind == kind
    assert dataset.prepared.errors == ("robust" if is_survey else "model")
    given = weights[rows.row]
    np.testing.assert_allclose(rows.weight, given / given.mean() if is_survey else given)


def test_the_cells_of_a_cross_table_are_counts_and_stay_with_their_other_outcome():
    cells = pd.MultiIndex.from_product([list("abcdef"), list("uvw"), [0, 1]], names=list("pqy"))
    frame = cells.to_frame(index=False).assign(n=RANDOM.integers(100, 900, 36))
    dataset = prepared(frame, weight="n")
    assert (dataset.prepared.weight_kind, dataset.prepared.errors) == ("counts", "model")
    segment = dataset.store.get("marks-0")["segment"]
    assert segment[::2].tolist() == segment[1::2].tolist()
    assert set(segment) == set(range(-1, 5))


def test_weights_that_could_be_either_are_a_question():
    frame = FRAME.assign(w=np.r_[1, 2, 3, RANDOM.integers(100, 900, 197)])
    with pytest.raises(UserError, match=r"'w'.*data\.weight_kind"):
        prepared(frame, "Churn", weight="w")
    for kind in ("counts", "survey"):
        assert prepared(frame, "Churn", weight="w", weight_kind=kind).prepared.weight_kind == kind


def test_a_row_that_weighs_nothing_is_as_if_it_were_not_there():
    frame = FRAME.assign(w=RANDOM.integers(0, 4, 200))
    whole, rest = (prepared(rows, "Churn", weight="w") for rows in (frame, frame[frame.w > 0]))
    for test in (False, True):
        (ours,), (theirs,) = whole.batches(test).each(), rest.batches(test).each()
        assert ours.numbers("income").tolist() == theirs.numbers("income").tolist()
        assert ours.segment.tolist() == theirs.segment.tolist()


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        (0, "no labels in the rows that have a weight above 0"),
        ((FRAME.Churn == "no") * 1, "only the class 'no' in the rows that have a weight"),
        ([1, np.nan] * 100, "row 2, column 'w': every row needs a weight"),
        ([1, np.inf] * 100, "row 2, column 'w': 'inf' is not a finite number"),
    ],
)
def test_unusable_weights_are_named(weights, message):
    with pytest.raises(UserError, match=message):
        prepared(FRAME.assign(w=weights), "Churn", weight="w")
