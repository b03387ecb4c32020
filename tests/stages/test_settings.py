import re

import pytest
from support import ROOT

from logitlab.compare.revisions import flattened
from logitlab.errors import UserError
from logitlab.settings import Settings, keys
from logitlab.stages import overrides
from logitlab.stages.project import NAMES, STAGES, Project

PROJECT = Project(ROOT)


def settings(*arguments):
    return PROJECT.settings(overrides.changes(arguments))


def test_params_and_docs_have_every_setting_and_the_same_defaults():
    assert set(flattened(PROJECT.read("params.yaml"))) == set(keys())
    assert set(
        re.findall(r"(?m)^\| `([\w.]+)` \|", (ROOT / "docs/settings.md").read_text())
    ) >= set(keys())
    assert settings("dataset=custom") == Settings()
    assert list(PROJECT.read("dvc.yaml")["stages"]) == NAMES


@pytest.mark.parametrize("name", sorted(path.stem for path in (ROOT / "conf/dataset").iterdir()))
def test_an_override_beats_each_data_sets_own_value(name):
    own = PROJECT.read(f"conf/dataset/{name}.yaml").get("features", {})
    assert settings(f"dataset={name}").features.degree == own.get("degree", 1)
    assert settings(f"dataset={name}", "features.degree=3").features.degree == 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["train.lamda=1"], "Did you mean 'train.lambda'"),
        (["train.lambda=-1"], "train.lambda cannot be -1"),
        (["train.lambda=nan"], "train.lambda cannot be nan"),
        (["features.degree=0"], "features.degree cannot be 0"),
        (["sweep.lambdas=[1,-2]"], "sweep.lambdas cannot be"),
        (["train.solver=newtn"], "Did you mean 'newton'"),
        (["dataset=titanik"], "Did you mean 'titanic'"),
        (["data.path=a.csv"], "Set dataset=custom"),
        (["train.lambda=1,2"], "--multirun"),
        (["engine.kind=dask", "train.solver=sklearn"], "train.solver=sklearn"),
    ],
)
def test_a_mistake_is_named(arguments, message):
    with pytest.raises(UserError, match=re.escape(message)):
        settings(*arguments)


def test_odd_names_need_no_quotes():
    data = settings(
        "data.positive=>50K", "data.target=Größe (m)", "data.drop=7", "data.separator=;"
    ).data
    assert (data.positive, data.target, data.drop, data.separator) == (
        ">50K",
        "Größe (m)",
        ("7",),
        ";",
    )


def test_a_stage_cannot_read_what_dvc_does_not_track_for_it():
    masked = PROJECT.masked(settings(), STAGES[NAMES.index("select-features")])
    assert masked.train.l1_ratio == 0
    for read in (lambda: masked.train.lam, lambda: masked.sweep):
        with pytest.raises(AttributeError, match=r"dvc\.yaml does not list"):
            read()
