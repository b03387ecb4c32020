"""`logitlab diff`."""

from argparse import Namespace

import msgspec

from logitlab.compare.comparison import compare
from logitlab.compare.markdown import verdict_text
from logitlab.compare.revisions import Revision
from logitlab.stages import overrides
from logitlab.stages.project import Project


def main(arguments: Namespace) -> int:
    least = Project.here().settings(overrides.changes(arguments.settings)).diff.min_change
    found = compare(Revision.named(arguments.base), Revision.named(arguments.other), least)
    print(
        msgspec.json.format(msgspec.json.encode(found)).decode()
        if arguments.json
        else verdict_text(found)
    )
    return int(arguments.fail_on_worse and found.verdict == "worse")
