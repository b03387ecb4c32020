"""Whole processes, on all the cores, from the command line and through DVC."""

import sys
import time
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.tables import generated_frame, real
from benchmarks.timing import ROOT, command, in_turns, release, show, show_share

RUNS = {
    "default": [],
    "Telco": ["Telco-Customer-Churn.csv", "Churn"],
    "adult": ["adult.data", "c15"],
}


def whole_run(name, folder):
    table = RUNS[name]
    if table and not real(table[0]):
        print(f"{name}: skipped, as it is not under LOGITLAB_DATA")
        return
    path, target = [real(table[0])] if table else [], table[1:]
    options = [f"--target={column}" for column in target]
    script = ROOT / "benchmarks/peers/plain_script.py"
    ours, theirs = in_turns(
        partial(command, "logitlab", "run", *path, *options, cwd=folder),
        partial(command, sys.executable, script, folder, *path, *target),
    )
    show(f"run, {name}", ours, "plain script", theirs)


def through_dvc(folder):
    """Against the least that it could take: DVC's own time for seven stages, and the work."""
    command("git", "clone", ROOT, project := folder / "project")
    command("git", "init", empty := folder / "empty")
    command("dvc", "init", cwd=empty)
    stages = "".join(f"  s{number}:\n    cmd: 'true'\n" for number in range(7))
    (empty / "dvc.yaml").write_text(f"stages:\n{stages}")
    lambdas, params = count(2), (project / "params.yaml").read_text()

    def new_lambda():
        (project / "params.yaml").write_text(
            params.replace("  lambda: 1\n", f"  lambda: {next(lambdas)}\n")
        )
        command("dvc", "repro", cwd=project)

    forced, changed, idle, run = in_turns(
        partial(command, "dvc", "repro", "-f", cwd=project),
        new_lambda,
        partial(command, "dvc", "repro", "-f", cwd=empty),
        partial(command, "logitlab", "run", "--out", folder / "run", cwd=folder),
    )
    show_share("dvc repro -f", forced, "seven empty stages and one run", idle + run)
    show_share("dvc repro after a new λ", changed, "dvc repro -f", forced)


def sweep(folder):
    """Each side's own `make sweep`, in the environment that is already there."""
    old = release(before := folder / "release")
    command("git", "init", cwd=before)
    command("git", "clone", ROOT, now := folder / "project")
    who = {
        f"GIT_{role}_{part}": "bench@example.invalid"
        for role in ("AUTHOR", "COMMITTER")
        for part in ("NAME", "EMAIL")
    }

    def make_sweep(project, env):
        """In a fresh copy, since DVC remembers the experiments that it has run."""
        command("cp", "-a", project, copy := folder / f"copy-{next(copies)}")
        command("make", "--old-file=.venv/installed", "sweep", cwd=copy, env=env)

    sides, copies = [(now, who), (before, who | old)], count()
    for project, env in sides:
        (project / ".venv").symlink_to(sys.prefix)
        (project / ".git/info/exclude").write_text(".venv\n")
        command("dvc", "repro", cwd=project, env=env)
        command("git", "add", "--all", cwd=project)
        command("git", "commit", "--allow-empty", "-m", "Reproduce", cwd=project, env=env)
    # Only by the clock: the workers of 0.1.0's queue are no children of the command.
    ours, theirs = in_turns(
        *(partial(make_sweep, *side) for side in sides), clock=time.perf_counter
    )
    show_share("make sweep", ours, "0.1.0", theirs)


def large_file(folder):
    generated_frame(1_000_000, 19).to_csv(path := folder / "large.csv", index=False)
    generated_frame(2000, 19).to_csv(folder / "small.csv", index=False)
    ours = partial(command, "logitlab", cwd=folder)
    ours("run", "small.csv", "--target=y")
    reading, process, *times = in_turns(
        partial(pd.read_csv, path),
        partial(
            command, sys.executable, "-c", "import sys, pandas; pandas.read_csv(sys.argv[1])", path
        ),
        partial(ours, "run", path, "--target=y", "--until=prepare", "--out=large"),
        partial(ours, "predict", path, "--out=predictions.csv"),
    )
    for name, seconds in zip(("prepare", "predict"), times, strict=True):
        note = f"{np.median(seconds / process):.1f} times a process that only makes that call"
        show_share(f"{name}, 1,000,000×20", seconds, "read_csv", reading, note)


def main(case):
    cases = {f"run {name}": partial(whole_run, name) for name in RUNS}
    for name, measure in (
        cases | {"dvc": through_dvc, "sweep": sweep, "large": large_file}
    ).items():
        if case in name:
            with TemporaryDirectory() as folder:
                measure(Path(folder))
