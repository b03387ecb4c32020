"""`logitlab comment`."""

from argparse import Namespace

from logitlab.compare.comparison import compare
from logitlab.compare.github import PullRequest
from logitlab.compare.markdown import comment_text
from logitlab.compare.revisions import WORKSPACE, Revision, project_folder
from logitlab.compare.staleness import changed_results
from logitlab.runner.project import Project

STALE = (
    "The committed results are not those that the pipeline gives now. Run dvc repro, and commit "
    "them."
)


def main(arguments: Namespace) -> int:
    gate = Project.here().settings({}).diff
    request = PullRequest.current() if arguments.post or not arguments.base else None
    base = Revision.named(arguments.base or (request.base if request else ""))
    head, project = Revision.named("HEAD"), project_folder()
    obstacle = STALE if changed_results(head, Revision.named(WORKSPACE)) else None
    comparison = compare(base, head, gate, obstacle)
    print(text := comment_text(comparison, base, head, project))
    if request and arguments.post:
        print(request.publish(text, project))
    return int(bool(comparison.failed))
