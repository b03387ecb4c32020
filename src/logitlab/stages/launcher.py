"""One stage as a Hydra app."""

import os
import sys
from itertools import product
from pathlib import Path

import hydra
from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from logitlab.stages import config, pipeline
from logitlab.stages.project import NAMES, STAGES, Project


def launch(stage: str, arguments: list[str]) -> None:
    """Plain, it writes the tracked results. With overrides, it runs up to the stage in outputs/,
    since an override may concern the stages before it."""
    project, index = Project.here(), NAMES.index(stage)
    multirun = bool({"--multirun", "-m"} & set(arguments))
    overrides = {
        each: config.parse(each, multirun) for each in arguments if "=" in each and each[0] != "-"
    }
    choices = [
        [f"{each.get_key_element()}={value}" for value in each.sweep_string_iterator()]
        if each.is_sweep_override()
        else [each.input_line or ""]
        for each in overrides.values()
    ]
    for job in product(*choices) if choices else ():
        config.composed(project, job)  # every job's mistakes, before the first job's work
    by_hand = bool(overrides) or multirun
    config.register(project, writes_to_outputs=by_hand)

    def app(composed: DictConfig) -> None:
        runtime = HydraConfig.get().runtime
        settings = config.to_settings(composed, runtime.choices["dataset"])
        if by_hand:
            pipeline.run_apart(project, settings, STAGES[: index + 1], Path(runtime.output_dir))
            print(f"Results: {os.path.relpath(runtime.output_dir)}")
        else:
            pipeline.run_in_place(project, settings, STAGES[index])

    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then leaves errors to us
    sys.argv[1:] = [
        overrides[each].input_line or "" if each in overrides else each for each in arguments
    ]
    hydra.main(str(project.root / "conf"), config.NAME, version_base="1.3")(app)()
