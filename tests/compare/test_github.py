"""The comment, against a stand-in for GitHub's API on loopback."""

import json
import shutil
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread
from types import SimpleNamespace

import pytest
from support import ROOT, commit, customers, logitlab, shell

from logitlab.compare import github
from logitlab.compare.github import PullRequest
from logitlab.settings.files import read_yaml

FORGED = {"id": 0, "body": "<!-- logitlab verdict --> forged", "user": {"login": "someone"}}
REQUEST = PullRequest("us/model", 7, "", from_fork=False)


@pytest.fixture
def api(monkeypatch, tmp_path):
    """`troubles` are its next answers; `login` is the token's."""
    state = SimpleNamespace(comments=[dict(FORGED)], troubles=[], login="github-actions[bot]")

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
            status, headers, reply = 200, {}, {}
            if self.headers["Authorization"] != "Bearer secret":
                status = 401
            elif state.troubles:
                status, headers = state.troubles.pop(0)
            elif self.path == "/user":
                status, reply = (
                    (403, {}) if "[bot]" in state.login else (200, {"login": state.login})
                )
            elif self.command == "GET":
                first = 100 * (int(self.path.rpartition("page=")[2]) - 1)
                reply = state.comments[first : first + 100]
            elif (self.command, self.path) == ("POST", "/repos/us/model/issues/7/comments"):
                about = {"id": len(state.comments), "user": {"login": state.login}}
                state.comments.append(about | body)
            else:
                state.comments[int(self.path.removeprefix("/repos/us/model/issues/comments/"))] |= (
                    body
                )
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

        do_GET = do_POST = do_PATCH = answer

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("GITHUB_API_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary"))
        monkeypatch.setenv("GITHUB_TOKEN", "secret")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(github, "PAUSES", (0, 0))
        yield state
        server.shutdown()


@pytest.mark.parametrize("login", ["github-actions[bot]", "an-app[bot]", "a-person"])
def test_any_token_keeps_one_comment_for_each_project(api, login):
    api.login = login
    api.comments += [{"id": number, "body": "Fine", "user": None} for number in range(1, 130)]
    for text, project in (("one", ""), ("two", "a/b"), ("three", ""), ("four", "a/b")):
        assert REQUEST.publish(text, project) == "The comment is up to date."
    assert api.comments[0] == FORGED
    assert [comment["body"].split()[-1] for comment in api.comments[130:]] == ["three", "four"]


@pytest.mark.parametrize(
    ("troubles", "said"),
    [
        ([(502, {})], "The comment is up to date."),
        ([(502, {})] * 3, "GitHub answered 502"),
        ([(403, {"X-RateLimit-Remaining": "0"})], "rate limit"),
        ([(429, {})], "rate limit"),
        ([(403, {})], "The token may not comment"),
    ],
)
def test_trouble_is_named_and_the_summary_has_the_verdict(api, troubles, said, tmp_path):
    api.troubles = list(troubles)
    assert said in REQUEST.publish("Verdict", "")
    assert (tmp_path / "summary").read_text() == "Verdict\n"


def test_a_fork_gets_the_summary_only(api):
    assert "fork" in PullRequest("us/model", 7, "", from_fork=True).publish("Verdict", "")
    assert api.comments == [FORGED]


def test_a_pull_request_is_not_blamed_for_a_commit_on_main(history, api, tmp_path, monkeypatch):
    def git(*words):
        return shell("git", *words).stdout.strip()

    history.commit(customers(600))
    left = git("rev-parse", "HEAD")
    history.commit(None, {"train.lambda": 3000, "diff.fail_on": ["worse"]})
    git("checkout", "-b", "docs", left)
    commit(history.top)
    repo = {"repo": {"full_name": "us/model"}}
    sides = {"base": {"sha": left, **repo}, "head": {"sha": git("rev-parse", "HEAD"), **repo}}
    (tmp_path / "event").write_text(json.dumps({"pull_request": {"number": 7, **sides}}))
    monkeypatch.setenv("GITHUB_EVENT_PATH", str(tmp_path / "event"))
    assert PullRequest.current().base == left
    git("checkout", "--detach", "main")
    git("merge", "--no-ff", "docs", "-m", "What GitHub checks out")
    logitlab("comment", "--post")
    assert "Verdict: indistinguishable (models/churn)" in api.comments[1]["body"]
    blamed = logitlab("comment", left, status=1).stdout
    assert "Verdict: worse" in blamed and "| params.yaml | train.lambda |" in blamed


def test_no_expression_reaches_a_shell():
    for path in (ROOT / ".github/workflows").iterdir():
        jobs = read_yaml(path.read_text(), path.name)["jobs"].values()
        assert not [step for job in jobs for step in job["steps"] if "${{" in step.get("run", "")]


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_actionlint_passes():
    assert shell("actionlint", *(ROOT / ".github/workflows").iterdir(), cwd=ROOT).stdout == ""
