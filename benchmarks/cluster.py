"""The Dask engine: all stages on 10,000,000 × 30, and one fit beside dask-ml's."""

import cProfile
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.tables import generated_frame
from benchmarks.timing import PEERS_PYTHON, ROOT, best_time, command, show, with_peak
from logitlab.blocks import Blocks
from logitlab.cluster import connect
from logitlab.logistic.design import Block, Design, block_slices, centred
from logitlab.logistic.objective import Objective
from logitlab.logistic.path import fit
from logitlab.settings import Engine

PARTITION, COLUMNS = 250_000, 30


def write(folder, rows):
    folder.mkdir()
    for part in range(rows // PARTITION):
        generated_frame(PARTITION, COLUMNS, part).to_parquet(folder / f"part.{part}.parquet")
    return folder


def all_stages(folder):
    for rows in (2_500_000, 5_000_000, 10_000_000):
        with TemporaryDirectory(dir=folder) as own:
            table = write(Path(own) / "table", rows)
            seconds, peak = with_peak(
                "logitlab", "run", table, "--target=y", "--out", own, "engine.kind=dask"
            )
        print(
            f"| {rows:,} rows | {seconds:.0f} s | {seconds / rows * 1e6:.1f} s per million | "
            f"largest process {peak / 1e6:.0f} MB",
            flush=True,
        )


def passes(folder):
    """Counted in this process, where the stages make the same sums as on a cluster."""
    from logitlab.stages import pipeline
    from logitlab.stages.project import STAGES, Project

    rows = 1_000_000
    changes = {
        "dataset": "custom",
        "data.path": str(write(folder / "few", rows)),
        "data.target": "y",
    }
    profile, project = cProfile.Profile(), Project(ROOT)
    profile.runcall(pipeline.run_apart, project, project.settings(changes), STAGES, folder / "out")
    count = sum(each.callcount for each in profile.getstats() if each.code is Blocks.sum.__code__)
    size = sum(path.stat().st_size for path in folder.glob("out/data/prepared/rows-*"))
    print(f"| {count} passes, of {size / rows:.0f} bytes a row")


def load(path):
    rows = pd.read_parquet(path).to_numpy()
    label, ones = rows[:, -1].astype(int), np.ones(len(rows))
    whole = Block(centred(rows[:, :-1].T, np.zeros(COLUMNS)), label, ones, 0 * label)
    return [whole.rows(at) for at in block_slices(len(rows), COLUMNS)]


def one_fit(folder):
    """Both sides start from partitions in the memory of two workers."""
    table = write(folder / "fit", 4_000_000)
    with connect(Engine(kind="dask", workers=2)) as cluster:
        blocks = Blocks(cluster.client.map(load, sorted(table.iterdir())), iter, cluster)
        blocks.sum(lambda block: 0)

        def work():
            objective = Objective.of(Design.of(blocks, np.zeros(COLUMNS), 1, 2), 1.0)
            return objective, fit(objective).theta

        ours, (objective, theta) = best_time(work)
        least = objective.evaluate(theta)[0][0]
    solver, theirs = command(
        PEERS_PYTHON, ROOT / "benchmarks/peers/dask_ml_fit.py", table, repr(float(least))
    ).split()[-2:]
    show("one fit, 4,000,000 × 30", ours, f"dask-ml {solver}", float(theirs))


def main(case):
    with TemporaryDirectory() as folder:
        if case in "fit":
            one_fit(Path(folder))
        if case in "passes":
            passes(Path(folder))
        if case in "stages":
            all_stages(Path(folder))
