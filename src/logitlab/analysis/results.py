"""All the records of a run, for the report to render."""

from dataclasses import dataclass

from logitlab.analysis.mapped import Mapped
from logitlab.analysis.preparation import Preparation
from logitlab.analysis.reduced import Reduced
from logitlab.analysis.selected import Selected
from logitlab.analysis.shipped import Shipped
from logitlab.analysis.sweep import Swept
from logitlab.analysis.training import Trained
from logitlab.analysis.workspace import Workspace
from logitlab.dataset.prepared import Prepared
from logitlab.settings import Source


@dataclass(frozen=True)
class Results:
    """None for a stage that has not run yet, or that needs labels."""

    source: Source
    preparation: Preparation
    mapped: Mapped | None
    trained: Trained | None
    swept: Swept | None
    selected: Selected | None
    reduced: Reduced | None
    shipped: Shipped | None

    @staticmethod
    def so_far(workspace: Workspace, source: Source) -> Results:
        later = map(workspace.records.get, (Mapped, Trained, Swept, Selected, Reduced, Shipped))
        return Results(source, workspace.load(Preparation), *later)

    @property
    def prepared(self) -> Prepared:
        return self.preparation.prepared

    @property
    def unit(self) -> str:
        """What the model's size is counted in."""
        return "effect" if self.mapped and self.mapped.structure.is_learned else "term"
