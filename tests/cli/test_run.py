import os
import pty
import re
import resource
import shutil
import signal
import subprocess
import termios
import time

import pytest
from filelock import FileLock
from support import QUICK, SCRIPTS, logitlab, metrics, shell, snapshot

from logitlab import __version__
from logitlab.cli.arguments import USUAL_SETTINGS
from logitlab.runner import pipeline
from logitlab.runner.project import Project, stages_until
from logitlab.settings import keys

RUN = ["run", "churn.csv", "--target", "Churn", *QUICK]


@pytest.fixture
def folder(churn, tmp_path):
    return shutil.copytree(churn, tmp_path / "copy")


def test_the_summary_has_the_scores_and_the_path_and_no_alarm(churn):
    said = (churn / "said.txt").read_text()
    assert f"{metrics(churn, 'report')['trained']['roc_auc']:.3f}" in said
    assert "Report: reports/report.html" in said
    assert "ALARM" not in said


def test_no_rows_reach_a_repository_around_the_results(folder):
    shell("git", "init", "-q", cwd=folder)
    (folder / "churn.csv").unlink()
    listed = shell("git", "ls-files", "--others", "--exclude-standard", cwd=folder).stdout.split()
    assert "reports/model.json" in listed
    assert not [
        name
        for name in listed
        if name.endswith((".png", ".html", ".arrow", ".msgpack", "predictions.csv"))
    ]


def test_only_its_own_files_are_replaced(folder, tmp_path):
    for name in ("data/prepared/mine.txt", "reports/notes.md"):
        (folder / name).write_text("mine")
    logitlab(*RUN, "--until", "map-features", "features.degree=2", cwd=folder)
    assert [
        (folder / name).read_text() for name in ("data/prepared/mine.txt", "reports/notes.md")
    ] == ["mine"] * 2
    assert not (folder / "reports/model.json").exists()  # it would not belong to these results
    (folder / "reports/report.md").write_text("mine")
    assert "report.md is in the way" in logitlab(*RUN, cwd=folder, status=2).stderr
    assert (folder / "reports/report.md").read_text() == "mine"


def test_a_failed_run_leaves_the_results_whole(folder):
    before = snapshot(folder)
    assert (
        "limit"
        in logitlab(*RUN, "features.degree=50", "engine.max_cells=1e6", cwd=folder, status=2).stderr
    )
    assert snapshot(folder) == before


def test_a_full_disk_an_interrupt_and_a_kill_lose_nothing(folder):
    before, command = snapshot(folder), [SCRIPTS / "logitlab", *RUN, "seed=1"]

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    full = subprocess.run(
        command, cwd=folder, preexec_fn=limit_files, capture_output=True, text=True
    )
    assert (full.returncode, "Traceback" in full.stderr) == (2, False)
    for stop, status in ((signal.SIGINT, 130), (signal.SIGKILL, -9)):
        process = subprocess.Popen(
            command,
            cwd=folder,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
        )
        while process.poll() is None and not (folder / ".logitlab/run/data/prepared").exists():
            time.sleep(0.01)
        process.send_signal(stop)
        # The pipe closes only once the process that draws the figures has gone too.
        assert "Traceback" not in process.communicate(timeout=60)[1]
        assert process.returncode == status
        assert snapshot(folder) == before
    logitlab(*command[1:], "--until", "prepare", cwd=folder)
    assert not (folder / ".logitlab/run").exists()


def test_a_terminal_gets_a_progress_bar(folder):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    subprocess.run(
        [SCRIPTS / "logitlab", *RUN, "--until", "map-features"],
        cwd=folder,
        stderr=theirs,
        check=True,
    )
    assert b"stages" in os.read(ours, 10_000)


def test_a_closed_pipe_or_a_lost_record_costs_no_results(tmp_path, churn):
    (tmp_path / ".logitlab").mkdir()
    (tmp_path / ".logitlab/written.json").touch()
    command = [SCRIPTS / "logitlab", "run", churn / "churn.csv", *RUN[2:], "--until", "prepare"]
    process = subprocess.Popen(
        command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == (b"", 141)
    assert metrics(tmp_path, "prepare")["rows"] == 1200


def test_a_second_run_into_one_folder_is_refused(folder):
    before = snapshot(folder)
    with FileLock(folder / ".logitlab/run.lock"):
        assert "Another logitlab is writing" in logitlab(*RUN, cwd=folder, status=2).stderr
    assert snapshot(folder) == before


@pytest.mark.parametrize("locked", [".logitlab", "reports/metrics"])
def test_a_read_only_folder_is_named_and_nothing_changes(locked, folder):
    # Root may write anywhere, unless it gives that up.
    as_anyone = ["setpriv", "--bounding-set=-dac_override"] * (os.geteuid() == 0)
    before = snapshot(folder)
    (folder / locked).chmod(0o555)
    said = shell(*as_anyone, "logitlab", *RUN, "--until", "prepare", cwd=folder, status=2).stderr
    (folder / locked).chmod(0o755)
    assert re.search("Nothing can be written|is read-only", said)
    assert snapshot(folder) == before


def test_a_long_setting_and_a_notebooks_backend_do_no_harm(tmp_path):
    marks = ",".join(f"a_long_way_to_say_missing_{number}" for number in range(20))
    notebook = {"MPLBACKEND": "module://no_such_backend"}
    logitlab(
        "run", "dataset=toy_gaussian", f"data.missing=[{marks}]", *QUICK, cwd=tmp_path, env=notebook
    )
    assert list(tmp_path.glob("reports/figures/**/*.png"))
    assert "synthetic" in (tmp_path / "reports/report.md").read_text("utf-8")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["data.path=other.csv"], "The table already sets data.path"),
        (["data.target=age"], "--target already sets data.target"),
        (["diff.score=brier"], "diff.score would have no effect"),
        (["-m", "engine.max_cells=1e6,1e7"], "share one engine"),
        (["-m", "train.lambda=1,-1"], "train.lambda cannot be -1"),
    ],
)
def test_no_setting_is_accepted_and_ignored(words, message, tmp_path):
    assert message in logitlab(*RUN, *words, cwd=tmp_path, status=2).stderr
    assert not list(tmp_path.iterdir())


def test_the_help_has_real_settings_and_there_is_a_version():
    named = re.findall(r"\b[a-z]+\.[a-z_]+(?==)", USUAL_SETTINGS)
    assert len(named) > 8 and set(named) <= set(keys())
    assert USUAL_SETTINGS in logitlab("run", "--help").stdout
    assert logitlab("--version").stdout == f"logitlab {__version__}\n"


def test_a_sweep_gives_what_single_runs_give_and_ranks_them(folder):
    (folder / "conf/train").mkdir(parents=True)
    (folder / "conf/train/heavy.yaml").write_text("lambda: 1000")
    said = logitlab(*RUN, "train=heavy,null", "--multirun", cwd=folder).stdout
    heavy, usual = (folder / f"outputs/multirun/{job}" for job in "01")
    for name in ("reports/metrics", "reports/tables", "data/held_out"):
        assert snapshot(usual / name) == snapshot(folder / name)
    assert metrics(heavy, "train")["cv"]["log_loss"] > metrics(usual, "train")["cv"]["log_loss"]
    assert re.findall(r"outputs/multirun/(\d)", said)[:2] == ["1", "0"]
    assert "heavy" in said and "ALARM" not in said


def test_a_sweep_runs_each_distinct_stage_once(tmp_path, monkeypatch):
    calls, stages = [], stages_until("sweep-lambda")

    def counted(stage, work):
        return lambda *arguments: (calls.append(stage), work(*arguments))

    for stage in stages:
        module = pipeline.stage_module(stage)
        monkeypatch.setattr(module, "run", counted(stage, module.run))
    grid = [{"train.lambda": lam, "features.degree": degree} for lam in (1, 9) for degree in (1, 2)]
    jobs = [Project.packaged().settings(job | {"dataset": "toy_ring"}) for job in grid]
    pipeline.run_apart(dict(zip("0123", jobs, strict=True)), stages, tmp_path)
    assert [calls.count(stage) for stage in stages] == [1, 2, 4, 2]
    assert [metrics(tmp_path / job, "features")["terms"] for job in "0123"] == [2, 5, 2, 5]
