"""As a user has it: installed elsewhere, with only the `logitlab` command on the PATH."""

import json
import os
import re
import shutil
import sys

from support import ROOT, clone, customers, shell, snapshot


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
    assert "Write `logitlab dvc` for `dvc`" in said and "'customer' looks like an id" in said
    assert "No experiment is better than HEAD" in said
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
