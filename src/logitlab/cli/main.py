"""The arguments of every command, and how a command ends."""

import argparse
import os
import subprocess
import sys
import sysconfig
from functools import partial
from importlib import import_module
from pathlib import Path

from logitlab.runner.process import run_to_exit
from logitlab.runner.project import STAGES

NAMES = list(STAGES)
TAKE_SETTINGS = ("run", "init", "predict", "evaluate", "refit", "diff")
SETTINGS = (
    "Settings from params.yaml may follow as key=value, such as train.lambda=10 data.drop=[a,b]."
)


def parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser(
        "logitlab",
        description="An honest, readable logistic model from a table, and a verdict on each "
        "change to it.",
    )
    commands = root.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, more: str, example: str) -> argparse.ArgumentParser:
        return commands.add_parser(
            name,
            help=summary,
            description=f"{summary[0].upper()}{summary[1:]}. {more}",
            epilog=f"Example: logitlab {name} {example}",
            allow_abbrev=False,
        )

    run = command(
        "run",
        "model a table and write the report, without DVC or Git",
        SETTINGS,
        "churn.xlsx --target Churn",
    )
    init = command(
        "init",
        "make a Git and DVC project for a table",
        SETTINGS,
        "churn-model churn.xlsx --target Churn",
    )
    init.add_argument(
        "folder", metavar="DIR", help="where the project goes; none of its files is overwritten"
    )
    for each in (run, init):
        each.add_argument(
            "table",
            nargs="?",
            metavar="TABLE",
            help="delimited text, .gz, .xlsx, .xls, .ods or Parquet (default: the example data)",
        )
        each.add_argument(
            "--target",
            metavar="COL",
            help="the column to predict; without a header, the columns are c1, c2, ...",
        )
    run.add_argument(
        "--out",
        metavar="DIR",
        help="takes data/ and reports/ (default: here, or outputs/run within a project)",
    )
    run.add_argument(
        "--until",
        metavar="STAGE",
        choices=NAMES,
        default=NAMES[-1],
        help=f"the last stage to run: {', '.join(NAMES)}",
    )

    def with_model(name: str, summary: str, more: str, example: str) -> argparse.ArgumentParser:
        own = command(name, summary, more, example)
        own.add_argument(
            "--model", metavar="FILE", default="reports/model.json", help="default: %(default)s"
        )
        return own

    reading = "Settings for reading it may follow as key=value, such as data.decimal=comma."
    predict = with_model(
        "predict", "predict each row of a table", reading, "new.csv --out predictions.csv --explain"
    )
    predict.add_argument("table", metavar="TABLE", help="has the model's columns, in any order")
    predict.add_argument(
        "--out",
        metavar="FILE",
        help="its suffix decides the format (default: CSV on standard output)",
    )
    predict.add_argument(
        "--keep",
        metavar="COL",
        nargs="+",
        action="extend",
        default=[],
        help="columns to pass through",
    )
    predict.add_argument(
        "--explain",
        action="store_true",
        help="add each row's three largest reasons, such as month=may",
    )
    predict.add_argument(
        "--supporting",
        action="store_true",
        help="explain with only the reasons that count towards the predicted class",
    )

    evaluate = with_model(
        "evaluate",
        "score a saved model on new rows, and look for drift",
        reading,
        "march.csv --fail-on-drift",
    )
    evaluate.add_argument("table", metavar="TABLE", help="with or without labels")
    evaluate.add_argument(
        "--by",
        metavar="COL",
        nargs="+",
        action="extend",
        default=[],
        help="columns to break the scores down by",
    )
    evaluate.add_argument("--out", metavar="DIR", help="takes the page and the JSON")
    evaluate.add_argument("--json", action="store_true", help="print JSON")
    evaluate.add_argument(
        "--fail-on-drift", action="store_true", help="exit with 1 if anything has drifted"
    )

    export = with_model(
        "export",
        "write the model as SQL, or as a Python module",
        "Neither needs logitlab.",
        "--to sql --dialect postgres --table customers",
    )
    export.add_argument("--to", choices=("sql", "python"), required=True)
    export.add_argument(
        "--dialect",
        metavar="NAME",
        help="such as sqlite, duckdb, postgres, bigquery, snowflake or spark",
    )
    export.add_argument("--table", metavar="NAME", help="the table to select from")
    export.add_argument(
        "--keep",
        metavar="COL",
        nargs="+",
        action="extend",
        default=[],
        help="columns for the SELECT to pass through",
    )
    export.add_argument("--out", metavar="FILE", help="default: standard output")

    refit = with_model(
        "refit",
        "fit a model's effects anew, to all rows of a table",
        reading,
        "all.csv --out final.json",
    )
    refit.add_argument("table", metavar="TABLE", help="has the model's columns, and labels")
    refit.add_argument("--out", metavar="FILE", required=True, help="the new model")

    diff = command(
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
    diff.add_argument("--json", action="store_true", help="print JSON, with a `verdict`")
    diff.add_argument(
        "--fail-on-worse", action="store_true", help="exit with 1 if the verdict is `worse`"
    )

    rank = command(
        "rank",
        "rank the experiments of HEAD by cross-validated log loss",
        "Exits with 1 if a queued experiment has failed.",
        "",
    )
    rank.add_argument(
        "--figure", metavar="FILE", default="outputs/sweep.png", help="default: %(default)s"
    )
    rank.add_argument("--json", action="store_true", help="print JSON")
    check = command(
        "check",
        "fail if the committed results are stale",
        "Run it after `dvc repro`. It allows for another machine's rounding.",
        "",
    )
    check.add_argument("--data", action="store_true", help="only check that the table is here")
    command(
        "dvc",
        "run the DVC that came with logitlab",
        "For when its environment is not activated.",
        "repro",
    )
    comment = command(
        "comment",
        "write the pull-request comment",
        "It holds DVC's diffs of settings and metrics, and the verdict.",
        "origin/main",
    )
    comment.add_argument(
        "base",
        nargs="?",
        metavar="BASE",
        help="default: the base of the pull request, in GitHub Actions",
    )
    comment.add_argument(
        "--post",
        action="store_true",
        help="in GitHub Actions: write the job summary, and keep one comment up to date",
    )
    stage = command(
        "stage",
        "run one stage of the project here, as a Hydra app",
        f"This is what dvc.yaml calls. {SETTINGS} With those, or --multirun, results go to "
        "outputs/.",
        "train-logreg train.lambda=0,1 --multirun",
    )
    stage.add_argument("stage", choices=NAMES, metavar="STAGE", help=", ".join(NAMES))
    stage.add_argument("hydra", nargs=argparse.REMAINDER, help="overrides and Hydra's flags")
    return root


def main(argv: list[str] | None = None) -> None:
    run_to_exit(partial(_dispatch, sys.argv[1:] if argv is None else argv))


def _dispatch(words: list[str]) -> int | None:
    if words[:1] == ["dvc"]:
        path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])
        return subprocess.call(
            [sys.executable, "-m", "dvc", *words[1:]], env=os.environ | {"PATH": path}
        )
    settings = [word for word in words if words[0] in TAKE_SETTINGS and _is_setting(word, words)]
    arguments = parser().parse_args([word for word in words if word not in settings])
    arguments.settings = settings
    status: int | None = import_module(f"logitlab.cli.{arguments.command}").main(arguments)
    return status


def _is_setting(word: str, words: list[str]) -> bool:
    key, equals, _ = word.partition("=")
    is_value = words[words.index(word) - 1] in ("--target", "--out", "--model")
    return (
        bool(equals)
        and not is_value
        and key.lstrip("+").replace(".", "_").isidentifier()
        and not Path(word).exists()
    )
