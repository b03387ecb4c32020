"""A saved model at work, in CPU seconds. The cases are `row`, `import`, `commands` and `drift`."""

import json
import sys
import time
import warnings
from collections import defaultdict
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import logitlab
from benchmarks.export import pipeline_of
from benchmarks.tables import generated_frame, many_levels, real
from benchmarks.timing import command, cpu_seconds, in_turns, show, show_share

# What these leave out has no part in the model that ships.
QUICK = {"reduce.tsne_rows": 0, "select.trees": 1, "sweep.path_length": 3, "split.folds": 2}
CALLS, TRAINING_ROWS, DRAWS = 100, 3000, 20


def trained(frame):
    return logitlab.run(frame, "y", settings=QUICK).model


def arena(*names):
    if not (index := real("arena/index.json")):
        print("skipped, as arena/index.json is not under LOGITLAB_DATA")
        return
    for name in names or json.loads(index.read_text())["tables"]:
        yield name, pd.read_csv(index.parent / f"{name}.csv.gz")


def one_row(folder):
    def calls(predict, rows):
        return lambda: [predict(row) for row in rows]

    for name, frame in arena("telco", "adult", "telescope"):
        training = frame[:TRAINING_ROWS]
        model, pipeline = trained(training), pipeline_of(training.drop(columns="y"), training.y)
        rows = [frame.drop(columns="y").iloc[[at]] for at in range(CALLS)]
        times = in_turns(
            calls(model.predict, rows),
            calls(model.predict, frame[:CALLS].to_dict("records")),
            calls(pipeline.predict_proba, rows),
            rounds=7,
            clock=time.process_time,
        )
        for shape, seconds in zip(("a DataFrame", "a dict"), times[:2] / CALLS, strict=True):
            show(f"one row of {name}, as {shape}", seconds, "a pipeline", times[2] / CALLS)


def importing(folder):
    trained(many_levels(2000, 10)).save(path := folder / "model.json")
    command(sys.executable, "-m", "compileall", "-q", Path(logitlab.__file__).parent)
    loading = f"import logitlab; model = logitlab.Model.load({str(path)!r})"
    row = many_levels(1, 10).to_dict("records")
    loaded, predicted, theirs = in_turns(
        *(
            partial(command, sys.executable, "-c", code, env={"OPENBLAS_NUM_THREADS": "1"})
            for code in (loading, f"{loading}; model.predict({row})", "import pandas")
        ),
        rounds=7,
        clock=cpu_seconds,
    )
    show_share("import logitlab, and load a model", loaded, "import pandas", theirs)
    show_share("the same, and a first prediction", predicted, "import pandas", theirs)


def commands(folder):
    """Beside `predict`, which also reads and scores every row."""
    shapes = {
        "2,000 × 20": partial(generated_frame, 2000, 20),
        "100,000 × 20": partial(generated_frame, 100_000, 20),
        "1,000,000 × 20": partial(generated_frame, 1_000_000, 20),
        "10,000 × 200": partial(generated_frame, 10_000, 200),
        "100,000 rows, 1,000 levels": partial(many_levels, 100_000, 1000),
    }
    ours = partial(command, "logitlab", cwd=folder)
    for shape, make in shapes.items():
        (frame := make()).to_parquet(folder / "new.parquet")
        trained(frame[:10_000]).save(folder / "model.json")
        predicting, *times = in_turns(
            *(
                partial(ours, *words, "new.parquet", "--model=model.json")
                for words in (
                    ["predict", "--out=scores.parquet"],
                    ["evaluate"],
                    ["refit", "--out=new.json"],
                )
            ),
            clock=cpu_seconds,
        )
        for name, seconds in zip(("evaluate", "refit"), times, strict=True):
            show_share(f"{name}, {shape}", seconds, "predict", predicting)


def changes(model, rows, random):
    """Each with the column that `evaluate` should name."""
    by_kind = {column.kind: column.name for column in model.columns}
    is_changed = random.random(len(rows)) < 0.15
    if name := by_kind.get("number"):
        yield "a unit 100 times smaller", name, rows[name] * 100
        yield "a unit 100 times larger", name, rows[name] / 100
    if name := by_kind.get("category"):
        yield "a new level in 15% of the rows", name, rows[name].astype(str).mask(is_changed, "new")
    yield "the rarer label in 15% more rows", "y", rows.y.mask(is_changed, 1 - rows.y.mode()[0])


def drift(folder):
    """The tables are shuffled, so the rows after the training rows are of the same population."""
    random, alarms, named = np.random.default_rng(0), [], defaultdict(list)
    for name, frame in arena():
        used = min(len(frame) // 2, TRAINING_ROWS)
        model, rest = trained(frame[:used]), frame[used:]
        sizes = np.geomspace(30, len(rest), DRAWS).astype(int)
        drifted = [model.evaluate(rest.sample(size, random_state=random)).drifted for size in sizes]
        alarms += map(bool, drifted)
        missed, rows = [], rest[:1000]
        for change, column, values in changes(model, rows, random):
            named[change].append(column in model.evaluate(rows.assign(**{column: values})).drifted)
            missed += [] if named[change][-1] else [f"{column}: {change}"]
        print(f"{name}: false {list(filter(None, drifted))}, missed {missed}", flush=True)
    print(f"Drift was reported in {sum(alarms)} of {len(alarms)} fresh tables.")
    for change, were_named in named.items():
        print(f"{change}: named in {sum(were_named)} of {len(were_named)} tables.")


def main(case):
    warnings.simplefilter("ignore", UserWarning)  # of levels that the training rows lack
    cases = {"row": one_row, "import": importing, "commands": commands, "drift": drift}
    for name, measure in cases.items():
        if case in name:
            with TemporaryDirectory() as folder:
                measure(Path(folder))
