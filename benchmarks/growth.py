"""How time and memory grow from 100,000 to 1,000,000 rows of 50 columns."""

import tracemalloc
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.tables import generated, generated_frame
from benchmarks.timing import CLOCK, median_time, with_peak
from logitlab import LogitCV

COLUMNS = 50


def of_estimator(rows, folder):
    X, y = generated(rows, COLUMNS)
    seconds, _ = median_time(lambda: LogitCV().fit(X, y), clock=CLOCK)
    tracemalloc.start()
    LogitCV().fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, X.nbytes + peak


def of_command(rows, folder):
    generated_frame(rows, COLUMNS).to_csv(folder / "table.csv", index=False)
    return with_peak("logitlab", "run", folder / "table.csv", "--target=y", "--out", folder)


def main(case):
    for name, measure in {
        "LogitCV, with its input": of_estimator,
        "logitlab run": of_command,
    }.items():
        if case in name:
            with TemporaryDirectory() as folder:
                (fast, small), (slow, large) = (
                    measure(rows, Path(folder)) for rows in (10**5, 10**6)
                )
            print(
                f"| {name} | {fast:.3g} s → {slow:.3g} s ({slow / fast:.1f}×) | "
                f"{small / 1e6:.0f} MB → "
                f"{large / 1e6:.0f} MB ({large / small:.1f}×) | "
                f"{large / (8e6 * COLUMNS):.2f}× the matrix",
                flush=True,
            )
