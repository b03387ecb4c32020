"""paths.py PEER FOLDER L1_RATIO TOLERANCE: prints CPU seconds, and writes the coefficients."""

import sys
import time
import warnings
from pathlib import Path

import numpy as np

peer, folder, l1_ratio, tolerance = sys.argv[1], Path(sys.argv[2]), *map(float, sys.argv[3:])
X, y, fold, lambdas = (np.fromfile(folder / name) for name in ("X", "y", "fold", "lambdas"))
X = X.reshape(len(y), -1)
warnings.simplefilter("ignore")


def by_scikit_learn():
    """Its own cross-validation checks the input once, and not at each λ."""
    from sklearn.linear_model import LogisticRegressionCV

    splits = [(np.flatnonzero(fold != held), np.flatnonzero(fold == held)) for held in range(5)]
    splits.append((np.arange(len(y)), splits[0][1]))
    options = {"solver": peer, "tol": tolerance, "max_iter": 10_000, "scoring": "neg_log_loss"}
    model = LogisticRegressionCV(
        alphas=lambdas,
        cv=splits,
        refit=False,
        l1_ratios=[0],
        **options,
    )
    return np.roll(model.fit(X, y).coefs_paths_[-1, 0], 1, axis=-1)


def by_glum(X, y):
    from glum import GeneralizedLinearRegressor

    model = GeneralizedLinearRegressor(
        family="binomial",
        alpha=list(lambdas / len(y)),
        alpha_search=True,
        l1_ratio=l1_ratio,
        gradient_tol=tolerance,
    ).fit(X, y)
    return np.c_[model.intercept_path_, model.coef_path_][:, None]


def by_folds():
    for held in range(5):
        theta, rows = by_glum(X[fold != held], y[fold != held])[:, 0], fold == held
        np.logaddexp(0, (1 - 2 * y[rows]) * (theta[:, 1:] @ X[rows].T + theta[:, :1])).mean(axis=1)
    return by_glum(X, y)


__import__(peer if peer == "glum" else "sklearn.linear_model")
times = []
while len(times) < 5 and sum(times) < 1.5:
    start = time.process_time()
    theta = by_folds() if peer == "glum" else by_scikit_learn()
    times.append(time.process_time() - start)
np.ascontiguousarray(theta).tofile(folder / "theta")
print(np.median(times))
