"""Spread calls of one function over threads, or over a cluster's workers."""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Generic, Protocol, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
Item_co = TypeVar("Item_co", covariant=True)


class Items(Protocol[Item_co]):
    def __len__(self) -> int: ...

    def __iter__(self) -> Iterator[Item_co]: ...


@dataclass(frozen=True)
class Workers(Generic[Item, Result]):
    submit: Callable[[Item], Future[Result]]
    window: int  # how many items under way keep them all busy


def thread_count(requested: int | None = None) -> int:
    """The threads to use: as requested, or one for each processor this process may run on."""
    if requested:
        return requested
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def threads_within_item(threads: int, items: int) -> int:
    """Threads go to separate items first; a short list leaves some for work inside each."""
    return max(1, threads // max(1, items))


def already(result: Result) -> Future[Result]:
    future: Future[Result] = Future()
    future.set_result(result)
    return future


@contextmanager
def workers(
    work: Callable[[Item], Result], threads: int, scheduler: str | None = None
) -> Iterator[Workers[Item, Result]]:
    """Given the address of a Dask ``scheduler``, ``work`` must be fit to pickle."""
    if scheduler:
        from svmhtk.runtime.cluster import cluster_workers

        with cluster_workers(work, scheduler) as (submit, window):
            yield Workers(submit, window)
    elif threads <= 1:
        yield Workers(lambda item: already(work(item)), 1)
    else:
        pool = ThreadPoolExecutor(threads)
        try:
            yield Workers(lambda item: pool.submit(work, item), 8 * threads)
        finally:
            pool.shutdown(cancel_futures=True)


def in_order(
    started: Iterable[tuple[Item, Future[Result]]], window: int
) -> Iterator[tuple[Item, Future[Result]]]:
    """Keep up to ``window`` ahead of the caller, so that memory does not grow with the list."""
    pending: deque[tuple[Item, Future[Result]]] = deque()
    for pair in started:
        pending.append(pair)
        while len(pending) > window or (pending and pending[0][1].done()):
            yield pending.popleft()
    yield from pending


def map_in_order(
    work: Callable[[Item], Result], items: Items[Item], threads: int
) -> Generator[Result, None, None]:
    with workers(work, min(threads, len(items))) as pool:
        for _, future in in_order(((item, pool.submit(item)) for item in items), pool.window):
            yield future.result()


def map_as_finished(
    work: Callable[[Item], Result],
    items: Iterable[Item],
    threads: int,
    cancelled: threading.Event,
    scheduler: str | None = None,
) -> Generator[tuple[Item, Result], None, None]:
    """For items of very unequal length. ``cancelled`` is set to end any work still under way."""
    waiting, pending = iter(items), dict[Future[Result], Item]()
    with workers(work, threads, scheduler) as pool:
        try:
            while True:
                for item in islice(waiting, pool.window - len(pending)):
                    pending[pool.submit(item)] = item
                if not pending:
                    return
                for future in wait(pending, return_when=FIRST_COMPLETED).done:
                    yield pending.pop(future), future.result()
        finally:
            cancelled.set()
