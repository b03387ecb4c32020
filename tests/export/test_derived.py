"""The exports work out derived columns from the raw ones."""

import datetime
from functools import cache

import numpy as np
import pandas as pd
import pytest
from export.models import derived_model
from export.scorers import assert_agrees
from expressions import random_sql


@cache
def random_case(seed):
    frame = random_sql.table(seed)
    pairs = random_sql.expressions(seed, 60)
    derive = {f"v{at}": ours for at, (ours, _) in enumerate(pairs)}
    return derived_model(frame, derive, verbatim=("s", "t")), frame


@pytest.mark.parametrize("seed", range(4))
def test_random_expressions(scorer, seed):
    assert_agrees(scorer, *random_case(seed))


def test_long_and_deep_expressions(scorer):
    derive = {
        "long": " + ".join(["x", "y"] * 100),
        "deep": "round(sqrt(abs(" * 8 + "y" + ") + 1), 2)" * 8,
        "wide": "greatest(" + ", ".join(f"x * {factor}" for factor in range(-75, 75)) + ")",
        "cases": "case " + " ".join(f"when y < {at} then {at}" for at in range(-99, 99)) + " end",
    }
    frame = random_sql.table(0)
    assert_agrees(scorer, derived_model(frame, derive), frame)


def test_each_kind_of_derived_column(scorer):
    frame = pd.DataFrame(
        {
            "amount": [1.0, 10.0, 1000.0, 0.0, -8.0, np.nan, 1e15],
            "zip": [10115, 10245, 80331, 80333, 20095, 20097, 20099],
            "note": ["call", " Call\n", "", "?", None, "line\nbreak", "x"],
            "clock": [datetime.time(hour, 30) for hour in range(6, 20, 2)],
        }
    )
    derive = {
        "amount": "floor(log10(amount))",
        "halves": "round(zip / 3000) / 2",
        "region": "left(zip, 2)",
        "both": "region || right(zip, 1)",
        "said": "upper(note)",
        "has": "nullif(note, 'x')",
        "broken": "note = 'line\nbreak'",
        "early": "clock < '09:00' or hour(clock) = 12",
        "later": "greatest(clock, time '10:00')",
        "huge": "exp(amount)",
    }
    listed = {"categorical": ("halves",), "verbatim": ("said",), "presence": ("has",)}
    assert_agrees(scorer, derived_model(frame, derive, **listed), frame)
