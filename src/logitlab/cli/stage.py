"""`logitlab stage`."""

from argparse import Namespace

from logitlab.stages.launcher import launch


def main(arguments: Namespace) -> None:
    launch(arguments.stage, arguments.hydra)
