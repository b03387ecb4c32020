"""t-SNE, through openTSNE."""

import logging

import numpy as np

from logitlab.arrays import Floats
from logitlab.blocks import cores

FEWEST_ROWS = 10
MOST_DIMENSIONS = 50


def usable_perplexity(wanted: float, rows: int) -> float:
    """Each row needs three times as many neighbours."""
    return min(wanted, (rows - 1) / 3)


def embed(scores: Floats, perplexity: float, seed: int) -> Floats:
    """(2, rows), from principal component `scores` (components, rows), which also start it."""
    from openTSNE import TSNE

    logging.getLogger("openTSNE").setLevel(logging.ERROR)
    start = scores[:2].T / scores[0].std() * 1e-4
    start = start + np.random.default_rng(seed).normal(0, 1e-6, start.shape)  # parts equal rows
    model = TSNE(
        perplexity=perplexity,
        early_exaggeration_iter=50,  # the components have already placed the clusters
        n_iter=150,
        theta=0.8,  # coarser than the default 0.5, and as trustworthy
        initialization=np.ascontiguousarray(start),
        neighbors="exact",
        n_jobs=cores(),
        random_state=seed,
    )
    return np.asarray(model.fit(np.ascontiguousarray(scores.T))).T
