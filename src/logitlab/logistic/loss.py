"""The log loss of rows, and its derivatives.

`raw` holds linear predictions, shaped (..., outputs, rows). Two classes have one output, the log
odds of class 1. More classes have one output each, which a softmax turns into probabilities.
"""

import numpy as np

from logitlab.arrays import Floats, Ints

# Past this, log(1 + exp(t)) is t to the last bit.
SATURATED = 40.0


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
    p = probabilities(raw)
    others = (1.0 - np.eye(p.shape[-2])) @ p
    tiny = np.finfo(float).tiny
    return np.asarray(np.log(p + tiny) - np.log(others + tiny))


def loss_and_slope(raw: Floats, label: Ints) -> tuple[Floats, Floats]:
    """Each row's loss (..., rows), and its derivative by `raw`, which is overwritten."""
    if raw.shape[-2] == 1:
        against = 1.0 - 2.0 * label
        raw *= against
        odds = np.minimum(raw, SATURATED)
        np.exp(odds, out=odds)
        loss = np.log1p(odds)
        np.maximum(loss, raw, out=loss)
        odds /= np.add(odds, 1.0, out=raw)
        odds *= against
        return loss[..., 0, :], odds
    own = (..., label, np.arange(len(label)))
    raw -= raw.max(axis=-2, keepdims=True)
    loss = -raw[own]
    np.exp(raw, out=raw)
    total = raw.sum(axis=-2)
    loss += np.log(total)
    raw *= (1.0 / total)[..., None, :]
    raw[own] -= 1.0
    return loss, raw


def hessian(x: Floats, raw: Floats, weight: Floats, coupled: bool) -> Floats:
    """The weighted loss's Hessian for columns `x` (columns, rows) and `raw` (outputs, rows).

    Coupled, it is one matrix over all outputs. Otherwise it is each output's diagonal block.
    """
    p = probabilities(raw)
    variance = (p[:1] * p[1:] if len(raw) == 1 else p * (1.0 - p)) * weight
    diagonal = np.array([gram(x, each) for each in variance])
    if len(raw) == 1 or not coupled:
        return diagonal
    outputs, columns = diagonal.shape[:2]
    spread = ((p * np.sqrt(weight))[:, None] * x).reshape(outputs * columns, -1)
    whole = -(spread @ spread.T)
    same = np.arange(outputs)
    whole.reshape(outputs, columns, outputs, columns)[same, :, same] = diagonal
    return np.asarray(whole[None])


def gram(x: Floats, weight: Floats) -> Floats:
    root = x * np.sqrt(weight)
    return np.asarray(root @ root.T)


def margins(raw: Floats, label: Ints) -> Floats:
    """By how much each row's own class leads each other class: (classes − 1, rows)."""
    if len(raw) == 1:
        return raw * (2.0 * label - 1.0)
    rivals = (label + np.arange(1, len(raw))[:, None]) % len(raw)
    rows = np.arange(len(label))
    return np.asarray(raw[label, rows] - raw[rivals, rows])
