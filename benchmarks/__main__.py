"""python -m benchmarks [SUITE[:CASE] ...]"""

import os
import sys
from importlib import import_module

SUITES = ("paths", "selection", "pipeline", "growth", "cluster")

if __name__ == "__main__":
    os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"
    for wanted in sys.argv[1:] or SUITES:
        suite, _, case = wanted.partition(":")
        print(f"\n## {suite}", flush=True)
        import_module(f"benchmarks.{suite}").main(case)
