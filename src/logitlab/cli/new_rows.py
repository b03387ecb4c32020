"""What `predict`, `evaluate` and `refit` share: a saved model, and a table to read like its own."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from logitlab.errors import UserError, listing
from logitlab.model import Model
from logitlab.runner.engines import start_engine
from logitlab.settings import Settings, mapping_of, overrides
from logitlab.settings.composing import resolve
from logitlab.tables.table import Table

READING = tuple(
    f"data.{name}"
    for name in [
        "names",
        "header",
        "encoding",
        "separator",
        "sheet",
        "decimal",
        "dayfirst",
        "percent",
        "missing",
    ]
)


def settings_of(arguments: Namespace, *others: str) -> Settings:
    """The model has decided all but how the table is read, and where."""
    changes, taken = overrides.changes(arguments.settings), [*others, *READING]
    for key in (mapping_of(key) or key for key in changes):
        if key not in taken and not (key.startswith("engine.") and key != "engine.preset"):
            raise UserError(
                f"{key} would have no effect on `logitlab {arguments.command}`, which follows the "
                f"saved model. It takes {listing([*taken, 'engine.*'], len(taken) + 1)}."
            )
    return resolve(changes)


@contextmanager
def opened(model: Model, path: Path, settings: Settings) -> Iterator[Table]:
    with ExitStack() as stack:
        engine = start_engine(settings.engine, stack)
        yield model.precedent.open(path, settings.data, settings.engine.most_cells, engine)


def inputs(arguments: Namespace) -> Sequence[Path]:
    """The files that no result may replace."""
    return Path(arguments.table), Path(arguments.model)
