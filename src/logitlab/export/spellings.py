"""The spellings by which an export knows a category's levels.

`predict` finds a level in any case and spacing, and as any number of its amount. An export brings
a cell to a plainer form, as far as every database can, and lists what each level then looks like.
"""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from string import ascii_lowercase, ascii_uppercase

from logitlab.export.runtime import unpadded
from logitlab.features.axes import Axis
from logitlab.tables.column import Column
from logitlab.tables.words import Levels, amount

ASCII_LOWER = str.maketrans(ascii_uppercase, ascii_lowercase)


@dataclass(frozen=True)
class Cleaning:
    """What is done to a cell's text, besides trimming it."""

    single_spaces: bool = False
    lower_case: bool = False
    no_padding: bool = False  # without zeros at the end of a decimal

    @staticmethod
    def of(axes: Sequence[Axis]) -> Cleaning:
        """For all the axes of one column."""
        levels = [level for axis in axes for level in axis.levels]
        is_exact = any(axis.exact for axis in axes)
        are_digits = all(level[-1:].isdigit() and amount(level) is not None for level in levels)
        return Cleaning(
            single_spaces=any(" " in level for level in levels),
            # Some databases make an i of İ, and so Izmir of İzmir.
            lower_case=not is_exact and not any("İ" in level for level in levels),
            no_padding=not is_exact and are_digits,
        )

    def results(self, spelling: str) -> list[str]:
        """What it makes of a spelling, in one database or another."""
        forms = [unicodedata.normalize(form, spelling) for form in ("NFC", "NFD")]
        if self.lower_case:
            # With a final sigma and without; and as SQLite does it.
            forms = [
                lowered
                for form in forms
                for lowered in (
                    form.lower(),
                    "".join(map(str.lower, form)),
                    form.translate(ASCII_LOWER),
                )
            ]
        return [unpadded(form) or form for form in forms] if self.no_padding else forms


def level_spellings(column: Column, axis: Axis, cleaning: Cleaning) -> list[tuple[str, ...]]:
    """For each level. No spelling stands for two."""
    levels, slots = Levels(axis.levels, axis.exact), dict[str, int]()
    named = [(level, slot) for slot, level in enumerate(axis.levels)]
    for level, slot in list(named):
        named += [(typed, slot) for typed in as_typed(level) if levels.place(typed) == slot]
        if column.decimal == "comma" and amount(level) is not None:
            named.append((level.replace(".", ","), slot))
    for spelling, slot in named:
        for result in cleaning.results(spelling):
            slots.setdefault(result, slot)
    spellings: list[tuple[str, ...]] = [()] * len(axis.levels)
    for result, slot in slots.items():
        spellings[slot] += (result,)
    return spellings


def as_typed(spelling: str) -> Iterator[str]:
    """The text of an integer, a float or a truth that has the amount of this spelling."""
    if (value := amount(spelling)) is None:
        return
    yield repr(value).removesuffix(".0")
    yield repr(value)
    if value in (0, 1):
        yield from (str(bool(value)), str(bool(value)).lower())
