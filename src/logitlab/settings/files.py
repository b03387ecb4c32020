"""Settings from YAML, with names and labels as they were typed."""

import re
from collections.abc import Set
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode

from logitlab.errors import UserError
from logitlab.settings import takes_names

_PACKAGE = Path(__file__).parents[1]
# The project's files that the wheel was built with; in an editable install, the checkout's.
PACKAGED = _PACKAGE / "project" if (_PACKAGE / "project").is_dir() else _PACKAGE.parents[1]

NULLS = ("", "~", "null")
# These take a number or a switch, or else a list of names.
SWITCHES = ("features.splines", "features.pairs")


def read_text(root: Path, name: str) -> str:
    try:
        return (root / name).read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise UserError(f"{name} must be saved as UTF-8.") from None


def used_by_stages(names: Set[str], pipeline: str) -> Set[str]:
    """Those top-level names of `params.yaml` that the text of a `dvc.yaml` refers to."""
    used = set(re.findall(r"\$\{\s*([^.}\[\s]+)", pipeline))
    for stage in read_yaml(pipeline, "dvc.yaml").get("stages", {}).values():
        for entry in stage.get("do", stage).get("params", []):
            listed = [entry] if isinstance(entry, str) else entry.get("params.yaml", [])
            used |= names if listed is None else {key.partition(".")[0] for key in listed}
    return names & used


def read_yaml(text: str, name: str, section: str = "") -> dict[str, Any]:
    """As YAML 1.2, like DVC, so that `1e-3` is a number and `no` is a word. The file of a preset
    has the keys of one `section`."""
    yaml = YAML(typ="safe")
    try:
        if not isinstance(root := yaml.compose(text), MappingNode):
            raise UserError(f"{name} must hold keys and values.")
        _keep_names(root, section, name)
        return dict(yaml.constructor.construct_document(root))
    except YAMLError as error:
        raise UserError(f"{name} is not valid YAML: {error}") from None


def _keep_names(node: Node, key: str, file: str) -> None:
    if not takes_names(key):
        for name, value in node.value if isinstance(node, MappingNode) and "." not in key else ():
            _keep_names(value, f"{key}.{name.value}".lstrip("."), file)
    elif not (isinstance(node, ScalarNode) and (node.value in NULLS or key in SWITCHES)):
        if file.startswith("params.yaml") and _is_bare(node, "NULL|Null"):
            raise UserError(
                f"{key} in {file} is {node.value}. Write null for no value, or quote the word: "
                f'"{node.value}".'
            )
        if key == "data.derive" and isinstance(node, MappingNode):
            # A null switches a column off. Elsewhere it may be a name.
            node.value = [pair for pair in node.value if not _is_bare(pair[1], "|".join(NULLS))]
        _as_text(node, key, file)


def _is_bare(node: Node, pattern: str) -> bool:
    return (
        isinstance(node, ScalarNode) and not node.style and bool(re.fullmatch(pattern, node.value))
    )


def _as_text(node: Node, key: str, file: str) -> None:
    if not isinstance(node, ScalarNode):
        for child in node.value:
            for member in child if isinstance(child, tuple) else [child]:
                _as_text(member, key, file)
    elif str(node.tag).endswith("timestamp"):
        raise UserError(f'{key} in {file} has a date, which stops DVC. Quote it: "{node.value}".')
    elif str(node.tag).endswith("null") and not node.value:
        raise UserError(
            f"{key} in {file} has an empty item. Quote the word NULL, also for `dvc exp run`: "
            f"-S \"{key}=['NULL']\"."
        )
    elif file.startswith("params.yaml") and _is_bare(node, r"\d+_[\d_]*"):
        raise UserError(
            f"{key} in {file} has {node.value}, which DVC would rewrite as a number. Quote it: "
            f'"{node.value}".'
        )
    else:
        node.tag = "tag:yaml.org,2002:str"
