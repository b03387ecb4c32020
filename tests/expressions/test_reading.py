"""The reader of expressions, against DuckDB."""

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from expressions import random_sql
from logitlab.errors import UserError
from logitlab.expressions.evaluation import ROWS_AT_ONCE, evaluate
from logitlab.expressions.nodes import Node
from logitlab.expressions.parsing import parse

TYPES = {"s": "text", "t": "text", "d": "date", "e": "date", "flag": "boolean", "clock": "time"}


def parsed(text):
    return parse(text, lambda name: Node("column", TYPES.get(name, "number"), value=name))


def plain(cells):
    """As `evaluate` holds values."""
    if pa.types.is_timestamp(cells.type):
        return cells.cast(pa.timestamp("us")).cast(pa.int64()).to_numpy() / 1e6
    if "string" in str(cells.type):
        return np.array(cells.to_pylist(), object)
    return cells.cast(pa.float64()).to_numpy()


@pytest.mark.parametrize("seed", range(4))
def test_random_expressions_give_what_duckdb_gives(seed):
    rows = pa.Table.from_pandas(random_sql.table(seed))
    with duckdb.connect(config={"threads": 1}) as database:
        database.register("cells", rows)
        for ours, theirs in random_sql.expressions(seed, 250):
            expected = plain(database.sql(f"SELECT {theirs} FROM cells").to_arrow_table()[0])
            actual = evaluate(parsed(ours), lambda leaf: plain(rows[leaf.value]))
            if actual.dtype == object:
                assert actual.tolist() == expected.tolist(), ours
            else:
                np.testing.assert_allclose(actual, expected, 1e-12, 1e-12, err_msg=ours)
