"""The Dask engine: all stages on 10,000,000 × 30, and one fit beside dask-ml's."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.tables import generated_frame
from benchmarks.timing import (
    PEERS_PYTHON,
    ROOT,
    command,
    in_turns,
    median_time,
    show,
    show_share,
    with_peak,
)
from logitlab.analysis.workspace import Workspace
from logitlab.blocks import Blocks, Threads
from logitlab.cluster import connect
from logitlab.dataset.storage import Folder
from logitlab.logistic.design import Design, DesignRows, block_slices, centred
from logitlab.logistic.objective import Objective
from logitlab.logistic.path import fit
from logitlab.runner.pipeline import stage_module
from logitlab.runner.project import STAGES, Project
from logitlab.settings import Compute

PARTITION, COLUMNS = 250_000, 30


def write(folder, rows):
    folder.mkdir()
    for part in range(rows // PARTITION):
        generated_frame(PARTITION, COLUMNS, part).to_parquet(folder / f"part.{part}.parquet")
    return folder


def overhead(folder):
    generated_frame(24_000, COLUMNS).to_parquet(folder / "table.parquet")
    run = partial(command, "logitlab", "run", "table.parquet", "--target=y", cwd=folder)
    ours, local = in_turns(partial(run, "engine.kind=dask"), run)
    show_share("engine.kind=dask, 24,000 rows", ours, "local engine", local)


def all_stages(folder, rows=10_000_000):
    table = write(folder / "table", rows)
    seconds, peak = with_peak(
        "logitlab", "run", table, "--target=y", "--out", folder, "engine.kind=dask"
    )
    print(f"| {rows:,} rows | {seconds:.0f} s | largest process {peak / 1e6:.0f} MB |", flush=True)


class Counting:
    """An engine that holds nothing, like a cluster, and counts how often it is sent over the
    table."""

    in_memory = False
    passes = 0

    def run(self, task, partitions):
        self.passes += 1
        return Threads().run(task, partitions)


def passes(folder, rows=750_000):
    """The stages make the same kinds of sums on any table of over 500,000 training rows."""
    table, engine = write(folder / "table", rows), Counting()
    changes = {"dataset": "custom", "data.path": str(table), "data.target": "y"}
    settings = Project.packaged().settings(changes)
    workspace, counts = Workspace(Folder(folder / "prepared"), lambda: engine), {}
    for stage in STAGES:
        stage_module(stage).run(settings, workspace)
        counts[stage] = engine.passes - sum(counts.values())
    size = sum(path.stat().st_size for path in folder.glob("prepared/rows-*"))
    print(f"| {engine.passes} passes, of {size / rows:.0f} bytes a row | {counts} |")


def load(path):
    rows = pd.read_parquet(path).to_numpy()
    label, ones = rows[:, -1].astype(int), np.ones(len(rows))
    whole = DesignRows(centred(rows[:, :-1].T, np.zeros(COLUMNS)), label, ones, 0 * label)
    return [whole[at] for at in block_slices(len(rows), COLUMNS)]


def one_fit(folder, rows=4_000_000):
    """Both sides start from partitions in the memory of two workers."""
    table = write(folder / "fit", rows)
    with connect(Compute(kind="dask", workers=2)) as cluster:
        blocks = Blocks(cluster.client.map(load, sorted(table.iterdir())), iter, cluster)
        blocks.sum(lambda block: 0)

        def work():
            objective = Objective.of(Design.of(blocks, np.zeros(COLUMNS), 1, 2), 1.0)
            return objective, fit(objective).theta

        ours, (objective, theta) = median_time(work)
        least = objective.evaluate(theta)[0][0]
    solver, theirs = command(
        PEERS_PYTHON, ROOT / "benchmarks/peers/dask_ml_fit.py", table, repr(float(least))
    ).split()[-2:]
    show(f"one fit, {rows:,} × {COLUMNS}", ours, f"dask-ml {solver}", float(theirs))


def main(case):
    cases = {"overhead": overhead, "passes": passes, "fit": one_fit, "stages": all_stages}
    for name, measure in cases.items():
        if case in name:
            with TemporaryDirectory() as folder:
                measure(Path(folder))
