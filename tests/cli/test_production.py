"""`evaluate` and `refit` as commands, and the manual's way to a scheduled job."""

import json
import re

import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support import ROOT, customers, logitlab, shell

from logitlab import Model


def test_the_manuals_commands_run(tmp_path):
    manual = (ROOT / "docs/production.md").read_text("utf-8")
    later = customers(800, seed=5)
    customers(1500).to_csv(tmp_path / "churn.csv", index=False)
    later.to_csv(tmp_path / "march.csv", index=False)
    later.drop(columns="Churn").to_csv(tmp_path / "today.csv", index=False)
    later.assign(balance=later.balance * 100).to_csv(tmp_path / "april.csv", index=False)
    said = ""
    for language, code in re.findall(r"```(bash|python)\n(.*?)```", manual, re.DOTALL):
        said += shell(language, "-ec" if language == "bash" else "-c", code, cwd=tmp_path).stdout
    assert "Nothing has drifted" in said
    assert "“balance” (PSI" in said
    assert len(pd.read_parquet(tmp_path / "scores.parquet")) == 800
    (summary,) = tmp_path.glob("checks/*/evaluation.json")
    assert not set(json.loads(summary.read_text())) - set(re.findall(r"`(\w+)`", manual))

    (tmp_path / "april.csv").replace(tmp_path / "today.csv")
    (tmp_path / "scores.parquet").unlink()
    job = re.search(r"```bash\n(#!/bin/sh.*?)```", manual, re.DOTALL)[1]
    shell("sh", "-c", job, cwd=tmp_path, status=1)
    assert not (tmp_path / "scores.parquet").exists()


def test_the_status_tells_drift_from_a_mistake(churn, tmp_path):
    customers(300, seed=1).assign(city="Oslo").to_csv(path := tmp_path / "new.csv", index=False)
    assert "“Oslo” holds 100%" in logitlab("evaluate", path, cwd=churn).stdout
    done = logitlab("evaluate", path, "--json", "--fail-on-drift", cwd=churn, status=1)
    assert json.loads(done.stdout)["drifted"] == ["city"]
    old = ROOT / "tests/fixtures/model-1.json"
    done = logitlab("evaluate", path, "--model", old, "--fail-on-drift", status=2)
    assert "is of format 1" in done.stderr
    done = logitlab("refit", path, "--out", "reports/model.json", cwd=churn, status=2)
    assert "is an input" in done.stderr


def test_dask_gives_what_the_local_engine_gives(churn, tmp_path):
    distributed = pytest.importorskip("distributed")
    frame, model = customers(900, seed=1), Model.load(churn / "reports/model.json")
    (table := tmp_path / "table").mkdir()
    for start in (0, 300, 600):
        frame[start : start + 300].to_parquet(table / f"{start:03}.parquet", index=False)
    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    ) as cluster:  # fmt: skip
        on_dask = f"engine.address={cluster.scheduler_address}"
        done = logitlab("evaluate", table, "--json", "--by", "city", on_dask, cwd=churn)
        logitlab("predict", table, "--out", tmp_path / "p.csv", on_dask, cwd=churn)
        logitlab("refit", table, "--out", tmp_path / "dask.json", on_dask, cwd=churn)
    logitlab("refit", table, "--out", tmp_path / "local.json", cwd=churn)
    summary, local = json.loads(done.stdout), model.evaluate(frame, "city").summary
    for key in ("rows", "log_loss", "roc_auc", "drift", "moved"):
        assert summary[key] == pytest.approx(local[key])
    assert summary["by"]["city"]["Köln"]["rows"] == (frame.city == "Köln").sum()
    predicted = pd.read_csv(tmp_path / "p.csv")
    assert_allclose(predicted.probability_yes, model.predict(frame).probability_yes)
    assert Model.load(tmp_path / "dask.json") == Model.load(tmp_path / "local.json")
