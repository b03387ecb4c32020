"""Every export gives what `predict` gives."""

import datetime
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from export.models import line, model_of, random_case, tabled
from export.scorers import assert_agrees
from msgspec.structs import replace
from support import QUICK_SETTINGS, customers

import logitlab
from logitlab.features.axes import Axis
from logitlab.model import Model
from logitlab.model.effect import Effect, Product
from logitlab.tables.column import Column

RANDOM = np.random.default_rng
FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.mark.parametrize("seed", range(10))
def test_random_models(scorer, seed):
    assert_agrees(scorer, *random_case(seed))


@pytest.mark.parametrize("classes", [("no", "yes"), ("a", "b", "c")])
def test_a_model_of_only_an_intercept(scorer, classes):
    model = model_of([], [], classes)
    assert_agrees(scorer, model, pd.DataFrame({"x": [1.0, 2.0]}))


@pytest.mark.parametrize("classes", [("no", "yes"), ("a", "b", "c")])
def test_extreme_values_neither_overflow_nor_underflow(scorer, classes):
    axis = Axis("x", knots=(0.0, 1.0), extends=True)
    slopes = [1e-3] if len(classes) == 2 else [1e-3, -2.0, 3.0]
    table = [[0.0, slope, 0.0] for slope in slopes]
    effects = [
        Effect("x", "line", (axis,), log_odds=table[0] if len(table) == 1 else table),
        Effect("x", "curve", (axis,), products=(Product((5,), slopes),)),
    ]
    sizes = [5e-324, 1e-300, 1e-70, 1e-9, 14.7, 15.0, 800.0, 1e6, 1e50]
    frame = pd.DataFrame({"x": [0.0, *sizes, *(-size for size in sizes)]})
    assert_agrees(scorer, model_of([Column("x", "number")], effects, classes), frame)


def test_more_effects_than_a_database_nests(scorer):
    random = RANDOM(0)
    names = [f"x{number}" for number in range(1100)]
    effects = [line(name, random.normal(0, 0.05)) for name in names]
    model = model_of([Column(name, "number") for name in names], effects)
    frame = pd.DataFrame(random.normal(size=(3, len(names))), columns=names)
    assert_agrees(scorer, model, frame.mask(frame > 0.5))  # PostgreSQL's rows hold 8 kB


def test_thousands_of_levels_alone_and_in_a_pair(scorer):
    random = RANDOM(0)
    shops = Axis("shop", levels=tuple(f"shop {number}" for number in range(3000)))
    age = Axis("age", knots=(0.0, 1.0), extends=True)
    effects = [
        tabled(random, shops),
        tabled(random, replace(shops, levels=shops.levels[:250]), age),
    ]
    model = model_of([Column("shop", "category"), Column("age", "number")], effects)
    numbers = [0, 99, 124, 125, 249, 250, 2999, 3000]
    frame = pd.DataFrame({"shop": [f"Shop {number}" for number in numbers] + [None], "age": 0.3})
    assert_agrees(scorer, model, frame)


def test_a_hundred_classes(scorer):
    random, classes = RANDOM(0), [f"class {number}" for number in range(100)]
    effect = tabled(random, Axis("x", knots=(-1.0, 0.0, 1.0)), outputs=100, size=2)
    thresholds = random.uniform(0.1, 1, 100).tolist()
    model = model_of([Column("x", "number")], [effect], classes, thresholds=thresholds)
    assert_agrees(scorer, model, pd.DataFrame({"x": random.normal(size=20)}))


SPELLINGS = {
    "case and spacing": (["New York", "b"], ["NEW YORK", " new\r\n york\t", "New\xa0York", "B "]),
    "trimmed": (["a", "b"], ["a\r", "\xa0b", "a b", "?", " "]),
    "accents": (["Köln", "Öl", "ΟΔΟΣ"], ["Köln", "Ko\u0308ln", "köln", "Öl", "öl", "ΟΔΟΣ", "Koln"]),
    "dotted I": (["İzmir", "Izmir"], ["İzmir", "Izmir"]),
    "NA is a word": (["NA", "EU", "None"], ["NA", "EU", "None", "nan"]),
    "integers": (["1", "2", "10"], [1, 2, 10, 100, 0]),
    "floats": (["1", "2.5", "10", "0"], [1.0, 2.5, 10.0, 0.0, 100.0, np.nan]),
    "decimals": (["1", "2.50", "10"], ["1.00", "2.5", "2.500", "10.0", "100", "NA", "n/a", "."]),
    "numbers among words": (["1", "2", "3+"], ["1.0", "2", "3+", "3"]),
    "lost zeros": (["02134", "10001"], [2134, 10001, 1]),
    "truths": (["False", "True"], [True, False]),
    "truths as numbers": (["False", "True"], [1, 0, 2]),
    "numbers as truths": (["0", "1"], [True, False]),
}


@pytest.mark.parametrize("case", SPELLINGS)
def test_levels_are_found_in_other_spellings_and_types(scorer, case):
    levels, cells = SPELLINGS[case]
    column = Column("x", "category", coded=all(level[-1].isdigit() for level in levels))
    model = model_of([column], [tabled(RANDOM(0), Axis("x", levels=tuple(levels)))])
    assert_agrees(scorer, model, pd.DataFrame({"x": cells}))


def test_the_marks_for_a_missing_value(scorer):
    random, marks = RANDOM(0), ("-999", "Unknown", "1900-01-01")
    kinds = {"n": "number", "word": "category", "code": "category", "day": "date", "p": "presence"}
    columns = [
        Column(name, kind, coded=name == "code", missing=marks) for name, kind in kinds.items()
    ]
    axes = [
        Axis("n", knots=(0.0, 9.0)),
        Axis("word", levels=("a", "b"), exact=True),
        Axis("code", levels=("1", "2")),
        Axis("day", "year", (2000.0, 2030.0)),
        Axis("p", "presence", (0.0, 1.0)),
    ]
    frame = pd.DataFrame(
        {
            "n": [-999, 3, -998],
            "word": ["unknown", "a", "-999"],
            "code": [1.0, -999.0, 3.0],
            "day": [datetime.date(1900, 1, 1), datetime.date(2020, 5, 5), None],
            "p": ["UNKNOWN", "x", None],
        }
    )
    assert_agrees(scorer, model_of(columns, [tabled(random, axis) for axis in axes]), frame)


def test_dates_and_times_as_iso_text(scorer):
    random = RANDOM(0)
    axes = [Axis("at", "hour", (0.0, 24.0)), Axis("clock", "hour", (0.0, 24.0))]
    columns = [Column("at", "date"), Column("clock", "time")]
    frame = pd.DataFrame(
        {
            "at": [
                "2024-03-01",
                "2024-03-01T10:30:00",
                "1950-03-01 10:30:00.25",
                "2024-03-01 10:30",
            ],
            "clock": ["09:05", "23:59:59", "00:00:00.5", None],
        }
    )
    assert_agrees(scorer, model_of(columns, [tabled(random, axis) for axis in axes]), frame)


def test_a_zoned_time_goes_by_its_own_clock(scorer):
    model = model_of([Column("at", "date")], [tabled(RANDOM(0), Axis("at", "hour", (0.0, 24.0)))])
    cells = ["2024-03-01T10:30:00Z", "2024-03-01T10:30:00+05:30", "2024-03-01 10:30:00.5-08:00"]
    assert_agrees(scorer, model, pd.DataFrame({"at": cells}))


@pytest.mark.parametrize("name", ["plain", "classes", "selected", "splines"])
def test_models_of_format_1_give_what_their_release_gave(scorer, name):
    recorded = json.loads((FIXTURES / "format-1-predictions.json").read_text())
    frame = pd.DataFrame(recorded["rows"]).replace("", None)
    frame = frame.astype({"age": float, "balance": float}).assign(
        rate=frame["rate"].str.rstrip("%").astype(float) / 100,
        seen=pd.to_datetime(frame["seen"], utc=True).dt.tz_localize(None),
    )
    actual = scorer(Model.load(FIXTURES / f"format-1/{name}.json"), frame)
    expected = pd.DataFrame(recorded[name])
    pd.testing.assert_frame_equal(actual, expected, check_like=True, rtol=0, atol=1e-9)


@pytest.fixture(scope="module", params=[{}, {"features.degree": 2}], ids=["learned", "degree 2"])
def trained(request):
    random, frame = RANDOM(0), customers(400).drop(columns=["customer", "balance"])
    frame["joined"] = pd.to_datetime(random.integers(1.5e9, 1.7e9, len(frame)), unit="s")
    frame["age"] = frame["age"].mask(random.random(len(frame)) < 0.1)
    frame["city"] = frame["city"].replace("New York", "New\nYork")
    settings = {
        "data.derive": {"band": "floor(age / 20)", "income": "ln(income)"},
        "data.categorical": ["band"],
        "select.keep": ["band", "income", "joined", "city"],
        "features.pairs": [["age", "income"], ["city", "member"]],
    }
    return logitlab.run(frame, "Churn", QUICK_SETTINGS | settings | request.param).model, frame


def test_trained_models(scorer, trained):
    model, frame = trained
    assert {"band", "income", "joined", "city"} <= set(model.axes)
    assert_agrees(scorer, model, frame[:80])
