"""One comment on a pull request, kept up to date from GitHub Actions.

Everything comes from the event's file and goes out as JSON, so no shell sees anyone's text.
"""

import json
import os
import time
from dataclasses import dataclass
from http.client import HTTPException
from itertools import count
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import Request, urlopen

from logitlab.compare.revisions import commit_of, git
from logitlab.errors import UserError

PAGE = 100
PAUSES = (1, 4)  # in seconds, before each new try


@dataclass(frozen=True)
class PullRequest:
    """The one that this run of a workflow is for."""

    repository: str
    number: int
    base: str  # the commit that the checkout is to be compared with
    from_fork: bool

    @staticmethod
    def current() -> PullRequest:
        path = os.environ.get("GITHUB_EVENT_PATH")
        event = json.loads(Path(path).read_bytes()) if path else {}
        if not (request := event.get("pull_request")):
            raise UserError(
                "This is no pull_request run of GitHub Actions. Give BASE, and leave out --post."
            )
        ours, theirs = (
            (request[side]["repo"] or {}).get("full_name", "") for side in ("base", "head")
        )
        base = _base(request["base"]["sha"], request["head"].get("sha"))
        return PullRequest(ours, request["number"], base, ours != theirs)

    def publish(self, text: str, project: str) -> str:
        """Says what became of the text. Each project of a repository has a comment of its own."""
        with Path(os.environ["GITHUB_STEP_SUMMARY"]).open("a", encoding="utf-8") as summary:
            summary.write(f"{text}\n")
        mark = f"<!-- {' '.join(filter(None, ['logitlab verdict', quote(project)]))} -->"
        trouble = "A fork's token may not comment" if self.from_fork else self._keep(mark, text)
        if trouble:
            return f"{trouble}, so the verdict is in the job summary only."
        return "The comment is up to date."

    def _keep(self, mark: str, text: str) -> str | None:
        """Gives what went wrong. Each try looks again, as a call that failed may have posted."""
        for pause in (0, *PAUSES):
            time.sleep(pause)
            try:
                earlier = self._own_comment(mark)
                place = f"comments/{earlier}" if earlier else f"{self.number}/comments"
                path, body = f"repos/{self.repository}/issues/{place}", f"{mark}\n{text}"
                _call("PATCH" if earlier else "POST", path, {"body": body})
                return None
            except HTTPError as error:
                with error:
                    trouble = _explained(error)
                if error.code < 500:
                    break
            except (OSError, HTTPException) as error:
                trouble = f"GitHub could not be reached ({error})"
        return trouble

    def _own_comment(self, mark: str) -> int | None:
        """Anyone can write the mark, so the author must be the token's."""
        marked = []
        for page in count(1):
            place = f"issues/{self.number}/comments?per_page={PAGE}&page={page}"
            comments = _call("GET", f"repos/{self.repository}/{place}")
            marked += [comment for comment in comments if comment["body"].startswith(mark)]
            if len(comments) < PAGE:
                break
        login = _login() if marked else None
        for comment in marked:
            author = (comment["user"] or {}).get("login", "")
            if author == login if login else author.endswith("[bot]"):
                return int(comment["id"])
        return None


def _base(recorded: str, head: str | None) -> str:
    """GitHub checks out a merge into the base branch as it is now, which the event may lag behind.
    A checkout of the branch itself is compared with where it left that branch."""
    if commit_of("HEAD^2") and commit_of("HEAD") != head:
        return commit_of("HEAD^1")
    return git("merge-base", "--end-of-options", recorded, "HEAD").decode().strip() or recorded


def _login() -> str | None:
    """Of a person's token. That of an app, as the workflow's own is, may not ask."""
    try:
        user = _call("GET", "user")
    except HTTPError as error:
        if error.code not in (403, 404) or _is_limited(error):
            raise
        error.close()
        return None
    return user.get("login") if isinstance(user, dict) else None


def _is_limited(error: HTTPError) -> bool:
    headers = error.headers
    return error.code == 429 or "retry-after" in headers or headers["x-ratelimit-remaining"] == "0"


def _explained(error: HTTPError) -> str:
    if error.code < 500 and (_is_limited(error) or b"rate limit" in error.read()):
        return "GitHub's rate limit was reached"
    causes = {401: "GitHub refused GITHUB_TOKEN", 403: "The token may not comment"}
    return causes.get(error.code, f"GitHub answered {error.code} {error.reason}")


def _call(method: str, path: str, body: dict[str, str] | None = None) -> Any:
    request = Request(
        f"{os.environ['GITHUB_API_URL']}/{path}",
        json.dumps(body).encode() if body else None,
        {
            "Authorization": f"Bearer {os.environ.get('GITHUB_TOKEN', '')}",
            "Accept": "application/vnd.github+json",
            "Content-Type": "application/json",
        },
        method=method,
    )
    with urlopen(request, timeout=30) as response:
        return json.load(response)
