"""`logitlab rank`."""

from argparse import Namespace
from pathlib import Path

import msgspec

from logitlab.compare import sweep
from logitlab.errors import UserError, listing
from logitlab.runner.project import Project


def main(arguments: Namespace) -> int:
    Project.here()
    ranking = sweep.rank_experiments()
    if not ranking.entries and not ranking.failed:
        raise UserError(
            "HEAD has no finished experiment with a model. Run some: `dvc exp run --queue -S "
            "train.lambda=0,1,100`, then `dvc exp run --run-all`."
        )
    lines = [sweep.table(ranking), sweep.advice(ranking)] if ranking.entries else []
    if ranking.swept:
        (path := Path(arguments.figure)).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(sweep.figure(ranking))
        lines.append(f"Figure: {path}")
    if ranking.failed:
        lines.append(
            f"FAILED: {listing(ranking.failed, 20)}. `dvc queue logs NAME` says why, and `dvc "
            "queue remove --failed` clears them."
        )
    print(
        msgspec.json.format(msgspec.json.encode(ranking)).decode()
        if arguments.json
        else "\n".join(lines)
    )
    return int(bool(ranking.failed))
