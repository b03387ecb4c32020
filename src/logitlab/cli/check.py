"""`logitlab check`."""

from argparse import Namespace

from logitlab.compare.revisions import WORKSPACE, Revision
from logitlab.compare.staleness import changed_results, missing_data, stale_stages
from logitlab.errors import UserError, listing
from logitlab.runner.project import Project


def main(arguments: Namespace) -> int:
    Project.here()
    workspace = Revision.named(WORKSPACE)
    if missing := missing_data():
        print(
            f"{listing(missing)} {'is' if len(missing) == 1 else 'are'} not here, so the pipeline "
            "cannot run. Add a DVC remote, and `dvc push`."
        )
        return 1
    if arguments.data:
        return 0
    if stages := stale_stages(workspace):
        raise UserError(f"Run `dvc repro` first: {listing(stages, 7)} must run again.")
    if changed := changed_results(Revision.named("HEAD"), workspace):
        print("The committed results are stale. Run `dvc repro`, and commit dvc.lock and reports/.")
        print("\n".join(f"  {line}" for line in changed[:20]))
        return 1
    print("The committed results are current.")
    return 0
