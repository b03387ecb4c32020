"""`logitlab predict`."""

import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.csv

from logitlab.arrays import Ints
from logitlab.errors import UserError
from logitlab.model import Model
from logitlab.report.wording import spreadsheet
from logitlab.settings import resolve
from logitlab.stages import overrides
from logitlab.stages.engines import start_engine, watched
from logitlab.stages.project import changed
from logitlab.tables import values
from logitlab.tables.columns import Column
from logitlab.tables.grid import Cells
from logitlab.tables.rereading import open_like


def main(arguments: Namespace) -> None:
    model, path = Model.load(arguments.model), Path(arguments.table)
    settings = resolve(changed({}, overrides.changes(arguments.settings)), {})
    out = arguments.out and Path(arguments.out)
    if (
        out
        and out.exists()
        and any(each.exists() and out.samefile(each) for each in (path, Path(arguments.model)))
    ):
        raise UserError(f"--out would overwrite {out}, which is an input.")
    with ExitStack() as stack:
        engine = start_engine(settings.engine, stack)
        table = open_like(path, settings, model.columns, model.layout, model.missing, engine)
        read, explain = table.reader(table.as_before(model.columns)), arguments.explain
        named = model.training.roles.id
        id_at = table.find(named.name) if named else None

        def as_csv(cells: Cells) -> tuple[bytes, Ints]:
            found = model.run(read(cells), explain)
            columns = {str(name): pa.array(each) for name, each in model.frame(found).items()}
            if named and id_at is not None:
                columns = {named.name: values.text(cells.columns[id_at]), **columns}
            names = spreadsheet(pa.array(list(columns))).to_pylist()
            rows = pa.table([spreadsheet(each) for each in columns.values()], names=names)
            options = pyarrow.csv.WriteOptions(include_header=cells.start == first)
            pyarrow.csv.write_csv(rows, text := pa.BufferOutputStream(), options)
            return text.getvalue().to_pybytes(), found.unfamiliar

        first, unfamiliar = table.surveys[0].first, np.zeros(len(model.columns), int)
        with _whole_or_nothing(out) as file:
            ids = [Column(named.name, "category")] if named else []
            pieces = table.cells(engine, [*model.columns, *ids]).map(as_csv).each()
            for text, counts in watched(pieces, len(table.grid.chunks), "chunks"):
                file.write(text)
                unfamiliar += counts
    for note in model.notes(unfamiliar):
        print(note, file=sys.stderr)


@contextmanager
def _whole_or_nothing(path: Path | None) -> Iterator[BinaryIO]:
    if not path or (path.exists() and not path.is_file()):
        with path.open("wb") if path else sys.stdout.buffer as file:
            yield file
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".logitlab-{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
