"""The reader of expressions, against DuckDB."""

import random
import re

import duckdb
import numpy as np
import pyarrow as pa
import pytest
from expressions import random_sql

from logitlab.errors import UserError
from logitlab.expressions.evaluation import ROWS_AT_ONCE, evaluate
from logitlab.expressions.nodes import Node
from logitlab.expressions.parsing import parse

TYPES = {"s": "text", "t": "text", "d": "date", "e": "date", "flag": "boolean", "clock": "time"}
OF_TYPE = {"text": "s", "date": "d", "boolean": "flag"}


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


def value(text, **cells):
    (result,) = evaluate(parsed(text), lambda leaf: np.array([cells[leaf.value]])).tolist()
    return None if result != result else result


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 + x * 3 ^ 2 - 4 / 8", 18.5),
        ("-x * -x", 4),
        ("7 / x", 3.5),
        ("not x > 1 or x = 2 and x <> 3", 1),
        ("x = '2.0'", 1),
        ("x in (1 + 1, 5)", 1),
        ("(x > 1) + (x > 0)", 2),
        ("x + 1 -- a comment", 3),
        ("x / 0", None),
        ("x % 0", None),
        ("ln(x - 2)", None),
        ("sqrt(-x)", None),
        ("exp(x * 1000)", None),
        ("power(-x, 0.5)", None),
        ("x * 1e300 * 1e300", None),
    ],
)
def test_precedence_and_values_outside_a_domain(text, expected):
    assert value(text, x=2.0) == expected


def test_times_of_day():
    assert value("clock between '09:00' and '17:30' and minute(clock) = 5", clock=32_700.0) == 1


def test_more_rows_than_are_worked_out_at_once():
    cells = np.arange(2 * ROWS_AT_ONCE + 5.0)
    assert (evaluate(parsed("x * 2"), lambda _: cells) == cells * 2).all()


@pytest.mark.parametrize(
    "text",
    [
        "read_csv('/etc/hostname')",
        "read_text(s)",
        "getenv('HOME')",
        "(select max(x) from t)",
        "x in (select 1)",
        "exists(from 'a.csv')",
        "__import__('os').system('true')",
        "eval('1')",
        "s.upper()",
        "copy t to 'a.csv'",
        "attach 'a.db'",
        "install httpfs",
        "x; drop table t",
        "list_transform([1], v -> v + x)",
        "random() + x",
        "d - current_date",
        "avg(x)",
        "x - lag(x) over ()",
        "regexp_matches(s, '(a+)+$')",
        "s like 'a' escape 'a'",
        "trim(s, 'a')",
        "ltrim(s)",
        "*",
        "$1",
        "",
    ],
)
def test_anything_beyond_the_list_is_refused(text):
    with pytest.raises(UserError):
        parsed(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x +", "no valid SQL"),
        ("'open", "no valid SQL"),
        ("monthly charges", "'charges' follows without an operator"),
        ("median(x)", r"MEDIAN\(x\) is not among the operations"),
        ("sqrt(d)", "'d' is a date, where a number is needed"),
        ("x and flag", "'x' is a number, where true or false is needed"),
        ("d > '31/12/2024'", "'31/12/2024' is not a date like '2024-12-31'"),
        ("x = 'many'", "'many' is not a number"),
        ("x + 1e999", "'1e999' is not a number within"),
        ("s < 'b'", "disagree on its order"),
        ("cast(x as int)", "Use round"),
        ("left(s, x)", "plain whole number"),
        ("s like 'a_c'", "LIKE takes only"),
        ("x in (y, 1)", "plain values"),
        ("d + interval 1 month", "no fixed length"),
        ("extract(week from d)", "no part 'week'"),
        ("date_trunc('hour', d)", "no unit 'hour'"),
        ("d > 2024-01-01", "2022.0 is a number, where a date like '2024-12-31' is needed"),
        ("cast(round(x, 1) as int)", "Use round"),
        ("year(clock)", "a time has no part 'year'"),
        ("(" * 500 + "x" + ")" * 500, "nested too deeply"),
        ("x + " * 3000 + "x", "longer than 10,000 characters"),
    ],
    ids=lambda text: text[:30],
)
def test_a_mistake_is_named(text, message):
    with pytest.raises(UserError, match=message):
        parsed(text)


def test_damaged_expressions_are_read_or_refused_and_never_crash():
    chance, refused = random.Random(0), 0
    words = [re.findall(r"'[^']*'|\w+|\S", text) for text, _ in random_sql.expressions(0, 1500, 2)]
    cells = pa.Table.from_pandas(random_sql.table(0, rows=3))
    for tokens in words:
        at = chance.randrange(len(tokens))
        tokens[at : at + chance.randrange(3)] = chance.choices(
            chance.choice(words), k=chance.randrange(2)
        )
        try:
            node = parsed(" ".join(tokens))
        except UserError:
            refused += 1
            continue
        assert len(evaluate(node, lambda leaf: plain(cells[OF_TYPE.get(leaf.type, "x")]))) in (1, 3)
    assert 0 < refused < len(words)
