"""The ridge and lasso paths: 40 λ, on five folds and on all rows, with held-out log loss.

Each peer runs at its default tolerance, then at tighter ones until its objective is within 1e-8 of
ours at every λ. Both sides have one core, and are timed in CPU seconds.
"""

import math
import resource
import shutil
import subprocess
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.special import log_softmax
from sklearn.model_selection import PredefinedSplit

from benchmarks.tables import tables
from benchmarks.timing import PEERS_PYTHON, ROOT, cpu_time, one_core, show
from logitlab import LogitCV

TOLERANCES = {
    "glmnet": [1e-7, 1e-8, 1e-9, 1e-10, 1e-11, 1e-12],
    "lbfgs": [1e-4, 1e-5, 1e-6, 1e-7, 1e-8],
    "newton-cholesky": [1e-4, 1e-5, 1e-6, 1e-8],
    "glum": [1e-4, 1e-5, 1e-6, 1e-8],
}
PEERS = {0: ["newton-cholesky", "lbfgs", "glmnet", "glum"], 1: ["glmnet"]}
PATIENCE = 30  # times our own time


def objective(X, y, theta, lambdas, l1_ratio):
    """`theta` is (lambdas, outputs, 1 + columns)."""
    values = []
    for lam, fit in zip(lambdas, theta, strict=True):
        raw = X @ fit[:, 1:].T + fit[:, 0]
        raw = np.c_[np.zeros(len(X)), raw] if len(fit) == 1 else raw
        penalty = np.abs(fit[:, 1:]).sum() if l1_ratio else np.square(fit[:, 1:]).sum() / 2
        values.append(
            lam * penalty / len(y) - log_softmax(raw, axis=1)[np.arange(len(y)), y].mean()
        )
    return np.array(values)


def run_peer(peer, folder, l1_ratio, tolerance, limit):
    """Seconds and coefficients, or None if the peer fails or takes too long."""
    script = (
        ["Rscript", ROOT / "benchmarks/peers/glmnet.R"]
        if peer == "glmnet"
        else [PEERS_PYTHON, ROOT / "benchmarks/peers/paths.py", peer]
    )
    if not shutil.which(script[0]):
        print(f"  {peer}: skipped, as {script[0]} is missing")
        return None
    seconds = math.ceil(limit + 4)
    done = subprocess.run(
        [*script, folder, str(l1_ratio), str(tolerance)],
        capture_output=True,
        text=True,
        preexec_fn=partial(resource.setrlimit, resource.RLIMIT_CPU, (seconds, seconds)),
    )
    if done.returncode > 0:
        print(f"  {peer} failed: {done.stderr.strip().splitlines()[-1]}")
    if done.returncode:
        return None
    return float(done.stdout.split()[-1]), np.fromfile(folder / "theta")


def compare(name, X, y, l1_ratio, folder):
    fold = np.random.default_rng(0).permutation(len(y)) % 5
    if l1_ratio:  # glmnet's own range
        top = np.abs(X.T @ (np.eye(y.max() + 1)[y] - np.bincount(y) / len(y))).max()
        lambdas = top * np.geomspace(1, 1e-2 if X.shape[1] > len(y) else 1e-4, 40)
    else:
        lambdas = np.geomspace(1e4, 1e-2, 40)
    for file, values in {"X": X, "y": y, "fold": fold, "lambdas": lambdas}.items():
        values.astype(float).tofile(folder / file)
    ours, model = cpu_time(lambda: LogitCV(lambdas, PredefinedSplit(fold), l1_ratio).fit(X, y))
    theta = np.concatenate([model.intercept_path_[..., None], model.coef_path_], axis=-1)
    least = objective(X, y, theta, lambdas, l1_ratio)
    default, matched = {}, {}
    for peer in (peer for peer in PEERS[l1_ratio] if y.max() == 1 or peer != "glum"):
        for tolerance in TOLERANCES[peer]:
            limit = min([max(PATIENCE * ours, 2), *matched.values()])
            seconds, theirs = run_peer(peer, folder, l1_ratio, tolerance, limit) or (None, [])
            if len(theirs) != theta.size:
                break
            gap = objective(X, y, theirs.reshape(theta.shape), lambdas, l1_ratio) - least
            assert gap.min() > -1e-8, f"{peer} found a lower objective, by {-gap.min()}"
            default.setdefault(peer, (seconds, gap.max()))
            if gap.max() < 1e-8:
                matched[peer] = seconds
            if gap.max() < 1e-8 or seconds > limit:
                break
    quickest = min(default, key=default.get, default=None)
    note = (
        f"{quickest} {default[quickest][0] / ours:.1f}× (J off by {default[quickest][1]:.0e})"
        if quickest
        else ""
    )
    peer = min(matched, key=matched.get, default="none matched within")
    show(
        f"{'lasso' if l1_ratio else 'ridge'} {name}",
        ours,
        peer,
        matched.get(peer, PATIENCE * ours),
        note,
    )


def main(case):
    print("| path | ours | fastest at equal accuracy | ratio | fastest at its default tolerance")
    with one_core(), TemporaryDirectory() as folder:
        for name, X, y in tables(case):
            for l1_ratio in (0, 1):
                compare(name, X, y, l1_ratio, Path(folder))
