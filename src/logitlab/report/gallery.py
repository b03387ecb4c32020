"""Figures are drawn by other processes, while the stage goes on computing."""

import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor
from pathlib import Path
from typing import Any, Self

from logitlab.blocks import cores
from logitlab.report.figures import style


class Gallery:
    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._pool = ProcessPoolExecutor(
            max(cores() - 1, 1), context, initializer=_follow_parent, initargs=(gc.get_threshold(),)
        )
        self._drawing: dict[Path, tuple[Future[bytes], tuple[Any, ...]]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)

    def warm_up(self) -> None:
        """Load Matplotlib now, while this process loads its own libraries."""
        self._pool.submit(style.prepare)

    def draw(
        self,
        path: Path,
        draw: Callable[..., None],
        size: tuple[float, float],
        arguments: tuple[Any, ...],
    ) -> None:
        job = (draw, size, arguments)
        self._drawing[path] = self._pool.submit(style.render, *job), job

    def finish(self) -> None:
        """Write every figure. With nothing else to do, this process draws from the queue's end."""
        while self._drawing:
            path, (future, job) = self._drawing.popitem()
            waiting = sum(not other.done() for other, _ in self._drawing.values())
            # Loading Matplotlib here takes as long as about five figures.
            own = waiting >= (1 if style.prepare.cache_info().currsize else 6) and future.cancel()
            path.write_bytes(style.render(*job) if own else future.result())


def _follow_parent(collect_after: tuple[int, int, int]) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it if it is killed."""
    gc.set_threshold(*collect_after)
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
