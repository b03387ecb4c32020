"""Principal components, by the SVD of the rows and by the eigenvectors of their covariance."""

from dataclasses import dataclass

import numpy as np
import scipy

from logitlab.arrays import Bools, Floats
from logitlab.blocks import Blocks
from logitlab.logistic.design import DesignRows
from logitlab.logistic.loss import grams


@dataclass(frozen=True)
class Components:
    """The axes along which rows vary most."""

    mean: Floats  # of the design's terms
    scale: Floats
    axes: Floats  # (components, terms)
    variance: Floats

    @property
    def ratio(self) -> Floats:
        return np.asarray(self.variance / (self.variance.sum() or 1.0))

    @property
    def rank(self) -> int:
        return int(np.count_nonzero(self.ratio > 1e-12))

    def project(self, terms: Floats, count: int = 2) -> Floats:
        """(count, rows), from `terms` (terms, rows)."""
        axes = self.axes[:count] / self.scale
        return np.asarray(axes @ terms - (axes @ self.mean)[:, None])


@dataclass(frozen=True)
class _Triangle:
    """R of the rows' QR decomposition. It has their singular values, and adds up over blocks."""

    r: Floats

    @staticmethod
    def of(rows: Floats) -> _Triangle:
        return _Triangle(scipy.linalg.qr(rows, mode="raw", check_finite=False, overwrite_a=True)[1])

    def __add__(self, other: _Triangle) -> _Triangle:
        return _Triangle.of(np.vstack([self.r, other.r]))


def by_svd(blocks: Blocks[DesignRows], standardised: Bools | None = None) -> Components:
    """The `standardised` terms are scaled anew to these rows."""
    r = blocks.sum(lambda block: _Triangle.of((block.x * np.sqrt(block.weight)).T)).r
    # The first column is all ones, so the rest of R is that of the centred terms.
    total, mean, centred = r[0, 0] ** 2, r[0, 1:] / r[0, 0], r[1:, 1:]
    scale, spread = np.ones(len(mean)), np.sqrt(np.square(centred).sum(axis=0) / total)
    if standardised is not None:
        scale = np.where(standardised & (spread > 1e-9), spread, 1.0)
    _, singular, axes = scipy.linalg.svd(centred / scale, full_matrices=False, check_finite=False)
    return Components(mean, scale, _signed(axes), singular**2 / total)


def by_covariance(blocks: Blocks[DesignRows]) -> Components:
    moments = blocks.sum(lambda block: grams(block.x, block.weight))
    moments = moments / moments[0, 0]
    mean = moments[0, 1:]
    variance, axes = scipy.linalg.eigh(moments[1:, 1:] - np.outer(mean, mean))
    return Components(
        mean, np.ones(len(mean)), _signed(axes.T[::-1]), np.maximum(variance[::-1], 0)
    )


def _signed(axes: Floats) -> Floats:
    """Each axis points the way of its largest loading; of equal ones, the first."""
    size = np.abs(axes)
    leader = (size >= size.max(axis=1, keepdims=True) * (1 - 1e-6)).argmax(axis=1)
    return np.asarray(axes * np.sign(axes[np.arange(len(axes)), leader])[:, None])


def disagreement(a: Components, b: Components, count: int) -> float:
    """The largest difference in a loading. Components of equal variance have no axes to compare."""
    gaps = -np.diff(np.r_[np.inf, a.ratio, 0.0])
    (distinct,) = (np.minimum(gaps[:-1], gaps[1:]) > 1e-7)[:count].nonzero()
    return float(np.abs(a.axes[distinct] - b.axes[distinct]).max(initial=0.0))
