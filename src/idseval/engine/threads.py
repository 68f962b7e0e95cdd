"""Threads for NumPy kernels, which release the interpreter lock."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, islice, pairwise
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import Future, ThreadPoolExecutor

Item = TypeVar("Item")
Out = TypeVar("Out")

CORES = min(8, len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)
_ROWS_WORTH_A_THREAD = 200_000
_THREAD_NAME = "idseval-kernel"


@cache
def _pool() -> "ThreadPoolExecutor":
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(CORES, _THREAD_NAME)


if hasattr(os, "register_at_fork"):  # a forked child inherits the pool but not its threads
    os.register_at_fork(after_in_child=_pool.cache_clear)


def _in_pool() -> bool:
    return threading.current_thread().name.startswith(_THREAD_NAME)


def stream(work: Callable[[Item], Out], items: Iterable[Item]) -> Iterator[Out]:
    """Map in order on all cores, taking items no faster than they are finished."""
    rest = iter(items)
    first = list(islice(rest, 2))
    if len(first) < 2 or _in_pool():  # waiting on the pool from inside it would deadlock
        yield from map(work, chain(first, rest))
        return
    running: deque[Future[Out]] = deque()
    try:
        for item in chain(first, rest):
            running.append(_pool().submit(work, item))
            if len(running) > CORES:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        for future in running:
            future.cancel()


def in_parallel(work: Callable[[Item], Out], items: Sequence[Item]) -> list[Out]:
    """Map in order on all cores."""
    return [work(items[0])] if len(items) == 1 else list(stream(work, items))


def spans(rows: int) -> list[slice]:
    """Cut `rows` into one span for each thread that is worth starting."""
    if rows < 2 * _ROWS_WORTH_A_THREAD or _in_pool():
        return [slice(0, rows)]
    count = min(CORES, rows // _ROWS_WORTH_A_THREAD)
    return [slice(*ends) for ends in pairwise(rows * index // count for index in range(count + 1))]


def blocks(span: slice, size: int) -> Iterator[slice]:
    """Cut a span into blocks small enough to stay in the processor's cache."""
    return (slice(start, min(start + size, span.stop)) for start in range(span.start, span.stop, size))
