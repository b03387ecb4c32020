"""A team's month, through real Git and DVC.

Their project lies in a subfolder of their repository, has a remote and two stages of their own,
and was made by logitlab 0.1.0.
"""

import json
import re
import shutil
import sys
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support import QUICK, ROOT, commit, edit, logitlab, metrics, shell, snapshot

from logitlab import Model, __version__
from logitlab.scaffold.creating import MERGE

FIRST_RELEASE = "bdca4d2"
FOLDER = "models/churn"
THEIR_STAGES = """
  # Ours: minors have no contract.
  clean:
    cmd: python clean.py 18
    deps: [clean.py, data/raw/churn.csv]
    outs: [data/clean/churn.csv]

  publish:
    cmd: cp reports/model.json served.json
    deps: [reports/model.json]
    outs: [served.json]
"""
CLEAN = """import pathlib, sys
header, *rows = pathlib.Path("data/raw/churn.csv").read_text().splitlines(keepends=True)
adults = [row for row in rows if int(row.split(",")[0]) >= int(sys.argv[1])]
pathlib.Path("data/clean").mkdir(exist_ok=True)
pathlib.Path("data/clean/churn.csv").write_text("".join([header, *adults]))
"""


def subscribers(rows, seed):
    """Without an id. Those who pay much for each month leave."""
    random = np.random.default_rng(seed)
    tenure, rate = random.integers(1, 60, rows), random.lognormal(3, 0.4, rows)
    leaves = 5 * (np.log(rate) - 3) + random.logistic(size=rows) > 0
    return pd.DataFrame(
        {
            "age": random.integers(16, 80, rows),
            "tenure": tenure,
            "charges": (rate * tenure).round(2),
            "churn": np.where(leaves, "yes", "no"),
        }
    )


def first_release(folder):
    """The environment in which `logitlab` is 0.1.0."""
    folder.mkdir()
    archive = ["git", "archive", "--output", folder / "all.tar", FIRST_RELEASE]
    if shell(*archive, cwd=ROOT, status=None).returncode:
        pytest.skip("the first release is not in this clone's history")
    shutil.unpack_archive(folder / "all.tar", folder)
    declared = tomllib.loads((folder / "pyproject.toml").read_text())["project"]["dependencies"]
    lines = ["Name: logitlab", "Version: 0.1.0", *(f"Requires-Dist: {need}" for need in declared)]
    (info := folder / "src/logitlab-0.1.0.dist-info").mkdir()
    (info / "METADATA").write_text("\n".join(lines))
    # It ran each stage through Hydra, whose help this Python's argparse refuses.
    lenient = "import argparse; argparse.ArgumentParser._check_help = lambda *_: None"
    (folder / "src/sitecustomize.py").write_text(lenient)
    return {"PYTHONPATH": str(folder / "src")}


def git(project, *words, **options):
    return shell("git", *words, cwd=project, **options).stdout


def publish(project, env=None):
    """As before each pull request."""
    shell("dvc", "repro", cwd=project, env=env)
    commit(project)


def verdict(project, *revisions):
    return json.loads(logitlab("diff", *revisions, "--json", cwd=project).stdout)


@pytest.fixture(scope="module")
def history(once):
    """`team` has the tags `old` and `upgraded`; `said.txt` is what the upgrade printed."""

    def fill(folder):
        old, project = first_release(folder / "old"), folder / "team" / FOLDER
        subscribers(900, 0).to_csv(folder / "churn.csv", index=False)
        start = [project, "churn.csv", "--target", "churn", "train.lambda=3", "split.folds=3"]
        shell("logitlab", "init", *start, *QUICK, cwd=folder, env=old)
        shutil.rmtree(project / ".git")  # 0.1.0 nested a repository of its own
        git(folder / "team", "init", "-q", "-b", "main")
        (project / "clean.py").write_text(CLEAN)
        for name, ours in {
            "dvc.yaml": THEIR_STAGES,
            "params.yaml": "\n# Ask Ann before changing the split.\n",
            "requirements.txt": "requests # for the dashboard\n",
            ".gitignore": "/scratch/\n",
        }.items():
            (project / name).write_text((project / name).read_text() + ours)
        edit(project / "params.yaml", "data/raw/churn.csv", "data/clean/churn.csv")
        edit(project / "params.yaml", "lambda: 3", "lambda: 3 # agreed in March")
        edit(project / ".github/workflows/model.yml", "timeout-minutes: 60", "timeout-minutes: 9")
        with (project / ".dvc/config").open("a") as config:
            config.write(
                f"    remote = store\n['remote \"store\"']\n    url = {folder / 'store'}\n"
            )
        publish(project, old)
        git(project, "tag", "old")
        shutil.copy(project / "reports/model.json", folder / "old.json")

        refusal = logitlab("stage", "prepare", cwd=project, status=2).stderr
        results = snapshot(project / "reports")
        (folder / "said.txt").write_text(refusal + logitlab("upgrade", cwd=project).stdout)
        assert snapshot(project / "reports") == results
        publish(project)
        git(project, "tag", "upgraded")
        shell("dvc", "push", cwd=project)

    return once("history", fill)


@pytest.fixture
def project(history, tmp_path):
    return shutil.copytree(history / "team", tmp_path / "team") / FOLDER


def test_the_upgrade_keeps_what_is_theirs(history, project):
    said = (history / "said.txt").read_text()
    assert f"for logitlab 0.1.0, and this is logitlab {__version__}" in said
    assert THEIR_STAGES in (project / "dvc.yaml").read_text()
    params = (project / "params.yaml").read_text()
    for line in ("lambda: 3 # agreed in March", "# Ask Ann before changing", "learn: false"):
        assert line in params
    pins = (project / "requirements.txt").read_text()
    assert "requests # for the dashboard" in pins and "\nsqlglot==" in pins
    assert [f"./vendor/{path.name}" for path in (project / "vendor").iterdir()] == pins.split()[:1]
    assert git(project, "check-ignore", "scratch/notes.txt")
    workflow = (project.parents[1] / ".github/workflows/model-models-churn.yml").read_text()
    assert "timeout-minutes: 9" in workflow and f"working-directory: '{FOLDER}'" in workflow
    assert 'python-version: "{}.{}"'.format(*sys.version_info) in workflow
    assert not list(project.glob(".github/workflows/*"))
    assert "up to date" in logitlab("upgrade", cwd=project).stdout
    assert git(project, "status", "--short") == ""


def test_the_upgrade_keeps_the_model(history, project):
    rows = subscribers(200, 1)
    before, after = (
        Model.load(path).predict(rows).probability_yes
        for path in (history / "old.json", project / "served.json")
    )
    assert_allclose(after, before, atol=1e-8)
    judged = verdict(project, "old", "upgraded")
    assert (judged["verdict"], judged["predictions_changed"]) == ("indistinguishable", 0)


def test_a_derived_column_and_more_rows_get_a_verdict_in_a_fresh_clone(history, project, tmp_path):
    git(project, "switch", "-qc", "rate")
    edit(project / "dvc.yaml", "clean.py 18", "clean.py ${cleaning.least_age}")
    edit(project / "params.yaml", "\nsplit:", "\ncleaning:\n  least_age: 18\n\nsplit:")
    edit(project / "params.yaml", "learn: false", "learn: null")
    edit(project / "params.yaml", "derive: null", 'derive: {rate: "charges / nullif(tenure, 0)"}')
    subscribers(300, 2).to_csv(project / "data/raw/churn.csv", index=False, header=False, mode="a")
    publish(project)
    shell("dvc", "push", cwd=project)

    git(tmp_path, "clone", "-q", project.parents[1], "runner")
    runner = tmp_path / "runner" / FOLDER
    lacking = logitlab("check", "--data", cwd=runner, status=1).stdout
    assert lacking.startswith("data/raw/churn.csv is not here")
    shell("dvc", "pull", "--allow-missing", cwd=runner)
    assert "are current" in logitlab("check", cwd=runner).stdout
    judged = verdict(runner, "origin/main", "HEAD")
    assert (judged["verdict"], judged["cause"]) == ("better", None)
    assert "rate" in logitlab("comment", "origin/main", cwd=runner).stdout

    # No row has reached Git, by any commit.
    charges = set(map(str, pd.read_csv(project / "data/raw/churn.csv").charges))
    written = set(re.findall(r"\d+\.\d+", git(runner, "log", "--all", "--patch")))
    assert len(charges & written) < 12
    assert not re.search(r"(?m)\.(png|html|arrow)$|churn\.csv$", git(runner, "ls-files"))


def test_two_branches_merge_by_the_documented_command(project):
    for page in (ROOT / "docs/experiments.md", ROOT / "src/logitlab/scaffold/creating.py"):
        assert MERGE in page.read_text("utf-8")
    git(project, "switch", "-qc", "stronger")
    edit(project / "params.yaml", "lambda: 3", "lambda: 30")
    publish(project)
    touched = git(project, "diff", "--name-only", "--relative", "main").split()
    marks = git(project, "check-attr", "linguist-generated", *touched).splitlines()
    unfolded = [mark.partition(":")[0] for mark in marks if not mark.endswith(": set")]
    assert unfolded == ["params.yaml", "reports/report.md"]
    objective = metrics(project, "train")["objective"]

    git(project, "switch", "-q", "main")
    edit(project / "params.yaml", "threshold: 0.5", "threshold: 0.3")
    publish(project)
    assert "CONFLICT" in git(project, "merge", "stronger", status=1)
    shell("bash", "-ec", MERGE, cwd=project)
    assert git(project, "status", "--short") == ""
    model = Model.load(project / "reports/model.json")
    assert (model.lam, model.threshold) == (30, 0.3)
    assert metrics(project, "train")["objective"] == objective
    assert "are current" in logitlab("check", cwd=project).stdout


@pytest.mark.parametrize("name", ["data/regions.csv", "data/external/2027/prices.parquet"])
def test_dvc_add_works_anywhere_under_data(name, project):
    (project / name).parent.mkdir(parents=True, exist_ok=True)
    (project / name).write_text("private")
    shell("dvc", "add", name, cwd=project)
    listed = git(project, "ls-files", "--others", "--exclude-standard").split()
    assert [path for path in listed if Path(path).name != ".gitignore"] == [f"{name}.dvc"]
    (project / name).unlink()
    shell("dvc", "checkout", cwd=project)
    assert (project / name).read_text() == "private"
