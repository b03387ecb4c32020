"""What became of each column of a training table."""

from typing import Literal

from msgspec import Struct

from logitlab.tables.column import Column, FileLayout, Roles

Reason = Literal[
    "dropped",
    "not kept",
    "row names",
    "empty",
    "constant",
    "rounding noise",
    "nested",
    "free text",
    "identifier",
    "repeated identifier",
    "row counter",
    "too many levels",
]


class Schema(Struct, frozen=True):
    """Every column is an input, has a role, or is left out for a reason."""

    inputs: list[Column]
    roles: Roles
    left_out: dict[str, Reason]
    spare: list[Column]  # left out by the user, and kept for report.by
    declared: list[str]  # categories by the user's own word, whose rare levels may be named
    layout: FileLayout
    reading: list[str]

    @property
    def columns(self) -> list[Column]:
        return self.roles.beside(self.inputs)
