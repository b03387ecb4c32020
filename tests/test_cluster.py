"""With a real scheduler and two worker processes, on loopback."""

import json
import os
import signal
import socket
import sys
import time
from dataclasses import replace
from threading import Timer

import dask.config
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster, Security
from numpy.testing import assert_allclose, assert_array_equal
from support import QUICK, QUICK_SETTINGS, customers, logitlab, prepared, shell, visits

from logitlab.analysis.shipped import Shipped
from logitlab.analysis.training import Trained
from logitlab.analysis.workspace import Workspace
from logitlab.blocks import Blocks, Threads
from logitlab.cluster import Cluster, connect
from logitlab.dataset import prepared as prepared_module
from logitlab.dataset.storage import Folder
from logitlab.errors import UserError
from logitlab.logistic.objective import Objective
from logitlab.logistic.path import fit
from logitlab.report.publishing import Publication
from logitlab.runner.pipeline import stage_module
from logitlab.runner.project import STAGES, Project
from logitlab.settings import Compute
from logitlab.tables import text


def start(workers=2, **options):
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        **options,
    )


@pytest.fixture(scope="module")
def address():
    with start() as cluster:
        yield cluster.scheduler_address


@pytest.fixture
def large(monkeypatch):
    """A few thousand rows count as a large table, which has an outline and stays on the workers."""
    monkeypatch.setattr(prepared_module, "LARGE_ROWS", 1500)
    monkeypatch.setattr(prepared_module, "OUTLINE_ROWS", 1200)


def partitions(frame, folder, cuts):
    folder.mkdir()
    for number, rows in enumerate(np.split(np.arange(len(frame)), cuts)):
        frame.iloc[rows].to_parquet(folder / f"part.{number + 9}.parquet")
    return folder


def run_on(engine, table, folder, changes=None, stages=STAGES):
    named = {"dataset": "custom", "data.path": str(table), "data.target": "y"}
    settings = Project.packaged().settings(named | QUICK_SETTINGS | (changes or {}))
    workspace = Workspace(Folder(folder), lambda: engine)
    for stage in stages:
        stage_module(stage).run(settings, workspace)
    return workspace


def metrics_of(workspace):
    records = (record for kind, record in workspace.records.items() if kind is not Publication)
    files = {name: content for record in records for name, content in record.files().items()}
    return flattened({name: files[name] for name in files if name.startswith("metrics/")})


def metrics_in(folder):
    paths = folder.glob("reports/metrics/*")
    return flattened({path.stem: json.loads(path.read_text()) for path in paths})


def flattened(metrics):
    return pd.json_normalize(metrics).iloc[0].to_dict()


class Counting:
    """Holds nothing, like a cluster, and counts how often it is sent over the table."""

    in_memory, passes = False, 0

    def run(self, task, partitions):
        self.passes += 1
        return Threads().run(task, partitions)


@pytest.mark.usefixtures("large")
def test_a_large_tables_learned_model_is_that_of_the_local_engine(address, tmp_path):
    table = partitions(visits(3000).drop(columns="tier"), tmp_path / "table", [3, 1700])
    with connect(Compute(address=address)) as cluster:
        ours = run_on(cluster, table, tmp_path / "dask", {"report.by": ["ward"]})
        assert not ours.problem.design.held
    local = run_on(Threads(), table, tmp_path / "local", {"report.by": ["ward"]})
    assert {"curve", "pair"} <= {view.kind for view in ours.load(Shipped).effects}
    assert metrics_of(ours) == pytest.approx(metrics_of(local), abs=1e-6)
    assert_allclose(*(side.load(Trained).model.theta for side in (ours, local)), atol=1e-6)
    assert_allclose(
        *([ratio.value for ratio in side.load(Trained).odds.ratios] for side in (ours, local)),
        rtol=1e-6,
    )


@pytest.mark.usefixtures("large")
def test_a_large_table_takes_few_passes_and_its_fit_is_exact(tmp_path):
    customers(12_000).rename(columns={"Churn": "y"}).to_parquet(table := tmp_path / "t.parquet")
    workspace = run_on(engine := Counting(), table, tmp_path, {"sweep.path_length": 40})
    assert 20 < engine.passes <= 150
    objective = workspace.problem.study(0.0).objective(1.0)
    assert np.abs(objective.evaluate(workspace.load(Trained).model.theta)[1]).max() < 1e-8


def test_the_commands_agree_with_the_local_engine(churn, address, tmp_path):
    table = partitions(customers(1200), tmp_path / "table", [3, 700])
    logitlab("run", table, "--target", "Churn", f"engine.address={address}", *QUICK, cwd=tmp_path)
    assert metrics_in(tmp_path) == pytest.approx(metrics_in(churn), abs=1e-6)
    local_cluster = "engine.kind=dask", "engine.workers=1"
    logitlab("predict", table, "--out", "dask.csv", *local_cluster, cwd=tmp_path)
    logitlab("predict", "churn.csv", "--out", tmp_path / "local.csv", cwd=churn)
    pd.testing.assert_frame_equal(
        pd.read_csv(tmp_path / "dask.csv"), pd.read_csv(tmp_path / "local.csv"), atol=1e-9
    )


def test_a_csv_is_cut_into_partitions(address, tmp_path, monkeypatch):
    frame, path = customers(1000).rename(columns={"Churn": "y"}), tmp_path / "t.csv"
    frame.to_csv(path, sep=";", decimal=",", index=False, encoding="cp1252")
    expected = prepared(path).prepared.digests
    monkeypatch.setattr(text, "CHUNK_BYTES", 5000)
    with connect(Compute(address=address)) as cluster:
        in_pieces = run_on(cluster, path, tmp_path, stages=["prepare"]).dataset.prepared
    assert len(in_pieces.runs) > 5
    assert in_pieces.digests == expected


@pytest.mark.usefixtures("large")
def test_the_outline_does_not_depend_on_the_partitions(tmp_path):
    frame = customers(4000).drop(columns="customer")
    whole, cut = (
        prepared(partitions(frame, tmp_path / str(len(cuts)), cuts), "Churn")
        for cuts in ([], [99, 2500])
    )
    assert 1100 < len(whole.outline) < 1300
    assert_array_equal(whole.outline.row, cut.outline.row)
    assert_array_equal(whole.sample.row, cut.sample.row)


def test_the_local_cluster_fits_its_container_and_serves_only_its_own_client(monkeypatch):
    monkeypatch.setattr("logitlab.cluster.CPU_COUNT", 1)  # Dask's count, which heeds cgroups
    with connect(Compute(kind="dask")) as cluster:
        assert cluster.threads() == 1
        ours = cluster.client.scheduler.address
        assert ours.startswith("tls://127.0.0.1:")
        with pytest.raises((OSError, RuntimeError)):
            Client(ours, security=Security.temporary(), timeout=1, set_as_default=False)


def test_a_tls_address_takes_its_certificates_from_dasks_settings(tmp_path):
    security = Security.temporary()
    files = {"ca-file": security.tls_ca_file, "client.cert": security.tls_client_cert}
    files["client.key"] = security.tls_client_key
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    settings = {f"distributed.comm.tls.{name}": str(tmp_path / name) for name in files}
    with start(1, security=security, processes=False, protocol="tls") as local:
        engine = Compute(address=local.scheduler_address, timeout=5)
        with pytest.raises(UserError, match="certificate"), connect(engine):
            pass
        with dask.config.set(settings), connect(engine) as cluster:
            assert Blocks([[1, 2], [3]], iter, cluster).sum(abs) == 6


def test_a_scheduler_that_goes_away_is_named():
    with start(1) as local, connect(Compute(address=local.scheduler_address, timeout=2)) as cluster:
        Timer(0.5, local.close).start()
        with pytest.raises(UserError, match=r"scheduler|worker"):
            Blocks([0.2] * 100, lambda pause: [time.sleep(pause)], cluster).sum(lambda _: 1)


@pytest.mark.usefixtures("large")
def test_a_worker_killed_within_a_fit_changes_nothing(tmp_path):
    frame, mark = customers(3000).rename(columns={"Churn": "y"}), tmp_path / "killed"
    table = partitions(frame, tmp_path / "table", [1000, 2000])
    design = run_on(Counting(), table, tmp_path, stages=["prepare", "map-features"]).problem.design

    def dying(block):
        if mark.with_suffix(".armed").exists() and not mark.exists():
            mark.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return block

    with start() as cluster, Client(cluster, set_as_default=False) as client:
        blocks = replace(design.blocks, engine=Cluster(client, 60)).map(dying)
        objective = Objective.of(replace(design, blocks=blocks), 1.0)
        calm = fit(objective).theta
        mark.with_suffix(".armed").touch()
        assert_array_equal(fit(objective).theta, calm)
        assert mark.exists()
        cluster.scale(0)
        while client.nthreads():
            time.sleep(0.05)
        with pytest.raises(UserError, match="no worker"):
            replace(blocks, engine=Cluster(client, 0.5)).sum(lambda block: 1)
    assert_allclose(calm, fit(Objective.of(design, 1.0)).theta, atol=1e-9)


def test_bad_partitions_are_named(address, tmp_path):
    frame = customers(3000).rename(columns={"Churn": "y"})
    table = partitions(frame, tmp_path / "table", [1000, 2000])
    content = (table / "part.10.parquet").read_bytes()
    (table / "part.10.parquet").write_bytes(content[:4] + bytes(5000) + content[5004:])
    with connect(Compute(address=address)) as cluster:
        with pytest.raises(UserError, match=r"part\.10\.parquet is damaged"):
            run_on(cluster, table, tmp_path / "damaged")
        frame.drop(columns="age").to_parquet(table / "part.11.parquet")
        with pytest.raises(UserError, match="different columns: only one of them has 'age'"):
            run_on(cluster, table, tmp_path / "different")


def test_an_unreachable_scheduler_is_named():
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # held by this test, and not listening
        engine = Compute(address=f"tcp://127.0.0.1:{ours.getsockname()[1]}", timeout=1)
        with pytest.raises(UserError, match="No Dask scheduler answers"), connect(engine):
            pass


def test_the_default_engine_never_imports_dask_and_names_it_past_its_limit(churn, tmp_path):
    run = ["-m", "logitlab", "run", churn / "churn.csv", "--target", "Churn", "--until=reduce-dim"]
    imported = shell(sys.executable, "-X", "importtime", *run, *QUICK, cwd=tmp_path).stderr
    assert " sklearn\n" in imported
    assert " dask\n" not in imported and " distributed\n" not in imported
    refusal = shell(sys.executable, *run, "engine.max_cells=1000", cwd=tmp_path, status=2).stderr
    assert "engine.kind=dask" in refusal
