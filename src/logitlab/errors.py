"""The one exception that is shown without a traceback."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches


class UserError(ValueError):
    """A mistake in the input or the settings. The message names the cause and the remedy."""


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or lists some."""
    by_lowercase = {candidate.casefold(): candidate for candidate in known}
    if nearest := get_close_matches(name.casefold(), by_lowercase, n=1):
        return f"Did you mean {by_lowercase[nearest[0]]!r}?"
    return f"The choices are {listing(list(map(repr, by_lowercase.values())), 12)}."


def listing(names: Sequence[str], most: int = 5) -> str:
    """`a, b and c`, cut short with a count."""
    shown = list(names) if len(names) <= most else [*names[:most], f"{len(names) - most:,} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))
