import hashlib
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

import pytest

from logitlab.errors import UserError
from logitlab.settings import Source
from logitlab.tables.sources import fetch

CONTENT = b"1,2,0\n3,4,1\n"


@pytest.fixture
def served(tmp_path, monkeypatch):
    monkeypatch.delenv("LOGITLAB_DATA", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    (tmp_path / "site").mkdir()
    (tmp_path / "site/rows.txt").write_bytes(CONTENT)
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    ) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield Source(
            file="rows.txt",
            url=f"http://127.0.0.1:{server.server_port}/rows.txt",
            sha256=hashlib.sha256(CONTENT).hexdigest(),
        )
        server.shutdown()


def test_a_download_is_kept(served, tmp_path):
    assert fetch(served).read_bytes() == CONTENT
    (tmp_path / "site/rows.txt").unlink()
    assert fetch(served).read_bytes() == CONTENT


def test_a_failed_download_says_where_to_put_the_file(served, tmp_path):
    (tmp_path / "site/rows.txt").unlink()
    with pytest.raises(UserError, match=r"put it in .*LOGITLAB_DATA"):
        fetch(served)


def test_the_checksum_is_verified_either_way(served, tmp_path, monkeypatch):
    monkeypatch.setenv("LOGITLAB_DATA", str(tmp_path))
    assert fetch(served) == tmp_path / "site/rows.txt"
    (tmp_path / "site/rows.txt").write_bytes(b"other")
    for folder in (str(tmp_path), ""):
        monkeypatch.setenv("LOGITLAB_DATA", folder)
        with pytest.raises(UserError, match="checksum"):
            fetch(served)
