"""One stage as an entry point, and as a Hydra app once it is given overrides or Hydra's flags.

DVC's own Hydra support stays off, since it would overwrite edits of `params.yaml`.
"""

import os
import re
import sys
from argparse import ArgumentParser
from pathlib import Path

import msgspec

from logitlab.errors import UserError, suggestion
from logitlab.runner import pipeline
from logitlab.runner.project import STAGES, Project, stages_until
from logitlab.settings import overrides

CONFIG = "logitlab_params"
# These would change only Hydra's own copy of the settings, which no stage reads.
BYPASSES = re.compile(r"~|--config-|-c[npd]|--experimental|\+*hydra\.(mode|sweeper\.params)")


def launch(stage: str, arguments: list[str]) -> None:
    """Plain, it writes the tracked results. With overrides, it runs up to the stage in outputs/,
    since an override may concern the stages before it."""
    if stage not in STAGES:
        raise UserError(f"There is no stage {stage!r}. {suggestion(stage, STAGES)}")
    project = Project.here()
    if project.mismatch:
        raise UserError(project.mismatch)
    if arguments:
        _as_hydra_app(project, stages_until(stage), arguments)
    else:
        project.refuse_untracked(settings := project.settings({}))
        pipeline.run_in_place(project, settings, stage)


def _as_hydra_app(project: Project, stages: list[str], arguments: list[str]) -> None:
    import hydra
    from hydra.core.config_store import ConfigStore
    from hydra.core.hydra_config import HydraConfig
    from hydra.errors import HydraException
    from omegaconf.errors import OmegaConfBaseException

    if bypass := next(filter(BYPASSES.match, arguments), None):
        raise UserError(
            f"{bypass} would have no effect. Give settings as key=value, clear one with key=null, "
            "choose a preset as train=NAME, and sweep with --multirun."
        )
    given = [word for word in arguments if "=" in word and not re.match(r"-|\+*hydra[./]", word)]
    is_sweep = bool({"--multirun", "-m"} & set(arguments))
    # Every job's mistakes show before the first job's work.
    jobs = [project.settings_of_run(changes) for changes in overrides.jobs(given, is_sweep)]

    def app(config: object) -> None:
        job, folder = HydraConfig.get().job, Path(HydraConfig.get().runtime.output_dir)
        pipeline.run_apart({".": jobs[job.num if is_sweep else 0]}, stages, folder)
        print(f"Results: {os.path.relpath(folder)}")

    quiet = [{f"override hydra/{log}_logging": "none"} for log in ("job", "hydra")]
    apart = {"dir": "outputs/${now:%Y-%m-%d}/${now:%H-%M-%S-%f}"}
    shown = msgspec.json.decode(msgspec.json.encode(jobs[0]).replace(b"${", rb"\\${"))
    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then leaves errors to us
    # Hydra 1.3 gives a flag a help that is no string, which argparse refuses since Python 3.14.
    ArgumentParser._check_help = lambda *_: None  # type: ignore[attr-defined]
    sys.argv[1:] = [_for_hydra(word, is_sweep) if word in given else word for word in arguments]
    try:
        ConfigStore.instance().store(
            CONFIG,
            {"defaults": ["_self_", *quiet], **shown, "hydra": {"run": apart, "sweep": apart}},
        )
        hydra.main(None, CONFIG, version_base="1.3")(app)()
    except (HydraException, OmegaConfBaseException) as error:
        raise UserError(f"The settings cannot be composed: {str(error).strip()}") from None


def _for_hydra(argument: str, is_sweep: bool) -> str:
    """Hydra counts and records the jobs. Its grammar has no room for some names, so they are
    quoted."""
    choices = overrides.choices(argument) if is_sweep else [argument]
    texts = [choice.partition("=")[2] for choice in choices]
    quoted = [
        text
        if re.fullmatch(r"\[[\w.,/+-]*\]|[\w./+-]+", text, re.ASCII)
        else "'" + re.sub(r"[\\'$]", "_", text) + "'"
        for text in texts
    ]
    return f"++{overrides.known(argument.partition('=')[0])}={','.join(quoted)}"
