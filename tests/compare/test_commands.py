"""`diff` and `check` on the real pipeline."""

import json
import re

import pytest
from support import commit, edit, logitlab, metrics, shell


def diff(folder, *words, **options):
    return json.loads(logitlab("diff", "--json", *words, cwd=folder, **options).stdout)


def test_a_new_lambda_is_stale_then_worse(repository):
    edit(repository / "params.yaml", "  lambda: 1\n", "  lambda: 1000\n")
    stale = diff(repository, "diff.fail_on=[not_comparable]", status=1)
    assert "stale: train-logreg" in stale["cause"]
    commit(repository)
    assert "HEAD are stale: train-logreg" in diff(repository, "HEAD~1", "HEAD")["cause"]
    said = shell("dvc", "repro", cwd=repository).stdout
    assert "prepare" not in re.findall(r"Running stage '(.*)'", said)
    assert "train.json cv log_loss" in logitlab("check", cwd=repository, status=1).stdout
    commit(repository)
    worse = diff(repository, "HEAD~2", "HEAD", "--fail-on-worse", status=1)
    assert (worse["verdict"], worse["settings"]) == ("worse", {"train.lambda": [1, 1000]})
    assert worse["test"]["log_loss"]["other"] == pytest.approx(
        metrics(repository, "train")["test"]["log_loss"], 1e-4
    )
    assert worse["predictions_changed"] and worse["changes"]["largest_moves"]


def test_the_check_allows_for_rounding(repository):
    value = str(metrics(repository, "train")["cv"]["log_loss"])
    edit(repository / "reports/metrics/train.json", value, str(float(value) * (1 + 1e-5)))
    commit(repository)
    shell("git", "checkout", "HEAD~1", "--", "reports", cwd=repository)
    assert "are current" in logitlab("check", cwd=repository).stdout


@pytest.mark.parametrize(
    ("word", "said"),
    [("nonsense", "neither a Git revision"), ("train.lambda=3", "only diff.* settings")],
)
def test_a_mistake_is_named(reproduced, word, said):
    assert said in logitlab("diff", word, cwd=reproduced, status=2).stderr
