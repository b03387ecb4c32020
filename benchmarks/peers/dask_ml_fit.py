"""dask_ml_fit.py TABLE J: prints the solver and seconds of the fastest fit within 1e-8 of J."""

import sys
import time
from pathlib import Path

import dask.array as da
import numpy as np
import pandas as pd
from dask import delayed
from dask_ml.linear_model import LogisticRegression
from distributed import Client, wait

if __name__ == "__main__":
    with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None):
        files = sorted(Path(sys.argv[1]).iterdir())
        shape = pd.read_parquet(files[0]).shape
        parts = [delayed(pd.read_parquet)(file).to_numpy() for file in files]
        rows = da.concatenate([da.from_delayed(part, shape, float) for part in parts])
        X, y = rows[:, :-1].map_blocks(np.ascontiguousarray).persist(), rows[:, -1].persist()
        wait([X, y])
        times = {}
        for solver in ("lbfgs", "newton"):
            for tolerance in (1e-1, 1e-2, 1e-4, 1e-8):
                start = time.perf_counter()
                model = LogisticRegression(C=1, solver=solver, tol=tolerance).fit(X, y)
                seconds = time.perf_counter() - start
                losses = np.logaddexp(0, (1 - 2 * y) * (X @ model.coef_ + model.intercept_))
                value = losses.mean().compute() + model.coef_ @ model.coef_ / 2 / len(y)
                if value < float(sys.argv[2]) + 1e-8:
                    times[solver] = seconds
                    break
        print(*min(times.items(), key=lambda item: item[1]))
