import re
import shutil
from itertools import product

import pytest
from dvc.utils.hydra import apply_overrides
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT, edit

from logitlab.errors import UserError
from logitlab.runner.project import STAGES, Project
from logitlab.scaffold.editing import with_value
from logitlab.settings import Settings, defaults, flattened, keys, overrides
from logitlab.settings.files import read_yaml

DATA_SETS = sorted(path.stem for path in (ROOT / "conf/dataset").iterdir())


def settings(*arguments, root=ROOT):
    return Project(root).settings(overrides.changes(arguments))


@pytest.fixture
def root(tmp_path):
    """A project's settings, with the preset `strong`."""
    for name in ("params.yaml", "dvc.yaml"):
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / "conf/train").mkdir(parents=True)
    (tmp_path / "conf/train/strong.yaml").write_text("lambda: 100\nclass_weight: balanced\n")
    return tmp_path


def test_params_and_docs_have_every_setting_and_the_same_defaults():
    assert Project(ROOT).params == defaults()
    documented = re.findall(
        r"(?m)^\| `([\w]+\.[\w]+|seed|dataset)` \|", (ROOT / "docs/settings.md").read_text("utf-8")
    )
    assert sorted(key for key in documented if key != "params.yaml") == sorted(keys())
    assert list(Project(ROOT).stages) == list(STAGES)
    assert settings("dataset=custom", "features.learn=false").train == Settings().train


def test_every_data_set_composes_with_every_preset():
    presets = [path for path in (ROOT / "conf").glob("*/*.yaml") if path.parent.name != "dataset"]
    assert presets
    for name, path in product(DATA_SETS, presets):
        composed = settings(f"dataset={name}", f"{path.parent.name}={path.stem}")
        assert composed != settings(f"dataset={name}")
    assert settings("dataset=custom", "train=lasso").train.l1_ratio == 1


@pytest.mark.parametrize("name", DATA_SETS)
def test_an_override_beats_each_data_sets_own_value(name):
    written = flattened(read_yaml((ROOT / f"conf/dataset/{name}.yaml").read_text("utf-8"), name))
    features = settings(f"dataset={name}").features
    assert (features.degree, features.learn) == (
        written.get("features.degree", 1),
        name == "custom",
    )
    assert settings(f"dataset={name}", "features.degree=3").features.degree == 3
    assert settings(f"dataset={name}", "features.learn=true").features.degree == 1


@pytest.mark.parametrize(
    "plain", ["features.degree=2", "features.scale=false", "train=lasso", "train.solver=tnc"]
)
def test_a_setting_of_the_plain_model_chooses_it(plain):
    assert settings("dataset=custom", plain).features.learn is False
    with pytest.raises(UserError, match="Only the plain model"):
        settings("dataset=custom", plain, "features.learn=true")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["train.lamda=1"], "Did you mean 'train.lambda'"),
        (["lambda=1"], "Did you mean 'train.lambda'"),
        (["train.lambda=-1"], "train.lambda cannot be -1"),
        (["train.lambda=nan"], "train.lambda cannot be nan"),
        (["train.lambda="], "train.lambda cannot be ''"),
        (["features.degree=0"], "features.degree cannot be 0"),
        (["sweep.lambdas=[1,-2]"], "sweep.lambdas cannot be"),
        (["train.solver=newtn"], "Did you mean 'newton'"),
        (["dataset=titanik"], "Did you mean 'titanic'"),
        (["train=laso"], "Did you mean 'lasso'"),
        (["data.path=a.csv"], "Set dataset=custom"),
        (["train.lambda=1,2"], "--multirun"),
        (["data.drop=[a,b"], "is not closed"),
        (["engine.kind=dask", "train.solver=sklearn"], "train.solver=sklearn"),
        (["engine.workers=3"], "are for a cluster"),
        (["data.weight_kind=survey"], "needs data.weight"),
    ],
)
def test_a_mistake_is_named(arguments, message):
    with pytest.raises(UserError, match=re.escape(message)):
        settings(*arguments)


@pytest.mark.parametrize(
    ("argument", "line", "value"),
    [
        ("positive=>50K", "positive: '>50K'", ">50K"),
        ("positive=no", "positive: no", "no"),
        ("positive=True", "positive: True", "True"),
        ("target=Größe (m)", "target: Größe (m)", "Größe (m)"),
        ("target=2019.10", "target: 2019.10", "2019.10"),
        ("drop=007", "drop: 007", ("007",)),
        ("drop=[2024_01,1e3,'a, b']", "drop: ['2024_01', 1e3, 'a, b']", ("2024_01", "1e3", "a, b")),
        ("missing=[NULL,-999]", "missing: [NULL, -999]", ("NULL", "-999")),
        ("missing={q1:[9],q2:8}", "missing: {q1: [9], q2: 8}", {"q1": ("9",), "q2": ("8",)}),
        ("reference={Age (y):1.50}", "reference: {Age (y): 1.50}", {"Age (y)": "1.50"}),
        ("separator=;", "separator: ;", ";"),
        ("where=city = 'Köln'", "where: city = 'Köln'", "city = 'Köln'"),
        ('where="a b" > "c d"', """where: '"a b" > "c d"'""", '"a b" > "c d"'),
        (
            "derive={r: a / nullif(b, 0)}",
            "derive: {r: 'a / nullif(b, 0)'}",
            {"r": "a / nullif(b, 0)"},
        ),
    ],
)
def test_names_arrive_as_typed_by_every_route(argument, line, value, root):
    name = argument.partition("=")[0]
    (root / "conf/data").mkdir()
    (root / "conf/data/mine.yaml").write_text(line, "utf-8")
    routes = [settings(f"data.{argument}", root=root), settings("data=mine", root=root)]
    (root / "params.yaml").write_text(f"dataset: breast_cancer\ndata:\n  {line}\n", "utf-8")
    routes.append(settings(root=root))
    assert [getattr(composed.data, name) for composed in routes] == [value] * 3


def test_one_entry_of_a_mapping_joins_or_leaves_the_others(root):
    edit(root / "params.yaml", "derive: null", "derive: {a: x + 1, b: x + 2, unwanted: null}")
    edit(root / "params.yaml", "missing: null", "missing: [-999]")
    entries = ["data.derive.c=nullif(x, 0)", "data.derive.a=null", "data.missing.q1=[09]"]
    data = settings(*entries, root=root).data
    assert data.derive == {"b": "x + 2", "c": "nullif(x, 0)"}
    assert (data.marks, data.marks_by_column) == (("-999",), {"q1": ("09",)})


@pytest.mark.parametrize(
    ("override", "key", "value"),
    [
        (
            "data.drop=['2019.10','2024_01','2024-01-31']",
            "drop",
            ("2019.10", "2024_01", "2024-01-31"),
        ),
        ("data.missing=['NULL']", "missing", ("NULL",)),
        ("data.positive=no", "positive", "no"),
        ("data.where='age >= 30'", "where", "age >= 30"),
        ("data.derive={r:'a / b'}", "derive", {"r": "a / b"}),
    ],
)
def test_quoted_names_survive_dvcs_own_overrides(override, key, value, root):
    apply_overrides(str(root / "params.yaml"), [override])
    assert getattr(settings(root=root).data, key) == value


@given(st.lists(st.text(st.characters(codec="utf-8"), min_size=1), min_size=1, max_size=3))
def test_any_name_survives_being_written_to_params(names):
    text = with_value("data:\n  drop: null # mine\n  id: 1\n", "data.drop", names)
    assert read_yaml(text, "params.yaml") == {"data": {"drop": names, "id": "1"}}
    assert " # mine\n" in text


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("drop: [2024-01-31]", '"2024-01-31"'),
        ("drop: [2024_01]", '"2024_01"'),
        ("positive: NULL", '"NULL"'),
        ("missing:\n  -\n  - x", "['NULL']"),
    ],
)
def test_what_dvc_would_change_is_to_be_quoted(line, advice):
    with pytest.raises(UserError, match=re.escape(advice)):
        read_yaml(f"data:\n  {line}\n", "params.yaml")


def test_a_preset_is_never_overruled_in_silence(root):
    assert settings("train=strong", root=root).train.lam == 100
    assert settings("train=strong", "train.lambda=1", root=root).train.lam == 1
    edit(root / "params.yaml", "lambda: 1", "lambda: 10")
    assert settings("train=strong", root=root).train.lam == 100
    edit(root / "params.yaml", "preset: null # a file in conf/train", "preset: strong #")
    with pytest.raises(
        UserError, match=r"train\.lambda is 10 in params\.yaml, and 100 in the preset"
    ):
        settings(root=root)
    edit(root / "params.yaml", "lambda: 10", "lambda: 1")
    assert settings(root=root).train.lam == 100
    assert settings("train=null", root=root).train.lam == 1


def test_a_users_stage_may_keep_settings_in_params_and_a_typo_may_not(root):
    with (root / "params.yaml").open("a") as params:
        params.write("clean:\n  least_age: 18\nregion: north\n")
    with pytest.raises(UserError, match=r"no setting 'clean\.least_age'"):
        settings(root=root)
    with (root / "dvc.yaml").open("a") as stages:
        stages.write("  clean:\n    cmd: ./clean ${region}\n    params: [clean.least_age]\n")
    assert settings(root=root) == settings()


def test_a_sweep_is_every_combination():
    jobs = overrides.jobs(["seed=range(2)", "data.drop=[a,b],[c]", "train=lasso"], is_sweep=True)
    assert [(job["seed"], job["data.drop"], job["train.preset"]) for job in jobs] == [
        (seed, drop, "lasso") for seed in (0, 1) for drop in (["a", "b"], ["c"])
    ]
