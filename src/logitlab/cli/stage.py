"""`logitlab stage`."""

from argparse import Namespace

from logitlab.runner.launcher import launch


def main(arguments: Namespace) -> None:
    launch(arguments.stage, arguments.hydra)
