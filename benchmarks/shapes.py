"""Whole runs on tables of awkward shapes, in CPU seconds, beside the release before this one."""

import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.tables import generated_frame, many_classes, many_levels, real
from benchmarks.timing import command, cpu_seconds, in_turns, release, show_share

SHAPES = {
    "5000x500": partial(generated_frame, 5000, 500),
    "300x10000": partial(generated_frame, 300, 10_000),
    "5000x20, 20 classes": partial(many_classes, 5000, 20, 20),
    "50000 rows, 5000 and 2000 levels": partial(many_levels, 50_000, 5000, 2000),
}


def compare(name, arguments, folder, old):
    run = partial(command, sys.executable, "-m", "logitlab", "run", *arguments, cwd=folder)
    ours, theirs = in_turns(
        partial(run, "--out=now"),
        partial(run, "--out=before", env=old),
        clock=cpu_seconds,
    )
    show_share(name, ours, "0.1.0", theirs)


def main(case):
    with TemporaryDirectory() as name:
        folder = Path(name)
        old = release(folder / "release")
        for shape, generate in SHAPES.items():
            if case in shape:
                generate().to_csv(folder / "table.csv", index=False)
                compare(shape, ["table.csv", "--target=y"], folder, old)
        if case in "adult with curves" and (adult := real("adult.data")):
            compare(
                "adult with curves", [adult, "--target=c15", "features.splines=true"], folder, old
            )
