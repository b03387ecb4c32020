"""Settings from YAML, with names and labels as they were typed."""

from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode

from logitlab.errors import UserError
from logitlab.settings import takes_names

NULLS = ("", "~", "null")
# These take a number or a switch, or else a list of names.
SWITCHES = ("features.splines", "features.pairs")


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
        _as_text(node, key, file)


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
    else:
        node.tag = "tag:yaml.org,2002:str"
