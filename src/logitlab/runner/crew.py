"""Other processes, which draw figures while this one goes on computing."""

import gc
import multiprocessing
import os
import pickle
import signal
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from hashlib import sha256
from importlib import import_module
from typing import Any

from logitlab.blocks import cores


class Processes:
    """A `Crew`. Its jobs must be picklable."""

    def __init__(self, *needed: str) -> None:
        """The `needed` modules load now, while this process loads its own."""
        context = multiprocessing.get_context("spawn")
        self._pool = ProcessPoolExecutor(
            max(cores() - 1, 1), context, _follow_parent, (gc.get_threshold(), needed)
        )
        self._begun: dict[bytes, Future[Any]] = {}
        self._pool.submit(int)

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)

    def begin(self, jobs: Sequence[Callable[[], Any]]) -> None:
        for job in jobs:
            self._future(job)

    def finish[T](self, jobs: Sequence[Callable[[], T]]) -> list[T]:
        """With nothing else to do, this process works from the queue's end."""
        futures, done = list(map(self._future, jobs)), dict[Future[T], T]()
        queued = dict(zip(futures, jobs, strict=True))
        for name, future in reversed(list(self._begun.items())):
            if future.cancel():
                del self._begun[name]
                done |= {future: queued[future]()} if future in queued else {}
        return [done[future] if future in done else future.result() for future in futures]

    def _future[T](self, job: Callable[[], T]) -> Future[T]:
        name = sha256(pickle.dumps(job)).digest()
        if name not in self._begun:
            self._begun[name] = self._pool.submit(job)
        return self._begun[name]


def _follow_parent(collect_after: tuple[int, int, int], needed: Sequence[str]) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(*collect_after)

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
    for module in needed:
        import_module(module)
