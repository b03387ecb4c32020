"""A model as SQL or as a Python module, both written from one description of it."""

from collections.abc import Sequence

from logitlab.errors import UserError
from logitlab.export.description import described
from logitlab.export.dialects import dialect_named
from logitlab.export.python import as_module
from logitlab.export.sql import as_select
from logitlab.model import Model

DEFAULT_DIALECT, DEFAULT_TABLE = "duckdb", "new_rows"


def exported(
    model: Model,
    to: str,
    dialect: str | None = None,
    table: str | None = None,
    keep: Sequence[str] = (),
) -> str:
    """The columns in `keep` are passed through, before the predictions."""
    if to not in ("sql", "python"):
        raise UserError(f"A model is exported to 'sql' or to 'python', not to {to!r}.")
    if to == "python" and (dialect or table):
        raise UserError("A Python module has no dialect and no table. Those are for SQL.")
    description = described(model, [keep] if isinstance(keep, str) else keep)
    if to == "python":
        return as_module(description)
    return as_select(description, dialect_named(dialect or DEFAULT_DIALECT), table or DEFAULT_TABLE)
