import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.manifold import trustworthiness
from support import build, customers, shared, synthetic

from logitlab import Logit
from logitlab.evaluation.training import train
from logitlab.logistic.design import Design
from logitlab.reduction import pca, tsne
from logitlab.reduction.outliers import find_outliers
from logitlab.reduction.plane import plane


@given(st.integers(0, 999), st.sampled_from([(9000, 4), (12, 30), (50, 6)]))
def test_both_ways_give_scikit_learns_components(seed, shape):
    X, y = synthetic(*shape, seed=seed)
    blocks, peer = Design.from_arrays(X + 1e4, y).blocks, PCA(3, svd_solver="full").fit(X)
    for found in (pca.by_svd(blocks), pca.by_covariance(blocks)):
        assert_allclose(found.ratio[:3], peer.explained_variance_ratio_, atol=1e-9)
        assert_allclose(found.axes[:3], peer.components_, atol=1e-6)


def test_an_outlier_is_found_and_removed():
    X, y = synthetic(200, 4)
    X[7] = 40
    design = Design.from_arrays(X, y)
    found = find_outliers(design, pca.by_svd(design.blocks), None, np.zeros(4, bool))
    assert found.count == 1
    assert_allclose(
        found.without.ratio, PCA().fit(np.delete(X, 7, axis=0)).explained_variance_ratio_
    )


def test_tsne_keeps_neighbours():
    X = load_digits().data[:500]
    assert trustworthiness(X, tsne.embed(PCA(50).fit_transform(X).T, 30, 0).T) > 0.985
    assert tsne.usable_perplexity(30, 31) == 10


@pytest.mark.parametrize("columns", [["age"], ["age", "balance"]])
def test_with_two_inputs_the_boundary_is_the_models_own(columns, tmp_path):
    frame = customers()[[*columns, "Churn"]]
    built = build(frame, tmp_path, target="Churn", split={"test_size": 0})
    found = plane(built.mapping, built.store.sample(), train(built.study, 0.0).solution.theta[:1])
    grid = np.array(np.meshgrid(*found.grid)).reshape(len(columns), -1).T
    expected = Logit(0).fit(frame[columns].values, frame.Churn).predict_proba(grid)[:, 1]
    assert found.exact
    assert_allclose(found.probability[0, 1].ravel(), expected, atol=1e-9)


def test_published_shares_of_variance(tmp_path):
    digits = build(load_digits(as_frame=True).data, tmp_path, {"scale": False})
    assert_allclose(
        pca.by_svd(digits.study.design.blocks).ratio[:2], [0.148905935841, 0.136187712396]
    )
    diet = build(shared("diet.csv"), tmp_path, id="Countries", drop=["Energy (kcal/day)", "c51"])
    design = diet.study.design
    found = find_outliers(design, pca.by_svd(design.blocks), None, diet.mapping.standardised)
    assert_allclose(found.without.ratio[:2], [0.336561177616, 0.0874844962561])
