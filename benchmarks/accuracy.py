"""The learned model's log loss and CPU seconds on one core, beside EBM's and mgcv's.

`arena/index.json` under LOGITLAB_DATA has the tables, the protocol and the peers' stored scores.
The cases are `scores`, `ebm` and `mgcv`; and `whole`, which is by the clock and on all cores.
"""

import json
import shutil
import subprocess
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.stats import gmean
from sklearn.metrics import log_loss, roc_auc_score

from benchmarks.tables import real
from benchmarks.timing import PEERS_PYTHON, ROOT, command, in_turns, one_core
from benchmarks.timing import show as show_ratio
from logitlab import AdditiveLogit

STORED = ("plain", "ebm", "lightgbm")
# EBM takes about a minute on most tables. These five are among its quickest, and so its best.
RETIMED = ("telco", "juice", "credit_data", "hmda", "titanic")
FEW_ROWS, MANY_ROWS = 3000, 10_000


def splits(folder, name):
    """Training and test rows: a large table holds out its first third, and a small one each."""
    table = pd.read_csv(folder / f"{name}.csv.gz")
    third = np.arange(len(table)) % 3
    turns = range(3 if len(table) < FEW_ROWS else 1)
    return [(table[third != turn], table[third == turn]) for turn in turns]


def ours(train, test, **parameters):
    """CPU seconds from a raw DataFrame to a finished model, at the best of three; and scores."""
    X, times = train.drop(columns="y"), []
    while len(times) < 3 and sum(times) < 1:
        start = time.process_time()
        model = AdditiveLogit(**parameters).fit(X, train.y)
        times.append(time.process_time() - start)
    risk = model.predict_proba(test.drop(columns="y"))[:, 1]
    return min(times), log_loss(test.y, risk), roc_auc_score(test.y, risk)


def theirs(script, train, test):
    """CPU seconds and log loss, or None if the peer cannot fit the table."""
    with TemporaryDirectory() as folder:
        files = [Path(folder) / name for name in ("train.csv", "test.csv")]
        for rows, file in zip((train, test), files, strict=True):
            rows.to_csv(file, index=False)
        done = subprocess.run([*script, *files], capture_output=True, text=True)
    if done.returncode:
        print(f"  the peer failed: {' '.join(done.stderr.strip().splitlines()[-2:])}")
        return None
    return list(map(float, done.stdout.split()[-2:]))


def show(name, *cells):
    print(f"| {name} | {' | '.join(cells)}", flush=True)


def scores(folder, tables):
    show("table", "log loss", *STORED, "over plain", "AUC", "CPU s", "EBM's stored CPU s")
    rows = []
    for name, stored in tables.items():
        seconds, loss, auc = np.mean([ours(*split) for split in splits(folder, name)], axis=0)
        losses = [loss, *(stored[peer]["log_loss"] for peer in STORED)]
        rows.append([*losses, auc, seconds, stored["ebm"]["cpu_seconds"]])
        _show_scores(name, *rows[-1])
    _show_scores("geometric mean", *gmean(rows))


def _show_scores(name, loss, plain, ebm, lightgbm, auc, seconds, ebm_seconds):
    losses = (f"{value:.4f}" for value in (loss, plain, ebm, lightgbm))
    times = f"{seconds:.2f}", f"{ebm_seconds:.0f}"
    show(name, *losses, f"{loss / plain - 1:+.1%}", f"{auc:.3f}", *times)


def race(peer, script, folder, names, **parameters):
    """On each table's first split."""
    if not shutil.which(script[0]):
        print(f"{peer}: skipped, as {script[0]} is missing")
        return
    show("table", "CPU s", f"{peer}'s", "ratio", "log loss", f"{peer}'s")
    rows = []
    for name in names:
        train, test = splits(folder, name)[0]
        if measured := theirs(script, train, test):
            rows.append([*ours(train, test, **parameters)[:2], *measured])
            _show_race(name, *rows[-1])
    if rows:
        _show_race("geometric mean", *gmean(rows))


def _show_race(name, seconds, loss, peer_seconds, peer_loss):
    times = f"{seconds:.3f}", f"{peer_seconds:.2f}", f"{peer_seconds / seconds:.1f}×"
    show(name, *times, f"{loss:.4f}", f"{peer_loss:.4f}")


def whole_run(script, folder, name):
    """With its folds and its page, beside one fit of the peer to the same table."""
    with TemporaryDirectory() as scratch:
        table = folder / f"{name}.csv.gz"
        pd.read_csv(table, nrows=100).to_csv(few := Path(scratch) / "few.csv", index=False)
        run, fit = in_turns(
            partial(command, "logitlab", "run", table, "--target=y", cwd=scratch),
            partial(command, *script, table, few),
        )
    show_ratio(f"run, {name}", run, "one fit of EBM", fit)


def main(case):
    if not (index := real("arena/index.json")):
        print("skipped, as arena/index.json is not under LOGITLAB_DATA")
        return
    folder, peers = index.parent, ROOT / "benchmarks/peers"
    tables = json.loads(index.read_text())["tables"]
    with one_core():
        if case in "scores":
            scores(folder, tables)
        if case in "ebm":
            race("EBM", [PEERS_PYTHON, peers / "ebm.py"], folder, RETIMED)
        if case in "mgcv":
            race("mgcv", ["Rscript", peers / "mgcv.R"], folder, tables, pairs=0)
    if case in "whole":
        for name in (name for name in tables if tables[name]["rows"] >= MANY_ROWS):
            whole_run([PEERS_PYTHON, peers / "ebm.py"], folder, name)
