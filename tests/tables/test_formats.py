"""A file as people save it gives the table that a clean one gives."""

import gzip
import unicodedata

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import customers, prepared, worked

from logitlab.blocks import Threads
from logitlab.errors import UserError
from logitlab.settings import Data
from logitlab.tables import text
from logitlab.tables.formats import open_table
from logitlab.tables.table import Table

FRAME = (
    customers(150)
    .drop(columns="customer")
    .assign(joined=pd.date_range("2020-01-05", periods=150, freq="3D"))
)
CLEAN = FRAME.to_csv(index=False)
HEADER, *LINES = CLEAN.splitlines()


def csv(frame=FRAME, **options):
    return frame.to_csv(**{"index": False} | options)


def by_line(change):
    return "".join(f"{change(line)}\n" for line in CLEAN.splitlines())


def marked(table):
    return FRAME.assign(
        income=[f"{amount:,.2f}".translate(str.maketrans(table)) for amount in FRAME.income]
    )


SAME = {
    "semicolons": csv(sep=";"),
    "tabs": csv(sep="\t"),
    "bars": csv(sep="|"),
    "comma and space": csv(quoting=2).replace(",", ", "),
    "runs of spaces": csv(sep=" ", quoting=2).replace('" ', '"   ').replace("\n", " \n  "),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": csv(sep="\t").encode("utf-16"),
    "Windows code page": CLEAN.encode("cp1252"),
    "titles": "Customers of 2024\nExported,2024-05-01\n\n" + CLEAN,
    "padded title": "Customers,,,,,,\n,,,,,,\n" + CLEAN,
    "separator line": "sep=;\n" + csv(sep=";"),
    "dashes for units": "\n".join([HEADER, "-,-,-,,,,", *LINES]),
    "empty rows": "\n".join([HEADER, *LINES[:9], "", " ", ",,,,,,", *LINES[9:], ",,,,,,", ""]),
    "empty columns": by_line(lambda line: f",{line},,"),
    "separator after the data only": "\n".join([HEADER, *(f"{line}," for line in LINES)]),
    "padded cells": by_line(lambda line: line.replace(",", "  ,  ")),
    "row names of pandas": csv(index=True),
    "row names of R": csv(index=True, index_label=False),
    "decimal commas": csv(sep=";", decimal=","),
    "thousands": csv(marked({})),
    "European thousands": csv(marked({",": ".", ".": ","}), sep=";", decimal=","),
    "spaced thousands": csv(marked({",": "\u00a0"})),
    "currency": csv(
        FRAME.assign(balance=[f"(${-cash})" if cash < 0 else f"${cash}" for cash in FRAME.balance])
    ),
    "day first": csv(date_format="%d/%m/%Y"),
    "month first": csv(date_format="%m/%d/%y"),
    "dotted dates": csv(date_format="%d.%m.%Y"),
    "named months": csv(date_format="%b %d, %Y"),
    "spellings": "\n".join(
        [HEADER, *(line.replace("yes", "YES ") for line in LINES[:20]), *LINES[20:]]
    ),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "target in capitals": CLEAN.replace("Churn", "CHURN"),
}
WRITERS = {
    "t.csv.gz": lambda path: path.write_bytes(gzip.compress(CLEAN.encode())),
    "t.xlsx": lambda path: FRAME.to_excel(path, index=False, startrow=2, startcol=1),
    "t.ods": lambda path: FRAME.to_excel(path, index=False, engine="odf"),
    "t.parquet": lambda path: FRAME.astype({"city": "category"}).to_parquet(
        path, row_group_size=40
    ),
}


def written(folder, content, name="t.csv"):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


def read(path, **data):
    return Table.of(open_table(path, Data(**data), [], 1e8), Data(**data), Threads())


def fingerprint(path, **data):
    known = prepared(path, "Churn", **data).prepared
    return (
        [column.kind for column in known.schema.inputs],
        list(known.digests.values()),
        known.classes,
    )


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return fingerprint(written(tmp_path_factory.mktemp("clean"), CLEAN))


def test_a_clean_file_is_read_as_written(tmp_path):
    head = prepared(written(tmp_path, CLEAN), "Churn").store.get("rows-0")
    assert head["income"].tolist() == FRAME.income.tolist()
    assert head["city"].strings() == FRAME.city.tolist()
    assert head["joined"].tolist() == [day.timestamp() for day in FRAME.joined]


@pytest.mark.parametrize("form", SAME)
def test_text_forms(form, clean, tmp_path):
    assert fingerprint(written(tmp_path, SAME[form])) == clean


@pytest.mark.parametrize("name", WRITERS)
def test_other_formats(name, clean, tmp_path):
    WRITERS[name](tmp_path / name)
    assert fingerprint(tmp_path / name) == clean


def test_decimals_among_words_keep_their_spelling_in_every_chunk(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "CHUNK_BYTES", 900)
    versions = ["1.1", "1.10"] * 60 + ["beta", "nightly", "other"] * 10
    path = written(tmp_path, csv(FRAME.assign(version=versions)))
    rows = prepared(path, "Churn", categorical=["version"]).sample
    assert rows.words("version").strings() == [versions[at] for at in rows.row]


@pytest.mark.parametrize("kept", [0, 3000, 10**9])
def test_chunks_change_nothing(kept, clean, tmp_path, monkeypatch):
    monkeypatch.setattr(text, "CHUNK_BYTES", 900)
    monkeypatch.setattr(text, "KEPT_BYTES", kept)
    assert fingerprint(written(tmp_path, CLEAN.replace("New York", '"New\nYork"'))) == clean
    with pytest.raises(UserError, match="line 141, column 'age'"):
        fingerprint(written(tmp_path, with_line(139, "old" + LINES[139][2:])))


@pytest.mark.parametrize("columns", [list(FRAME), ["city", "member", "Churn"], ["age", "income"]])
def test_a_file_without_a_header_keeps_its_first_row(columns, tmp_path):
    table = read(written(tmp_path, csv(FRAME[columns], header=False)))
    assert (table.rows, table.names) == (150, [f"c{at + 1}" for at in range(len(columns))])


def test_a_header_of_numbers_is_a_header(tmp_path):
    table = read(written(tmp_path, csv(pd.DataFrame(np.random.default_rng(0).random((20, 4))))))
    assert (table.rows, table.names) == (20, ["0", "1", "2", "3"])


def test_the_sheet_with_the_target_is_read(clean, tmp_path):
    with pd.ExcelWriter(path := tmp_path / "t.xlsx") as book:
        FRAME[["age"]].to_excel(book, sheet_name="Notes", index=False)
        FRAME.to_excel(book, sheet_name="Data", index=False)
    assert fingerprint(path) == clean
    with pytest.raises(UserError, match=r"Notes and Data. Set data\.sheet"):
        read(path)


def with_line(row, line):
    return "\n".join([HEADER, *LINES[:row], line, *LINES[row + 1 :], ""])


REFUSED = {
    "stray word": (with_line(120, "old" + LINES[120][2:]), "line 122, column 'age': 'old'"),
    "infinity": (with_line(3, "inf" + LINES[3][2:]), "line 5, column 'age': 'inf'"),
    "short row": (with_line(130, "1,2"), "line 132: 2 cells where the table has 7"),
    "long row": (with_line(2, LINES[2] + ",x"), "line 4: 8 cells"),
    "open quote": (with_line(120, LINES[120].replace(",20", ',"20')), "line 122: a quote"),
    "early open quote": (with_line(1, '"' + LINES[1]), "line 3: a quote"),
    "totals": (
        CLEAN + f"{FRAME.age.sum()},{FRAME.income.sum()},,,,,\n",
        "line 152, column 'age': .* totals",
    ),
    "unsure commas": (
        csv(FRAME.assign(age=[f"{age},500" for age in FRAME.age])),
        r"line 2, column 'age'.*data\.decimal",
    ),
    "unsure dates": (
        csv(FRAME.assign(joined=["01/02/2021", "03/04/2021"] * 75)),
        r"column 'joined'.*data\.dayfirst",
    ),
    "unsure century": (
        csv(FRAME.assign(joined=["03/14/55", "03/15/98"] * 75)),
        "line 2, column 'joined'.*century",
    ),
    "no such day": (
        csv(FRAME.assign(joined=["2021-02-30", *FRAME.joined[1:].astype(str)])),
        "line 2, column 'joined': '2021-02-30' is not a date",
    ),
    "NUL": (with_line(5, LINES[5] + "\0"), "line 7: a NUL"),
    "empty": ("", "is empty"),
    "blank": ("\n \n", "is empty"),
    "only a header": (HEADER, "no rows"),
    "binary": (bytes(range(256)) * 9, "binary file"),
    "no such target": (CLEAN.replace("Churn", "Churned"), "Did you mean 'Churned'"),
}


@pytest.mark.parametrize("form", REFUSED)
def test_a_refusal_names_the_place_and_the_cause(form, tmp_path):
    content, message = REFUSED[form]
    with pytest.raises(UserError, match=rf"t\.csv.*{message}"):
        fingerprint(written(tmp_path, content))


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet", "t.csv.gz"])
def test_a_cut_file_is_refused(name, tmp_path):
    WRITERS[name](tmp_path / name)
    with pytest.raises(UserError, match=name):
        read(written(tmp_path, (tmp_path / name).read_bytes()[:900], name))


@pytest.mark.parametrize("name", ["t.csv", "t.csv.gz", "t.parquet"])
def test_a_table_too_large_for_memory_is_refused(name, tmp_path):
    WRITERS.get(name, lambda path: path.write_text(CLEAN, "utf-8"))(tmp_path / name)
    with pytest.raises(UserError, match=rf"{name}.* limit .*engine\.max_cells"):
        worked(tmp_path / name, "Churn", {"engine.max_cells": 500}, until="prepare")


def test_short_years_and_durations_have_fixed_meanings(tmp_path):
    for unit in ("s", "ns"):
        wait = pd.to_timedelta(FRAME.age, unit="min").astype(f"timedelta64[{unit}]")
        FRAME.assign(joined=["14-Mar-70", "15/03/29 10:30"] * 75, wait=wait).to_parquet(
            tmp_path / "t.parquet"
        )
        head = prepared(tmp_path / "t.parquet", "Churn").store.get("rows-0")
        assert head["joined"][:2].tolist() == [
            pd.Timestamp(day).timestamp() for day in ("1970-03-14", "2029-03-15 10:30")
        ]
        assert head["wait"][0] == 60 * FRAME.age[0]


def test_a_folder_is_refused(tmp_path):
    with pytest.raises(UserError, match="is a folder"):
        read(tmp_path)


def test_settings_resolve_what_is_unsure(tmp_path):
    def first(form, column, **data):
        return prepared(written(tmp_path, REFUSED[form][0]), "Churn", **data).store.get("rows-0")[
            column
        ][0]

    assert first("unsure commas", "age", decimal="comma") == FRAME.age[0] + 0.5
    assert first("unsure commas", "age", decimal="point") == FRAME.age[0] * 1000 + 500
    assert first("unsure dates", "joined", dayfirst=True) == pd.Timestamp("2021-02-01").timestamp()


@given(st.lists(st.text('ab ,;"\n', max_size=6), min_size=5, max_size=12))
def test_any_quoted_text_comes_back(tmp_path_factory, cells):
    cells = [f"x{cell}x" for cell in cells]
    path = written(
        tmp_path_factory.mktemp("quoted"), csv(pd.DataFrame({"n": 1.5, "text": cells, "m": 2}))
    )
    (columns,) = read(path, separator=",").grid.chunks[0].read()
    assert columns[1].to_pylist() == cells
