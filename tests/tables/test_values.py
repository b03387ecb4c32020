"""A typed cell keeps its type, different values stay different, and what is merged is listed."""

import datetime as dt
import uuid
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import prepared, worked

from logitlab.analysis.preparation import Preparation
from logitlab.errors import UserError
from logitlab.features.variables import Census
from logitlab.tables.words import Levels

ROWS = 120
RANDOM = np.random.default_rng(0)
BASE = pd.DataFrame({"z": RANDOM.normal(size=ROWS).round(2), "y": RANDOM.integers(0, 2, ROWS)})
AMOUNTS = RANDOM.uniform(2, 90, ROWS).round(1)
MOMENTS = pd.Timestamp("2019-01-01") + pd.to_timedelta(RANDOM.integers(0, 2e6, ROWS), "min")


def repeated(*cells):
    return [cells[row % len(cells)] for row in range(ROWS)]


def spelled(*forms):
    return [form.format(amount) for form, amount in zip(repeated(*forms), AMOUNTS, strict=True)]


def seconds(moments):
    return [moment.timestamp() for moment in moments]


@pytest.fixture
def saved(tmp_path):
    def path(cells, name="x", suffix="csv"):
        frame, file = BASE.assign(**{name: cells}), tmp_path / f"t.{suffix}"
        write = {"csv": frame.to_csv, "xlsx": frame.to_excel, "parquet": frame.to_parquet}
        write[suffix](file, index=False)
        return file

    return path


def column_of(table, name="x", **data):
    """The column as the model keeps it, and its values."""
    dataset = prepared(table, **data)
    (column,) = (column for column in dataset.prepared.schema.columns if column.name == name)
    return column, dataset.store.get("rows-0")[name]


def levels_of(table, **data):
    variables = Census.of(prepared(table, **data)).plain(True, None, {})
    return set(variables[-1].axis.levels)


@pytest.mark.parametrize(
    "levels",
    [
        ("AA", "Aa", "aa"),
        ("AaBb", "AABB", "aabb"),
        ("mW", "MW"),
        ("CO", "Co", "Fe"),
        ("345.1", "345.10", "38.9"),
        ("01", "1", "001"),
        ("1", "2", "3", "1,2", "2,3"),
        ("inf", "sup"),
        ("NA", "None", "-", "big"),
        ("1000000000000000001", "1000000000000000002"),
    ],
    ids=" ".join,
)
@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_different_values_stay_different(levels, suffix, saved):
    assert levels_of(saved(repeated(*levels), suffix=suffix)) == set(levels)


def test_spellings_of_one_value_are_merged_and_listed(saved):
    cities = ["Lyon.", "LYON", *repeated("Lyon", "Paris", "Paris", "paris")[2:]]
    (spellings,) = worked(saved(cities), "y", until="prepare").load(Preparation).spellings
    assert spellings.merged == {"Lyon": ["LYON"], "Paris": ["paris"]}
    assert spellings.lookalikes == {"Lyon": ["Lyon."]}


def test_a_verbatim_column_is_kept_as_typed(saved):
    path = saved(repeated("Polish", "Polish", "polish", "wax"))
    assert levels_of(path) == {"Polish", "wax"}
    assert levels_of(path, verbatim=["x"]) == {"Polish", "polish", "wax"}


def test_a_code_is_found_as_a_spreadsheet_would_spell_it():
    levels = Levels(["2", "345.1", "345.10", "02134"], exact=True)
    assert list(map(levels.place, ["2.0", "345.10", "345.1", "2134", "3"])) == [0, 2, 1, 3, -1]


@pytest.mark.parametrize(
    ("forms", "unit"),
    [
        (["{} bhp"], "bhp"),
        (["{}°C"], "°C"),
        (["{} L/100km"], "L/100km"),
        (["{} Years", "{} years", "{}"], "Years"),
        (["${}M"], "$M"),
        (["{} €"], "€"),
        (["{}%"], "%"),
        (["{}%", "{}"], "%"),
    ],
    ids=str,
)
def test_a_number_keeps_its_size_and_its_unit(forms, unit, saved):
    column, values = column_of(saved(spelled(*forms)))
    assert (column.unit, values.tolist()) == (unit, AMOUNTS.tolist())


def test_a_unit_without_its_number_is_missing(saved):
    _, values = column_of(saved(["null bhp", *spelled("{} bhp")[1:]]))
    np.testing.assert_array_equal(values, [np.nan, *AMOUNTS[1:]])


HALF_FRACTIONS = [f"{at}%" if row % 2 else f"{at / 100:.3f}" for row, at in enumerate(AMOUNTS)]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (spelled("{} kg", "{} lb"), "lb' is not in 'kg'"),
        (spelled("{} mW", "{} MW"), "MW' is not in 'mW'"),
        (spelled("{}k", "{}M"), "M' is not in 'k'"),
        (spelled("{}k", "{}"), "lacks the unit"),
        (spelled("${}", "€{}"), r"is not in '\$'"),
        (HALF_FRACTIONS, r"data\.percent"),
        (MOMENTS.strftime("%y-%m-%d"), "could have the year first"),
    ],
)
def test_cells_on_two_scales_are_a_question(cells, message, saved):
    with pytest.raises(UserError, match=f"line .*, column 'x': .*{message}"):
        prepared(saved(cells))


def test_fractions_among_percentages_can_be_declared(saved):
    np.testing.assert_allclose(column_of(saved(HALF_FRACTIONS), percent="fractions")[1], AMOUNTS)


@pytest.mark.parametrize(
    ("form", "precision"),
    [
        ("%b-%Y", "M"),
        ("%B %Y", "M"),
        ("%m/%Y", "M"),
        ("%d%b%Y", "D"),
        ("%A, %B %d, %Y", "D"),
        ("%Y年%m月%d日", "D"),
        ("%m/%d/%Y %I:%M %p", "m"),
        ("%d.%m.%y, %H:%M", "m"),
        ("%a %b %d %H:%M:%S %Y", "m"),
        ("%Y%m%dT%H%M%S", "m"),
        ("%Y-%m-%d %H:%M:%S.%f", "m"),
        ("%Y-%m-%dT%H:%M:%S+10:00", "m"),
        ("%a, %d %b %Y %H:%M:%S -0500", "m"),
    ],
)
def test_a_date_is_read_by_its_own_clock(form, precision, saved):
    column, values = column_of(saved(MOMENTS.strftime(form)))
    expected = MOMENTS.to_numpy().astype(f"M8[{precision}]").astype("M8[s]").astype(int)
    assert (column.kind, values.tolist()) == ("date", expected.tolist())


@pytest.mark.parametrize("as_text", [False, True])
def test_only_the_order_in_time_goes_by_utc(as_text):
    zoned = MOMENTS.tz_localize("Asia/Tokyo")
    frame = BASE.assign(x=zoned.astype(str) if as_text else zoned)
    assert column_of(frame)[1].tolist() == seconds(MOMENTS)
    assert column_of(frame, split={"time": "x", "folds": 2})[1].tolist() == seconds(zoned)


@pytest.mark.parametrize("form", ["%H:%M", "%I:%M:%S %p"])
def test_a_time_of_day(form, saved):
    column, values = column_of(saved(MOMENTS.strftime(form)))
    assert column.kind == "time"
    assert values.tolist() == (3600 * MOMENTS.hour + 60 * MOMENTS.minute).tolist()


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("visit_date", "date"),
        ("OrderDate", "date"),
        ("joined", "date"),
        ("salary", "number"),
        ("days_to_date", "number"),
        ("candidate", "number"),
    ],
)
def test_a_spreadsheets_serial_is_a_date_under_a_dates_name(name, kind, saved):
    serials = (MOMENTS.normalize() - pd.Timestamp("1899-12-30")).days
    column, values = column_of(saved(serials, name), name)
    assert column.kind == kind
    assert values.tolist() == (seconds(MOMENTS.normalize()) if kind == "date" else list(serials))


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (("Alive", "Dead", "NA"), ["Alive", "Dead"]),
        (("yes", "no", "-"), ["no", "yes"]),
        (("NA", "EU", "AS"), ["AS", "EU", "NA"]),
        (("None", "Mild", "Severe"), ["Mild", "None", "Severe"]),
        (("AA", "Aa", "aa"), ["AA", "Aa", "aa"]),
    ],
)
def test_a_missing_label_is_no_class(labels, classes, saved):
    assert prepared(saved(repeated(*labels), "y")).prepared.classes == classes


def test_many_numbered_classes_can_be_declared():
    frame = pd.DataFrame({"x": RANDOM.normal(size=400), "y": np.arange(400) % 40})
    with pytest.raises(UserError, match=r"continuous.*data\.categorical"):
        prepared(frame)
    assert prepared(frame, categorical=["y"]).prepared.classes == list(map(str, range(40)))


def test_marks_for_a_missing_value_can_be_by_column():
    frame = BASE.assign(x=repeated(1, 2, 9, -1), other=repeated(8, 9, -1))
    rows = prepared(frame, missing={"x": [9], "*": [-1]}).store.get("rows-0")
    np.testing.assert_array_equal(rows["x"][:4], [1, 2, np.nan, np.nan])
    np.testing.assert_array_equal(rows["other"][:3], [8, 9, np.nan])


def test_every_column_of_a_parquet_file_is_used_or_listed(tmp_path):
    table = pa.Table.from_pandas(BASE.set_index(pd.Index(AMOUNTS, name="position")))
    columns = {
        "key": (pa.array([uuid.UUID(int=at).bytes for at in range(ROWS)], pa.uuid()), "identifier"),
        "json": (pa.array(repeated('{"a": 1}', "[]"), pa.json_()), "category"),
        "tags": (pa.array(repeated([1], [2, 3])), "nested"),
        "photo": (pa.array(repeated(b"\xff\xd8", b"\x89P")), "nested"),
        "long": (pa.array(10**18 + RANDOM.permutation(ROWS)), "identifier"),
        "rounded": (pa.array(1e18 + 50.0 * RANDOM.permutation(ROWS)), "identifier"),
        "price": (pa.array(repeated(Decimal("1.10"), Decimal("2.25"))), "number"),
        "opens": (pa.array(MOMENTS.time), "time"),
        "leftover": (pa.array(repeated(0.1 + 0.2 - 0.3, 0.0)), "rounding noise"),
    }
    for name, (cells, _) in columns.items():
        table = table.append_column(name, cells)
    pq.write_table(table.append_column("z", pa.array(AMOUNTS)), path := tmp_path / "t.parquet")
    schema = prepared(path).prepared.schema
    assert schema.left_out | {column.name: column.kind for column in schema.inputs} == {
        **{name: fate for name, (_, fate) in columns.items()},
        **{"z": "number", "z (2)": "number", "position": "row names"},
    }


def test_a_parquet_file_of_intervals_and_months(saved):
    bands = pd.IntervalIndex.from_breaks([0, 1, 2]).take(repeated(0, 1))
    assert levels_of(saved(bands, suffix="parquet")) == {"(0, 1]", "(1, 2]"}
    months = MOMENTS.to_period("M")
    assert column_of(saved(months, suffix="parquet"))[1].tolist() == seconds(months.start_time)


def test_a_workbooks_durations_are_seconds(saved):
    book = openpyxl.load_workbook(path := saved(0, suffix="xlsx"))
    for row, hours in enumerate(AMOUNTS, 2):
        book.active[f"C{row}"] = dt.timedelta(hours=hours)
        book.active[f"C{row}"].number_format = "[h]:mm:ss"
    book.save(path)
    np.testing.assert_allclose(column_of(path)[1], 3600 * AMOUNTS)
