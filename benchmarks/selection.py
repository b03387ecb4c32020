"""Elimination, mutual information and t-SNE beside scikit-learn's, in CPU seconds on one core."""

import numpy as np
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.feature_selection import RFECV, mutual_info_classif
from sklearn.linear_model import LogisticRegression
from sklearn.manifold import TSNE, trustworthiness

from benchmarks.tables import encoded, tables
from benchmarks.timing import cpu_time, one_core, show
from logitlab import LogitRFECV
from logitlab.reduction import tsne
from logitlab.selection import information

NAMES = ["1000x30", "20000x100", "100000x50", "7000x70", "bank", "sonar"]


def elimination(name, X, y):
    ours, model = cpu_time(lambda: LogitRFECV().fit(X, y))
    peers = {
        solver: cpu_time(
            lambda options={"solver": solver, "tol": tol}: RFECV(
                LogisticRegression(max_iter=10_000, **options), scoring="roc_auc"
            ).fit(X, y)
        )
        for solver, tol in (("lbfgs", 1e-6), ("newton-cholesky", 1e-6))
    }
    solver = min(peers, key=lambda solver: peers[solver][0])
    default, _ = cpu_time(lambda: RFECV(LogisticRegression(), scoring="roc_auc").fit(X, y))
    same = (model.support_ == peers[solver][1].support_).all()
    show(
        f"RFECV {name}",
        ours,
        solver,
        peers[solver][0],
        f"same terms: {same}; at its defaults {default / ours:.1f}×",
    )


def mutual_information(name, X, y):
    terms, discrete = (
        np.ascontiguousarray(X.T),
        np.array([len(np.unique(column)) <= 2 for column in X.T]),
    )
    ours, nats = cpu_time(lambda: information.of_terms(terms, y, np.ones(len(y)), 0))
    theirs, expected = cpu_time(
        lambda: mutual_info_classif(X, y, discrete_features=discrete, random_state=0)
    )
    show(
        f"MI {name}",
        ours,
        "scikit-learn",
        theirs,
        f"largest difference {np.abs(nats - expected).max():.0e}",
    )


def embedding(name, X):
    ours, points = cpu_time(lambda: tsne.embed(PCA(50).fit_transform(X).T, 30, 0).T)
    theirs, expected = cpu_time(lambda: TSNE(random_state=0).fit_transform(X))
    show(
        f"t-SNE {name}",
        ours,
        "scikit-learn",
        theirs,
        f"trustworthiness {trustworthiness(X, points):.4f} against "
        f"{trustworthiness(X, expected):.4f}",
    )


def main(case):
    with one_core():
        for table in tables(case, NAMES):
            elimination(*table)
            mutual_information(*table)
        if case in "t-SNE":
            embedding("digits", load_digits().data)
            if bank := encoded("bank-additional.csv", "y", sep=";"):
                embedding("bank, 2,000 rows", bank[0][:2000])
