"""Rows in blocks, and sums over them: the one way in which any computation reaches a table."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial, reduce
from itertools import chain, pairwise
from threading import current_thread
from typing import Any, Protocol

# Fixed, so that sums are rounded alike on any number of cores.
LANES = 4
WORKER = "logitlab"


class Engine(Protocol):
    """Where the blocks are worked on."""

    @property
    def in_memory(self) -> bool: ...

    def run[U](self, task: Callable[[Any], U], partitions: Sequence[Any]) -> Iterator[U]:
        """`task` of each partition, in order."""


@dataclass(frozen=True)
class Threads:
    """This process. NumPy and Arrow release the GIL, so threads use every core."""

    most: int | None = None
    in_memory = True

    def run[U](self, task: Callable[[Any], U], partitions: Sequence[Any]) -> Iterator[U]:
        threads = min(cores(), self.most or LANES)
        # A task that waited for others in its own pool could wait for ever.
        if len(partitions) == 1 or threads == 1 or current_thread().name.startswith(WORKER):
            return map(task, partitions)
        return _pool(os.getpid(), threads).map(task, partitions)


@cache
def cores() -> int:
    return min(os.process_cpu_count() or 1, LANES)


@cache
def _pool(process: int, threads: int) -> ThreadPoolExecutor:
    # Keyed by process: a forked child inherits the pool, but not its threads.
    return ThreadPoolExecutor(threads, WORKER)


@dataclass(frozen=True)
class Blocks[T]:
    """Partitions, and a recipe that turns one into blocks where and when they are needed."""

    partitions: Sequence[Any]
    unpack: Callable[[Any], Iterable[T]]
    engine: Engine

    @staticmethod
    def of[U](blocks: Iterable[U], engine: Engine | None = None) -> Blocks[U]:
        held = list(blocks)
        lanes = min(len(held), LANES) or 1
        cuts = [len(held) * lane // lanes for lane in range(lanes + 1)]
        return Blocks([held[a:b] for a, b in pairwise(cuts)], iter, engine or Threads())

    def expand[U](self, function: Callable[[T], Iterable[U]]) -> Blocks[U]:
        unpack = self.unpack
        return Blocks(
            self.partitions,
            lambda partition: chain.from_iterable(map(function, unpack(partition))),
            self.engine,
        )

    def map[U](self, function: Callable[[T], U]) -> Blocks[U]:
        return self.expand(lambda block: (function(block),))

    def kept(self) -> Blocks[T]:
        """The same blocks, made once if the engine has room for them."""
        return Blocks.of(self.each(), self.engine) if self.engine.in_memory else self

    def each(self) -> Iterator[T]:
        """The blocks in order, brought to this process: map them to something small first."""
        unpack = self.unpack
        return chain.from_iterable(
            self.engine.run(lambda partition: list(unpack(partition)), self.partitions)
        )

    def sum[U](self, function: Callable[[T], U]) -> U:
        """The total of `function` over the blocks. Tuples and lists add up item by item."""
        totals = self.engine.run(partial(_partition_total, self.unpack, function), self.partitions)
        total: U = reduce(_add, totals)
        return total


def in_parallel[T, U](
    function: Callable[[T], U], items: Iterable[T], most: int | None = None
) -> list[U]:
    """Independent pieces of work, on this process's threads, or on at `most` so many."""
    return list(Threads(most).run(function, list(items)))


def _partition_total[T, U](
    unpack: Callable[[Any], Iterable[T]], function: Callable[[T], U], partition: Any
) -> Any:
    return reduce(_add, map(function, unpack(partition)), None)


def _add(a: Any, b: Any) -> Any:
    if a is None or b is None:
        return b if a is None else a
    return type(a)(map(_add, a, b, strict=True)) if type(a) in (tuple, list) else a + b
