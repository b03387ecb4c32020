"""Changes to YAML as text, which leave every other line and comment as it was."""

import io
from dataclasses import dataclass
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode


@dataclass(frozen=True)
class Entry:
    """Where a key and its value stand in a text."""

    start: int
    end: int
    line_end: int  # after the comment, and before the line break
    indent: int
    is_in_braces: bool


def entries(text: str) -> dict[str, Entry]:
    """By dotted key, down to the second level."""
    return _entries(YAML(typ="safe", pure=True).compose(text), text, "")


def _entries(node: Node, text: str, prefix: str) -> dict[str, Entry]:
    by_key: dict[str, Entry] = {}
    for key, value in node.value if isinstance(node, MappingNode) else ():
        start, end = key.start_mark.index, _end(key, value, text)
        line_end = f"{text}\n".index("\n", end)
        by_key[prefix + key.value] = Entry(
            start,
            end,
            line_end,
            key.start_mark.column,
            bool(node.flow_style),  # type: ignore[attr-defined]
        )
        if not prefix:
            by_key |= _entries(value, text, f"{key.value}.")
    return by_key


def _end(key: Node, value: Node, text: str) -> int:
    """The parser's own end of a block lies beyond the comments that follow it."""
    is_blank = isinstance(value, ScalarNode) and not value.value and not value.style
    if is_blank or value.start_mark.index < key.start_mark.index:  # or an alias
        return len(text[: text.index(":", key.end_mark.index) + 1])
    if isinstance(value, ScalarNode) or getattr(value, "flow_style", False):
        return len(text[: value.end_mark.index].rstrip())
    last = value.value[-1]
    return _end(last[0], last[1], text) if isinstance(last, tuple) else _end(key, last, text)


def inline(value: Any) -> str:
    """On one line, and quoted wherever YAML would take it for something else."""
    yaml, written = YAML(typ="safe", pure=True), io.StringIO()
    yaml.default_flow_style, yaml.width = True, 10**6
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.representer.add_representer(str, _quoted)
    yaml.dump({"key": value}, written)
    return written.getvalue().removeprefix("{key: ").removesuffix("}\n")


def _quoted(representer: Any, text: str) -> Any:
    needs_escapes = not text.isprintable() or "${" in text
    return representer.represent_scalar(
        "tag:yaml.org,2002:str", text, '"' if needs_escapes else None
    )


def with_value(text: str, key: str, value: Any, comment: str = "") -> str:
    """A key that is not there yet goes to the end of its section, with the `comment`."""
    known, (section, _, name) = entries(text), key.rpartition(".")
    line = f"{name}: {inline(value)}"
    if entry := known.get(key):
        return text[: entry.start] + line + text[entry.end :]
    siblings = [entry for other, entry in known.items() if other.rpartition(".")[0] == section]
    if not siblings:
        if section in known:
            return with_value(text, section, {name: value})
        return f"{text.rstrip()}\n\n{section}:\n  {line}{comment}\n"
    last = siblings[-1]
    if last.is_in_braces:
        return f"{text[: last.end]}, {line}{text[last.end :]}"
    return f"{text[: last.line_end]}\n{' ' * last.indent}{line}{comment}{text[last.line_end :]}"
