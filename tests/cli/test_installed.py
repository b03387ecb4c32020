"""As a user has it: installed elsewhere, with only the `logitlab` command on the PATH."""

import os
import re
import shutil
import sys

from support import ROOT, clone, customers, shell, snapshot


def install(folder, requirement):
    """The environment for commands."""
    shell("uv", "venv", "-q", "--python", sys.executable, folder / "env")
    pins = [line for line in (ROOT / "requirements.txt").read_text().splitlines() if "==" in line]
    (folder / "pins.txt").write_text("\n".join(pins))
    shell("uv", "pip", "install", "-q", "-p", "env", "-c", "pins.txt", requirement, cwd=folder)
    (folder / "bin").mkdir()
    (folder / "bin/logitlab").symlink_to(folder / "env/bin/logitlab")
    (folder / "bin/git").symlink_to(shutil.which("git"))
    return {"PATH": os.pathsep.join([str(folder / "bin"), os.defpath]), "PYTHONPATH": ""}


def test_the_guide_from_a_wheel(tmp_path):
    shell("uv", "build", "-q", "--out-dir", tmp_path, clone(tmp_path / "source"))
    env = install(tmp_path, next(tmp_path.glob("*.whl")))
    shutil.rmtree(tmp_path / "source")
    customers().to_excel(tmp_path / "churn.xlsx", index=False)
    customers(20, seed=1).drop(columns="Churn").to_csv(tmp_path / "new.csv", index=False)
    guide = (ROOT / "docs/your-data.md").read_text("utf-8")
    commands = "".join(re.findall(r"(?s)```bash\n(.*?)```", guide))
    # Without the environment, `dvc` is spelled as `init` says.
    commands = re.sub(r"(?m)^dvc ", "logitlab dvc ", commands)
    said = shell("bash", "-ec", commands, cwd=tmp_path, env=env).stdout
    assert "Write `logitlab dvc` for `dvc`" in said and "'customer' looks like an id" in said
    project = tmp_path / "churn-model"
    for part in ("reports/metrics", "reports/tables"):
        assert snapshot(project / part) == snapshot(tmp_path / part)
    assert len((tmp_path / "predictions.csv").read_text().splitlines()) == 21
    history = shell("git", "log", "--all", "--name-only", "--format=", cwd=project).stdout.split()
    assert "data/raw/churn.xlsx.dvc" in history and "data/raw/churn.xlsx" not in history

    # CI installs the wheel that the project carries, and at first has no data.
    shell("git", "clone", "-q", project, runner := tmp_path / "runner")
    anew = ["-p", tmp_path / "env", "--reinstall-package", "logitlab", "-r", "requirements.txt"]
    shell("uv", "pip", "install", "-q", *anew, cwd=runner)
    assert (
        "The data is not here" in shell("logitlab", "comment", "HEAD", cwd=runner, env=env).stdout
    )
    assert "up to date" in shell("logitlab", "upgrade", cwd=runner, env=env).stdout
