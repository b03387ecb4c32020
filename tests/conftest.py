import os

import pytest
from filelock import FileLock
from hypothesis import settings

os.environ["OPENBLAS_NUM_THREADS"] = "1"
for who in ("AUTHOR", "COMMITTER"):
    os.environ |= {f"GIT_{who}_NAME": "Tester", f"GIT_{who}_EMAIL": "tester@example.invalid"}
os.environ["DVC_NO_ANALYTICS"] = "1"
# Or each of the hundreds of processes that the tests start would compile its imports anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

pytest.register_assert_rewrite("support")
settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def once(tmp_path_factory):
    """A folder that is filled once, however many processes run the tests."""
    base = tmp_path_factory.getbasetemp()
    base = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base

    def folder(name, fill):
        with FileLock(base / f"{name}.lock"):
            if not (base / f"{name}.done").exists():
                (base / name).mkdir()
                fill(base / name)
                (base / f"{name}.done").touch()
        return base / name

    return folder


@pytest.fixture(scope="session")
def churn(once):
    """A healthy table, `churn.csv`, and the results of `logitlab run` beside it."""
    from support import QUICK, customers, logitlab

    def fill(folder):
        customers(1200).to_csv(folder / "churn.csv", index=False)
        done = logitlab("run", "churn.csv", "--target", "churn", *QUICK, cwd=folder)
        (folder / "said.txt").write_text(done.stdout)

    return once("churn", fill)


@pytest.fixture(scope="session")
def reproduced(once):
    """A clone after `dvc repro`, committed. Copy it before changing it."""
    from support import clone, commit, shell

    def fill(folder):
        shell("dvc", "repro", cwd=clone(folder))
        commit(folder)

    return once("reproduced", fill)


@pytest.fixture
def repository(reproduced, tmp_path):
    import shutil

    return shutil.copytree(reproduced, tmp_path / "project")
