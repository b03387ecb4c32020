"""A column's type, and all else that it takes to read another file's cells alike."""

from collections.abc import Iterable
from typing import Literal

import numpy as np

from logitlab.records import Record

Kind = Literal["number", "category", "date", "time", "presence", "boolean"]
DURATION = "h:mm"
ROW_NAMES = "(row names)"


class Column(Record, frozen=True):
    """A column of the table, or with `expression` one that is derived from its `sources`."""

    name: str
    kind: Kind
    coded: bool = False  # a category whose levels are numbers, so that `NA` is missing
    exact: bool = False  # a category that data.verbatim keeps as typed
    decimal: Literal["point", "comma"] | None = None  # where the file had commas in its numbers
    dayfirst: bool | None = None  # where the file's dates began with a day or a month
    utc: bool = False  # whether a zoned time goes by UTC, and not by its own clock
    unit: str | None = None
    fractions: bool = False  # whether a bare 0.075 is the file's way to write 7.5%
    missing: tuple[str, ...] = ()  # the user's marks for a missing value
    span: tuple[float, float] | None = None  # round numbers around the training values
    expression: str | None = None
    sources: tuple[Column, ...] = ()

    @property
    def label(self) -> str:
        return f"has_{self.name.lower()}" if self.kind == "presence" else self.name

    def spelled(self, value: float, digits: int = 6) -> str:
        """A number, or the date or the time of day that it stands for."""
        if self.kind == "date":
            return str(np.datetime64(int(value), "s")).removesuffix("T00:00:00").replace("T", " ")
        if self.kind == "time":
            return "{:02}:{:02}".format(*divmod(int(value / 60), 60))
        return f"{value + 0.0:,.{digits}g}" if abs(value) < 10**digits else f"{value:,.0f}"

    @property
    def raw(self) -> tuple[Column, ...]:
        """The table's own columns that this one is read from."""
        return tuple(sources_of(self.sources)) if self.expression else (self,)


def sources_of(columns: Iterable[Column]) -> list[Column]:
    return [source for column in columns for source in column.raw]


class Roles(Record, frozen=True):
    """The columns that serve the study, and are no inputs."""

    target: Column | None = None
    weight: Column | None = None
    id: Column | None = None
    group: Column | None = None
    time: Column | None = None
    where: Column | None = None  # 1 for the rows that data.where admits

    def given(self) -> dict[str, Column]:
        return {role: column for role in self.__struct_fields__ if (column := getattr(self, role))}

    def beside(self, inputs: list[Column]) -> list[Column]:
        """The inputs and these, each once: one column may be both the id and the group."""
        return list({column.name: column for column in [*inputs, *self.given().values()]}.values())


class FileLayout(Record, frozen=True):
    """How the training file was laid out, for what another file like it leaves unsaid."""

    names: list[str]  # of every column, in order
    header: bool
    encoding: str | None = None  # a legacy code page, which a short file cannot show
