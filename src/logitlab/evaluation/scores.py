"""Scores of models on the rows that they are held to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import TypeVar

import numpy as np
from msgspec import Struct

from logitlab.arrays import Bools, Floats, Ints
from logitlab.evaluation.ranking import MOST_EXACT_ROWS, Ranking, aucs
from logitlab.logistic import loss
from logitlab.logistic.design import Block, Design

T = TypeVar("T")


class Scores(Struct, frozen=True):
    accuracy: float
    log_loss: float
    roc_auc: float
    brier: float
    precision: Floats  # one for each class
    recall: Floats
    f1: Floats

    @staticmethod
    def mean(folds: Sequence["Scores"]) -> "Scores":
        names = Scores.__struct_fields__
        means = [known_mean(np.array([getattr(fold, name) for fold in folds])) for name in names]
        return Scores(*(mean if mean.ndim else mean.item() for mean in means))  # type: ignore[arg-type]


def brief(scores: Scores | None) -> dict[str, float | None]:
    return {name: getattr(scores, name, None) for name in ("accuracy", "log_loss", "roc_auc")}


def known_mean(values: Floats) -> Floats:
    """Over the first axis. A fold that lacks a class has no AUC, and is passed over."""
    known = np.count_nonzero(~np.isnan(values), axis=0)
    return np.asarray(np.nansum(values, axis=0) / np.where(known, known, np.nan))


def standard_error(values: Floats) -> Floats:
    """Of `known_mean`."""
    known = np.count_nonzero(~np.isnan(values), axis=0)
    return np.asarray(
        np.sqrt(known_mean((values - known_mean(values)) ** 2) / np.maximum(known - 1, 1))
    )


def predicted(raw: Floats, threshold: float | Floats = 0.5) -> Ints:
    if raw.shape[-2] > 1:
        return np.asarray(raw.argmax(axis=-2))
    return (loss.sigmoid(raw[..., 0, :]) >= threshold).astype(int)


@dataclass(frozen=True)
class Tally:
    """Sums over rows, from which every score of one model follows."""

    loss: float
    brier: float
    confusion: Floats  # (actual, predicted)
    rankings: list[Ranking]  # one for each output

    def __add__(self, other: "Tally") -> "Tally":
        rankings = list(map(add, self.rankings, other.rankings))
        confusion = self.confusion + other.confusion
        return Tally(self.loss + other.loss, self.brier + other.brier, confusion, rankings)

    @property
    def pooled(self) -> Ranking:
        """Every class against the rest, together."""
        return reduce(add, self.rankings)

    def scores(self) -> Scores:
        total, right = self.confusion.sum(), np.diag(self.confusion)
        actual, called = self.confusion.sum(axis=1), self.confusion.sum(axis=0)
        with np.errstate(invalid="ignore"):
            return Scores(
                accuracy=float(right.sum() / total),
                log_loss=float(self.loss / total),
                roc_auc=_macro_auc(self.rankings),
                brier=float(self.brier / total),
                precision=np.nan_to_num(right / called),
                recall=right / actual,
                f1=2 * right / (actual + called),
            )


@dataclass(frozen=True)
class _Rows:
    """Many variants' scores of the same rows, to be ranked together."""

    pieces: list[tuple[Floats, Ints, Floats]]  # log odds (variants, outputs, rows), label, weight

    def __add__(self, other: "_Rows") -> "_Rows":
        return _Rows(self.pieces + other.pieces)

    def macro_aucs(self) -> Floats:
        odds, label, weight = (np.concatenate(each, -1) for each in zip(*self.pieces, strict=True))
        sides = zip(odds.swapaxes(0, 1), weight * positives(odds.shape[1], label), strict=True)
        return known_mean(np.array([aucs(own, hits, weight - hits) for own, hits in sides]))


def _macro_auc(rankings: Sequence[Ranking]) -> float:
    return float(known_mean(np.array([ranking.auc for ranking in rankings])))


def positives(outputs: int, label: Ints) -> Bools:
    """(outputs, rows): whether the row is of the class that the output speaks for."""
    return np.asarray(label == (np.arange(outputs)[:, None] if outputs > 1 else [[1]]))


def _held_sums(design: Design, held: Bools, measure: Callable[[int, Block], T]) -> list[T]:
    """For each row of `held`, the total of `measure` over the rows in its parts."""

    def of_block(block: Block) -> list[T]:
        chosen = (parts[block.part].nonzero()[0] for parts in held)
        return [
            measure(fit, block if len(rows) == len(block.part) else block.rows(rows))
            for fit, rows in enumerate(chosen)
        ]

    return design.blocks.sum(of_block)


def _rankings(raw: Floats, block: Block, theta: Floats, rounded: bool) -> list[Ranking]:
    around = loss.log_odds(theta[:, :1])[:, 0] if rounded else [None] * len(raw)
    each = zip(loss.log_odds(raw), positives(len(raw), block.label), around, strict=True)
    return [Ranking.of(score, hit, block.weight, origin) for score, hit, origin in each]


def tallies(design: Design, theta: Floats, held: Bools, thresholds: Floats) -> list[Tally]:
    """Each fit of `theta` (fits, outputs, columns), on its own row of `held` (fits, parts)."""
    classes, rounded = design.classes, design.rows > MOST_EXACT_ROWS

    def measure(fit: int, block: Block) -> Tally:
        raw = theta[fit] @ block.x
        cell = block.label * classes + predicted(raw, thresholds[fit])
        confusion = np.bincount(cell, block.weight, classes**2).reshape(classes, classes) * 1.0
        rankings = _rankings(raw, block, theta[fit], rounded)
        losses, miss = loss.loss_and_slope(raw, block.label)
        brier = np.square(miss).sum(axis=0) @ block.weight
        return Tally(float(losses @ block.weight), brier, confusion, rankings)

    return _held_sums(design, held, measure)


def held_out(design: Design, theta: Floats, held: Bools, score: str) -> Floats:
    """`accuracy`, `log_loss` or `roc_auc` of `theta` (fits, variants, outputs, columns), for each
    fit and variant. The variants, such as the λ of a path, share the fit's rows."""
    rounded, shape = design.rows > MOST_EXACT_ROWS, theta.shape[1:3]

    def raw(fit: int, block: Block) -> Floats:
        product: Floats = theta[fit].reshape(-1, theta.shape[-1]) @ block.x
        return product.reshape(*shape, len(block.label))

    def rankings(fit: int, block: Block) -> list[list[Ranking]]:
        each = zip(raw(fit, block), theta[fit], strict=True)
        return [_rankings(values, block, variant, True) for values, variant in each]

    def total(fit: int, block: Block) -> Floats:
        if score == "accuracy":
            return np.asarray((predicted(raw(fit, block)) == block.label) @ block.weight)
        return np.asarray(loss.loss_and_slope(raw(fit, block), block.label)[0] @ block.weight)

    def scored(fit: int, block: Block) -> _Rows:
        return _Rows([(loss.log_odds(raw(fit, block)), block.label, block.weight)])

    if score == "roc_auc" and not rounded:
        return np.array([rows.macro_aucs() for rows in _held_sums(design, held, scored)])
    if score == "roc_auc":
        return np.array([list(map(_macro_auc, fit)) for fit in _held_sums(design, held, rankings)])
    weight = held @ design.totals.sum(axis=1)
    return np.asarray(_held_sums(design, held, total) / np.where(weight, weight, np.nan)[:, None])
