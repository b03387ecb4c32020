"""Starting the engine that the settings name, and showing its progress."""

import sys
from collections.abc import Iterable
from contextlib import ExitStack
from importlib.util import find_spec

from logitlab.blocks import Engine, Threads
from logitlab.errors import UserError
from logitlab.settings import Compute


def start_engine(engine: Compute, stack: ExitStack) -> Engine:
    if engine.kind == "local":
        return Threads()
    if not find_spec("distributed"):
        raise UserError(
            "engine.kind=dask needs logitlab's `dask` extra: pip install 'dask[distributed]' "
            "cryptography"
        )
    from logitlab.cluster import connect

    return stack.enter_context(connect(engine))


def watched[T](
    steps: Iterable[T], count: int, unit: str = "steps", delay: float = 0.5
) -> Iterable[T]:
    """With a progress bar, on a terminal and once the work proves long."""
    if not sys.stderr.isatty():
        return steps
    from tqdm import tqdm

    return tqdm(steps, total=count, desc=unit, leave=False, delay=delay)
