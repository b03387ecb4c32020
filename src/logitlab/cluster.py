"""Blocks on a Dask cluster. Nothing else imports Dask."""

import logging
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

import dask.config
from dask.system import CPU_COUNT
from distributed import Client, Future, KilledWorker, LocalCluster
from distributed.client import FutureCancelledError

from logitlab.errors import UserError
from logitlab.settings import Compute


@dataclass(frozen=True)
class Cluster:
    """The engine that hands partitions to Dask's workers."""

    client: Client
    timeout: float
    in_memory = False

    def run[U](self, task: Callable[[Any], U], partitions: Sequence[Any]) -> Iterator[U]:
        """A lost task is run again by Dask, and the order of the sum stays the same."""
        try:
            # Only a few tasks ahead, so that results do not pile up on the workers.
            ahead, running = 2 * self.threads(), deque[Future[U]]()
            for partition in partitions:
                key = f"logitlab-{uuid4().hex}"
                running.append(self.client.submit(task, partition, key=key, pure=False))
                if len(running) > ahead:
                    yield self._result(running.popleft())
            while running:
                yield self._result(running.popleft())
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

    def _result[U](self, future: Future[U]) -> U:
        while True:
            try:
                return future.result(timeout=2)
            except TimeoutError:
                if future.status == "error":
                    raise
                self.threads()

    def threads(self) -> int:
        """Of all the workers. If there is none, it waits for one."""
        deadline = time.monotonic() + self.timeout
        while True:
            if self.client.status != "running" or self.client.scheduler is None:
                raise ConnectionError
            if threads := sum(self.client.nthreads().values()):
                return int(threads)
            if time.monotonic() > deadline:
                raise UserError(f"The Dask cluster has had no worker for {self.timeout:g} s.")
            time.sleep(0.2)


@contextmanager
def connect(engine: Compute) -> Iterator[Cluster]:
    with ExitStack() as stack:
        stack.enter_context(
            dask.config.set(
                {
                    "distributed.comm.timeouts.connect": engine.timeout,
                    # By Dask's default, every block's memory goes back to the system at once.
                    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": 2**27,
                    "distributed.nanny.pre-spawn-environ.MALLOC_MMAP_THRESHOLD_": 2**25,
                }
            )
        )
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        target = engine.address or stack.enter_context(
            LocalCluster(
                n_workers=engine.workers or CPU_COUNT,
                threads_per_worker=1,
                host="127.0.0.1",
                security=True,  # or any user of this machine could hand it tasks
                dashboard_address=None,
                # Even without a dashboard, it would take port 8787 for its health page.
                scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
                silence_logs=logging.CRITICAL,
            )
        )
        try:
            client = Client(target, timeout=engine.timeout, set_as_default=False)
        except TypeError as error:  # Dask's, for want of an SSL context
            raise UserError(
                f"engine.address={engine.address} needs a certificate. Name its files in Dask's "
                "own settings: distributed.comm.tls.ca-file, .client.cert and .client.key."
            ) from error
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

    cluster.threads()
    ours = fingerprint()
    for worker, theirs in cluster.client.run(fingerprint).items():
        if theirs != ours:
            raise UserError(f"The Dask worker {worker} needs this same version of logitlab.")
