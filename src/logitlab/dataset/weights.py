"""Whether weights count cases, or say how many people each respondent stands for."""

from typing import Literal

import numpy as np

from logitlab.arrays import Floats, Hashes, Ints, mixed
from logitlab.errors import UserError

WeightKind = Literal["counts", "survey"]


def kind_of(weight: Floats, name: str, are_cells: bool = False) -> WeightKind:
    """Among counts of alike cases, some are small. A survey has many rows, none of them light.
    `are_cells` says that the rows are those of a cross table."""
    if (weight % 1).any():
        return "survey"
    has_light_rows = weight.min() <= 5
    if are_cells or (has_light_rows and weight.mean() <= 50):
        return "counts"
    if not has_light_rows and len(weight) >= 100:
        return "survey"
    raise UserError(
        f"The weights in {name!r} average {weight.mean():,.0f}, and could be counts of alike cases "
        "or a survey's weights. Set data.weight_kind=counts or data.weight_kind=survey."
    )


def is_cross_table(content: Hashes, label: Ints) -> bool:
    """Whether the rows are the cells of a cross table: most inputs come with several labels, and
    none twice with the same. `content` is a hash of each row's inputs."""
    cells = np.unique(mixed(content) + label.astype(np.uint64))
    return len(cells) == len(content) >= 1.5 * len(np.unique(content))
