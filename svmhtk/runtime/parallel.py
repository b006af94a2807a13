"""Spread calls of one function over threads, or over a cluster's workers."""

import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
Item_co = TypeVar("Item_co", covariant=True)

_WINDOW_PER_THREAD = 8
_LEAST_MESSAGES_A_WORKER = 32  # so that none waits long for the others at the end
_MOST_ITEMS_A_MESSAGE = 32
_LEAST_CLUSTER_WINDOW = 256  # leaves work for workers that join later


class Items(Protocol[Item_co]):
    """Anything that knows its length and can be iterated."""

    def __len__(self) -> int: ...

    def __iter__(self) -> Iterator[Item_co]: ...


@dataclass(frozen=True)
class Workers(Generic[Item, Result]):
    """Threads or a cluster's workers, all of which run one function."""

    submit: Callable[[Item], Future[Result]]
    window: int  # how many items under way keep them all busy
    count: int = 1  # how many items can be worked on at once


class Finished(Future[Result]):
    """A result that is ready, without the locks of a real future, which cost microseconds."""

    def __init__(self, result: Result) -> None:
        self._value = result

    def done(self) -> bool:
        return True

    def result(self, timeout: float | None = None) -> Result:
        return self._value


@contextmanager
def workers(
    work: Callable[[Item], Result], threads: int, scheduler: str | None = None
) -> Iterator[Workers[Item, Result]]:
    """Start workers that run ``work``. For a Dask ``scheduler`` it must be fit to pickle."""
    if scheduler:
        from svmhtk.runtime.cluster import cluster_workers

        with cluster_workers(work, scheduler) as (submit, count):
            yield Workers(submit, max(_LEAST_CLUSTER_WINDOW, _WINDOW_PER_THREAD * count), count)
    elif threads <= 1:
        yield Workers(lambda item: Finished(work(item)), window=1)
    else:
        pool = ThreadPoolExecutor(threads)
        try:
            yield Workers(
                lambda item: pool.submit(work, item), _WINDOW_PER_THREAD * threads, threads
            )
        finally:
            pool.shutdown(cancel_futures=True)


def can_fork() -> bool:
    """Tell whether forking is safe: no other thread holds a lock, and no system library minds.

    The workers' queues also need semaphores, which live in /dev/shm.
    """
    if sys.platform != "linux" or threading.active_count() > 1:
        return False
    import multiprocessing

    try:
        multiprocessing.get_context("fork").Lock()
    except (OSError, ImportError):
        return False
    return True


@contextmanager
def processes(
    work: Callable[[Item], Result], count: int, *, items: int
) -> Iterator[Workers[Item, Result]]:
    """Start forked workers for a list of that many ``items``."""
    from svmhtk.runtime.forked import forked_workers

    size = max(1, min(items // (_LEAST_MESSAGES_A_WORKER * count), _MOST_ITEMS_A_MESSAGE))
    with forked_workers(work, count, items_a_message=size) as submit:
        yield Workers(submit, window=_WINDOW_PER_THREAD * size * count, count=size * count)


def in_order(
    started: Iterable[tuple[Item, Future[Result]]], window: int
) -> Iterator[tuple[Item, Future[Result]]]:
    """Pass on items and their futures, starting up to ``window`` ahead of the caller.

    That keeps the workers busy, while memory does not grow with the list.
    """
    pending: deque[tuple[Item, Future[Result]]] = deque()
    for item, future in started:
        pending.append((item, future))
        while pending:
            _, oldest = pending[0]
            if len(pending) <= window and not oldest.done():
                break
            yield pending.popleft()
    yield from pending
