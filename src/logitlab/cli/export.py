"""`logitlab export`."""

from argparse import Namespace
from pathlib import Path

from logitlab.model import Model
from logitlab.runner.output import whole_or_nothing


def main(arguments: Namespace) -> None:
    model = Model.load(arguments.model)
    text = model.export(arguments.to, arguments.dialect, arguments.table, arguments.keep)
    with whole_or_nothing(arguments.out and Path(arguments.out), [Path(arguments.model)]) as file:
        file.write(text.encode())
