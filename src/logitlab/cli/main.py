"""From a command line to the module of the same name as its command."""

import os
import sys
import sysconfig
from functools import partial
from importlib import import_module
from itertools import pairwise
from pathlib import Path

from logitlab.runner.process import run_to_exit

TAKE_SETTINGS = ("run", "init", "predict", "evaluate", "refit", "diff")
TAKE_NAMES = ("--target", "--out", "--model", "--by", "--keep")
# `stage` refuses a project of another version. These work with it, and say so.
READ_PROJECT = ("run", "diff", "rank", "check", "comment")


def main(argv: list[str] | None = None) -> None:
    words = sys.argv[1:] if argv is None else argv
    if words[:1] == ["dvc"]:
        sys.exit(_dvc(words[1:]))
    run_to_exit(partial(_dispatch, words))


def _dvc(words: list[str]) -> int:
    """The stages that it starts must find this logitlab."""
    from dvc.cli import main as dvc

    os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    return int(dvc(words))


def _dispatch(words: list[str]) -> int | None:
    # Only now, when Ctrl-C gives no traceback.
    from logitlab.cli.arguments import parser
    from logitlab.runner.project import Project

    rest, settings = words[:1], list[str]()
    for previous, word in pairwise(words):
        is_setting = words[0] in TAKE_SETTINGS and previous not in TAKE_NAMES and _is_setting(word)
        (settings if is_setting else rest).append(word)
    arguments = parser().parse_args(rest)
    arguments.settings = settings
    here = Project(Path.cwd())
    if arguments.command in READ_PROJECT and here.exists() and here.mismatch:
        print(here.mismatch, file=sys.stderr)
    status: int | None = import_module(f"logitlab.cli.{arguments.command}").main(arguments)
    return status


def _is_setting(word: str) -> bool:
    """`year=2024` may be a folder of a partitioned table."""
    key, equals, _ = word.partition("=")
    return (
        bool(equals)
        and key.lstrip("+").replace(".", "_").isidentifier()
        and not os.path.lexists(word)
    )
