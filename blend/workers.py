"""One thread pool for the whole process, so that many browser tabs share the cores fairly."""

import os
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from blend.text import Message

Item = TypeVar("Item")
Out = TypeVar("Out")

# Told the share of the work that is done, and what is under way. It may raise to abandon the work.
Progress = Callable[[float, Message], None]

CORES = min(8, os.cpu_count() or 1)
_PREFIX = "blend-worker"
_pool = ThreadPoolExecutor(CORES, _PREFIX)


def quiet(_done: float, _doing: Message) -> None:
    """The progress of work that nobody watches."""


def within(progress: Progress, start: float, end: float) -> Progress:
    """The progress of one stretch of a longer job."""
    return lambda done, doing: progress(start + done * (end - start), doing)


def on_worker() -> bool:
    return threading.current_thread().name.startswith(_PREFIX)


def each(work: Callable[[Item], Out], items: Iterable[Item]) -> Iterator[Out]:
    """Results in order. Little is queued ahead, so a caller that stops abandons the rest."""
    if on_worker():
        # Waiting for the pool from inside it would deadlock.
        yield from map(work, items)
        return
    queued: deque[Future[Out]] = deque()
    try:
        # scikit-learn empties and refills the warning filters, which on threads can lose them.
        with warnings.catch_warnings():
            for item in items:
                queued.append(_pool.submit(work, item))
                if len(queued) > 2 * CORES:
                    yield queued.popleft().result()
            while queued:
                yield queued.popleft().result()
    finally:
        for future in queued:
            future.cancel()
