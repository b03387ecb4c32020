"""Whole processes, on all the cores, from the command line and through DVC."""

import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.tables import generated_frame, real
from benchmarks.timing import ROOT, command, in_turns, show

RUNS = {
    "default": [],
    "Telco": ["Telco-Customer-Churn.csv", "Churn"],
    "adult": ["adult.data", "c15"],
}


def whole_runs(folder, case):
    for name, table in RUNS.items():
        if case not in f"run {name}" or (table and not real(table[0])):
            continue
        path, target = [real(table[0])] if table else [], table[1:]
        options = [f"--target={each}" for each in target]
        run = partial(command, "logitlab", "run", *path, *options, "--out")
        script = ROOT / "benchmarks/peers/plain_script.py"
        with ThreadPoolExecutor(2) as pool:
            ours, theirs, both = in_turns(
                partial(run, folder / "a"),
                partial(command, sys.executable, script, folder, *path, *target),
                lambda run=run, pool=pool: list(pool.map(run, [folder / "a", folder / "b"])),
                rounds=2,
            )
        show(f"run, {name}", ours, "plain script", theirs)
        show(f"run, {name}", ours, "two at once", both)


def through_dvc(folder):
    command("git", "clone", ROOT, project := folder / "project")
    repro = partial(command, "dvc", "repro", cwd=project)
    lambdas, params = count(2), (project / "params.yaml").read_text()

    def new_lambda():
        (project / "params.yaml").write_text(
            params.replace("  lambda: 1\n", f"  lambda: {next(lambdas)}\n")
        )
        repro()

    forced, ours = in_turns(partial(repro, "-f"), new_lambda, rounds=3)
    show("dvc repro after a new λ", ours, "dvc repro -f", forced)


def large_file(folder):
    import pandas as pd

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
        rounds=5,
    )
    for name, seconds in zip(("prepare", "predict"), times, strict=True):
        note = (
            f"{seconds / reading:.1f} times the call; {seconds / process:.1f} times a process that "
            "only makes it"
        )
        show(f"{name}, 1,000,000×20", seconds, "read_csv", reading, note)


def main(case):
    with TemporaryDirectory() as folder:
        whole_runs(Path(folder), case)
        if case in "dvc":
            through_dvc(Path(folder))
        if case in "large":
            large_file(Path(folder))
