"""Work on every core, in order, in bounded memory."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")
Report = Callable[[float, float | None], None]  # is told how much is done, of how much

AHEAD = 3  # items in hand for each thread, so that one slow item does not idle the rest


def cores() -> int:
    """The cores that this process may use, or HYBRID_THREADS."""
    if (asked := os.environ.get("HYBRID_THREADS", "")).isdecimal():
        return max(int(asked), 1)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def ordered_map(
    function: Callable[[T], R], items: Iterable[T], *, threads: int | None = None
) -> Iterator[R]:
    """Like `map`, on threads. Unlike `Executor.map`, it reads only a few items ahead."""
    threads = threads or cores()
    pool = ThreadPoolExecutor(threads)
    pending: deque[Future[R]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            while pending and (len(pending) >= threads * AHEAD or pending[0].done()):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def reported(items: Iterable[T], total: int, report: Report | None) -> Iterator[T]:
    """Each item counts as done when the next is asked for."""
    for done, item in enumerate(items, 1):
        yield item
        if report:
            report(done, total)
