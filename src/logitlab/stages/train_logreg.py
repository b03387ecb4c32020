"""Fit and score the model at `train.lambda`, and give the classical odds ratios."""

from logitlab.analysis.training import train_model
from logitlab.analysis.workspace import Workspace
from logitlab.settings import Settings


def run(settings: Settings, workspace: Workspace) -> None:
    if workspace.is_labelled:
        workspace.save(train_model(workspace.problem, settings.train))
