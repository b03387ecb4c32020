"""`logitlab diff`."""

from argparse import Namespace

import msgspec

from logitlab.compare.comparison import compare
from logitlab.compare.markdown import verdict_text
from logitlab.compare.revisions import Revision
from logitlab.errors import UserError
from logitlab.runner.project import Project
from logitlab.settings import overrides


def main(arguments: Namespace) -> int:
    (changes,) = overrides.jobs(arguments.settings, False)
    if idle := [key for key in changes if not key.startswith("diff.")]:
        raise UserError(
            f"diff takes only diff.* settings, not {idle[0]}. Each side has its own params.yaml."
        )
    gate = Project.here().settings(changes).diff
    if arguments.fail_on_worse:
        gate = msgspec.structs.replace(gate, fail_on=(*gate.fail_on, "worse"))
    comparison = compare(Revision.named(arguments.base), Revision.named(arguments.other), gate)
    print(
        msgspec.json.format(msgspec.json.encode(comparison)).decode()
        if arguments.json
        else verdict_text(comparison)
    )
    return int(bool(comparison.failed))
