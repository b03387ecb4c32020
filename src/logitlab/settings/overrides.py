"""`key=value` arguments, as Hydra writes them. Hydra's own parser would make nothing of `NULL`,
202401 of `2024_01`, and an error of `Age (y)`; here, names arrive as typed."""

import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import product
from typing import Any

from logitlab.errors import UserError
from logitlab.settings import SECTIONS, keys, mapping_of, takes_list, takes_names, unknown_key
from logitlab.settings.files import SWITCHES

_QUOTED = r"""\s*(?:'((?:\\'|[^'])*)'|"((?:\\"|[^"])*)")\s*"""


def changes(arguments: Iterable[str]) -> dict[str, Any]:
    """By dotted key. A section's name, as in `train=lasso`, chooses its preset."""
    pairs = (argument.partition("=")[::2] for argument in arguments)
    return {(key := known(name)): _setting(key, text) for name, text in pairs}


def jobs(arguments: Iterable[str], is_sweep: bool) -> list[dict[str, Any]]:
    """The changes of each job; in a sweep, of every combination."""
    alternatives = (choices(argument) if is_sweep else [argument] for argument in arguments)
    return list(map(changes, product(*alternatives)))


def known(name: str) -> str:
    key = name.lstrip("+")
    if key in SECTIONS:
        return f"{key}.preset"
    if not (key in keys() or mapping_of(key) or key.removesuffix(".preset") in SECTIONS):
        raise UserError(unknown_key(key))
    return key


def choices(argument: str) -> list[str]:
    """The arguments that a sweep such as `train.lambda=0,1` or `seed=range(3)` stands for."""
    name, _, text = argument.partition("=")
    if not re.match(r"(range|choice|sort|shuffle)\(", text):
        return [f"{name}={value}" for value in _split(text, ",")]
    from hydra.core.override_parser.overrides_parser import OverridesParser
    from hydra.errors import HydraException

    try:
        sweep = OverridesParser.create().parse_override(argument)
        return [f"{name}={value}" for value in sweep.sweep_string_iterator()]
    except HydraException as error:
        raise UserError(f"{argument!r} cannot be read: {error}") from None


def _setting(key: str, text: str) -> Any:
    as_typed = takes_names(key)
    is_one_text = (as_typed or key == "data.separator") and not takes_list(key)
    if text.strip() == "null":
        return None
    if setting := mapping_of(key):
        return _value(text, True) if takes_list(setting) else _unquoted(text)
    if is_one_text and "dict" not in str(keys().get(key)):
        return _unquoted(text) if text.strip() else text
    if len(_split(text, ",")) > 1:
        raise UserError(
            f"{key}={text} cannot be read. Write a list as key=[a,b], and quote odd names: "
            "key=\"['a, b']\". A sweep over several values needs --multirun."
        )
    return _value(text, as_typed and (key not in SWITCHES or text.lstrip().startswith("[")))


def _value(text: str, as_typed: bool) -> Any:
    text = text.strip()
    if text[:1] in ("[", "{"):
        if text[-1] != {"[": "]", "{": "}"}[text[0]]:
            raise UserError(f"{text} is not closed. Quote the whole setting for the shell.")
        items = [item for item in _split(text[1:-1], ",") if item.strip()]
        if text[0] == "[":
            return [_value(item, as_typed) for item in items]
        pairs = (_split(item, ":") for item in items)
        return {_unquoted(name): _value(":".join(rest), as_typed) for name, *rest in pairs}
    if as_typed or re.fullmatch(_QUOTED, text):
        return _unquoted(text)
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return {"true": True, "false": False}.get(text.lower(), text)


def _unquoted(text: str) -> str:
    if quoted := re.fullmatch(_QUOTED, text):
        return re.sub(r"""\\(['"])""", r"\1", quoted[1] or quoted[2] or "")
    return re.sub(r"\\([ ,:=()\[\]{}])", r"\1", text.strip())


def _split(text: str, mark: str) -> list[str]:
    """At each `mark` outside brackets and quotes. An apostrophe within a word opens no quote."""
    pieces, depth = [""], 0
    for token in re.finditer(rf"(?s)(?<!\w){_QUOTED}|\\.|.", text):
        depth = max(depth + (token[0] in "([{") - (token[0] in ")]}"), 0)
        if token[0] == mark and not depth:
            pieces.append("")
        else:
            pieces[-1] += token[0]
    return pieces
