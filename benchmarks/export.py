"""The exports, and derived columns. Times are CPU seconds on one core.

row: the exported module against a scikit-learn pipeline, for one row that arrives as a dict.
writing: the time that an export takes, and its size.
sql: the exported SELECT against `predict`, on many rows.
derive: expressions against DuckDB, from and to Arrow columns.
"""

import sqlite3
import time
import warnings
from contextlib import closing
from functools import cache, partial

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from benchmarks.tables import generated_frame, many_levels, real
from benchmarks.timing import in_turns, median_time, one_core, show, show_share
from logitlab import AdditiveLogit
from logitlab.blocks import Threads
from logitlab.settings import Data, Split
from logitlab.tables.frames import from_frame, read_frame
from logitlab.tables.roles import assign
from logitlab.tables.table import Table

CLOCK = time.process_time
REAL = {"telco": "Telco-Customer-Churn.csv", "bank": "bank-additional.csv"}
GENERATED = {
    "2000x10": partial(generated_frame, 2000, 10),
    "3000 levels": partial(many_levels, 30_000, 3000),
}
EXPRESSIONS = [
    "ln(abs(x) + 1) / y",
    "case when city in ('Bonn', 'Köln') and x > 0 then y else 0 end",
    "upper(left(city, 1))",
    "date_diff('month', seen, date '2030-01-01')",
]


@cache
def fitted():
    """By name: the inputs, the labels and the learned model."""
    frames = {name: make() for name, make in GENERATED.items()}
    for name, file in REAL.items():
        if path := real(file):
            frames[name] = pd.read_csv(path, sep=None, engine="python", na_values=" ")
    cases = {}
    for name, frame in frames.items():
        X, y = frame.iloc[:, :-1].drop(columns="customerID", errors="ignore"), frame.iloc[:, -1]
        cases[name] = X, y, AdditiveLogit().fit(X, y).model_
    return cases


def pipeline_of(X, y):
    numbers = list(X.select_dtypes("number"))
    encoding = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), numbers),
        (OneHotEncoder(handle_unknown="ignore"), [name for name in X if name not in numbers]),
    )
    return make_pipeline(encoding, LogisticRegression(max_iter=1000)).fit(X, y)


def one_row(name, X, y, model):
    """The pipeline is given its frames ready made, which favours it."""
    module, pipeline, rows = {}, pipeline_of(X, y), X[:200].to_dict("records")
    exec(model.export("python"), module)
    frames = [pd.DataFrame([row]) for row in rows]
    answers = pd.DataFrame(map(module["predict"], rows))
    pd.testing.assert_frame_equal(answers, model.predict(rows), rtol=0, atol=1e-9)
    ours, theirs = in_turns(
        lambda: [module["predict"](row) for row in rows * 10],
        lambda: [pipeline.predict_proba(frame) for frame in frames],
        clock=CLOCK,
    )
    show(f"one row of {name}", ours / 10 / len(rows), "scikit-learn", theirs / len(rows))


def writing(name, X, y, model):
    for to in ("sql", "python"):
        seconds, text = median_time(partial(model.export, to), clock=CLOCK)
        print(f"| {name} to {to} | {seconds:.2g} s | {len(text) / 1000:.0f} kB |")


def in_databases(name, X, y, model, rows=100_000):
    frame = X.sample(rows, replace=True, random_state=0, ignore_index=True)
    predicting, _ = median_time(partial(model.predict, frame), clock=CLOCK)
    with closing(sqlite3.connect(":memory:")) as lite, duckdb.connect() as duck:
        frame.to_sql("new_rows", lite)
        duck.execute("SET threads = 1; CREATE TABLE new_rows AS FROM frame")
        for dialect, database in {"duckdb": duck, "sqlite": lite}.items():
            query = f"CREATE TABLE scored AS {model.export('sql', dialect)}"
            seconds, _ = median_time(partial(database.execute, query), most=1, clock=CLOCK)
            show_share(f"{rows:,} rows of {name} in {dialect}", seconds, "predict", predicting)


def derive(rows):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(rows, 2)), columns=["x", "y"]).assign(
        city=random.choice(["Bonn", "Köln", "New York"], rows),
        seen=pd.to_datetime(random.integers(10**9, 2 * 10**9, rows), unit="s"),
    )
    with duckdb.connect(config={"threads": 1}) as database:
        database.register("cells", pa.Table.from_pandas(frame))
        for text in EXPRESSIONS:
            table = Table.of(from_frame(frame[:500]), Data(derive={"new": text}), Threads())
            ours, theirs = in_turns(
                partial(read_frame, frame, assign(table, Split()).inputs[-1:]),
                lambda text=text: database.sql(f"SELECT {text} FROM cells").to_arrow_table(),
                clock=CLOCK,
            )
            show_share(f"{text}, {rows:,} rows", ours, "DuckDB", theirs)


def main(case):
    with one_core(), warnings.catch_warnings(action="ignore"):  # of rare levels
        for part, measure in {"row": one_row, "writing": writing, "sql": in_databases}.items():
            if case in part:
                for name, (X, y, model) in fitted().items():
                    measure(name, X, y, model)
        if case in "derive":
            for rows in (1000, 1_000_000):
                derive(rows)
