"""One way to judge predictions, for test rows, folds, new tables and their subgroups."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from msgspec import Struct

from logitlab.arrays import Bools, Floats
from logitlab.blocks import Blocks, in_parallel
from logitlab.dataset.batch import Batch
from logitlab.logistic import loss
from logitlab.scoring import intervals
from logitlab.scoring.calibration import Calibration, calibration
from logitlab.scoring.decisions import Tradeoffs
from logitlab.scoring.intervals import Interval
from logitlab.scoring.ranking import MOST_EXACT_ROWS
from logitlab.scoring.scores import OVERALL, PER_CLASS, Scored, Scores, Tally

# A subgroup's scores are rough below so many rows of its rarest class.
FEWEST_EVENTS = 30
SUBGROUP_ROWS = 2000


class Scorer(Protocol):
    """A model, or the folds' models together."""

    @property
    def typical(self) -> Floats:
        """The linear predictions (outputs,) of an average row."""

    def score(self, batch: Batch) -> Scored: ...


@dataclass(frozen=True)
class Rows:
    """Labelled rows to judge a model on."""

    batches: Blocks[Batch]
    count: int
    groups: int = 0  # about how many; 0 if the rows are independent
    seed: int = 0
    counts_cases: bool = True  # whether a weight of 3 is worth three rows


class Assessment(Struct, frozen=True):
    """A model's scores on some rows, with 95% intervals, and its curves."""

    rows: int
    scores: Scores
    overall: dict[str, Interval]
    per_class: dict[str, list[Interval]]
    confusion: Floats  # (actual, called), in weights
    calibration: Calibration
    tradeoffs: Tradeoffs  # with more classes, of each against the rest, pooled
    by_class: list[Tradeoffs]  # only with more classes

    @property
    def is_small(self) -> bool:
        actual = self.confusion.sum(axis=1)
        return bool(self.rows * actual.min() / actual.sum() < FEWEST_EVENTS)

    @property
    def gini(self) -> float:
        return 2 * self.scores.roc_auc - 1


def assess(model: Scorer, rows: Rows) -> Assessment:
    (whole,) = assess_subgroups(
        model, rows, lambda batch: [np.ones(len(batch), bool)], [1.0], intervals.MOST_ROWS
    )
    assert whole
    return whole


def assess_subgroups(
    model: Scorer,
    rows: Rows,
    members: Callable[[Batch], Sequence[Bools]],
    shares: Sequence[float],
    most: int = SUBGROUP_ROWS,
) -> list[Assessment | None]:
    """In one pass. `shares` say about how large the subgroups are; one without rows gets None."""
    around, seed = model.typical if rows.count > MOST_EXACT_ROWS else None, rows.seed
    sampled = [
        intervals.sampled_share(round(rows.count * share), rows.groups, most) for share in shares
    ]

    def of_batch(batch: Batch) -> list[_Sums]:
        scored, sums = model.score(batch), []
        for mask, share in zip(members(batch), sampled, strict=True):
            inside = scored[mask]
            sample = inside[intervals.is_sampled(batch.row[mask], inside.group, share, seed)]
            squares, tally = float(inside.weight @ inside.weight), inside.tally(around=around)
            sums.append(_Sums(len(inside), squares, tally, inside.confusion(), (sample,)))
        return sums

    return in_parallel(
        lambda sums: sums.assessment(rows) if sums.rows else None, rows.batches.sum(of_batch)
    )


def resampled(models: Sequence[Scorer], rows: Rows, names: Sequence[str]) -> dict[str, Floats]:
    """How the models' scores move together: see `intervals.deviations`."""
    share, seed = intervals.sampled_share(rows.count, rows.groups), rows.seed
    sample = rows.batches.expand(
        lambda batch: batch.where(intervals.is_sampled(batch.row, batch.group, share, seed))
    )
    pieces = sample.map(lambda batch: [model.score(batch) for model in models]).each()
    return intervals.deviations(
        list(map(Scored.joined, zip(*pieces, strict=True))), names, rows.count, seed
    )


@dataclass(frozen=True)
class _Sums:
    rows: int
    squared_weight: float
    tally: Tally
    confusion: Floats
    sample: tuple[Scored, ...]

    def __add__(self, other: _Sums) -> _Sums:
        return _Sums(
            *(getattr(self, name) + getattr(other, name) for name in self.__dataclass_fields__)
        )

    def assessment(self, rows: Rows) -> Assessment:
        scores, rankings = self.tally.scores(), self.tally.rankings
        worth = 1.0 if rows.counts_cases else float(self.confusion.sum()) / self.squared_weight
        sample = Scored.joined(self.sample)
        worth /= _design_effect(sample)
        return Assessment(
            self.rows,
            scores,
            *_intervals(scores, sample, self.rows, rows.seed),
            self.confusion,
            calibration(self.tally.pooled, worth),
            Tradeoffs.of(self.tally.pooled),
            list(map(Tradeoffs.of, rankings)) if len(rankings) > 1 else [],
        )


def _design_effect(sample: Scored) -> float:
    """How many rows of a group it takes to say as much as one independent row."""
    if sample.group is None or not len(sample):
        return 1.0
    misses = loss.loss_and_slope(sample.raw.copy(), sample.label)[1] * sample.weight
    group = np.unique(sample.group, return_inverse=True)[1]
    together = sum(np.square(np.bincount(group, miss)).sum() for miss in misses)
    return max(float(together / (np.square(misses).sum() + 1e-300)), 1.0)


def _intervals(
    scores: Scores, sample: Scored, population: int, seed: int
) -> tuple[dict[str, Interval], dict[str, list[Interval]]]:
    classes = range(sample.classes)
    if not len(sample):
        unknown = {name: Interval(getattr(scores, name), np.nan, np.nan) for name in OVERALL}
        return unknown, {
            name: [Interval(value, np.nan, np.nan) for value in getattr(scores, name)]
            for name in PER_CLASS
        }
    moves = intervals.deviations([sample], OVERALL + PER_CLASS, population, seed)

    def trials(chosen: Bools) -> int:
        units = chosen.sum() if sample.group is None else len(np.unique(sample.group[chosen]))
        return round(units * population / len(sample))

    actual, called = (
        [trials(side == kind) for kind in classes] for side in (sample.label, sample.called)
    )
    counts = {"accuracy": trials(sample.label >= 0), "roc_auc": min(actual)}
    overall = {
        name: intervals.share_interval(getattr(scores, name), moves[name][0], counts[name])
        if name in counts
        else intervals.interval(getattr(scores, name), moves[name][0])
        for name in OVERALL
    }
    per_class = {
        name: [
            intervals.share_interval(
                getattr(scores, name)[kind], moves[name][0, :, kind], among[kind]
            )
            for kind in classes
        ]
        for name, among in zip(PER_CLASS, (called, actual, actual), strict=True)
    }
    return overall, per_class
