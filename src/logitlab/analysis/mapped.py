"""map-features: the model's effects and their terms, learned or plain."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from msgspec import Struct

from logitlab.analysis.files import Files
from logitlab.dataset.prepared import Dataset
from logitlab.errors import UserError
from logitlab.features.axes import Axis
from logitlab.features.mapping import Mapping
from logitlab.features.variables import Census
from logitlab.fitting.structure import (
    Structure,
    design_of,
    learned_structure,
    plain_structure,
    straight_mapping,
)
from logitlab.fitting.study import Study
from logitlab.logistic.bends import Around
from logitlab.logistic.design import Design
from logitlab.scoring.decisions import Threshold
from logitlab.settings import Features, Train


class Mapped(Struct, frozen=True):
    """The model's terms; and the classical lines and levels, whatever the model is."""

    structure: Structure
    straight: Mapping

    def files(self) -> Files:
        return {
            "metrics/features.json": {"terms": int(np.isfinite(self.structure.penalties[0]).sum())}
        }

    @property
    def inputs(self) -> Mapping:
        """Without the pairs."""
        return self.straight.only(
            at for at, term in enumerate(self.straight.terms) if len(term.shapes) == 1
        )

    @property
    def axes(self) -> list[Axis]:
        """Of the inputs that vary."""
        return [basis.axes[0] for basis in self.straight.bases if len(basis.axes) == 1]


def map_features(
    dataset: Dataset, features: Features, reference: dict[str, str], keep: Sequence[str]
) -> Mapped:
    prepared, census = dataset.prepared, Census.of(dataset)
    train = prepared.folds.whole_and_train
    straight = straight_mapping(dataset, census, features, reference)
    if features.learn and prepared.classes:
        return Mapped(
            learned_structure(dataset, census, features, reference, keep, train), straight
        )
    variables = census.plain(features.scale, features.max_levels, reference)
    return Mapped(plain_structure(dataset, variables, features, keep, len(train)), straight)


@dataclass(frozen=True)
class Problem:
    """A dataset with its terms. Its design is made once, for all the stages in a process."""

    dataset: Dataset
    mapped: Mapped

    @property
    def structure(self) -> Structure:
        return self.mapped.structure

    @property
    def mapping(self) -> Mapping:
        return self.structure.mapping

    @cached_property
    def design(self) -> Design:
        return design_of(self.dataset, self.mapping)

    @cached_property
    def _around(self) -> Around | None:
        guess, design = self.structure.guess, self.design
        return None if guess is None else Around(design, guess[0], np.arange(design.dense))

    def design_for(self, mapping: Mapping) -> Design:
        return self.design if mapping == self.mapping else design_of(self.dataset, mapping)

    def study(self, l1_ratio: float) -> Study:
        structure, prepared = self.structure, self.dataset.prepared
        return Study(
            self.design,
            prepared.folds,
            l1_ratio,
            prepared.nested,
            references=self.mapping.references,
            bounded=self.mapping.bounded,
            kept=structure.kept,
            learned=structure.penalties if structure.is_learned else None,
            guess=structure.guess,
            around=self._around,
        )

    def deciding_study(self, train: Train) -> Study:
        """With the user's rule for decisions."""
        classes, usual = len(self.dataset.prepared.classes), Train()
        for name in ("threshold", "false_positive_cost", "false_negative_cost"):
            if classes > 2 and getattr(train, name) != getattr(usual, name):
                raise UserError(f"train.{name} needs two classes, and the target has {classes}.")
        balanced = train.class_weight == "balanced"
        threshold = Threshold(
            train.threshold, balanced, train.false_positive_cost, train.false_negative_cost
        )
        return replace(self.study(train.l1_ratio), threshold=threshold)
