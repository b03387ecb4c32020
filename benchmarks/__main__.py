"""python -m benchmarks [SUITE[:CASE] ...]

A suite is a module here with a `main(case)`, which prints rows for docs/speed.md.
"""

import os
import sys
import time
from importlib import import_module

SUITES = (
    "accuracy",
    "pipeline",
    "shapes",
    "paths",
    "selection",
    "growth",
    "cluster",
    "serving",
    "export",
    "verdicts",
)

if __name__ == "__main__":
    os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"
    for wanted in sys.argv[1:] or SUITES:
        suite, _, case = wanted.partition(":")
        print(f"\n## {wanted}", flush=True)
        start = time.perf_counter()
        import_module(f"benchmarks.{suite}").main(case)
        print(f"({time.perf_counter() - start:.0f} s)", flush=True)
