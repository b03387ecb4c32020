import numpy as np
import pandas as pd
import pytest
from support import customers, prepared

from logitlab.errors import UserError

RANDOM = np.random.default_rng(0)
COLUMNS = {
    "counter with gaps": (np.sort(RANDOM.choice(900, 300, replace=False)), "row counter"),
    "shuffled counter": (RANDOM.permutation(300), "row counter"),
    "order_id": (RANDOM.choice(10**8, 300, replace=False), "identifier"),
    "notes": (
        [f"Called on day {day % 200} and asked about the last invoice" for day in range(300)],
        "free text",
    ),
    "record_id": (RANDOM.integers(0, 100, 300), "repeated identifier"),
    "store_id": (RANDOM.integers(0, 30, 300), "category"),
    "order_no": (RANDOM.choice(10**8, 300, replace=False), "identifier"),
    "always": ([7] * 300, "constant"),
    "nothing": ([""] * 300, "empty"),
    "salary": (RANDOM.choice(10**5, 300, replace=False), "number"),
    "sorted salary": (np.sort(RANDOM.choice(10**5, 300, replace=False)), "number"),
    "gaps": (RANDOM.choice(["1.5", "2", "?", "", "NA", "#DIV/0!"], 300), "number"),
    "postcode": (RANDOM.choice(["00123", "10115", "04109"], 300), "category"),
    "children": (RANDOM.choice(["0", "1", "2", "3+"], 300), "category"),
}


def test_each_column_gets_its_type_or_its_reason():
    frame = customers(300).assign(**{name: cells for name, (cells, _) in COLUMNS.items()})
    schema = prepared(frame, "Churn").prepared.schema
    fates = schema.left_out | {column.name: column.kind for column in schema.inputs}
    assert fates["customer"] == "identifier"
    assert {name: fates[name] for name in COLUMNS} == {
        name: kind for name, (_, kind) in COLUMNS.items()
    }


def test_na_is_missing_among_numbers_and_a_level_among_words():
    frame = customers(60).assign(pool=["NA", "None", "big"] * 20, size=["NA", "1.5", "-999"] * 20)
    head = prepared(frame, "Churn", missing=["-999"]).store.get("rows-0")
    assert head["pool"].strings()[:3] == ["NA", "None", "big"]
    np.testing.assert_array_equal(head["size"][:3], [np.nan, 1.5, np.nan])


def test_repeated_names_are_kept_apart_and_reported():
    schema = prepared(customers().rename(columns={"income": "age"}), "Churn").prepared.schema
    assert [column.name for column in schema.inputs[:2]] == ["age", "age (2)"]
    assert "'age'" in schema.reading[-1]


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        ((False, True), ["False", "True"]),
        ((1, 2), ["1", "2"]),
        ((-1.0, 1.0), ["-1", "1"]),
        ((2, 10), ["2", "10"]),
    ],
)
def test_labels_of_any_kind_split_alike(labels, classes):
    frame = customers()
    plain = prepared(frame, "Churn")
    other = prepared(
        frame.assign(Churn=frame.Churn.map(dict(zip(["no", "yes"], labels, strict=True)))),
        "Churn",
    )
    assert other.prepared.classes == classes
    assert other.prepared.folds_checksum == plain.prepared.folds_checksum


def test_the_positive_class_can_be_set_and_unlabelled_rows_are_left_out():
    frame = customers()
    frame.loc[:9, "Churn"] = [None, "NA"] * 5
    known = prepared(frame, "Churn", positive="NO").prepared
    assert (known.classes, known.rows, known.train_rows + known.test_rows) == (
        ["yes", "no"],
        400,
        390,
    )


@pytest.mark.parametrize(
    ("change", "data", "message"),
    [
        ({"Churn": "yes"}, {}, "only the class 'yes'"),
        (
            {"Churn": ["rare"] * 2 + ["a", "b"] * 199},
            {},
            r"'rare' \([12] training row.*split\.folds",
        ),
        ({"Churn": np.linspace(0, 9, 400)}, {}, "continuous"),
        (
            {"Churn": [f"k{row % 150}" for row in range(400)]},
            {},
            "150 classes, and the limit is 100",
        ),
        ({}, {"positive": "yess"}, "Did you mean 'yes'"),
        ({}, {"drop": ["agee"]}, "Did you mean 'age'"),
        ({"w": [1, -1] * 200}, {"weight": "w"}, "row 2, column 'w'"),
        ({}, {"id": "Churn"}, "already the target"),
    ],
)
def test_an_unusable_target_or_role_is_named(change, data, message):
    with pytest.raises(UserError, match=message):
        prepared(customers().assign(**change), "Churn", **data)


def test_too_many_levels_are_refused():
    frame = pd.DataFrame({"code": [f"k{row}" for row in range(110_000)], "y": [0, 1] * 55_000})
    with pytest.raises(UserError, match="limit is 100,000"):
        prepared(frame, "y", categorical=["code"])
