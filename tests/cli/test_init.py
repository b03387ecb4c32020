import sys
from zipfile import ZipFile

import pytest
from support import customers, edit, logitlab, shell, snapshot

from logitlab import __version__
from logitlab.runner.project import Project
from logitlab.scaffold.repository import Place
from logitlab.scaffold.vendoring import wheel_name


def git(folder, *words):
    return shell("git", *words, cwd=folder).stdout


@pytest.mark.parametrize(
    ("existing", "target", "message"),
    [
        ("params.yaml", "Churn", "overwrites nothing"),
        ("notes.txt", "Chrun", "Did you mean 'Churn'"),
    ],
)
def test_init_that_fails_changes_nothing(existing, target, message, tmp_path):
    customers().to_csv(tmp_path / "t.txt", index=False)
    (tmp_path / existing).write_text("mine")
    before = snapshot(tmp_path)
    said = logitlab("init", ".", "t.txt", "--target", target, cwd=tmp_path, status=2).stderr
    assert message in said
    assert snapshot(tmp_path) == before


def test_init_beside_the_table_in_foreign_surroundings(tmp_path):
    customers().rename(columns={"age": "Größe"}).to_csv(tmp_path / "my [1].txt", index=False)
    foreign = {"GIT_DEFAULT_HASH": "sha256", "LC_ALL": "C", "PYTHONUTF8": "0"}
    (tmp_path / "conf/train").mkdir(parents=True)
    (tmp_path / "conf/train/strong.yaml").write_text("lambda: 100")
    table = ["my [1].txt", "--target", "Churn"]
    logitlab("init", "new", *table, "train=strong", "engine.kind=dask", cwd=tmp_path, env=foreign)
    assert git(tmp_path / "new", "rev-parse", "--show-object-format") == "sha1\n"
    assert "\ndask[distributed]==" in (tmp_path / "new/requirements.txt").read_text()
    assert Project(tmp_path / "new").settings({}).train.lam == 100

    (beside := tmp_path / "beside").mkdir()
    (tmp_path / table[0]).rename(beside / table[0])
    logitlab("init", ".", *table, "data.drop=[Größe]", "data.derive.half=income / 2", cwd=beside)
    data = Project(beside).settings({}).data
    assert (data.drop, data.derive) == (("Größe",), {"half": "income / 2"})
    assert git(beside, "status", "--short") == ""
    assert shell("git", "grep", "C-000001", cwd=beside, status=1).stdout == ""


def test_init_inside_a_repository_makes_a_folder_of_it(tmp_path):
    git(tmp_path, "init", "-q")
    (tmp_path / ".gitignore").write_text("vendor/\ndata/\nreports/\n*.whl\n")
    customers().to_csv(tmp_path / "t.csv", index=False)
    logitlab("init", "models/churn", "t.csv", "--target", "Churn", cwd=tmp_path)
    project = tmp_path / "models/churn"
    assert not (project / ".git").exists()
    workflow = (tmp_path / ".github/workflows/model-models-churn.yml").read_text()
    assert "working-directory: 'models/churn'" in workflow
    assert 'python-version: "{}.{}"'.format(*sys.version_info) in workflow
    shell("dvc", "repro", "prepare", cwd=project)
    listed = set(git(project, "ls-files", "--others", "--exclude-standard").split())
    assert {wheel_name(), "data/raw/t.csv.dvc", "reports/metrics/prepare.json"} <= listed
    assert {name for name in listed if name.startswith(("conf/", "data/"))} == {
        "conf/dataset/custom.yaml",
        "conf/train/lasso.yaml",
        "data/raw/README.md",
        "data/raw/t.csv.dvc",
    }
    assert len((project / "README.md").read_text().splitlines()) < 25


def test_a_folder_that_the_repository_ignores_gets_its_own(tmp_path):
    git(tmp_path, "init", "-q")
    (tmp_path / ".gitignore").write_text("/scratch/\n")
    assert Place.of(tmp_path / "scratch/model").is_new
    assert Place.of(tmp_path / "a/model") == Place(tmp_path.resolve(), "a/model")


@pytest.fixture
def earlier(tmp_path):
    """A project as if a version 0.1.9 had made it, which wrote no data/held_out."""
    logitlab("init", ".", cwd=tmp_path)
    old = wheel_name("0.1.9")
    with ZipFile(tmp_path / wheel_name()) as now, ZipFile(tmp_path / old, "w") as then:
        for name in (name for name in now.namelist() if name.startswith("logitlab/project/")):
            text = now.read(name).decode().replace("      - data/held_out\n", "")
            then.writestr(name, text.replace("timeout-minutes: 60", "timeout-minutes: 30"))
    (tmp_path / wheel_name()).unlink()
    for name in ("dvc.yaml", "requirements.txt"):
        edit(tmp_path / name, wheel_name(), old)
    edit(tmp_path / "dvc.yaml", "      - data/held_out\n", "")
    return tmp_path


def test_upgrade_keeps_additions_to_a_stage_and_a_clashing_workflow(earlier):
    edit(earlier / "dvc.yaml", "  report:\n", "  report:\n    desc: Ours # and why\n")
    edit(earlier / ".github/workflows/model.yml", "timeout-minutes: 60", "timeout-minutes: 9")
    assert "model.yml.new" in logitlab("upgrade", cwd=earlier).stdout
    project = Project(earlier)
    assert (project.version, project.stages["report"]["desc"]) == (__version__, "Ours")
    assert "data/held_out" in project.outputs("report") and "# and why" in project.text("dvc.yaml")
    assert "timeout-minutes: 9" in project.text(".github/workflows/model.yml")


def test_upgrade_claims_no_file_of_the_users_and_goes_only_forward(earlier):
    (earlier / "data/held_out").mkdir()
    (earlier / "data/held_out/march.csv").write_text("mine")
    before = snapshot(earlier)
    assert "march.csv is yours" in logitlab("upgrade", cwd=earlier, status=2).stderr
    assert snapshot(earlier) == before
    edit(earlier / "dvc.yaml", "logitlab-0.1.9", "logitlab-0.10.0")
    assert "is newer than" in logitlab("upgrade", cwd=earlier, status=2).stderr
