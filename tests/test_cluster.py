"""With a real scheduler and two worker processes, on loopback."""

import json
import os
import signal
import socket
import sys
import time
from dataclasses import replace
from threading import Timer

import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from logitlab.evaluation.prepared import prepare
from numpy.testing import assert_allclose, assert_array_equal
from support import QUICK, build, customers, logitlab, shell, table_of

from logitlab.blocks import Blocks
from logitlab.cluster import Cluster, connect
from logitlab.compare.revisions import flattened
from logitlab.errors import UserError
from logitlab.logistic.design import Design
from logitlab.logistic.objective import Objective
from logitlab.logistic.path import fit
from logitlab.settings import Data, Engine, Split
from logitlab.tables import text
from logitlab.tables.formats import open_table
from logitlab.tables.table import Table


def start():
    return LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    )


@pytest.fixture(scope="module")
def address():
    with start() as cluster:
        yield cluster.scheduler_address


def partitions(frame, folder, cuts):
    folder.mkdir()
    for number, rows in enumerate(np.split(np.arange(len(frame)), cuts)):
        frame.iloc[rows].to_parquet(folder / f"part.{number + 9}.parquet")
    return folder


def all_metrics(folder):
    return flattened(
        {path.stem: json.loads(path.read_text()) for path in folder.glob("reports/metrics/*")}
    )


def test_all_stages_and_predict_agree_with_the_local_engine(churn, address, tmp_path):
    table, engine = (
        partitions(customers(1200), tmp_path / "table", [3, 700]),
        ["engine.kind=dask", f"engine.address={address}"],
    )
    logitlab("run", table, "--target", "Churn", *engine, *QUICK, cwd=tmp_path)
    assert all_metrics(tmp_path) == pytest.approx(all_metrics(churn), abs=1e-6)
    for name in ("coefficients", "odds_ratios"):
        assert_allclose(
            *(table_of(each, name, "term").coefficient for each in (tmp_path, churn)), rtol=1e-6
        )
    logitlab(
        "predict", table, "--out", "dask.csv", "engine.kind=dask", "engine.workers=2", cwd=tmp_path
    )
    logitlab("predict", "churn.csv", "--out", tmp_path / "local.csv", cwd=churn)
    pd.testing.assert_frame_equal(
        pd.read_csv(tmp_path / "dask.csv"), pd.read_csv(tmp_path / "local.csv"), atol=1e-9
    )


def test_a_csv_is_cut_into_partitions(address, tmp_path, monkeypatch):
    customers(1000).to_csv(
        path := tmp_path / "t.csv", sep=";", decimal=",", index=False, encoding="cp1252"
    )
    expected = build(path, tmp_path, target="Churn").store.prepared.digests
    monkeypatch.setattr(text, "CHUNK_BYTES", 5000)
    with connect(Engine(address=address)) as cluster:
        data = Data(target="Churn")
        table = Table.of(open_table(path, data, ["Churn"], None), data, cluster)
        found = prepare(table, Split(), 123, tmp_path, cluster).prepared
    assert len(found.files) > 5
    assert found.digests == expected


def test_a_scheduler_that_goes_away_is_named():
    with start() as local, connect(Engine(address=local.scheduler_address, timeout=2)) as cluster:
        Timer(0.5, local.close).start()
        with pytest.raises(UserError, match=r"scheduler|worker"):
            Blocks([0.2] * 100, lambda pause: [time.sleep(pause)], cluster).sum(lambda _: 1)


def test_a_sample_does_not_depend_on_the_partitions(tmp_path):
    frame = customers(70_000).drop(columns="customer")
    a, b = (
        build(
            partitions(frame, tmp_path / str(len(cuts)), cuts),
            tmp_path,
            {"splines": True},
            target="Churn",
        )
        for cuts in ([], [999, 40_000])
    )
    assert 49_000 < len(a.store.sample()) < 51_000
    assert_array_equal(a.store.sample().row, b.store.sample().row)
    assert_allclose(a.mapping.means, b.mapping.means, atol=1e-10)


def test_a_worker_killed_within_a_fit_changes_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "CHUNK_BYTES", 5000)
    built, mark = build(customers(1000), tmp_path, target="Churn"), tmp_path / "killed"
    mapping = built.mapping

    def dying(block):
        if mark.with_suffix(".armed").exists() and not mark.exists():
            mark.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return block

    with start() as cluster, Client(cluster) as client:
        blocks = mapping.blocks(replace(built.store, engine=Cluster(client, 30)).batches()).map(
            dying
        )
        objective = Objective.of(Design.of(blocks, mapping.means, 5, 2), 1.0)
        calm = fit(objective).theta
        mark.with_suffix(".armed").touch()
        assert_array_equal(fit(objective).theta, calm)
        assert mark.exists()
        cluster.scale(0)
        while client.nthreads():
            time.sleep(0.05)
        with pytest.raises(UserError, match="no worker"):
            replace(blocks, engine=Cluster(client, 0.5)).sum(lambda block: 1)
    assert_allclose(calm, fit(Objective.of(built.study.design, 1.0)).theta, atol=1e-9)


def test_bad_partitions_are_named(address, tmp_path):
    table = partitions(customers(3000), tmp_path / "table", [1000, 2000])

    def refusal():
        return logitlab(
            "run",
            table,
            "--target",
            "Churn",
            "engine.kind=dask",
            f"engine.address={address}",
            cwd=tmp_path,
            status=2,
        ).stderr

    content = (table / "part.10.parquet").read_bytes()
    (table / "part.10.parquet").write_bytes(content[:4] + bytes(5000) + content[5004:])
    assert "part.10.parquet is damaged" in refusal()
    customers().drop(columns="age").to_parquet(table / "part.11.parquet")
    assert "part.11.parquet have different columns: only one of them has 'age'" in refusal()


def test_an_unreachable_scheduler_is_named(tmp_path):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # held by this test, and not listening
        address = f"engine.address=tcp://127.0.0.1:{ours.getsockname()[1]}"
        assert (
            "No Dask scheduler answers"
            in logitlab(
                "run", "engine.kind=dask", address, "engine.timeout=1", cwd=tmp_path, status=2
            ).stderr
        )


def test_the_default_engine_never_imports_dask_and_names_it_past_its_limit(churn, tmp_path):
    run = ["-m", "logitlab", "run", churn / "churn.csv", "--target", "Churn"]
    imported = shell(sys.executable, "-X", "importtime", *run, *QUICK, cwd=tmp_path).stderr
    assert " sklearn\n" in imported
    assert " dask\n" not in imported and " distributed\n" not in imported
    assert (
        "engine.kind=dask"
        in shell(sys.executable, *run, "engine.max_cells=1000", cwd=tmp_path, status=2).stderr
    )
