"""How sure the candidates' scores are, and whether one is really better than another."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from logitlab.evaluation import intervals
from logitlab.evaluation.intervals import Interval, Rows, Scorer
from logitlab.evaluation.splits import Folds
from logitlab.evaluation.study import Candidate
from logitlab.logistic.design import Block

OVERALL = ("accuracy", "log_loss", "roc_auc", "brier")
PER_CLASS = ("precision", "recall", "f1")


class TestIntervals(Struct, frozen=True):
    overall: dict[str, Interval]
    per_class: dict[str, list[Interval]]


def on_test_rows(candidate: Candidate, sample: Block, population: int, seed: int) -> TestIntervals:
    assert candidate.test
    scorer = Scorer(candidate.theta[0] @ sample.x, candidate.thresholds[0], sample.label)
    rows = Rows(sample.label, sample.weight, sample.group)
    moves = intervals.deviations([scorer], OVERALL + PER_CLASS, rows, population, seed)

    def trials(chosen: object) -> int:
        if sample.group is None:
            return round(np.count_nonzero(np.asarray(chosen)) * population / len(sample.label))
        return len(np.unique(sample.group[np.asarray(chosen)]))

    classes = range(len(candidate.test.recall))
    actual = [trials(sample.label == each) for each in classes]
    called = [trials(scorer.predicted == each) for each in classes]
    counts = {"accuracy": trials(sample.label >= 0), "roc_auc": min(actual)}
    overall = {
        name: intervals.share_interval(getattr(candidate.test, name), moves[name][0], counts[name])
        if name in counts
        else intervals.interval(getattr(candidate.test, name), moves[name][0])
        for name in OVERALL
    }
    per_class = {
        name: [
            intervals.share_interval(
                getattr(candidate.test, name)[each], moves[name][0, :, each], among[each]
            )
            for each in classes
        ]
        for name, among in zip(PER_CLASS, (called, actual, actual), strict=True)
    }
    return TestIntervals(overall, per_class)


def paired_out_of_fold(
    candidates: Sequence[Candidate], folds: Folds, sample: Block, population: int, seed: int
) -> dict[tuple[int, int], Interval]:
    """For each pair, the later's log loss minus the earlier's, on the same held-out rows."""
    held = folds.held[:, sample.part]
    population = round(population * held.any(axis=0).mean())
    sample = sample.rows(np.flatnonzero(held.any(axis=0)))
    fold = folds.held[:, sample.part].argmax(axis=0)
    scorers = [
        Scorer((each.theta[1:] @ sample.x)[fold, :, np.arange(len(fold))].T, 0.5, sample.label)
        for each in candidates
    ]
    rows = Rows(sample.label, sample.weight, sample.group)
    moves = intervals.deviations(scorers, ["log_loss"], rows, population, seed)["log_loss"]
    losses = [each.cv.log_loss for each in candidates]
    return {
        (base, other): intervals.difference(losses[other] - losses[base], moves, base, other)
        for other in range(len(candidates))
        for base in range(other)
    }
