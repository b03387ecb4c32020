"""Histories of a project in real Git and DVC. Only their models are fitted in this process."""

from pathlib import Path

import pytest
from dvc.repo import Repo
from ruamel.yaml import YAML
from support import commit, shell, shipped

from logitlab.compare.comparison import compare
from logitlab.compare.revisions import Revision
from logitlab.settings import Diff


class History:
    """A project in a subfolder of a repository, which is the working folder. Git has its table."""

    def __init__(self, top):
        self.top, self.folder = top, top / "models/churn"
        (self.folder / "reports").mkdir(parents=True)
        (self.folder / "dvc.yaml").write_text("# logitlab\nstages: {}\n")
        shell("git", "init", "-q", "-b", "main", cwd=top)
        Repo.init(self.folder, subdir=True).close()

    def fit(self, frame=None, settings=None, path="table.csv"):
        if frame is not None:
            frame.to_csv(self.folder / path, index=False)
        settings = {"data.target": "Churn", "split.folds": 5} | (settings or {})
        params = {"dataset": "custom", "data": {"path": path}}
        for key, value in settings.items():
            *section, name = key.split(".")
            (params.setdefault(section[0], {}) if section else params)[name] = value
        YAML().dump(params, self.folder / "params.yaml")
        settings.pop("diff.fail_on", None)  # a run refuses it
        model = shipped(Path(path), None, settings)
        model.save(self.folder / "reports/model.json")
        return model

    def commit(self, frame=None, settings=None, path="table.csv"):
        model = self.fit(frame, settings, path)
        commit(self.top)
        return model

    def compare(self, base="HEAD~1", other="HEAD", **gate):
        return compare(Revision.named(base), Revision.named(other), Diff(**gate))


@pytest.fixture
def history(tmp_path, monkeypatch):
    (top := tmp_path / "repository").mkdir()
    history = History(top)
    monkeypatch.chdir(history.folder)
    return history
