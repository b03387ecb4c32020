"""Whole processes, on all the cores, from the command line and through DVC."""

import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.tables import generated_frame, real
from benchmarks.timing import ROOT, best_time, command, show

RUNS = {
    "default": [],
    "Telco": ["Telco-Customer-Churn.csv", "Churn"],
    "adult": ["adult.data", "c15"],
}


def timed(*words, cwd=None):
    return best_time(lambda: command(*words, cwd=cwd), most=3, budget=25)[0]


def whole_runs(folder, case):
    for name, table in RUNS.items():
        if case not in f"run {name}" or (table and not real(table[0])):
            continue
        path, target = [real(table[0])] if table else [], table[1:]
        run = ["logitlab", "run", *path, *(f"--target={each}" for each in target), "--out"]
        ours = timed(*run, folder / "a")
        show(
            f"run, {name}",
            ours,
            "plain script",
            timed(
                sys.executable, ROOT / "benchmarks/peers/plain_script.py", folder, *path, *target
            ),
        )
        with ThreadPoolExecutor(2) as pool:
            both, _ = best_time(
                lambda run=run: list(pool.map(lambda out: command(*run, folder / out), "ab")), 1
            )
        show(f"run, {name}", ours, "two at once", both)


def through_dvc(folder):
    command("git", "clone", ROOT, project := folder / "project")
    command("dvc", "repro", cwd=project)
    lambdas, params = count(2), (project / "params.yaml").read_text()

    def new_lambda():
        (project / "params.yaml").write_text(
            params.replace("  lambda: 1\n", f"  lambda: {next(lambdas)}\n")
        )
        command("dvc", "repro", cwd=project)

    show(
        "dvc repro after a new λ",
        best_time(new_lambda, 3, 25)[0],
        "dvc repro -f",
        timed("dvc", "repro", "-f", cwd=project),
    )


def large_file(folder):
    import pandas as pd

    generated_frame(1_000_000, 19).to_csv(path := folder / "large.csv", index=False)
    generated_frame(2000, 19).to_csv(folder / "small.csv", index=False)
    command("logitlab", "run", folder / "small.csv", "--target=y", "--out", folder / "small")
    reading, _ = best_time(lambda: pd.read_csv(path))
    process = timed(sys.executable, "-c", "import sys, pandas; pandas.read_csv(sys.argv[1])", path)
    for name, words in {
        "prepare": ["run", path, "--target=y", "--until=prepare", "--out", folder / "large"],
        "predict": [
            "predict",
            path,
            "--model",
            folder / "small/reports/model.json",
            "--out",
            folder / "p.csv",
        ],
    }.items():
        ours = timed("logitlab", *words)
        show(
            f"{name}, 1,000,000×20",
            ours,
            "read_csv",
            reading,
            f"{ours / reading:.1f} times the call; {ours / process:.1f} times a process that "
            "only makes it",
        )


def main(case):
    with TemporaryDirectory() as folder:
        whole_runs(Path(folder), case)
        if case in "dvc":
            through_dvc(Path(folder))
        if case in "large":
            large_file(Path(folder))
