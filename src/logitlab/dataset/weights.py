"""Whether weights count cases, or say how many people each respondent stands for."""

from typing import Literal

from logitlab.arrays import Floats
from logitlab.errors import UserError

WeightKind = Literal["counts", "survey"]


def kind_of(weight: Floats, name: str) -> WeightKind:
    """Among counts of alike cases, some are small. A survey has many rows, none of them light."""
    if (weight % 1).any():
        return "survey"
    has_light_rows = weight.min() <= 5
    if has_light_rows and weight.mean() <= 50:
        return "counts"
    if not has_light_rows and len(weight) >= 100:
        return "survey"
    raise UserError(
        f"The weights in {name!r} average {weight.mean():,.0f}, and could be counts of alike cases "
        "or a survey's weights. Set data.weight_kind=counts or data.weight_kind=survey."
    )
