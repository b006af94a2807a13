"""Run one function over a list: on threads, in order, and past any bad item."""

import logging
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing
from dataclasses import dataclass
from itertools import islice
from typing import Protocol, TypeVar

from threadpoolctl import threadpool_limits

from svmhtk.errors import SvmhtkError, describe
from svmhtk.progress import progress

Item = TypeVar("Item")
Result = TypeVar("Result")
Item_co = TypeVar("Item_co", covariant=True)

log = logging.getLogger(__name__)


class Items(Protocol[Item_co]):
    def __len__(self) -> int: ...

    def __iter__(self) -> Iterator[Item_co]: ...


@dataclass
class Summary:
    done: int = 0
    failed: int = 0
    speech_seconds: float = 0.0
    wall_seconds: float = 0.0

    def __str__(self) -> str:
        counts = f"{self.done} done, {self.failed} failed"
        if not self.speech_seconds:
            return counts
        factor = self.wall_seconds / self.speech_seconds
        return (
            f"{counts}; {self.speech_seconds:.1f} s of speech in {self.wall_seconds:.2f} s "
            f"(real-time factor {factor:.2g})"
        )


def thread_count(requested: int | None = None) -> int:
    """The threads to use: as requested, or one for each processor this process may run on."""
    if requested:
        return requested
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def threads_within_item(threads: int, items: int) -> int:
    """Threads go to separate items first; a short list leaves some for work inside each."""
    return max(1, threads // items)


def run(
    work: Callable[[Item], tuple[Result, float]],
    items: Items[Item],
    threads: int,
    accept: Callable[[Item, Result], None] = lambda item, result: None,
) -> Summary:
    """Call ``work`` on each item; it returns a result and the seconds of speech it covered.

    ``accept`` gets each success, in list order and on the calling thread. An item whose
    input or output is bad is logged and counted, and the rest go on.
    """

    def attempt(item: Item) -> tuple[Item, tuple[Result, float] | str]:
        try:
            return item, work(item)
        except (SvmhtkError, OSError) as error:
            return item, describe(error)

    summary, started = Summary(), time.perf_counter()
    with ExitStack() as stack:
        stack.enter_context(threadpool_limits(1))  # our threads already fill the processors
        outcomes = stack.enter_context(closing(map_in_order(attempt, items, threads)))
        advance = stack.enter_context(progress(len(items), "files"))
        for item, outcome in outcomes:
            if isinstance(outcome, str):
                log.error("%s", outcome)
                summary.failed += 1
            else:
                accept(item, outcome[0])
                summary.done += 1
                summary.speech_seconds += outcome[1]
            advance()
    summary.wall_seconds = time.perf_counter() - started
    return summary


def map_in_order(
    work: Callable[[Item], Result], items: Items[Item], threads: int
) -> Generator[Result, None, None]:
    """Only a few items are ever under way, so memory does not grow with the list."""
    if min(threads, len(items)) <= 1:
        yield from map(work, items)
        return
    pending: deque[Future[Result]] = deque()
    pool = ThreadPoolExecutor(threads)
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > 8 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def map_as_finished(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int, cancelled: threading.Event
) -> Generator[tuple[Item, Result], None, None]:
    """For items of very unequal length. ``cancelled`` is set to end any work still under way."""
    waiting, pending = iter(items), dict[Future[Result], Item]()
    pool = ThreadPoolExecutor(threads)
    try:
        while True:
            for item in islice(waiting, 4 * threads - len(pending)):
                pending[pool.submit(work, item)] = item
            if not pending:
                return
            for future in wait(pending, return_when=FIRST_COMPLETED).done:
                yield pending.pop(future), future.result()
    finally:
        cancelled.set()
        pool.shutdown(cancel_futures=True)
