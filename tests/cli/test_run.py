import os
import pty
import resource
import shutil
import signal
import subprocess
import termios
import time

import pytest
from support import QUICK, SCRIPTS, logitlab, metrics, shell, snapshot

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
        if name.endswith((".png", ".html", ".arrow", ".npy", "chapter.json"))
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
        while process.poll() is None and not (folder / ".logitlab/run/data/features").exists():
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
