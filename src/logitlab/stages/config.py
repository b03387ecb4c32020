"""Hydra composes the settings: a data set from `conf/dataset/`, `params.yaml`, then overrides.

DVC's own Hydra support stays off, since it would overwrite edits of `params.yaml`.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from hydra import compose, initialize_config_dir
from hydra.core.config_store import ConfigStore
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from logitlab.errors import UserError, suggestion
from logitlab.settings import Settings, keys, resolve, unknown_key
from logitlab.stages.project import Project

NAME = "logitlab_params"


def register(project: Project, writes_to_outputs: bool = False) -> None:
    params = project.read("params.yaml")
    dataset = known_dataset(project, params.pop("dataset", None) or "custom")
    moment = "${now:%Y-%m-%d}/${now:%H-%M-%S-%f}"
    quiet = [{f"override hydra/{log}_logging": "none"} for log in ("job", "hydra")]
    own: dict[str, Any] = {
        "run": {"dir": f"outputs/{moment}"},
        "sweep": {"dir": f"outputs/{moment}"},
    }
    if not writes_to_outputs:
        own = {"run": {"dir": "."}, "output_subdir": None}
    with _as_user_errors():
        node = {"defaults": [{"dataset": dataset}, "_self_", *quiet], **params, "hydra": own}
        ConfigStore.instance().store(NAME, node)


def known_dataset(project: Project, name: object) -> str:
    known = sorted(path.stem for path in (project.root / "conf/dataset").glob("*.yaml"))
    if name not in known:
        raise UserError(
            f"There is no dataset {name!r} in conf/dataset. {suggestion(str(name), known)}"
        )
    return str(name)


def parse(argument: str, sweeps: bool = False) -> Override:
    """One `key=value`. Text that Hydra's grammar has no place for, such as `>50K`, is taken as is."""
    key, equals, value = argument.partition("=")
    if not equals:
        raise UserError(f"Expected key=value, and got {argument!r}.")
    if key.lstrip("+") not in keys() and not key.lstrip("+").startswith("hydra"):
        raise UserError(unknown_key(key))
    parser = OverridesParser.create()
    try:
        override = parser.parse_override(argument)
        if sweeps or not override.is_sweep_override():
            return override
    except HydraException:
        pass
    if "str" not in str(keys().get(key)) or value.startswith(("[", "{")):
        raise UserError(
            f"{argument!r} cannot be read. Write a list as key=[a,b], and quote odd names: key=\"['a (b)']\". Several values need --multirun."
        )
    return parser.parse_override(f"{key}={QuotedString(value, Quote.single).with_quotes()}")


def composed(
    project: Project, arguments: Sequence[str], given: dict[str, str] | None = None
) -> Settings:
    """`given` holds `data` settings that must not pass through Hydra's grammar."""
    overrides = [parse(argument) for argument in arguments]
    for override in overrides:
        if override.key_or_group == "dataset":
            known_dataset(project, override.value())
    register(project)
    with _as_user_errors(), initialize_config_dir(str(project.root / "conf"), version_base="1.3"):
        config = compose(
            NAME, [each.input_line or "" for each in overrides], return_hydra_config=True
        )
        return to_settings(config, config.hydra.runtime.choices.dataset, given)


def to_settings(config: DictConfig, dataset: str, given: dict[str, str] | None = None) -> Settings:
    params: Any = OmegaConf.to_container(config)
    params.pop("hydra", None)
    own, params["dataset"] = params["dataset"], dataset
    if given:
        params["data"] |= given
    return resolve(params, own)


@contextmanager
def _as_user_errors() -> Iterator[None]:
    try:
        yield
    except (HydraException, OmegaConfBaseException) as error:
        raise UserError(f"The settings cannot be composed: {str(error).strip()}") from None
