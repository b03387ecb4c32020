"""One stage as a Hydra app: a data set from `conf/dataset/`, then `params.yaml`, then overrides.

DVC's own Hydra support stays off, since it would overwrite edits of `params.yaml`.
"""

import os
import sys
from itertools import product
from pathlib import Path
from typing import Any

import hydra
from hydra.core.config_store import ConfigStore
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from logitlab.errors import UserError
from logitlab.settings import resolve
from logitlab.stages import overrides, pipeline
from logitlab.stages.project import NAMES, STAGES, Project

CONFIG = "logitlab_params"


def launch(stage: str, arguments: list[str]) -> None:
    """Plain, it writes the tracked results. With overrides, it runs up to the stage in outputs/,
    since an override may concern the stages before it."""
    project, index = Project.here(), NAMES.index(stage)
    multirun = bool({"--multirun", "-m"} & set(arguments))
    parsed = {
        each: overrides.parse(each, multirun)
        for each in arguments
        if "=" in each and each[0] != "-"
    }
    choices = [
        [f"{each.key_or_group}={value}" for value in each.sweep_string_iterator()]
        if each.is_sweep_override()
        else [each.input_line or ""]
        for each in parsed.values()
    ]
    for job in product(*choices):  # every job's mistakes, before the first job's work
        project.settings(overrides.changes(job))
    by_hand = bool(parsed) or multirun

    def app(config: DictConfig) -> None:
        runtime = HydraConfig.get().runtime
        params: Any = OmegaConf.to_container(config)
        settings = resolve(params | {"dataset": runtime.choices["dataset"]}, params["dataset"])
        if by_hand:
            pipeline.run_apart(project, settings, STAGES[: index + 1], Path(runtime.output_dir))
            print(f"Results: {os.path.relpath(runtime.output_dir)}")
        else:
            pipeline.run_in_place(project, settings, STAGES[index])

    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then leaves errors to us
    sys.argv[1:] = [parsed[each].input_line or "" if each in parsed else each for each in arguments]
    try:
        ConfigStore.instance().store(CONFIG, _top_layer(project, by_hand))
        hydra.main(str(project.root / "conf"), CONFIG, version_base="1.3")(app)()
    except (HydraException, OmegaConfBaseException) as error:
        raise UserError(f"The settings cannot be composed: {str(error).strip()}") from None


def _top_layer(project: Project, by_hand: bool) -> dict[str, Any]:
    params = project.read("params.yaml")
    quiet = [{f"override hydra/{log}_logging": "none"} for log in ("job", "hydra")]
    apart = {"dir": "outputs/${now:%Y-%m-%d}/${now:%H-%M-%S-%f}"}
    own = (
        {"run": apart, "sweep": apart} if by_hand else {"run": {"dir": "."}, "output_subdir": None}
    )
    return {
        "defaults": [{"dataset": params.pop("dataset")}, "_self_", *quiet],
        **params,
        "hydra": own,
    }
