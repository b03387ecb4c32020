"""The values of tracked files. They are rounded above the noise of another processor, so that the
same run leaves the tree clean anywhere."""

from collections.abc import Mapping
from math import isfinite
from typing import Any

import numpy as np

from logitlab.arrays import significant

Files = dict[str, Any]
# A converged fit is exact to many more digits than one that is only scored.
EXACT, ROUGH = 9, 6


def plain(value: Any, digits: int = ROUGH) -> Any:
    """Python's own types, with None for NaN."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, float):
        return significant(value, digits) if isfinite(value) else None
    if isinstance(value, Mapping):
        return {key: plain(member, digits) for key, member in value.items()}
    return (
        [plain(member, digits) for member in value]
        if isinstance(value, list | tuple | range)
        else value
    )


def by_columns(header: tuple[str, ...], rows: list[tuple[Any, ...]]) -> dict[str, list[Any]]:
    return {name: [row[at] for row in rows] for at, name in enumerate(header)}
