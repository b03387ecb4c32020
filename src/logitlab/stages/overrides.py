"""`key=value` arguments, in Hydra's grammar."""

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from logitlab.errors import UserError
from logitlab.settings import keys, unknown_key

if TYPE_CHECKING:
    from hydra.core.override_parser.types import Override


def changes(arguments: Sequence[str]) -> dict[str, Any]:
    """By dotted key. Those for Hydra itself are left out."""
    parsed = map(parse, arguments)
    return {each.key_or_group: each.value() for each in parsed if each.key_or_group in keys()}


def parse(argument: str, sweeps: bool = False) -> "Override":
    """Text that the grammar has no place for, such as `>50K`, is taken as it is."""
    from hydra.core.override_parser.overrides_parser import OverridesParser
    from hydra.core.override_parser.types import Quote, QuotedString
    from hydra.errors import HydraException

    key, _, value = argument.partition("=")
    name, parser = key.lstrip("+"), OverridesParser.create()
    if name not in keys() and not name.startswith(("hydra.", "hydra/")):
        raise UserError(unknown_key(name))
    with suppress(HydraException):
        override = parser.parse_override(argument)
        if sweeps or not override.is_sweep_override():
            return override
    kind = str(keys().get(name))
    if not ("str" in kind or "Literal" in kind) or "tuple" in kind or value.startswith(("[", "{")):
        raise UserError(
            f"{argument!r} cannot be read. Write a list as key=[a,b], and quote odd names: "
            "key=\"['a (b)']\". Several values need one stage and --multirun."
        )
    return parser.parse_override(f"{key}={QuotedString(value, Quote.single).with_quotes()}")
