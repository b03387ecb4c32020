"""`logitlab rank`, on experiments that DVC has saved."""

import json

from dvc.repo import Repo
from support import customers, logitlab

from logitlab.compare import sweep

FRAME = customers(600).assign(closed=lambda frame: frame.Churn)
HONEST = {"data.drop": ["closed"]}


def experiment(history, name, settings):
    history.fit(None, HONEST | settings)
    with Repo() as repo:
        repo.experiments.save(name=name)


def test_head_is_ranked_and_no_leak_or_other_task_wins(history):
    history.commit(FRAME, HONEST | {"train.lambda": 30})
    experiment(history, "heavy", {"train.lambda": 3000})
    assert sweep.advice(sweep.rank_experiments()) == "No experiment is better than HEAD."
    experiment(history, "light", {"train.lambda": 1})
    experiment(history, "leak", {"data.drop": []})
    experiment(history, "young", {"data.where": "age < 30"})
    ranking = json.loads(logitlab("rank", "--json").stdout)
    assert [entry["name"] for entry in ranking["entries"]] == ["light", "HEAD", "heavy"]
    assert (ranking["swept"], ranking["leaking"], ranking["other_data"]) == (
        ["train.lambda"],
        ["leak"],
        ["young"],
    )
    assert (history.folder / "outputs/sweep.png").read_bytes().startswith(b"\x89PNG")
    assert history.compare("HEAD", "heavy").verdict == "worse"
