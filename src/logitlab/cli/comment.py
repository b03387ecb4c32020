"""`logitlab comment`."""

from argparse import Namespace

from logitlab.compare.comparison import compare
from logitlab.compare.github import PullRequest
from logitlab.compare.markdown import comment_text
from logitlab.compare.revisions import WORKSPACE, Revision
from logitlab.compare.staleness import changed_results
from logitlab.stages.project import Project


def main(arguments: Namespace) -> None:
    Project.here()
    request = PullRequest.current() if arguments.post or not arguments.base else None
    base = Revision.named(arguments.base or (request.base if request else ""))
    head, workspace = Revision.named("HEAD"), Revision.named(WORKSPACE)
    stale = (
        "The committed results are not those that the pipeline gives now. Run dvc repro, and "
        "commit them."
    )
    obstacle = stale if changed_results(head, workspace) else None
    text = comment_text(
        compare(base, head, workspace.settings().diff.min_change, obstacle), base, head
    )
    print(text)
    if request and arguments.post:
        print(request.publish(text))
