"""`logitlab predict`."""

import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa

from logitlab.arrays import Ints
from logitlab.cli.new_rows import inputs, opened, settings_of
from logitlab.errors import UserError
from logitlab.model import Model
from logitlab.model.model import Explain
from logitlab.model.outcomes import predictions, typed_labels
from logitlab.model.strangers import count_strangers, notes
from logitlab.runner.engines import watched
from logitlab.runner.output import whole_or_nothing
from logitlab.tables.cells import MIXED, is_opaque, text
from logitlab.tables.grid import Cells
from logitlab.tables.reading import read
from logitlab.tables.table import Table
from logitlab.tables.words import Words
from logitlab.tables.writing import Format

type Piece = pa.Table | tuple[bytes, bytes]


def main(arguments: Namespace) -> None:
    settings, model = settings_of(arguments, "data.id"), Model.load(arguments.model)
    out = Path(arguments.out) if arguments.out else None
    written = Format(out)
    explain: Explain = "supporting" if arguments.supporting else bool(arguments.explain)
    with (
        whole_or_nothing(out, inputs(arguments)) as file,
        opened(model, Path(arguments.table), settings) as table,
    ):
        columns = table.as_before(model.columns)
        sources = [source for column in columns for source in column.raw]
        places = {source.name: table.position(source.name, "the model") for source in sources}
        passed = _passed_through(model, table, settings.data.id, arguments.keep)

        def of_cells(cells: Cells) -> tuple[Piece, Ints]:
            frame = {
                column.name: read(column, lambda name: cells.columns[places[name]])
                for column in columns
            }
            outcomes = predictions(model, frame, len(cells), explain)
            if clashes := passed.keys() & outcomes.keys():
                raise UserError(
                    f"The column {min(clashes)!r} cannot be passed through, as the predictions "
                    "have one of that name. Rename it."
                )
            kept = {name: _as_given(name, cells.columns[at]) for name, at in passed.items()}
            called = outcomes["prediction"]
            assert isinstance(called, Words)
            labels = {"prediction": typed_labels(tuple(model.classes))[called.codes]}
            return written.encode(kept | outcomes | labels), count_strangers(model, frame)

        spelled = [*passed, *(source.name for source in sources if source.kind != "number")]
        strangers: list[Ints] = []

        def pieces() -> Iterator[Piece]:
            scored = table.cells(spelled).map(of_cells).each()
            for piece, counts in watched(scored, len(table.grid.chunks), "chunks"):
                strangers.append(counts)
                yield piece

        written.write(pieces(), file)
    for note in notes(model, sum(strangers[1:], strangers[0])):
        print(note, file=sys.stderr)


def _passed_through(
    model: Model, table: Table, id_name: str | None, keep: Sequence[str]
) -> dict[str, int]:
    """Their places by name, with the id first. The model's own id is left out if it is absent."""
    known = model.training.roles.id
    if not id_name and known and table.find(known.name) is not None:
        id_name = known.name
    places = [table.position(id_name, "data.id")] if id_name else []
    places += [table.position(name, "--keep") for name in keep]
    return {table.names[at]: at for at in places}


def _as_given(name: str, cells: pa.Array) -> pa.Array:
    if is_opaque(cells):
        raise UserError(f"The column {name!r} holds lists, records or bytes, and cannot be kept.")
    return text(cells) if cells.type == MIXED else cells
