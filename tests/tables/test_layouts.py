"""Rows and files that are no part of the table."""

import json

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import customers, prepared

from logitlab.errors import UserError

FRAME = customers(90).drop(columns="customer")


def digests(table):
    return prepared(table, "Churn").prepared.digests


def saved(frame, path):
    (frame.to_csv if path.suffix == ".csv" else frame.to_excel)(path, index=False)
    return path


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx"])
@pytest.mark.parametrize(
    "rows",
    [
        [["years", "EUR", "EUR", None, None, None]],
        [[f"What is your {name}?" for name in FRAME]],
        [
            [f"What is your {name}?" for name in FRAME],
            [json.dumps({"ImportId": f"QID{at}"}) for at in range(6)],
        ],
    ],
    ids=["units", "questions", "questions and ids"],
)
def test_more_rows_of_the_header_are_skipped_and_said(rows, name, tmp_path):
    frame = pd.concat([pd.DataFrame(rows, columns=FRAME.columns), FRAME])
    known = prepared(saved(frame, tmp_path / name), "Churn").prepared
    assert known.digests == digests(FRAME)
    assert known.schema.reading[-1].endswith("below it skipped")


def test_a_stray_word_in_the_first_row_is_no_header(tmp_path):
    frame = FRAME.assign(age=["old", *FRAME.age[1:]])
    with pytest.raises(UserError, match="line 2, column 'age': 'old'"):
        prepared(saved(frame, tmp_path / "t.csv"), "Churn")


@pytest.mark.parametrize("name", ["t.xlsx", "t.ods"])
def test_merged_cells_fill_their_range(name, tmp_path):
    frame = FRAME.sort_values(["city", "member"])
    frame.set_index(["city", "member", "age"]).to_excel(tmp_path / name)
    assert digests(tmp_path / name) == digests(frame)


def test_a_merged_title_stays_a_title(tmp_path):
    FRAME.to_excel(path := tmp_path / "t.xlsx", index=False, startrow=1)
    book = openpyxl.load_workbook(path)
    book.active["A1"] = "Customers"
    book.active.merge_cells("A1:F1")
    book.save(path)
    assert digests(path) == digests(FRAME)


def test_a_folder_from_spark(tmp_path):
    frame = FRAME.assign(Churn=[None] * 10 + list(FRAME.Churn[10:]))
    for folder in ("events", "events/_temporary/0", "events/.staging"):
        pq.write_to_dataset(pa.table(frame), tmp_path / folder, partition_cols=["Churn"])
    (tmp_path / "events/_SUCCESS").touch()
    known = prepared(tmp_path / "events", "Churn").prepared
    assert (known.rows, known.train_rows + known.test_rows) == (90, 80)
    assert known.classes == ["no", "yes"]


def test_partitions_are_matched_by_their_columns_names(tmp_path):
    FRAME[:50].to_parquet(tmp_path / "part.9.parquet", index=False)
    FRAME.iloc[50:, ::-1].to_parquet(tmp_path / "part.10.parquet", index=False)
    assert digests(tmp_path) == digests(FRAME)
    FRAME.drop(columns="age").to_parquet(tmp_path / "part.11.parquet")
    with pytest.raises(UserError, match="only one of them has 'age'"):
        digests(tmp_path)


SUMS = FRAME[["age", "income", "balance"]].sum().to_dict()


@pytest.mark.parametrize(
    "last", [SUMS, SUMS | {"city": "All", "Churn": "no"}, {"city": "Total", "income": 1}]
)
def test_a_row_of_totals_is_refused(last):
    with pytest.raises(UserError, match=r"row 91, column .* totals"):
        prepared(pd.concat([FRAME, pd.DataFrame([last])]), "Churn")


def test_a_last_row_that_only_looks_like_totals_stays():
    refunds = np.zeros(90, int)
    refunds[[20, 40, 89]] = 1, 2, 3
    frame = FRAME.assign(refunds=refunds, loss=["Partial", "Total"] * 45)
    assert prepared(frame, "Churn").prepared.rows == 90


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("t.sav", "SPSS.*read_spss"),
        ("t.arff", "ARFF.*loadarff"),
        ("t.jsonl.gz", "JSON lines.*lines=True"),
    ],
)
def test_a_foreign_format_is_named_with_its_conversion(name, message, tmp_path):
    (tmp_path / name).write_bytes(b"\0")
    with pytest.raises(UserError, match=message):
        prepared(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "data"), [("t.csv", {"sheet": "Data"}), ("t.xlsx", {"separator": ";"})]
)
def test_a_setting_of_another_format_is_refused(name, data, tmp_path):
    with pytest.raises(UserError, match="does not apply"):
        prepared(saved(FRAME, tmp_path / name), "Churn", **data)
