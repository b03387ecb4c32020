"""A candidate's predictions for rows of a table."""

from dataclasses import dataclass

import numpy as np

from logitlab.arrays import Floats, Ints
from logitlab.dataset.batch import Batch
from logitlab.dataset.splits import Folds
from logitlab.features.mapping import Mapping
from logitlab.scoring.scores import Scored, predicted


@dataclass(frozen=True)
class Fitted:
    """Scores each row by a fit that has not seen it: a test row by the fit to all training rows,
    and a training row by its fold's."""

    mapping: Mapping
    theta: Floats  # (1 + folds, outputs, columns)
    thresholds: Floats  # (1 + folds, outputs)
    folds: Folds

    @property
    def typical(self) -> Floats:
        return self.theta[0, :, 0]

    def fit_of(self, segment: Ints) -> Ints:
        return np.where(segment < 0, 0, 1 + self.folds.held.argmax(axis=0)[segment])

    def score(self, batch: Batch) -> Scored:
        fit = self.fit_of(batch.segment)
        raw = np.concatenate(
            [run.raw(self.theta) for run in self.mapping.design_rows(batch)], axis=-1
        )
        called = np.array(
            [predicted(by_fit, least) for by_fit, least in zip(raw, self.thresholds, strict=True)]
        )
        rows = np.arange(len(batch))
        return Scored(
            raw[fit, :, rows].T, called[fit, rows], batch.label, batch.weight, batch.group
        )
