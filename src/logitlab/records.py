"""Typed records, NumPy arrays and all, as the JSON files that one stage leaves for the next."""

import json
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np

T = TypeVar("T")


def save(record: object, path: Path) -> None:
    # The standard library's encoder, because it keeps NaN.
    plain = msgspec.to_builtins(record, enc_hook=lambda array: array.tolist())
    path.write_text(json.dumps(plain), encoding="utf-8")


def load(kind: type[T], path: Path) -> T:
    return msgspec.convert(json.loads(path.read_bytes()), kind, dec_hook=_array)


def _array(kind: Any, values: Any) -> Any:
    return np.array(values)
