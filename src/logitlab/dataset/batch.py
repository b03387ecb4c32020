"""Typed rows with their labels and their segments of the split."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from logitlab.arrays import Bools, Floats, Hashes, Ints
from logitlab.tables.words import Frame, Words

# Under these names, which no column can have, a frame carries its rows' marks.
MARKS = ("\nlabel", "\nsegment", "\nrow", "\nweight", "\ngroup")


@dataclass(frozen=True)
class Batch:
    """Some rows of a table, as every step after the reading sees them."""

    frame: Frame
    label: Ints
    segment: Ints
    row: Ints  # its place in the table, from 0
    weight: Floats
    group: Hashes | None = None

    @staticmethod
    def unpacked(frame: Frame) -> Batch:
        marks: list[np.ndarray] = [np.asarray(frame[name]) for name in MARKS if name in frame]
        return Batch({name: frame[name] for name in frame if name not in MARKS}, *marks)

    def packed(self) -> Frame:
        marks = zip(
            MARKS, (self.label, self.segment, self.row, self.weight, self.group), strict=True
        )
        return self.frame | {
            name: np.asarray(values) for name, values in marks if values is not None
        }

    @staticmethod
    def joined(batches: Sequence[Batch]) -> Batch:
        if len(batches) == 1:
            return batches[0]
        frames = [batch.packed() for batch in batches]
        return Batch.unpacked(
            {name: _joined([frame[name] for frame in frames]) for name in frames[0]}
        )

    def __len__(self) -> int:
        return len(self.row)

    def __getitem__(self, rows: Ints | Bools | slice) -> Batch:
        return Batch.unpacked({name: values[rows] for name, values in self.packed().items()})

    def where(self, wanted: Bools) -> list[Batch]:
        """For `Blocks.expand`, which must be given no empty batch."""
        return [self] if wanted.all() else [self[wanted.nonzero()[0]]] if wanted.any() else []

    def compact(self) -> Batch:
        """Without the spellings that none of its rows has."""
        columns = self.packed().items()
        return Batch.unpacked(
            {
                name: cells.compact() if isinstance(cells, Words) else cells
                for name, cells in columns
            }
        )

    def numbers(self, name: str) -> Floats:
        values = self.frame[name]
        assert isinstance(values, np.ndarray)
        return values

    def words(self, name: str) -> Words:
        values = self.frame[name]
        assert isinstance(values, Words)
        return values


def _joined(pieces: Sequence[Floats | Words]) -> Floats | Words:
    worded = [piece for piece in pieces if isinstance(piece, Words)]
    if not worded:
        return np.concatenate([np.asarray(piece) for piece in pieces])
    spellings = Words.of(spelling for piece in worded for spelling in piece.spellings)
    ends = np.cumsum([len(piece.spellings) for piece in worded])
    recoded = zip(np.split(spellings.codes, ends[:-1]), worded, strict=True)
    return Words(
        np.concatenate([codes[piece.codes] for codes, piece in recoded]), spellings.spellings
    )
