"""Where typed rows are kept: in memory, or in a folder that any engine can read."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

import numpy as np
import pyarrow as pa

from logitlab.arrays import Floats
from logitlab.tables.words import Frame, Words
from logitlab.tables.writing import arrow_table


class Store(Protocol):
    """Frames by name."""

    def put(self, name: str, frame: Frame) -> None: ...

    def get(self, name: str) -> Frame: ...


@dataclass(frozen=True)
class Memory:
    """For a run that writes no file."""

    frames: dict[str, Frame] = field(default_factory=dict)

    def put(self, name: str, frame: Frame) -> None:
        self.frames[name] = frame

    def get(self, name: str) -> Frame:
        return self.frames[name]


@dataclass(frozen=True)
class Folder:
    """Arrow files. They are read, and not mapped, since Windows cannot move a mapped file."""

    path: Path

    def put(self, name: str, frame: Frame) -> None:
        table = arrow_table(frame)
        self.path.mkdir(parents=True, exist_ok=True)
        with (
            (self.path / f"{name}.arrow").open("wb") as file,
            pa.ipc.new_file(file, table.schema) as writer,
        ):
            writer.write_table(table)

    def get(self, name: str) -> Frame:
        with pa.OSFile(str(self.path / f"{name}.arrow")) as file:
            table = pa.ipc.open_file(file).read_all()
        return {
            name: _values(
                table[at].combine_chunks() if table[at].num_chunks != 1 else table[at].chunk(0)
            )
            for at, name in enumerate(table.column_names)
        }


def _values(cells: pa.Array) -> Floats | Words:
    # Arrow's own `to_numpy` would load pandas, which most stages have no use for.
    if pa.types.is_dictionary(cells.type):
        return Words(np.from_dlpack(cells.indices), cells.dictionary.to_pylist())
    return np.from_dlpack(cells)
