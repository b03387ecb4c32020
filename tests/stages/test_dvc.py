"""Through real DVC and Git, in temporary clones."""

import json
import re
import shutil

import pytest
from numpy.testing import assert_allclose
from support import QUICK, ROOT, clone, edit, logitlab, metrics, shared, shell, snapshot, table_of

from logitlab.compare.revisions import Revision
from logitlab.compare.staleness import changed_results


def stages_run(folder, *options):
    return re.findall(r"Running stage '(.*)'", shell("dvc", "repro", *options, cwd=folder).stdout)


def experiment(folder, *settings):
    words = [word for each in [*settings, *QUICK] for word in ("-S", each)]
    said = shell("dvc", "exp", "run", "--name", "trial", *words, cwd=folder).stdout
    assert len(re.findall("Running stage", said)) == 7
    assert (folder / "reports/report.html").stat().st_size < 3e6


def test_the_committed_results_are_the_default_runs(reproduced, tmp_path, monkeypatch):
    monkeypatch.chdir(reproduced)
    assert changed_results(Revision.named("HEAD~1"), Revision.named("HEAD")) == []
    locked, fresh = (
        Revision.named(name).yaml("dvc.lock")["stages"]["prepare"] for name in ("HEAD~1", "HEAD")
    )
    assert (locked["deps"], locked["params"]) == (fresh["deps"], fresh["params"]), "run `make run`"


def test_the_default_data_shows_the_whole_lesson(reproduced):
    sweep = metrics(reproduced, "sweep")
    none, good, heavy = (sweep[f"lambda_{lam}"] for lam in (0, 1, 100))
    assert none["train_accuracy"] == 1
    assert good["cv_log_loss"] < min(none["cv_log_loss"], heavy["cv_log_loss"]) / 2
    assert "Alarm" not in (reproduced / "reports/report.html").read_text()
    tracked = shell("git", "ls-files", "reports", "dvc.lock", cwd=reproduced).stdout.split()
    assert not any(str(reproduced) in (reproduced / name).read_text() for name in tracked)


def test_nothing_reruns_and_a_forced_rerun_is_identical(repository):
    before = snapshot(repository / "reports")
    assert stages_run(repository) == []
    assert len(stages_run(repository, "--force")) == 7
    assert snapshot(repository / "reports") == before


def test_run_gives_the_metrics_of_dvc_repro(reproduced, tmp_path):
    logitlab("run", cwd=tmp_path)
    assert snapshot(tmp_path / "reports/metrics") == snapshot(reproduced / "reports/metrics")


def test_make_sweep_gives_three_results_from_its_snapshot(repository):
    """The queue is filled, the workspace's code is then broken, and the sweep still runs."""
    queue, run_all, rank = re.findall(
        r"\t\.venv/bin/(.*)", (ROOT / "Makefile").read_text().split("sweep:")[1]
    )[:3]
    shell(*queue.split(), cwd=repository)
    edit(repository / "src/logitlab/stages/train_logreg.py", "import sys", "raise SystemExit(1)")
    shell(*run_all.split(), cwd=repository)
    shell("git", "checkout", "src", cwd=repository)
    said = shell(*rank.split(), cwd=repository).stdout
    ranking = json.loads(logitlab("rank", "--json", cwd=repository).stdout)["entries"]
    assert [each["settings"]["train.lambda"] for each in ranking] == [1, 100, 0]
    assert [each["within_one_se"] for each in ranking] == [True, False, False]
    best, heavy, none = (each["name"] for each in ranking)
    assert f"dvc exp apply {best}" in said
    assert (repository / "outputs/sweep.png").stat().st_size
    assert all(
        name in shell("dvc", "exp", "show", "--csv", cwd=repository).stdout
        for name in (best, heavy, none)
    )
    assert "cv.log_loss" in shell("dvc", "metrics", "diff", none, heavy, cwd=repository).stdout
    assert "train.lambda" in shell("dvc", "params", "diff", none, heavy, cwd=repository).stdout
    plots = shell("dvc", "plots", "diff", none, best, heavy, "--json", cwd=repository).stdout
    assert "errors" not in json.loads(plots)
    assert "reports/plots/roc.csv" in json.loads(plots)["data"]
    assert (
        json.loads(logitlab("diff", best, heavy, "--json", cwd=repository).stdout)["verdict"]
        == "worse"
    )


def test_a_failed_experiment_fails_the_ranking(repository):
    shell(
        "dvc", "exp", "run", "--queue", "--name", "broken", "-S", "train.lambda=-1", cwd=repository
    )
    shell("dvc", "exp", "run", "--run-all", cwd=repository)
    assert "FAILED: broken" in logitlab("rank", cwd=repository, status=1).stdout


def test_admissions(repository):
    shared("ex2data1.txt")
    experiment(repository, "dataset=admissions", "train.lambda=0", "split.test_size=0")
    found = metrics(repository, "train")
    assert (found["objective"], found["train"]["accuracy"]) == (
        pytest.approx(0.2034977, abs=1e-7),
        0.89,
    )
    assert_allclose(
        table_of(repository, "coefficients", "term").coefficient,
        [-25.1613335666, 0.206231713294, 0.201471600442],
        rtol=1e-8,
    )
    assert_allclose(
        table_of(repository, "odds_ratios", "term").std_error,
        [5.79855218057, 0.0480006519983, 0.0486250434995],
        rtol=1e-8,
    )


def test_microchips_and_none_of_its_rows_reach_git(repository):
    rows = [line.split(",") for line in shared("ex2data2.txt").read_text().split()]
    experiment(repository, "dataset=microchips", "split.test_size=0")
    sweep, found = metrics(repository, "sweep"), metrics(repository, "train")
    assert (found["objective"], found["separated"]) == (pytest.approx(0.5290027, abs=1e-7), False)
    assert [round(118 * sweep[f"lambda_{lam}"]["train_accuracy"]) for lam in (0, 1, 100)] == [
        105,
        98,
        72,
    ]
    reference = shell(
        "git", "for-each-ref", "--format=%(refname)", "refs/exps/**/trial", cwd=repository
    ).stdout.strip()
    patch = shell("git", "show", "--text", reference, cwd=repository).stdout
    numbers = set(re.findall(r"-?\d+\.\d+", patch))
    assert "test1^2*test2" in patch
    assert not [row for row in rows if {row[0], row[1]} <= numbers]


def test_titanic(repository):
    shared("titanic.csv")
    experiment(repository, "dataset=titanic", "split.test_size=0")
    found = table_of(repository, "mutual_information", "column")
    assert_allclose(
        found.loc["Sex", ["mi", "normalized_mi"]].astype(float), [0.150870489252, 0.226562211298]
    )
    assert_allclose(
        found.mi[["has_cabin", "SibSp", "Pclass"]],
        [0.0492701088833, 0.0231970862796, 0.0581072526903],
    )
    assert metrics(repository, "prepare")["rows"] == 891


def test_digits(repository):
    experiment(repository, "dataset=digits")
    assert set(table_of(repository, "coefficients", "term")["class"]) == set(range(10))
    assert (repository / "reports/figures/reduce/components.png").exists()
    assert metrics(repository, "train")["test"]["accuracy"] > 0.95


def test_diet(repository):
    shared("diet.csv")
    experiment(repository, "dataset=diet")
    assert metrics(repository, "reduce") == {
        "explained_variance": pytest.approx({"pc1": 0.288117, "pc2": 0.134108}, abs=1e-6),
        "outliers": 1,
    }
    page = (repository / "reports/report.html").read_text()
    assert "led by “Iran”" in page and "hold 33.7%" in page and "were skipped" in page
    assert "Iran" not in (repository / "reports/report.md").read_text()
    assert metrics(repository, "train") == {"skipped": True}
    assert "errors" not in json.loads(
        shell("dvc", "plots", "diff", "--json", cwd=repository).stdout
    )


@pytest.mark.parametrize(("name", "terms"), [("toy_gaussian", 2), ("toy_ring", 27)])
def test_toy_sets(name, terms, repository):
    experiment(repository, f"dataset={name}")
    assert metrics(repository, "features")["terms"] == terms
    assert "synthetic" in (repository / "reports/report.md").read_text()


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
