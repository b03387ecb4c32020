"""Blocks on a Dask cluster. Nothing else imports Dask."""

import logging
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeVar

import dask.config
from distributed import Client, Future, KilledWorker, LocalCluster
from distributed.client import FutureCancelledError

from logitlab.errors import UserError
from logitlab.settings import Engine

U = TypeVar("U")


@dataclass(frozen=True)
class Cluster:
    client: Client
    timeout: float
    in_memory = False

    def run(self, task: Callable[[Any], U], parts: Sequence[Any]) -> Iterator[U]:
        """A lost task is run again by Dask, and the order of the sum stays the same."""
        try:
            self._need_workers()
            # A window of tasks, so that finished results do not pile up on the workers.
            window = 8 * sum(self.client.nthreads().values())
            waiting = iter(parts)
            futures: list[Future[U]] = []
            while True:
                if more := list(islice(waiting, window if len(futures) < window else 0)):
                    futures += self.client.map(task, more, pure=False, key="logitlab")
                if not futures:
                    return
                yield self._result(futures.pop(0))
        except KilledWorker as error:
            raise UserError(
                "A partition stopped every Dask worker that took it, most likely for want of "
                "memory. Give the workers more, or use fewer terms."
            ) from error
        except (ConnectionError, FutureCancelledError) as error:
            raise UserError("The connection to the Dask scheduler was lost.") from error
        except FileNotFoundError as error:
            raise UserError(
                f"A Dask worker cannot see {error.filename or error}. The workers need the table "
                "and the project's folder at the same paths as this machine."
            ) from error

    def _result(self, future: "Future[U]") -> U:
        while True:
            try:
                return future.result(timeout=2)
            except TimeoutError:
                if future.status == "error":
                    raise
                self._need_workers()

    def _need_workers(self) -> None:
        deadline = time.monotonic() + self.timeout
        while not self._workers():
            if time.monotonic() > deadline:
                raise UserError(f"The Dask cluster has had no worker for {self.timeout:g} s.")
            time.sleep(0.2)

    def _workers(self) -> bool:
        if self.client.status != "running" or self.client.scheduler is None:
            raise ConnectionError
        return bool(self.client.nthreads())


@contextmanager
def connect(engine: Engine) -> Iterator[Cluster]:
    with ExitStack() as stack:
        stack.enter_context(dask.config.set({"distributed.comm.timeouts.connect": engine.timeout}))
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        target = engine.address or stack.enter_context(
            LocalCluster(
                n_workers=engine.workers or os.cpu_count(),
                threads_per_worker=1,
                host="127.0.0.1",
                dashboard_address=None,
                # Even without a dashboard, it would take port 8787 for its health page.
                scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
                silence_logs=logging.CRITICAL,
            )
        )
        try:
            client = Client(target, timeout=engine.timeout, set_as_default=False)
        except (OSError, ValueError) as error:
            raise UserError(
                f"No Dask scheduler answers at engine.address={engine.address}: {error}"
            ) from error
        stack.enter_context(client)
        cluster = Cluster(client, engine.timeout)
        _check_same_code(cluster)
        yield cluster


def _check_same_code(cluster: Cluster) -> None:
    """Workers import their own logitlab, which an edit or an experiment's snapshot may not be."""

    def fingerprint(_: object = None) -> str | None:
        import hashlib
        import importlib.util
        from pathlib import Path

        if not ((spec := importlib.util.find_spec("logitlab")) and spec.origin):
            return None
        root = Path(spec.origin).parent
        code = b"".join(path.read_bytes() for path in sorted(root.rglob("*.py")))
        return hashlib.sha256(code).hexdigest()

    cluster._need_workers()
    own = fingerprint()
    for worker, found in cluster.client.run(fingerprint).items():
        if found != own:
            raise UserError(f"The Dask worker {worker} needs this same version of logitlab.")
