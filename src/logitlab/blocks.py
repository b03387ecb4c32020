"""Rows in blocks, and sums over them: the one way in which any computation reaches a table."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial, reduce
from itertools import chain, pairwise
from typing import Any, Generic, Protocol, TypeVar

T = TypeVar("T")
U = TypeVar("U")

# Fixed, so that sums are rounded alike on any number of cores.
LANES = 4


class Engine(Protocol):
    """Where the blocks are worked on."""

    @property
    def in_memory(self) -> bool: ...

    def run(self, task: Callable[[Any], U], parts: Sequence[Any]) -> Iterator[U]:
        """`task` of each part, in order."""


class Threads:
    """This process. NumPy and Arrow release the GIL, so threads use every core."""

    in_memory = True

    def run(self, task: Callable[[Any], U], parts: Sequence[Any]) -> Iterator[U]:
        if len(parts) == 1 or cores() == 1:
            return map(task, parts)
        return _pool(os.getpid()).map(task, parts)


@cache
def cores() -> int:
    usable = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else ()
    return min(len(usable) or os.cpu_count() or 1, LANES)


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    # Keyed by process: a forked child inherits the pool, but not its threads.
    return ThreadPoolExecutor(cores())


@dataclass(frozen=True)
class Blocks(Generic[T]):
    """Parts, and a recipe that turns one into blocks where and when they are needed."""

    parts: Sequence[Any]
    unpack: Callable[[Any], Iterable[T]]
    engine: Engine

    @staticmethod
    def of(blocks: Iterable[U], engine: Engine | None = None) -> "Blocks[U]":
        held = list(blocks)
        lanes = min(len(held), LANES)
        cuts = [len(held) * lane // lanes for lane in range(lanes + 1)]
        return Blocks([held[a:b] for a, b in pairwise(cuts)], iter, engine or Threads())

    def expand(self, function: Callable[[T], Iterable[U]]) -> "Blocks[U]":
        unpack = self.unpack
        return Blocks(
            self.parts, lambda part: chain.from_iterable(map(function, unpack(part))), self.engine
        )

    def map(self, function: Callable[[T], U]) -> "Blocks[U]":
        return self.expand(lambda block: (function(block),))

    def kept(self) -> "Blocks[T]":
        """The same blocks, made once if the engine has room for them."""
        return Blocks.of(self.each(), self.engine) if self.engine.in_memory else self

    def each(self) -> Iterator[T]:
        """The blocks in order, brought to this process: map them to something small first."""
        unpack = self.unpack
        return chain.from_iterable(self.engine.run(lambda part: list(unpack(part)), self.parts))

    def sum(self, function: Callable[[T], U]) -> U:
        """The total of `function` over the blocks. Tuples and lists add up item by item."""
        totals = self.engine.run(partial(_part_total, self.unpack, function), self.parts)
        total: U = reduce(_add, totals)
        return total


def _part_total(unpack: Callable[[Any], Iterable[T]], function: Callable[[T], U], part: Any) -> Any:
    return reduce(_add, map(function, unpack(part)), None)


def _add(a: Any, b: Any) -> Any:
    if a is None or b is None:
        return b if a is None else a
    return type(a)(map(_add, a, b)) if type(a) in (tuple, list) else a + b
