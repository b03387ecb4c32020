"""Run one stage: python src/run.py STAGE [key=value ...] [--multirun].

As a script, this imports the package beside it, so a queued experiment runs its own snapshot.
"""

import sys


def stage() -> None:
    from logitlab.runner.launcher import launch

    launch("".join(sys.argv[1:2]), sys.argv[2:])


if __name__ == "__main__":
    from logitlab.runner.process import run_to_exit

    run_to_exit(stage)
