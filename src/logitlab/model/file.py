"""`model.json`, written so that a person can read it and Git can diff it."""

import json
from pathlib import Path
from typing import Any

import msgspec

from logitlab.errors import UserError
from logitlab.model.model import FORMAT_VERSION, Model

SHORT = 100


def load(path: Path) -> Model:
    try:
        content = path.read_bytes()
    except FileNotFoundError, IsADirectoryError:
        raise UserError(f"There is no model file {path}.") from None
    return parse(content, str(path))


def parse(content: bytes, name: str) -> Model:
    try:
        fields = msgspec.json.decode(content, type=dict)
        version = fields.get("format_version")
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise UserError(
                f"{name} has format version {version}, and this logitlab reads up to "
                f"{FORMAT_VERSION}. Upgrade logitlab."
            )
        if fields.keys() == {"format_version", "skipped"}:
            raise UserError(f"{name} holds no model: {fields['skipped']}")
        if version == 1:
            from logitlab.model.format_1 import migrated

            return migrated(fields)
        return msgspec.convert(fields, Model)
    except UserError:
        raise
    except (ValueError, TypeError, LookupError, RecursionError) as error:
        raise UserError(f"{name} is damaged, or is not a logitlab model: {error}.") from None


def encode(model: Model) -> bytes:
    return (_laid_out(msgspec.to_builtins(model), "") + "\n").encode()


def _laid_out(value: Any, margin: str) -> str:
    """A row of a table, or a short record, takes one line."""
    members = (
        value.values()
        if isinstance(value, dict)
        else value
        if isinstance(value, list | tuple)
        else ()
    )
    line = json.dumps(value, ensure_ascii=False, allow_nan=False)
    if len(line) < SHORT or not any(isinstance(member, dict | list | tuple) for member in members):
        return line
    inner = margin + " "
    if isinstance(value, dict):
        lines = (
            f"{inner}{_laid_out(key, '')}: {_laid_out(member, inner)}"
            for key, member in value.items()
        )
        return "{\n" + ",\n".join(lines) + f"\n{margin}}}"
    return "[\n" + ",\n".join(inner + _laid_out(member, inner) for member in value) + f"\n{margin}]"
