"""One comment on a pull request, kept up to date from GitHub Actions.

Everything comes from the event's file and goes out as JSON, so no shell sees anyone's text.
"""

import json
import os
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from logitlab.errors import UserError

MARK = "<!-- logitlab verdict -->"
AUTHOR = "github-actions[bot]"
PAGE = 100


@dataclass(frozen=True)
class PullRequest:
    repository: str
    number: int
    base: str
    from_fork: bool

    @staticmethod
    def current() -> PullRequest:
        path = os.environ.get("GITHUB_EVENT_PATH")
        if not (
            request := json.loads(Path(path).read_bytes()).get("pull_request") if path else None
        ):
            raise UserError(
                "This is no pull_request run of GitHub Actions. Give BASE, and leave out --post."
            )
        own, theirs = (
            (request[side]["repo"] or {}).get("full_name", "") for side in ("base", "head")
        )
        return PullRequest(own, request["number"], request["base"]["sha"], own != theirs)

    def publish(self, text: str) -> str:
        """Says what became of the text."""
        with Path(os.environ["GITHUB_STEP_SUMMARY"]).open("a", encoding="utf-8") as summary:
            summary.write(f"{text}\n")
        only_summary = "The token may not comment, so the verdict is in the job summary only."
        if self.from_fork:
            return only_summary
        try:
            earlier = self._own_comment()
            place = f"issues/comments/{earlier}" if earlier else f"issues/{self.number}/comments"
            self._call("PATCH" if earlier else "POST", place, {"body": f"{MARK}\n{text}"})
        except HTTPError as error:
            if error.code != 403:
                raise
            return only_summary
        return "The comment is up to date."

    def _own_comment(self) -> int | None:
        for page in count(1):
            comments = self._call(
                "GET", f"issues/{self.number}/comments?per_page={PAGE}&page={page}"
            )
            for comment in comments:
                if comment["body"].startswith(MARK) and comment["user"]["login"] == AUTHOR:
                    return int(comment["id"])
            if len(comments) < PAGE:
                break
        return None

    def _call(self, method: str, path: str, body: dict[str, str] | None = None) -> Any:
        request = Request(
            f"{os.environ['GITHUB_API_URL']}/repos/{self.repository}/{path}",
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
