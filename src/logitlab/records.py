"""Typed records, NumPy arrays and all, as the files that one stage leaves for the next."""

import io
from typing import Any

import msgspec
import numpy as np


class Record(
    msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, dict=True
):
    """A part of `model.json`. A key at its default is left out, and an unknown one is refused."""


def encode(record: object) -> bytes:
    return msgspec.msgpack.encode(record, enc_hook=_from_numpy)


def decode[T](kind: type[T], content: bytes) -> T:
    return msgspec.msgpack.decode(content, type=kind, dec_hook=_to_numpy)


def _from_numpy(values: Any) -> Any:
    if isinstance(values, np.generic):
        return values.item()
    np.save(file := io.BytesIO(), values, allow_pickle=False)
    return file.getvalue()


def _to_numpy(kind: Any, content: Any) -> Any:
    return np.load(io.BytesIO(content), allow_pickle=False)
