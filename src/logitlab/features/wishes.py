"""What the user has asked of particular columns."""

from collections.abc import Sequence
from dataclasses import dataclass

from logitlab.errors import UserError
from logitlab.features.variables import Variable, variables_named
from logitlab.settings import Features


@dataclass(frozen=True)
class Wishes:
    """By the variables' places. None leaves it to the learning."""

    curves: frozenset[int] | None = None
    pairs: tuple[tuple[int, int], ...] | None = None
    most_pairs: int | None = None
    direction: tuple[int, ...] = ()  # for each variable: 1 if it must rise, and −1 if it must fall
    kept: frozenset[int] = frozenset()

    @staticmethod
    def of(
        variables: Sequence[Variable], features: Features, keep: Sequence[str], outputs: int
    ) -> Wishes:
        splines, pairs = features.splines, features.pairs
        curves = (
            None
            if splines is None
            else [at for at, variable in enumerate(variables) if splines and can_bend(variable)]
        )
        if isinstance(splines, tuple):
            curves = _numbers(variables, splines, "features.splines")
        rising, falling = (
            _numbers(variables, getattr(features, way), f"features.{way}")
            for way in ("rising", "falling")
        )
        if (rising or falling) and outputs > 1:
            raise UserError("features.rising and features.falling need a target with two classes.")
        if both := set(rising) & set(falling):
            raise UserError(
                f"{variables[min(both)].axis.name!r} cannot be both rising and falling."
            )
        if cyclic := [
            at for at in rising + falling if variables[at].axis.part not in (None, "presence")
        ]:
            raise UserError(
                f"A date has no one direction, as it has seasons and weekdays. To make "
                f"{variables[cyclic[0]].axis.column!r} rise or fall, derive a number from it with "
                "data.derive."
            )
        return Wishes(
            None if curves is None else frozenset(at for at in curves if can_bend(variables[at])),
            named_pairs(variables, pairs) if isinstance(pairs, tuple) else None,
            pairs if isinstance(pairs, int) else None,
            tuple((at in rising) - (at in falling) for at in range(len(variables))),
            frozenset(variables_named(variables, keep, "select.keep")),
        )


def can_bend(variable: Variable) -> bool:
    is_cyclic = (variable.axis.part or "").endswith(("_sin", "_cos"))
    return bool(variable.spread and len(variable.spread.values) > 2 and not is_cyclic)


def _numbers(variables: Sequence[Variable], names: Sequence[str], setting: str) -> list[int]:
    places = variables_named(variables, names, setting)
    if categories := [variables[at].axis.name for at in places if not variables[at].axis.knots]:
        raise UserError(f"{setting} names {categories[0]!r}, which is a category, and no number.")
    return places


def named_pairs(
    variables: Sequence[Variable], pairs: Sequence[tuple[str, str]]
) -> tuple[tuple[int, int], ...]:
    """A date pairs by each of its parts."""
    places: dict[frozenset[int], tuple[int, int]] = {}
    for names in pairs:
        first, second = (variables_named(variables, [name], "features.pairs") for name in names)
        if first == second:
            raise UserError(
                f"features.pairs pairs {names[0]!r} with itself. For a curve, use features.splines."
            )
        places |= {frozenset((a, b)): (a, b) for a in first for b in second if a != b}
    return tuple(places.values())
