"""The arguments of every command."""

from argparse import REMAINDER, ArgumentParser, RawDescriptionHelpFormatter
from collections.abc import Callable
from functools import partial
from textwrap import fill
from typing import Any

from logitlab import __version__
from logitlab.runner.project import STAGES

Declare = Callable[..., ArgumentParser]

SETTINGS = "Any key of params.yaml may follow as key=value, such as train.lambda=10."
READING = "Settings for reading it may follow as key=value, such as data.decimal=comma."
USUAL_SETTINGS = """usual settings:
  data.drop=[refund]          leave out what is not known before the outcome
  data.categorical=[region]   numbers that stand for categories
  data.positive=No            the class that is the event
  data.id=customer            keep each row on its side of the split as the table grows
  data.where="age >= 18"      use only these rows
  data.derive='{rate: "charges / nullif(tenure, 0)"}'
                              add a column
  split.group=patient         one person or site has several rows
  split.time=signed_up        the model will predict the future
  features.rising=[age]       the effect may only go up (or features.falling)
  features.learn=false        straight lines under one penalty, with no curves or pairs
  train.lambda=10             a stronger penalty
  train.threshold=10%         flag the top tenth; or a probability, f1 or cost
  train=lasso                 a preset, here conf/train/lasso.yaml
  report.by=[region]          break the scores down

"""


def parser() -> ArgumentParser:
    root = ArgumentParser(
        "logitlab",
        description="An honest, readable logistic model from a table, and a verdict on each "
        "change to it.",
    )
    root.add_argument("--version", action="version", version=f"logitlab {__version__}")
    commands = root.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for declare_some in (_modelling, _production, _judging, _upkeep):
        declare_some(partial(_command, commands))
    return root


def _command(
    commands: Any, name: str, summary: str, more: str, example: str = "", notes: str = ""
) -> ArgumentParser:
    command: ArgumentParser = commands.add_parser(
        name,
        help=summary,
        description=fill(f"{summary[0].upper()}{summary[1:]}. {more}", 78),
        epilog=f"{notes}Example: logitlab {name} {example}",
        formatter_class=RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    return command


def _modelling(declare: Declare) -> None:
    run = declare(
        "run",
        "model a table and write the report, without DVC or Git",
        SETTINGS,
        "churn.xlsx --target Churn",
        USUAL_SETTINGS,
    )
    _add_table_and_target(run)
    run.add_argument(
        "--out",
        metavar="DIR",
        help="takes data/ and reports/ (default: here, or outputs/run within a project; "
        "outputs/multirun for a sweep)",
    )
    run.add_argument(
        "--until",
        metavar="STAGE",
        choices=list(STAGES),
        default="report",
        help=f"the last stage to run: {', '.join(STAGES)}",
    )
    run.add_argument(
        "-m",
        "--multirun",
        action="store_true",
        help="run every combination of settings such as train.lambda=0.1,1,10, and rank them",
    )

    init = declare(
        "init",
        "make a Git and DVC project for a table",
        f"Inside a repository, it becomes a folder of that one. {SETTINGS}",
        "churn-model churn.xlsx --target Churn",
        USUAL_SETTINGS,
    )
    init.add_argument(
        "folder", metavar="DIR", help="where the project goes; none of its files is overwritten"
    )
    _add_table_and_target(init)


def _production(declare: Declare) -> None:
    predict = declare(
        "predict", "predict each row of a table", READING, "new.csv --out predictions.csv --explain"
    )
    _add_model(predict)
    predict.add_argument("table", metavar="TABLE", help="has the model's columns, in any order")
    predict.add_argument(
        "--out",
        metavar="FILE",
        help="its suffix decides the format (default: CSV on standard output)",
    )
    _add_columns(predict, "--keep", "columns to pass through")
    _add_switch(predict, "--explain", "add each row's three largest reasons, such as month=may")
    _add_switch(
        predict,
        "--supporting",
        "explain with only the reasons that count towards the predicted class",
    )

    evaluate = declare(
        "evaluate",
        "score a saved model on new rows, and look for drift",
        READING,
        "march.csv --fail-on-drift",
    )
    _add_model(evaluate)
    evaluate.add_argument("table", metavar="TABLE", help="with or without labels")
    _add_columns(evaluate, "--by", "columns to break the scores down by")
    evaluate.add_argument("--out", metavar="DIR", help="takes the page and the JSON")
    _add_switch(evaluate, "--json", "print JSON")
    _add_switch(evaluate, "--fail-on-drift", "exit with 1 if anything has drifted")

    export = declare(
        "export",
        "write the model as SQL, or as a Python module",
        "Neither needs logitlab.",
        "--to sql --dialect postgres --table customers",
    )
    _add_model(export)
    export.add_argument("--to", choices=("sql", "python"), required=True)
    export.add_argument(
        "--dialect",
        metavar="NAME",
        help="such as sqlite, duckdb, postgres, bigquery, snowflake or spark",
    )
    export.add_argument("--table", metavar="NAME", help="the table to select from")
    _add_columns(export, "--keep", "columns for the SELECT to pass through")
    export.add_argument("--out", metavar="FILE", help="default: standard output")

    refit = declare(
        "refit",
        "fit a model's effects anew, to all rows of a table",
        READING,
        "all.csv --out final.json",
    )
    _add_model(refit)
    refit.add_argument("table", metavar="TABLE", help="has the model's columns, and labels")
    refit.add_argument("--out", metavar="FILE", required=True, help="the new model")


def _judging(declare: Declare) -> None:
    diff = declare(
        "diff",
        "say whether a change made the model better",
        "Scores both sides' models on the same held-out rows, and prints Markdown.",
        "main HEAD --fail-on-worse",
    )
    diff.add_argument(
        "base",
        nargs="?",
        default="HEAD",
        metavar="BASE",
        help="a Git revision or a DVC experiment (default: HEAD)",
    )
    diff.add_argument(
        "other",
        nargs="?",
        default="workspace",
        metavar="OTHER",
        help="the same (default: the workspace)",
    )
    _add_switch(diff, "--json", "print JSON, with a `verdict`")
    _add_switch(diff, "--fail-on-worse", "exit with 1 if the verdict is `worse`")

    rank = declare(
        "rank",
        "rank HEAD and its experiments by cross-validated log loss",
        "Exits with 1 if a queued experiment has failed.",
    )
    rank.add_argument(
        "--figure", metavar="FILE", default="outputs/sweep.png", help="default: %(default)s"
    )
    _add_switch(rank, "--json", "print JSON")

    check = declare(
        "check",
        "fail if the committed results are stale",
        "Run it after `dvc repro`. It allows for another machine's rounding.",
    )
    _add_switch(check, "--data", "only check that the table is here")

    comment = declare(
        "comment",
        "write the pull-request comment",
        "It holds the verdict, and DVC's diffs of settings and metrics.",
        "origin/main",
    )
    comment.add_argument(
        "base",
        nargs="?",
        metavar="BASE",
        help="default: the base of the pull request, in GitHub Actions",
    )
    _add_switch(
        comment,
        "--post",
        "in GitHub Actions: write the job summary, and keep one comment up to date",
    )


def _upkeep(declare: Declare) -> None:
    declare(
        "upgrade",
        "bring the project here to this version of logitlab",
        "Your stages, settings, comments and results stay.",
    )
    declare(
        "dvc",
        "run the DVC that came with logitlab",
        "For when its environment is not activated.",
        "repro",
    )
    stage = declare(
        "stage",
        "run one stage of the project here, as a Hydra app",
        f"This is what dvc.yaml calls. {SETTINGS} With those, or --multirun, results go to "
        "outputs/.",
        "train-logreg train.lambda=0,1 --multirun",
    )
    stage.add_argument("stage", choices=list(STAGES), metavar="STAGE", help=", ".join(STAGES))
    stage.add_argument("hydra", nargs=REMAINDER, help="overrides and Hydra's flags")


def _add_table_and_target(command: ArgumentParser) -> None:
    command.add_argument(
        "table",
        nargs="?",
        metavar="TABLE",
        help="delimited text, .gz, .xlsx, .xls, .ods or Parquet (default: the example data)",
    )
    command.add_argument(
        "--target",
        metavar="COL",
        help="the column to predict; without a header, the columns are c1, c2, ...",
    )


def _add_model(command: ArgumentParser) -> None:
    command.add_argument(
        "--model", metavar="FILE", default="reports/model.json", help="default: %(default)s"
    )


def _add_columns(command: ArgumentParser, flag: str, purpose: str) -> None:
    command.add_argument(flag, metavar="COL", nargs="+", action="extend", default=[], help=purpose)


def _add_switch(command: ArgumentParser, flag: str, purpose: str) -> None:
    command.add_argument(flag, action="store_true", help=purpose)
