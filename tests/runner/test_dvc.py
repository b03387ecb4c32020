"""Through real DVC and Git, in temporary clones."""

import io
import json
import re
import shutil

import pandas as pd
import pytest
from support import ROOT, clone, edit, logitlab, metrics, shared, shell, snapshot

from logitlab import run
from logitlab.compare.revisions import Revision
from logitlab.compare.staleness import changed_results
from logitlab.settings.files import read_yaml


def stages_run(folder):
    return re.findall(r"Running stage '(.*)'", shell("dvc", "repro", cwd=folder).stdout)


def test_the_committed_results_are_the_default_runs(reproduced, monkeypatch):
    monkeypatch.chdir(reproduced)
    assert changed_results(Revision.named("HEAD~1"), Revision.named("HEAD")) == []
    texts = (shell("git", "show", f"{name}:dvc.lock").stdout for name in ("HEAD~1", "HEAD"))
    locked, fresh = (read_yaml(text, "dvc.lock")["stages"]["prepare"] for text in texts)
    assert (locked["deps"], locked["params"]) == (fresh["deps"], fresh["params"]), "run `make run`"


def test_the_default_data_shows_the_whole_lesson(reproduced):
    sweep = metrics(reproduced, "sweep")
    none, good, heavy = (sweep[f"lambda_{lam}"] for lam in (0, 1, 100))
    assert none["train_accuracy"] == 1
    assert good["cv_log_loss"] < min(none["cv_log_loss"], heavy["cv_log_loss"]) / 2
    assert "Alarm" not in (reproduced / "reports/report.html").read_text()
    tracked = shell("git", "ls-files", "reports", "dvc.lock", cwd=reproduced).stdout.split()
    assert not any(str(reproduced) in (reproduced / name).read_text() for name in tracked)


def test_a_new_caption_or_lambda_reruns_only_what_it_must(repository):
    edit(repository / "src/logitlab/report/page.html", "</body>", "A new caption</body>")
    assert stages_run(repository) == ["report"]
    assert "A new caption" in (repository / "reports/report.html").read_text("utf-8")
    edit(repository / "params.yaml", "score: log_loss", "score: brier")
    assert stages_run(repository) == []
    edit(repository / "params.yaml", "lambda: 1", "lambda: 10")
    stale = json.loads(shell("dvc", "status", "--json", cwd=repository).stdout)
    assert list(stale) == ["train-logreg", "report"]


def test_a_mistake_in_the_settings_leaves_the_model_and_the_rest_comes_back(repository):
    before = snapshot(repository / "reports")
    edit(repository / "params.yaml", "model: trained", "model: traned")
    assert "Did you mean 'trained'" in shell("dvc", "repro", cwd=repository, status=255).stderr
    assert (repository / "reports/model.json").read_bytes() == before["model.json"]
    manual = (ROOT / "docs/your-data.md").read_text("utf-8")
    shell("bash", "-ec", re.search(r"go back with `(.*?)`", manual)[1], cwd=repository)
    assert snapshot(repository / "reports") == before


def test_the_three_callers_agree(reproduced, tmp_path):
    logitlab("run", cwd=tmp_path)
    run().save(tmp_path / "python")
    for part in ("reports/metrics", "reports/tables", "reports/plots"):
        assert snapshot(tmp_path / part) == snapshot(reproduced / part)
        assert snapshot(tmp_path / "python" / part) == snapshot(reproduced / part)
    for name in ("reports/model.json", "data/held_out/predictions.csv"):
        written = {
            (folder / name).read_bytes() for folder in (reproduced, tmp_path, tmp_path / "python")
        }
        assert len(written) == 1


def test_outside_a_project_the_defaults_hold(tmp_path):
    edit(clone(tmp_path / "checkout") / "params.yaml", "test_size: 0.2", "test_size: 0.5 # mine")
    with (tmp_path / "checkout/params.yaml").open("a") as params:
        params.write("mine: {secret: 1}\n")
    source = {"PYTHONPATH": str(tmp_path / "checkout/src")}
    logitlab("run", "--until", "prepare", cwd=tmp_path, env=source)
    assert metrics(tmp_path, "prepare")["test_rows"] == 114
    logitlab("init", "new", cwd=tmp_path, env=source)
    written = (tmp_path / "new/params.yaml").read_text("utf-8")
    assert "test_size: 0.2 # mine" in written and "secret" not in written


def test_make_sweep_gives_experiments_that_dvc_can_show(repository):
    recipe = (ROOT / "Makefile").read_text().split("sweep: .venv/installed\n")[1].split("\n\n")[0]
    commands = recipe.replace(".venv/bin/", "").replace("$$", "$").replace(" 0 1 100", " 1 100")
    assert "train.lambda" in shell("bash", "-ec", commands, cwd=repository).stdout
    assert (repository / "outputs/sweep.png").stat().st_size
    manual = (ROOT / "docs/experiments.md").read_text("utf-8")
    show = re.search(r"(?m)^dvc exp show .*", manual)[0]
    assert (
        max(map(len, shell("bash", "-c", f"{show} --md", cwd=repository).stdout.splitlines())) < 120
    )
    table = pd.read_csv(io.StringIO(shell("dvc", "exp", "show", "--csv", cwd=repository).stdout))
    table = table.dropna(subset="Experiment").sort_values("train.lambda")
    assert table["train.lambda"].tolist() == [1, 100]
    best, heavy = table["Experiment"]
    assert "cv.log_loss" in shell("dvc", "metrics", "diff", best, heavy, cwd=repository).stdout
    plots = json.loads(shell("dvc", "plots", "diff", best, heavy, "--json", cwd=repository).stdout)
    assert "errors" not in plots and "reports/plots/roc.csv" in plots["data"]


def test_a_queued_preset_runs_from_its_snapshot(repository):
    """The queue is filled, the workspace's code is then broken, and the experiment still runs."""
    shell(
        "dvc",
        "exp",
        "run",
        "--queue",
        "--name",
        "sparse",
        "-S",
        "train.preset=lasso",
        "train-logreg",
        cwd=repository,
    )
    (repository / "src/logitlab/stages/train_logreg.py").write_text("raise SystemExit(1)")
    shell("dvc", "exp", "run", "--run-all", cwd=repository)
    shell("dvc", "exp", "apply", "sparse", cwd=repository)
    logitlab("run", "train=lasso", "--until", "train-logreg", cwd=repository.parent)
    assert metrics(repository, "train") == metrics(repository.parent, "train")
    assert "cv.log_loss" in shell("dvc", "metrics", "diff", cwd=repository).stdout


def test_a_table_without_labels(repository):
    shared("diet.csv")
    shell("dvc", "exp", "run", "-S", "dataset=diet", cwd=repository)
    assert metrics(repository, "reduce") == {
        "explained_variance": pytest.approx({"pc1": 0.288117, "pc2": 0.134108}, abs=1e-6),
        "outliers": 1,
    }
    page = (repository / "reports/report.html").read_text()
    assert "components: “Iran”" in page and "hold 33.7%" in page and "There is no model" in page
    assert "Iran" not in (repository / "reports/report.md").read_text()
    assert metrics(repository, "train") == {"skipped": True}
    assert "errors" not in json.loads(
        shell("dvc", "plots", "diff", "--json", cwd=repository).stdout
    )


def test_a_stage_by_hand_writes_to_outputs(tmp_path):
    clone(tmp_path)
    shell(
        "python",
        "src/run.py",
        "map-features",
        "dataset=toy_ring",
        "features.degree=2,3",
        "--multirun",
        cwd=tmp_path,
    )
    assert [
        metrics(job, "features")["terms"] for job in sorted(tmp_path.glob("outputs/*/*/[01]"))
    ] == [5, 9]
    assert shell("git", "status", "--short", cwd=tmp_path).stdout == ""
    shutil.rmtree(tmp_path / "outputs")
    said = shell(
        "python", "src/run.py", "prepare", "train.lambda=1,-1", "--multirun", cwd=tmp_path, status=2
    )
    assert "train.lambda cannot be -1" in said.stderr
    assert not (tmp_path / "outputs").exists()


def test_a_table_that_git_would_commit_is_refused(tmp_path):
    edit(clone(tmp_path) / "params.yaml", "path: data/raw", "path: private.txt")
    edit(tmp_path / "params.yaml", "dataset: breast_cancer", "dataset: custom")
    (tmp_path / "private.txt").write_text("a,b\n1,2\n")
    assert (
        "would commit its rows"
        in shell("python", "src/run.py", "prepare", cwd=tmp_path, status=2).stderr
    )


def test_hydras_flags_work_unless_no_stage_would_see_them(tmp_path):
    stage = ["python", "src/run.py", "prepare"]
    shown = shell(*stage, "train=lasso", "--cfg", "job", cwd=clone(tmp_path)).stdout
    assert read_yaml(shown, "the output")["train"]["l1_ratio"] == 1
    for word in ("~data.drop", "--config-name=other", "+hydra.sweeper.params.seed=1"):
        assert "would have no effect" in shell(*stage, word, cwd=tmp_path, status=2).stderr
