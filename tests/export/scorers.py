"""Running a model's exports on a frame, in real databases."""

import datetime
import sqlite3
import warnings
from contextlib import closing
from dataclasses import dataclass

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa

TYPES = {
    bool: "BOOLEAN",
    int: "BIGINT",
    float: "DOUBLE PRECISION",
    str: "TEXT",
    datetime.datetime: "TIMESTAMP",
    datetime.date: "DATE",
    datetime.time: "TIME",
}


def records(frame):
    """Python's own values, with None for a gap."""
    table = pa.Table.from_pandas(frame, preserve_index=False)
    timestamps = [
        field.with_type(pa.timestamp("us")) if pa.types.is_timestamp(field.type) else field
        for field in table.schema
    ]
    return table.cast(pa.schema(timestamps)).to_pylist()


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def creation(rows):
    def type_of(name):
        return TYPES[type(next((row[name] for row in rows if row[name] is not None), ""))]

    columns = ", ".join(f"{quoted(name)} {type_of(name)}" for name in rows[0])
    return f"CREATE TABLE new_rows ({columns})"


def fetched(cursor):
    return pd.DataFrame(cursor.fetchall(), columns=[column[0] for column in cursor.description])


def loaded(model, **options):
    """The exported module's `predict`."""
    module = {}
    exec(compile(model.export("python", **options), "exported.py", "exec"), module)
    return module["predict"]


def in_module(model, frame, **options):
    return pd.DataFrame(map(loaded(model, **options), records(frame)))


def in_sqlite(model, frame, **options):
    rows = records(frame)
    cells = [
        [str(cell) if hasattr(cell, "isoformat") else cell for cell in row.values()] for row in rows
    ]
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(creation(rows))
        database.executemany(f"INSERT INTO new_rows VALUES ({','.join('?' * len(rows[0]))})", cells)
        return fetched(database.execute(model.export("sql", "sqlite", **options)))


def in_duckdb(model, frame, **options):
    with duckdb.connect(config={"threads": 1}) as database:
        database.register("new_rows", pa.Table.from_pandas(frame, preserve_index=False))
        return fetched(database.execute(model.export("sql", "duckdb", **options)))


@dataclass
class Postgres:
    connection: object

    def score(self, model, frame, **options):
        rows = records(frame)
        with self.connection.transaction(force_rollback=True), self.connection.cursor() as cursor:
            cursor.execute(creation(rows))
            with cursor.copy("COPY new_rows FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(list(row.values()))
            return fetched(cursor.execute(model.export("sql", "postgres", **options)))


def assert_agrees(scorer, model, frame):
    with warnings.catch_warnings(action="ignore"):  # of unseen levels and far values
        expected = model.predict(frame)
    actual = scorer(model, frame)
    assert list(actual) == list(expected)
    np.testing.assert_allclose(actual.iloc[:, 1:], expected.iloc[:, 1:], rtol=0, atol=1e-9)
    assert actual["prediction"].tolist() == expected["prediction"].tolist()
