import json
import re
import shutil
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest
from logitlab.evaluation.intervals import Interval, judge
from logitlab.evaluation.training import train
from sklearn.metrics import log_loss, roc_auc_score
from support import ROOT, build, commit, customers, edit, logitlab, metrics, shell

from logitlab import Model
from logitlab.compare.changes import model_changes
from logitlab.compare.comparison import Comparison, score_pair
from logitlab.compare.held_out import held_out
from logitlab.errors import UserError
from logitlab.settings import read_yaml, resolve


def diff(folder, *words, **options):
    return json.loads(logitlab("diff", "--json", *words, cwd=folder, **options).stdout)


@pytest.fixture(scope="session")
def heavy(once, reproduced):
    """A repository whose HEAD has λ = 1000, after HEAD~1 with λ = 1."""

    def fill(folder):
        shutil.copytree(reproduced, folder, dirs_exist_ok=True)
        edit(folder / "params.yaml", "  lambda: 1\n", "  lambda: 1000\n")
        stale = diff(folder)
        said = shell("dvc", "repro", cwd=folder).stdout
        commit(folder)
        (folder / ".git/seen.json").write_text(
            json.dumps([stale, re.findall(r"Running stage '(.*)'", said)])
        )

    return once("heavy", fill)


def test_a_new_lambda_is_stale_until_three_stages_rerun(heavy):
    stale, rerun = json.loads((heavy / ".git/seen.json").read_text())
    assert rerun == ["train-logreg", "sweep-lambda", "report"]
    assert stale["verdict"] == "not_comparable"
    assert "stale: train-logreg, sweep-lambda and report" in stale["cause"]


def test_worse_better_and_no_different(heavy):
    worse = diff(heavy, "HEAD~1", "HEAD", "--fail-on-worse", status=1)
    assert (worse["verdict"], worse["settings"]) == ("worse", {"train.lambda": [1, 1000]})
    assert worse["test"]["log_loss"]["other"] == pytest.approx(
        metrics(heavy, "train")["test"]["log_loss"]
    )
    assert worse["predictions_changed"] and worse["changes"]["signs_flipped"]
    assert diff(heavy, "HEAD", "HEAD~1", "--fail-on-worse")["verdict"] == "better"
    assert diff(heavy, "HEAD", "HEAD")["verdict"] == "indistinguishable"
    assert "neither a Git revision" in logitlab("diff", "nonsense", cwd=heavy, status=2).stderr


def test_another_seed_is_not_comparable_and_fails_the_check(repository, tmp_path):
    assert "are current" in logitlab("check", cwd=repository).stdout
    edit(repository / "params.yaml", "seed: 123", "seed: 5")
    shell("dvc", "repro", cwd=repository)
    found = diff(repository)
    assert (found["verdict"], "the seed differs" in found["cause"]) == ("not_comparable", True)
    assert found["test"]["roc_auc"]["other"] == pytest.approx(
        metrics(repository, "train")["test"]["roc_auc"]
    )
    assert "train.json cv log_loss" in logitlab("check", cwd=repository, status=1).stdout


def test_the_check_allows_for_rounding(repository):
    value = str(metrics(repository, "train")["objective"])
    edit(repository / "reports/metrics/train.json", value, str(float(value) * (1 + 1e-7)))
    commit(repository)
    shell("git", "checkout", "HEAD~1", "--", "reports", cwd=repository)
    assert "are current" in logitlab("check", cwd=repository).stdout


def test_a_significant_but_tiny_change_is_no_change():
    assert [judge(Interval(value, value / 2, value * 2), 0.001) for value in (1e-5, 0.01)] == [
        "indistinguishable",
        "worse",
    ]


def model_of(frame, folder, **settings):
    built = build(frame, folder, **{"target": "Churn"} | settings)
    fitted = built.study.assess(1.0, train(built.study, 1.0).solution.theta).candidate
    return Model.of("trained", fitted, 0.0, built.mapping, built.store.prepared, ())


def rows_for(base, other, frame, folder):
    frame.to_csv(folder / "now.csv", index=False)
    return held_out(
        [("base", base), ("other", other)], resolve({"data": {"path": str(folder / "now.csv")}}, {})
    )


FRAME = customers(600).assign(n=range(600))
GROWN = FRAME[:500]


def test_rows_appended_under_an_id_stay_comparable(tmp_path):
    base, other = (
        model_of(each, tmp_path, id="customer", positive=positive)
        for each, positive in ((GROWN, "no"), (FRAME, "yes"))
    )
    score_pair(found := Comparison("a", "b", 0.001), rows_for(base, other, FRAME, tmp_path), 0)
    test = FRAME[build(FRAME, tmp_path, target="Churn", id="customer").parts == -1]
    p = base.predict(test).probability_yes
    assert found.rows == len(test)
    assert (found.test["log_loss"].base, found.test["roc_auc"].base) == pytest.approx(
        (log_loss(test.Churn, p), roc_auc_score(test.Churn, p))
    )
    assert model_changes(base, other).rows == (500, 600)


def test_a_new_column_stays_comparable(tmp_path):
    base, other = model_of(FRAME.drop(columns="age"), tmp_path), model_of(FRAME, tmp_path)
    score_pair(found := Comparison("a", "b", 0.001), rows_for(base, other, FRAME, tmp_path), 0)
    changes = model_changes(base, other)
    assert (found.verdict, changes.columns_added, changes.terms_entered) == (
        "better",
        ["age"],
        ["age"],
    )


@pytest.mark.parametrize(
    ("frame", "before", "after", "cause"),
    [
        (GROWN, {}, {}, "the rows have changed"),
        (FRAME.sample(frac=1, random_state=0), {}, {}, "not the one that base was trained on"),
        (
            FRAME.sample(frac=1, random_state=0).assign(n=range(600)),
            {"id": "n"},
            {"id": "n"},
            "renumbered",
        ),
        (FRAME, {}, {"split": {"test_size": 0.4}}, "settings differ"),
        (FRAME, {}, {"id": "customer"}, "settings differ"),
        (FRAME, {"split": {"test_size": 0}}, {}, "no test rows"),
        (FRAME, {"target": "member"}, {}, "target differs"),
    ],
)
def test_rows_that_may_have_been_trained_on_give_no_verdict(frame, before, after, cause, tmp_path):
    with pytest.raises(UserError, match=cause):
        rows_for(
            model_of(frame, tmp_path, **before), model_of(FRAME, tmp_path, **after), FRAME, tmp_path
        )


@pytest.fixture
def github():
    """The three calls of GitHub's API for issue comments, on loopback."""
    comments = [{"id": 1, "body": "<!-- logitlab verdict --> forged", "user": {"login": "someone"}}]

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            assert self.headers["Authorization"] == "Bearer secret"
            if self.command != "GET":
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                if (self.command, self.path) == ("POST", "/repos/us/model/issues/7/comments"):
                    comments.append({"id": 2, "user": {"login": "github-actions[bot]"}, **body})
                else:
                    assert (self.command, self.path) == (
                        "PATCH",
                        "/repos/us/model/issues/comments/2",
                    )
                    comments[1] |= body
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(comments).encode())

        do_GET = do_POST = do_PATCH = answer

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", comments
        server.shutdown()


def test_one_comment_is_kept_up_to_date_and_a_fork_gets_the_summary(heavy, github, tmp_path):
    address, comments = github
    env = {
        "GITHUB_EVENT_PATH": str(tmp_path / "event"),
        "GITHUB_STEP_SUMMARY": str(tmp_path / "summary"),
        "GITHUB_API_URL": address,
        "GITHUB_TOKEN": "secret",
        "NO_PROXY": "127.0.0.1",
    }
    for base, owner, verdict in (
        ("HEAD", "us", "indistinguishable"),
        ("HEAD~1", "us", "worse"),
        ("HEAD", "them", "worse"),
    ):
        sha = shell("git", "rev-parse", base, cwd=heavy).stdout.strip()
        sides = {
            "base": {"sha": sha, "repo": {"full_name": "us/model"}},
            "head": {"repo": {"full_name": f"{owner}/model"}},
        }
        (tmp_path / "event").write_text(json.dumps({"pull_request": {"number": 7, **sides}}))
        logitlab("comment", "--post", cwd=heavy, env=env)
        assert len(comments) == 2
        assert f"Verdict: {verdict}" in comments[1]["body"]
    assert "| params.yaml | train.lambda | 1 | 1000 | 999 |" in comments[1]["body"]
    assert "| train.json | cv.log_loss |" in comments[1]["body"]
    assert len(comments[1]["body"].split("<details>")[0].splitlines()) < 20
    assert (tmp_path / "summary").read_text().count("### Verdict") == 3


def test_no_expression_reaches_a_shell():
    for path in (ROOT / ".github/workflows").iterdir():
        jobs = read_yaml(path.read_text(), path.name)["jobs"].values()
        assert not [step for job in jobs for step in job["steps"] if "${{" in step.get("run", "")]


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_actionlint_passes():
    assert shell("actionlint", *(ROOT / ".github/workflows").iterdir(), cwd=ROOT).stdout == ""
