"""`logitlab evaluate`."""

from argparse import Namespace
from pathlib import Path

from logitlab.analysis.evaluation import evaluate
from logitlab.api.evaluation import PAGE, Evaluated
from logitlab.cli.new_rows import opened, settings_of
from logitlab.errors import UserError
from logitlab.model import Model


def main(arguments: Namespace) -> int:
    settings, model = settings_of(arguments), Model.load(arguments.model)
    if arguments.fail_on_drift and model.columns and not model.training.bins:
        raise UserError(
            f"--fail-on-drift cannot work: {arguments.model} is of format 1, which kept no counts "
            "of its columns. Train it anew, or renew it with `logitlab refit`."
        )
    with opened(model, Path(arguments.table), settings) as table:
        evaluated = Evaluated(evaluate(model, table, arguments.by))
    if arguments.out:
        evaluated.save(arguments.out)
    print(evaluated.to_json() if arguments.json else evaluated)
    if arguments.out and not arguments.json:
        print(f"Page: {Path(arguments.out) / PAGE}")
    return int(arguments.fail_on_drift and bool(evaluated.drifted))
