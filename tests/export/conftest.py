import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg
import pytest
from export.scorers import Postgres, in_duckdb, in_module, in_sqlite


@pytest.fixture(scope="session")
def postgres():
    """A connection to a server of the tests' own, on loopback."""
    installed = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    if not (initdb := installed[-1] if installed else shutil.which("initdb")):
        pytest.skip("PostgreSQL's server is not installed")
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as name, socket.socket() as probe:
        folder, password = Path(name), secrets.token_hex()
        (folder / "password").write_text(password)
        if user:
            shutil.chown(folder, user)

        def run(program, *words):
            command = [Path(initdb).with_name(program), "-D", "data", *words]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "-N", "-EUTF8", "--locale=C.UTF-8", "-Utester", "-Amd5", "--pwfile=password")
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        run("pg_ctl", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k '' -F", "start")
        try:
            with psycopg.connect(
                host="127.0.0.1", port=port, user="tester", password=password, dbname="postgres"
            ) as connection:
                yield connection
        finally:
            run("pg_ctl", "-m", "immediate", "stop")


@pytest.fixture(params=["python", "sqlite", "duckdb", "postgres"])
def scorer(request):
    """Gives a model's predictions for a frame, by one of its exports."""
    if request.param == "postgres":
        return Postgres(request.getfixturevalue("postgres")).score
    return {"python": in_module, "sqlite": in_sqlite, "duckdb": in_duckdb}[request.param]
