"""What is particular to SQL: dialects, names, and the refusals."""

import re
import sqlite3

import duckdb
import numpy as np
import pandas as pd
import pytest
import sqlglot
from export.models import AWKWARD, derived_model, line, model_of, random_case
from export.scorers import Postgres, assert_agrees, in_sqlite
from expressions import random_sql
from sqlglot import exp

from logitlab import UserError
from logitlab.export.dialects import DIALECTS
from logitlab.tables.column import Column

NAMES = [dialect.name for dialect in DIALECTS]


def lines(*names, **options):
    effects = [line(name, slope) for slope, name in enumerate(names, 1)]
    return model_of([Column(name, "number") for name in names], effects, **options)


@pytest.mark.parametrize("dialect", NAMES)
def test_each_dialect_is_one_select_in_which_names_and_levels_stay_text(dialect):
    classes = [*AWKWARD[:7], "two\nlines"]
    names = [*AWKWARD, "two\nlines"]
    model = model_of([], [], classes)
    text = model.export("sql", dialect, "crm.my table", keep=names)
    (select,) = sqlglot.parse(text, dialect)
    assert select.named_selects == [
        *names,
        "prediction",
        *(f"probability_{name}" for name in classes),
    ]
    assert {column.name for column in select.find_all(exp.Column) if column.table} == set(names)
    assert {part.this for part in select.find_all(exp.Literal) if part.is_string} == set(classes)
    assert ("crm", "my table") in {(table.db, table.name) for table in select.find_all(exp.Table)}


@pytest.mark.parametrize("dialect", ["bigquery", "snowflake", "spark"])
def test_the_dialects_that_are_not_run_parse(dialect):
    derive = {f"v{at}": ours for at, (ours, _) in enumerate(random_sql.expressions(0, 40))}
    derived = derived_model(random_sql.table(0), derive, verbatim=("s", "t"))
    for model in (random_case(0)[0], derived):
        (select,) = sqlglot.parse(model.export("sql", dialect), dialect)
        assert select.named_selects == ["prediction", "probability_no", "probability_yes"]


def test_each_effect_has_a_comment_that_no_name_can_leave():
    text = lines("age", "a\nb\r*/ \\").export("sql")
    comments = [row.strip() for row in text.split("\n") if "(line)" in row]
    assert comments == ["-- age (line)", "-- a b */ \\ (line)"]


def test_columns_are_kept_and_awkward_classes_stay_text(scorer):
    frame = pd.DataFrame({"the id": ["007", "b"], "x": [-5.0, 5.0]})
    scored = scorer(lines("x", classes=["a\n  b", "it's \\"]), frame, keep=["the id", "x"])
    assert scored.iloc[:, :3].to_dict("list") == frame.to_dict("list") | {
        "prediction": ["a\n  b", "it's \\"]
    }


def test_it_serves_as_a_view_on_a_table_of_a_schema():
    with duckdb.connect() as database:
        database.execute('CREATE SCHEMA crm; CREATE TABLE crm."a.b" AS SELECT -0.1 AS x')
        database.execute("CREATE VIEW scored AS " + lines("x").export("sql", table='crm."a.b"'))
        assert database.sql("SELECT probability_yes FROM scored").fetchall() == [(0.5,)]


def test_names_that_differ_in_case_are_kept_apart_or_refused(postgres):
    model = lines("x", "X")
    assert_agrees(Postgres(postgres).score, model, pd.DataFrame({"x": [1.0], "X": [-2.0]}))
    for dialect in ("sqlite", "duckdb"):
        with pytest.raises(UserError, match="cannot tell the columns 'x' and 'X' apart"):
            model.export("sql", dialect)


def test_a_very_long_name(scorer):
    assert_agrees(scorer, lines("é" * 200), pd.DataFrame({"é" * 200: [0.5]}))


def test_sqlite_stops_at_a_column_that_is_not_there():
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        in_sqlite(lines("x"), pd.DataFrame({"y": [1.0]}))


def test_sqlite_reads_an_imported_csv_and_stops_at_what_needs_cleaning():
    assert_agrees(in_sqlite, lines("x"), pd.DataFrame({"x": ["1.5", "", "NA", "-2e0", " 3"]}))
    for cell in ("$5", "1,5", "true"):
        with pytest.raises(sqlite3.OperationalError, match=re.escape(f"Not a number: {cell}")):
            in_sqlite(lines("x"), pd.DataFrame({"x": ["1", cell]}))
    dated = model_of([Column("day", "date")], [line("day")])
    for cell in ("31/12/2024", 45000, "2024-13-01"):
        with pytest.raises(sqlite3.OperationalError, match=f"Not an ISO date: {cell}"):
            in_sqlite(dated, pd.DataFrame({"day": [cell]}))


def test_postgres_takes_nan_for_a_missing_value(postgres):
    text = lines("x").export("sql", "postgres").replace('"new_rows"', "(SELECT 'NaN'::float8 AS x)")
    ((_, _, positive),) = postgres.execute(text).fetchall()
    postgres.rollback()
    assert positive == pytest.approx(1 / (1 + np.exp(0.15)))


@pytest.mark.parametrize(
    ("names", "options", "message"),
    [
        (["x"], {"to": "java"}, "'sql' or to 'python', not to 'java'"),
        (["x"], {"to": "python", "dialect": "sqlite"}, "no dialect"),
        (["x"], {"dialect": "postgrs"}, "Did you mean 'postgres'"),
        (["x"], {"table": "crm."}, "no table's name"),
        (["x"], {"keep": ["prediction"]}, "'prediction' cannot be kept"),
        (["a\0b"], {}, "NUL character"),
        (["n" * 70 + "a", "n" * 70 + "b"], {"dialect": "postgres"}, "cannot tell the columns"),
        ([f"x{at}" for at in range(1700)], {"dialect": "postgres"}, "more than the 1,664 columns"),
    ],
)
def test_refusals(names, options, message):
    with pytest.raises(UserError, match=message):
        lines(*names).export(**{"to": "sql"} | options)
