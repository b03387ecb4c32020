"""As a user has it: installed elsewhere, with only the `logitlab` command on the PATH."""

import json
import os
import re
import shutil
import sys

import pytest
from logitlab.cli.vendoring import TEMPLATE
from support import ROOT, clone, customers, logitlab, metrics, shell, snapshot


def install(folder, requirement):
    shell("uv", "venv", "-q", "--python", sys.executable, folder / "env")
    pins = [line for line in (ROOT / "requirements.txt").read_text().splitlines() if "==" in line]
    (folder / "pins.txt").write_text("\n".join(pins))
    shell(
        "uv",
        "pip",
        "install",
        "-q",
        "--python",
        folder / "env",
        "-c",
        folder / "pins.txt",
        requirement,
    )
    (folder / "bin").mkdir()
    for name, target in {
        "logitlab": folder / "env/bin/logitlab",
        "git": shutil.which("git"),
    }.items():
        (folder / "bin" / name).symlink_to(target)
    return {"PATH": os.pathsep.join([str(folder / "bin"), os.defpath])}


def test_the_guide_from_a_wheel(tmp_path):
    shell("uv", "build", "-q", "--out-dir", tmp_path, clone(tmp_path / "source"))
    path = install(tmp_path, next(tmp_path.glob("*.whl")))
    shutil.rmtree(tmp_path / "source")
    customers().to_excel(tmp_path / "churn.xlsx", index=False)
    customers(20, seed=1).drop(columns="Churn").to_csv(tmp_path / "new.csv", index=False)
    commands = "".join(
        re.findall(r"(?s)```bash\n(.*?)```", (ROOT / "docs/your-data.md").read_text())
    )
    # Without the environment, `dvc` is spelled as `init` says.
    said = shell(
        "bash", "-ec", re.sub(r"(?m)^dvc ", "logitlab dvc ", commands), cwd=tmp_path, env=path
    ).stdout
    project = tmp_path / "churn-model"
    assert "Write `logitlab dvc` for `dvc`" in said and "dvc exp apply" in said
    assert snapshot(project / "reports/metrics") == snapshot(tmp_path / "reports/metrics")
    assert len((tmp_path / "predictions.csv").read_text().splitlines()) == 21
    history = shell("git", "log", "--all", "--name-only", "--format=", cwd=project).stdout.split()
    assert "data/raw/churn.xlsx.dvc" in history and "data/raw/churn.xlsx" not in history

    # CI installs the wheel that the project carries, and at first has no data.
    shell("git", "clone", "-q", project, runner := tmp_path / "runner")
    shell(
        "uv",
        "pip",
        "install",
        "-q",
        "--python",
        tmp_path / "env",
        "--reinstall-package",
        "logitlab",
        "-r",
        "requirements.txt",
        cwd=runner,
    )
    shell("logitlab", "check", "--data", cwd=runner, env=path, status=1)
    comment = shell("logitlab", "comment", "HEAD", cwd=runner, env=path).stdout
    assert "The data is not here" in comment and "dvc metrics diff" in comment
    for words in (["remote", "add", "-d", "store", tmp_path / "remote"], ["push"]):
        shell("dvc", *words, cwd=project)
    shutil.copy(project / ".dvc/config", runner / ".dvc/config")
    shell("dvc", "pull", "--allow-missing", cwd=runner)
    assert "are current" in shell("logitlab", "check", cwd=runner, env=path).stdout
    assert (
        json.loads(shell("logitlab", "diff", "--json", cwd=runner, env=path).stdout)["verdict"]
        == "indistinguishable"
    )


def test_from_a_git_url(tmp_path):
    path = install(tmp_path, f"git+{clone(tmp_path / 'source').as_uri()}")
    shell("logitlab", "init", "project", "dataset=toy_gaussian", cwd=tmp_path, env=path)
    assert all((tmp_path / "project" / name).exists() for name in TEMPLATE)
    shell("logitlab", "dvc", "repro", "map-features", cwd=tmp_path / "project", env=path)
    assert metrics(tmp_path / "project", "prepare")["rows"] == 200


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
    assert (
        message in logitlab("init", ".", "t.txt", "--target", target, cwd=tmp_path, status=2).stderr
    )
    assert snapshot(tmp_path) == before


def test_init_beside_the_table_keeps_it_out_of_git(tmp_path):
    customers().to_csv(tmp_path / "my [1].txt", index=False)
    logitlab("init", ".", "my [1].txt", "--target", "Churn", cwd=tmp_path)
    assert shell("git", "status", "--short", cwd=tmp_path).stdout == ""
    assert shell("git", "grep", "C-000001", cwd=tmp_path, status=1).stdout == ""
