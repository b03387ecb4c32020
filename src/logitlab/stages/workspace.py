"""What the stages share: where files are read and written, and what is loaded from them once."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from msgspec import Struct

from logitlab import records
from logitlab.arrays import Floats
from logitlab.blocks import Engine
from logitlab.errors import UserError
from logitlab.evaluation.decisions import Threshold
from logitlab.evaluation.prepared import Store
from logitlab.evaluation.study import Study, is_trusted
from logitlab.features.mapping import Mapping
from logitlab.logistic.design import Block, Design
from logitlab.report.content import Chapter
from logitlab.report.gallery import Gallery
from logitlab.report.writer import Writer
from logitlab.settings import Train
from logitlab.stages.project import Stage
from logitlab.tables.batch import Batch

T = TypeVar("T")
SKIPPED = "the table has no labels. Set data.target to name them."


class Choice(Struct, frozen=True):
    """A model that cross-validation chose. For all training rows, then for each fold."""

    lam: Floats
    theta: Floats


@dataclass
class Workspace:
    root: Path  # holds what earlier runs made
    made: Path  # takes what this run makes
    engine: Engine
    gallery: Gallery

    def find(self, name: str) -> Path:
        for folder in (self.made, self.root):
            if (folder / name).exists():
                return folder / name
        raise UserError(f"{name} is missing. Run the earlier stages first, with `dvc repro`.")

    def load(self, kind: type[T], name: str) -> T:
        return records.load(kind, self.find(f"data/{name}.json"))

    def save(self, record: object, name: str) -> None:
        records.save(record, self.made / f"data/{name}.json")

    def begin(self, stage: Stage, outputs: Iterable[str]) -> Writer:
        for path in (self.made / name for name in outputs):
            (path.parent if path.suffix else path).mkdir(parents=True, exist_ok=True)
        return Writer(self.made / "reports", stage.short, self.gallery, Chapter(stage.title))

    def skip(self, stage: Stage, outputs: dict[str, dict[str, Any]], out: Writer) -> None:
        """DVC wants every output, so each says that there is nothing in it."""
        for name, options in outputs.items():
            if name.endswith(".csv"):
                axes = [options[axis] for axis in "xy" if axis in options]
                out.csv(
                    name.removeprefix("reports/"),
                    dict.fromkeys(axes, (0,)) or {"skipped": [SKIPPED]},
                )
            elif name.endswith(".json"):
                (self.made / name).write_text('{"skipped": true}\n')
        print(f"{stage.name} was skipped: {SKIPPED}", file=sys.stderr)

    def end(self, stage: Stage, out: Writer) -> None:
        if stage.folder:
            self.save(out.chapter, f"{stage.folder}/chapter")

    @cached_property
    def store(self) -> Store:
        return Store.open(self.find("data/prepared/table.json").parent, self.engine)

    @cached_property
    def sample(self) -> Batch:
        return self.store.sample()

    @cached_property
    def mapping(self) -> Mapping:
        return self.load(Mapping, "features/mapping")

    def sample_block(self, rows: int, test: bool = False) -> Block:
        return self.mapping.block((self.store.sample(test=True) if test else self.sample)[:rows])

    def design_of(self, mapping: Mapping, test: bool = False) -> Design:
        prepared = self.store.prepared
        parts = 1 if test else len(prepared.counts) - 1
        return Design.of(
            mapping.blocks(self.store.batches(test)),
            mapping.means,
            parts,
            len(prepared.classes) or 1,
        )

    @cached_property
    def design(self) -> Design:
        return self.design_of(self.mapping)

    def study(self, train: Train) -> Study:
        """For choosing among models: it has no test rows."""
        prepared = self.store.prepared
        nested = not is_trusted(prepared.counts[0].tolist())
        balanced = train.class_weight == "balanced"
        return Study(
            self.design,
            prepared.folds,
            train.l1_ratio,
            balanced,
            nested,
            references=self.mapping.references,
        )

    def scoring_study(self, train: Train, with_test: bool) -> Study:
        prepared = self.store.prepared
        if len(prepared.classes) > 2 and train.threshold != 0.5:
            raise UserError(
                f"train.threshold needs two classes, and the target has {len(prepared.classes)}."
            )
        threshold = Threshold(train.threshold, train.false_positive_cost, train.false_negative_cost)
        test = self.design_of(self.mapping, test=True) if with_test and prepared.test_rows else None
        return replace(self.study(train), threshold=threshold, test=test)
