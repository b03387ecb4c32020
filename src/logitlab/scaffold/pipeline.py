"""A project's `dvc.yaml`: the checkout's, with the installed command for the source."""

import re
from collections.abc import Iterator
from itertools import takewhile
from textwrap import indent
from typing import Any

from logitlab.runner.project import OUTPUT_KINDS, STAGES, path_of
from logitlab.scaffold.editing import entries, inline
from logitlab.settings.files import read_yaml

Stage = dict[str, Any]


def new_pipeline(template: str, wheel: str) -> str:
    preface = takewhile(lambda line: line.startswith("#"), template.splitlines())
    stages = (_text(name, stage) for name, stage in _installed(template).items())
    return "\n".join(
        [
            *preface,
            "vars:",
            "  - launcher: logitlab stage",
            f"    code: {wheel}",
            "",
            "stages:",
            indent("\n\n".join(stages), "  "),
            "",
        ]
    )


def upgraded_pipeline(text: str, old_template: str, template: str) -> str:
    """Only logitlab's stages are written anew, each with what the user has added to it."""
    theirs, before = read_yaml(text, "dvc.yaml")["stages"], _installed(old_template)
    for name, stage in _installed(template).items():
        if (
            name not in theirs
            or (merged := _merged(theirs[name], before[name], stage)) == theirs[name]
        ):
            continue
        entry = entries(text)[f"stages.{name}"]
        comments = re.findall(r"(?m)(?:^|\s)(#.*)$", text[entry.start : entry.line_end])
        written = indent("\n".join([*comments, _text(name, merged)]), " " * entry.indent)
        text = text[: entry.start] + written.lstrip() + text[entry.line_end :]
    return text


def users_paths(text: str, kinds: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    """Each stage of the user's own, with each path that it lists under one of the `kinds`."""
    for name, stage in read_yaml(text, "dvc.yaml")["stages"].items():
        for kind in kinds if name not in STAGES else ():
            yield from ((name, path_of(entry)) for entry in stage.get("do", stage).get(kind, []))


def _installed(template: str) -> dict[str, Stage]:
    stages = read_yaml(template, "dvc.yaml")["stages"]
    return {
        name: stages[name]
        | {
            "cmd": f"${{launcher}} {name}",
            "deps": [
                *(path for path in stages[name]["deps"] if not re.match(r"src/|\$\{code", path)),
                "${code}",
            ],
        }
        for name in STAGES
    }


def _merged(theirs: Stage, before: Stage, now: Stage) -> Stage:
    merged = dict(theirs)
    for kind in ("deps", "params", *OUTPUT_KINDS):
        edited = [entry for entry in theirs.get(kind, []) if entry not in before.get(kind, [])]
        dropped = {*map(path_of, before.get(kind, []))} - {*map(path_of, now.get(kind, []))}
        by_path = {path_of(entry): entry for entry in [*now.get(kind, []), *edited]}
        merged[kind] = [entry for path, entry in by_path.items() if path not in dropped]
    return {field: value for field, value in merged.items() if value != []}


def _text(name: str, stage: Stage) -> str:
    lines = [f"{name}:"]
    for field, value in stage.items():
        if field in OUTPUT_KINDS:
            lines += [f"  {field}:", *(f"    - {_output(entry)}" for entry in value)]
        else:
            lines.append(f"  {field}: {inline(value)}")
    return "\n".join(lines)


def _output(entry: str | dict[str, Any]) -> str:
    path = path_of(entry)
    return inline(path) if isinstance(entry, str) else f"{inline(path)}: {inline(entry[path])}"
