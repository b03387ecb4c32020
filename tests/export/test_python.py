"""What is particular to the module, and the command."""

import ast
import datetime
import inspect
import json
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from export.models import line, model_of, random_case, tabled
from export.scorers import loaded
from support import logitlab, shell

from logitlab.export import runtime
from logitlab.expressions import scalar
from logitlab.features.axes import Axis
from logitlab.tables.column import Column


@pytest.fixture(scope="module")
def model():
    random = np.random.default_rng(0)
    columns = [Column("age", "number"), Column("city", "category"), Column("day", "date", utc=True)]
    axes = [Axis("city", levels=("a", "2")), Axis("day", "hour", (0.0, 24.0))]
    return model_of(columns, [line("age"), *(tabled(random, axis) for axis in axes)])


ROW = {"age": 1.5, "city": "2", "day": "2024-01-01 10:00"}


@pytest.mark.parametrize(
    "change",
    [
        {"age": Decimal("1.5"), "city": 2, "day": datetime.datetime(2024, 1, 1, 10)},
        {"age": np.float32(1.5), "city": np.float64(2), "day": np.datetime64("2024-01-01T10:00")},
        {"age": " 1.5", "city": np.int8(2), "day": pd.Timestamp("2024-01-01 12:00+02:00")},
    ],
)
def test_it_takes_values_of_the_usual_types(model, change):
    assert loaded(model)(change) == loaded(model)(ROW)


@pytest.mark.parametrize("gap", [None, np.nan, pd.NA, pd.NaT, "", " "])
@pytest.mark.filterwarnings("ignore:.*missing value")
def test_it_takes_each_kind_of_gap(model, gap):
    expected = model.predict(dict.fromkeys(ROW)).iloc[0].to_dict()
    assert loaded(model)(dict.fromkeys(ROW, gap)) == pytest.approx(expected)


def test_it_finds_a_name_in_another_case(model):
    assert loaded(model)({f" {name.upper()}": cell for name, cell in ROW.items()}) == loaded(model)(
        ROW
    )


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"city": "a", "day": None}, "lacks 'age'"),
        (ROW | {"age": "1,5"}, "'age' is '1,5', where a number"),
        (ROW | {"age": np.inf}, "finite number"),
        (ROW | {"day": "01/02/2024"}, "'day' is '01/02/2024', where a date"),
        (ROW | {"city": ["a"]}, "a single value"),
    ],
)
def test_it_refuses_what_it_would_have_to_guess(model, row, message):
    with pytest.raises(ValueError, match=message):
        loaded(model)(row)


@pytest.mark.parametrize(("seed", "kind"), [(0, str), (1, int), (2, bool), (3, float)])
def test_labels_have_the_type_that_predict_gives(seed, kind):
    model, frame = random_case(seed, rows=1)
    assert type(loaded(model)(dict.fromkeys(frame))["prediction"]) is kind


def test_what_a_module_may_hold_is_python_3_11():
    for module in (runtime, scalar):
        ast.parse(inspect.getsource(module), feature_version=(3, 11))


def test_the_command_writes_a_module_that_runs_without_any_package(model, tmp_path):
    model.save(tmp_path / "model.json")
    logitlab("export", "--to=python", "--model=model.json", "--out=scoring.py", cwd=tmp_path)
    program = f"import json, scoring; print(json.dumps(scoring.predict({ROW})))"
    answer = json.loads(shell(sys.executable, "-S", "-E", "-c", program, cwd=tmp_path).stdout)
    assert answer == pytest.approx(model.predict(ROW).iloc[0].to_dict())


def test_the_command_prints_sql_and_never_overwrites_the_model(model, tmp_path):
    model.save(tmp_path / "model.json")
    words = ["export", "--to=sql", "--model=model.json"]
    done = logitlab(*words, "--dialect=sqlite", "--table=people", "--keep", "id", cwd=tmp_path)
    assert done.stdout == model.export("sql", "sqlite", "people", ["id"])
    done = logitlab(*words, "--out=model.json", cwd=tmp_path, status=None)
    assert done.returncode and "would overwrite" in done.stderr
    assert model.load(tmp_path / "model.json") == model
