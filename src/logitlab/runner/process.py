"""How a command's process is set up, and how it ends."""

import gc
import io
import os
import signal
import sys
from collections.abc import Callable
from typing import NoReturn

from logitlab.errors import UserError


def run_to_exit(command: Callable[[], int | None]) -> NoReturn:
    try:
        _set_up()
        status = command()
        sys.stdout.flush()
    except BrokenPipeError:
        os._exit(141)  # as a shell reports it, and without another try at flushing
    except KeyboardInterrupt:
        status = _fail("interrupted. No result is half written.", 130)
    except MemoryError:
        status = _fail("out of memory. Use fewer terms, or set engine.kind=dask.")
    except (UserError, OSError) as error:
        status = _fail(str(error))
    gc.freeze()  # or the exit would search all objects for cycles
    sys.exit(status)


def _set_up() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Blocks of rows have their own threads. BLAS's would spin against them, and other runs.
    for library in ("OPENBLAS", "MKL", "OMP"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    os.environ["OMP_WAIT_POLICY"] = "passive"  # and so would t-SNE's, while they wait
    # Arrow's own allocator would keep what the reading freed from NumPy, and raise the peak.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    os.environ.pop("MPLBACKEND", None)  # a notebook's, which this Python may lack
    gc.set_threshold(100_000)  # imports make many objects and little garbage
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")


def _fail(message: str, status: int = 2) -> int:
    print(f"logitlab: {message}", file=sys.stderr)
    return status
