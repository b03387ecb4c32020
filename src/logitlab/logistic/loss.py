"""The log loss of rows, and its derivatives.

`raw` holds linear predictions, shaped (..., outputs, rows). Two classes have one output, the log
odds of class 1. More classes have one output each, which a softmax turns into probabilities.
"""

import numpy as np

from logitlab.arrays import Floats, Ints

# Past this, log(1 + exp(t)) is t to the last bit.
SATURATED = 40.0
AGAINST = np.array([1.0, -1.0])  # turns the log odds of class 1 into those against a label


def sigmoid(z: Floats) -> Floats:
    small = np.exp(-np.abs(z))
    return np.asarray(np.where(z >= 0, 1.0, small) / (1.0 + small))


def probabilities(raw: Floats) -> Floats:
    """Shaped (..., classes, rows)."""
    if raw.shape[-2] == 1:
        return sigmoid(np.concatenate([-raw, raw], axis=-2))
    odds = np.exp(raw - raw.max(axis=-2, keepdims=True))
    return np.asarray(odds / odds.sum(axis=-2, keepdims=True))


def log_odds(raw: Floats) -> Floats:
    """Each output's log odds against the other classes, which do not saturate at 0 and 1."""
    if raw.shape[-2] == 1:
        return raw
    behind = raw - raw.max(axis=-2, keepdims=True)
    others = (1.0 - np.eye(raw.shape[-2])) @ np.exp(behind)
    return np.asarray(behind - np.log(others + np.finfo(float).tiny))


def loss_and_slope(raw: Floats, label: Ints) -> tuple[Floats, Floats]:
    """Each row's loss (..., rows), and its derivative by `raw`, which is overwritten."""
    if raw.shape[-2] == 1:
        against = AGAINST.take(label)
        raw *= against
        odds = raw.clip(-np.inf, SATURATED)  # twice as fast as `minimum`
        np.exp(odds, out=odds)
        loss = np.log1p(odds)
        np.maximum(loss, raw, out=loss)
        odds /= np.add(odds, 1.0, out=raw)
        odds *= against
        return loss[..., 0, :], odds
    labelled = (..., label, np.arange(len(label)))
    raw -= raw.max(axis=-2, keepdims=True)
    loss = -raw[labelled]
    np.exp(raw, out=raw)
    total = raw.sum(axis=-2)
    loss += np.log(total)
    raw *= (1.0 / total)[..., None, :]
    raw[labelled] -= 1.0
    return loss, raw


def variances(p: Floats) -> Floats:
    """The loss's second derivative by each output, from `probabilities`."""
    return p[..., :1, :] * p[..., 1:, :] if p.shape[-2] == 2 else p * (1.0 - p)


def hessians(x: Floats, raw: Floats, weight: Floats, coupled: bool) -> Floats:
    """For `raw` (fits, outputs, rows) and the rows' `weight` (fits, rows). `x` is (columns, rows),
    or (fits, columns, rows) for small fits that each have their own.

    Coupled, a fit has one matrix over all outputs. Otherwise it has each output's diagonal block.
    """
    (fits, outputs), columns = raw.shape[:2], x.shape[-2]
    if outputs == 1:
        small = np.exp(-np.abs(raw))
        return grams(x, small / np.square(1.0 + small) * weight[:, None])
    p = probabilities(raw)
    diagonal = grams(x, variances(p) * weight[:, None])
    if not coupled:
        return diagonal
    whole, same = np.empty((fits, 1, outputs * columns, outputs * columns)), np.arange(outputs)
    terms, roots = np.broadcast_to(x, (fits, *x.shape[-2:])), p * np.sqrt(weight)[:, None]
    for fit, hessian in enumerate(whole[:, 0]):
        spread = (roots[fit, :, None].astype(x.dtype) * terms[fit]).reshape(outputs * columns, -1)
        np.negative(spread @ spread.T, out=hessian)
        hessian.reshape(outputs, columns, outputs, columns)[same, :, same] = diagonal[fit]
    return whole


def grams(x: Floats, weight: Floats) -> Floats:
    """Σ weight·x·xᵀ, for each of `weight` (..., rows); or of (fits, outputs, rows), if `x` is
    (fits, columns, rows)."""
    if x.ndim == 3:
        return np.asarray((x[:, None] * weight[:, :, None]) @ x[:, None].mT)
    sums = np.empty((*weight.shape[:-1], len(x), len(x)))
    roots = np.sqrt(weight).astype(x.dtype, copy=False)
    for at in np.ndindex(weight.shape[:-1]):
        scaled = x * roots[at]
        np.matmul(scaled, scaled.T, out=sums[at])
    return sums


def margins(raw: Floats, label: Ints) -> Floats:
    """By how much each row's own class leads each other class: (classes − 1, rows)."""
    if len(raw) == 1:
        return raw * (2.0 * label - 1.0)
    rivals = (label + np.arange(1, len(raw))[:, None]) % len(raw)
    rows = np.arange(len(label))
    return np.asarray(raw[label, rows] - raw[rivals, rows])
