"""Tables, commands and repositories for the tests."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from logitlab.api.analysis import work

ROOT = Path(__file__).parents[1]
SCRIPTS = Path(sys.executable).parent
QUICK = ["reduce.tsne_rows=100", "select.trees=10", "sweep.path_length=12"]
QUICK_SETTINGS = {"reduce.tsne_rows": 100, "select.trees": 10, "sweep.path_length": 12}


def shared(name):
    folder = os.environ.get("LOGITLAB_DATA")
    found = sorted(Path(folder).rglob(name)) if folder else []
    if not found:
        pytest.skip(f"{name} is not under LOGITLAB_DATA")
    return found[0]


def synthetic(rows=300, terms=6, classes=2, seed=0, strength=1.0):
    """Correlated columns, and labels from a true logistic model."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, terms)) + 0.5 * random.normal(size=(rows, 1))
    scores = X @ random.normal(size=(terms, classes)) * strength / np.sqrt(terms)
    y = (scores + random.gumbel(size=scores.shape)).argmax(axis=1)
    y[:classes] = range(classes)
    return X, y


def customers(rows=400, seed=0):
    """A healthy table with each kind of column."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "customer": [f"C-{each:06}" for each in range(rows)],
            "age": random.integers(18, 80, rows),
            "income": random.lognormal(8, 0.8, rows).round(2),
            "balance": random.normal(0, 900, rows).round(1),
            "city": random.choice(["Köln", "New York", "São Paulo"], rows),
            "member": random.choice(["no", "yes"], rows),
        }
    )
    score = (frame.age - 50) / 14 + frame.balance / 1200 + (frame.city == "Köln") - 0.3
    return frame.assign(Churn=np.where(random.random(rows) < expit(score), "yes", "no"))


def worked(table, target=None, settings=None, until="report"):
    """The `Workspace` after the product's own stages, up to one. `table` is a DataFrame or a
    path."""
    return work(table, target, settings or {}, until)


def shipped(table, target, settings=None):
    """The `Model` of a run whose other results are of no interest."""
    from logitlab.analysis.shipped import Shipped

    quick = {"reduce.tsne_rows": 0, "select.trees": 1, "sweep.path_length": 3, "split.folds": 2}
    return worked(table, target, quick | (settings or {})).load(Shipped).model


def visits(rows=900, seed=0):
    """Curves, a pair, gaps, many levels and a date; `y` has two classes, and `tier` three."""
    random = np.random.default_rng(seed)
    zone, days = random.integers(0, 110, rows), random.integers(0, 900, rows)
    frame = pd.DataFrame(
        {
            "dose": random.normal(size=rows).round(3),
            "hours": random.uniform(0, 10, rows).round(2),
            "ward": random.choice(["east", "north", "south", "west"], rows),
            "urgent": random.choice(["no", "yes"], rows),
            "zone": np.char.add("z", zone.astype(str)),
            "day": pd.Timestamp("2020-01-06") + pd.to_timedelta(days, "D"),
            "noise": random.normal(size=rows).round(3),
        }
    )
    score = frame.dose**2 + 2 * frame.dose * (frame.urgent == "yes") + np.sin(frame.hours)
    score += (frame.ward == "east") + 1.5 * np.sin(zone) + 2 * (days % 7 > 4) - frame.hours / 3
    score += random.logistic(size=rows)
    frame.loc[random.random(rows) < 0.1, "dose"] = np.nan
    frame.loc[random.random(rows) < 0.1, "ward"] = None
    tier = np.select([score > 1, score > -1], ["high", "middle"], "low")
    return frame.assign(y=np.where(score > 0, "yes", "no"), tier=tier)


def prepared(table, target="y", split=None, **data):
    """The `Dataset` that prepare makes. `data` and `split` are those sections' settings."""
    settings = {f"data.{key}": value for key, value in data.items()}
    settings |= {f"split.{key}": value for key, value in (split or {}).items()}
    return worked(table, target, settings, until="prepare").dataset


def shell(*words, cwd=None, status=0, env=None):
    environment = os.environ | {"PATH": f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}"} | (env or {})
    done = subprocess.run(
        [str(word) for word in words],
        cwd=cwd,
        env=environment,
        capture_output=True,
        text=True,
        timeout=400,
    )
    assert status is None or done.returncode == status, done.stdout + done.stderr
    return done


def logitlab(*words, **options):
    done = shell("logitlab", *words, **options)
    assert "Traceback" not in done.stderr and "Warning" not in done.stderr, done.stderr
    return done


def metrics(folder, name):
    return json.loads((folder / f"reports/metrics/{name}.json").read_text())


def table_of(folder, name, index):
    return pd.read_csv(folder / f"reports/tables/{name}.csv", index_col=index)


def snapshot(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and ".logitlab" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def clone(folder):
    """The checkout as it stands, in a repository of its own."""
    listed = shell("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in filter(None, listed.stdout.split("\0")):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    shell("git", "init", "-q", "-b", "main", cwd=folder)
    commit(folder)
    return folder


def commit(folder, tag=None):
    shell("git", "add", "--all", cwd=folder)
    shell("git", "commit", "-q", "--allow-empty", "-m", "A change", cwd=folder)
    if tag:
        shell("git", "tag", tag, cwd=folder)


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))
