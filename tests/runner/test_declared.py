"""What `dvc.yaml` declares is all that a stage's result follows from."""

import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import grimp
import pytest
from support import ROOT, shell

from logitlab.errors import UserError
from logitlab.runner.project import GATE, STAGES, Project
from logitlab.settings import keys

PROJECT = Project(ROOT)
# What a model's own methods load for a user, and no stage calls.
ON_DEMAND = ("logitlab.api.evaluation", "logitlab.export")


@cache
def imports():
    graph = grimp.build_graph(
        "logitlab",
        include_external_packages=True,
        exclude_type_checking_imports=True,
        cache_dir=None,
    )
    for module in ON_DEMAND:
        graph.remove_import(importer="logitlab.model.model", imported=module)
    return graph


def used_by(stage):
    """Every module that it may import, also within a function."""
    modules, reached = (
        set(),
        {"logitlab.runner.launcher", f"logitlab.stages.{stage.replace('-', '_')}"},
    )
    while fresh := reached - modules:
        modules |= fresh
        reached = {name.rpartition(".")[0] or name for name in fresh}
        reached = reached.union(*map(imports().find_modules_directly_imported_by, fresh))
    return modules


@pytest.mark.parametrize("stage", STAGES)
def test_a_stage_depends_on_the_code_that_it_imports(stage):
    modules = used_by(stage)
    files = [Path(find_spec(name).origin) for name in modules if name.startswith("logitlab")]
    listed = [ROOT / path for path in PROJECT.stages[stage]["deps"]]
    assert [file for file in files if not any(map(file.is_relative_to, listed))] == []
    draws = "matplotlib" in modules
    has_captions = any(map((ROOT / "src/logitlab/report").is_relative_to, listed))
    assert draws == has_captions == (stage == "report")


def test_a_stage_starts_without_the_heavy_libraries(repository):
    command = [sys.executable, "-X", "importtime", "src/run.py", "train-logreg"]
    lines = shell(*command, cwd=repository).stderr.splitlines()
    loaded = {line.rpartition("|")[2].strip() for line in lines}
    assert "numpy" in loaded and not loaded & {"matplotlib", "hydra", "sklearn", "pandas"}


def test_every_setting_is_tracked_but_those_of_the_gate():
    declared = {key for stage in STAGES for key in PROJECT.declared(stage)}
    untracked = [key for key in keys() if not declared & {key, key.partition(".")[0]}]
    assert untracked == list(GATE)


def test_a_stage_cannot_read_what_dvc_does_not_track_for_it():
    masked = PROJECT.masked(PROJECT.settings({}), "map-features")
    assert masked.train.l1_ratio == 0
    for read in (lambda: masked.train.lam, lambda: masked.sweep):
        with pytest.raises(UserError, match=r"dvc\.yaml must list"):
            read()


@pytest.mark.parametrize(
    ("params", "preset", "message"),
    [
        (
            "select: {preset: mine}",
            "select/mine.yaml",
            "must list select.preset among the params of map",
        ),
        ("data: {preset: mine}", "data/mine.yaml", "data.path must be set in params.yaml"),
    ],
)
def test_a_preset_that_dvc_would_miss_is_refused(params, preset, message, tmp_path):
    (tmp_path / "dvc.yaml").write_bytes((ROOT / "dvc.yaml").read_bytes())
    (tmp_path / "params.yaml").write_text(params)
    (tmp_path / "conf" / preset).parent.mkdir(parents=True)
    (tmp_path / "conf" / preset).write_text("path: t.csv" if "data" in preset else "keep: [age]")
    project = Project(tmp_path)
    with pytest.raises(UserError, match=message):
        project.refuse_untracked(project.settings({}))
