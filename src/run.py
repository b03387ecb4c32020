"""Run one stage: python src/run.py STAGE [key=value ...] [--multirun].

As a script, this imports the package beside it, so a queued experiment runs its own snapshot.
"""

import sys

if __name__ == "__main__":
    from logitlab.cli.main import main

    main(["stage", *sys.argv[1:]])
