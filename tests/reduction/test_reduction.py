import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.manifold import trustworthiness
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import scale
from support import customers, shared, synthetic, worked

import logitlab
from logitlab import Logit
from logitlab.analysis.reduced import Reduced
from logitlab.analysis.sweep import Swept
from logitlab.logistic.design import Design
from logitlab.reduction import pca, tsne

ALL_ROWS = {"split.test_size": 0, "reduce.tsne_rows": 20, "select.trees": 5}


@given(st.integers(0, 999), st.sampled_from([(9000, 4), (12, 30), (50, 6)]))
def test_both_ways_give_scikit_learns_components(seed, shape):
    X, y = synthetic(*shape, seed=seed)
    blocks, peer = Design.from_arrays(X + 1e4, y).blocks, PCA(3, svd_solver="full").fit(X)
    for ours in (pca.by_svd(blocks), pca.by_covariance(blocks)):
        assert_allclose(ours.ratio[:3], peer.explained_variance_ratio_, atol=1e-9)
        assert_allclose(ours.axes[:3], peer.components_, atol=1e-6)


def reduced(table, target=None, settings=None):
    return worked(table, target, ALL_ROWS | (settings or {}), "reduce-dim").load(Reduced)


def test_the_farthest_rows_of_the_whole_table_are_named_and_removed():
    X, _ = synthetic(6000, 4)
    X[[5999, 7, 3000]] = [[40], [30], [20]]
    frame = pd.DataFrame(X).add_prefix("x").assign(name=[f"n{row}" for row in range(6000)])
    outliers = reduced(frame, settings={"data.id": "name", "reduce.outlier_distance": 6}).outliers
    assert outliers.leaders == ["n5999", "n7", "n3000"]
    rest = scale(np.delete(X, [5999, 7, 3000], axis=0))
    assert_allclose(outliers.without.ratio, PCA().fit(rest).explained_variance_ratio_)


def test_components_are_scored_as_a_classifiers_inputs():
    X, y = synthetic(500, 5)
    frame = pd.DataFrame(X).add_prefix("x").assign(y=y)
    settings = ALL_ROWS | {"features.learn": False}
    workspace = worked(frame, "y", settings, "reduce-dim")
    rivals, lam = workspace.load(Reduced).rivals, workspace.load(Swept).best
    (batch,) = workspace.dataset.batches().each()
    scores, held = PCA(2).fit_transform(scale(X)), batch.segment == 3
    peer = LogisticRegression(alpha=lam, tol=1e-10).fit(scores[~held], y[~held])
    assert rivals.counts[1] == 2
    assert rivals.by_components[3, 1] == pytest.approx(
        roc_auc_score(y[held], peer.decision_function(scores[held]))
    )


def test_tsne_keeps_neighbours():
    X = load_digits().data[:500]
    assert trustworthiness(X, tsne.embed(PCA(50).fit_transform(X).T, 30, 0).T) > 0.985
    assert tsne.usable_perplexity(30, 31) == 10


@pytest.mark.parametrize("columns", [["age"], ["age", "balance"]])
def test_with_two_inputs_the_boundary_is_the_models_own(columns):
    frame = customers()[[*columns, "Churn"]]
    settings = ALL_ROWS | {"features.learn": False, "sweep.lambdas": [0]}
    plane = worked(frame, "Churn", settings, "sweep-lambda").load(Swept).plane
    grid = np.array(np.meshgrid(*plane.grid)).reshape(len(columns), -1).T
    expected = Logit(0).fit(frame[columns].values, frame.Churn).predict_proba(grid)[:, 1]
    assert plane.exact
    assert_allclose(plane.probability[0, 1].ravel(), expected, atol=1e-6)


def test_the_learned_models_boundary_is_its_own_too():
    frame = customers(1500)[["age", "balance"]]
    frame["y"] = (frame.age - 50).abs() + frame.balance / 90 + np.arange(1500) % 9 > 20
    analysis = logitlab.run(frame, "y", ALL_ROWS)
    plane = worked(frame, "y", ALL_ROWS | {"sweep.lambdas": [1]}, "sweep-lambda").load(Swept).plane
    grid = pd.DataFrame(
        dict(zip(plane.names, map(np.ravel, np.meshgrid(*plane.grid)), strict=True))
    )
    expected = analysis.model.predict(grid).iloc[:, -1]
    assert_allclose(plane.probability[0, 1].ravel(), expected, atol=1e-3)


def test_published_shares_of_variance():
    digits = reduced(load_digits(as_frame=True).data, settings={"features.scale": False})
    assert_allclose(digits.components.ratio[:2], [0.148905935841, 0.136187712396])
    named = {"data.id": "Countries", "data.drop": ["Energy (kcal/day)", "c51"]}
    diet = reduced(shared("diet.csv"), settings=named)
    assert_allclose(diet.outliers.without.ratio[:2], [0.336561177616, 0.0874844962561])
