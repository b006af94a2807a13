"""The one object that says what a run may use."""

import os
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from threadpoolctl import threadpool_limits

from svmhtk.runtime import parallel
from svmhtk.runtime.parallel import Item, Items, Result, Workers
from svmhtk.runtime.progress import ProgressReporter, report_on_stderr

_LEAST_ITEMS_TO_FORK = 32

# The built-in ``map``, or a thread pool's.
MapFunction = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]


@dataclass(frozen=True, kw_only=True)
class Resources:
    """Threads, a cluster, memory, a work folder and progress reports.

    These change the time that a run takes, and never its result.
    """

    threads: int = 1
    forks: bool = False  # whether processes may take the place of threads on a long list
    scheduler: str | None = None  # the address of a Dask cluster
    memory_megabytes: int = 1024  # for kernel values, shared among the threads
    work_path: str | None = None  # the folder in which training keeps its finished work
    progress: ProgressReporter = report_on_stderr

    @property
    def working_folder(self) -> str:
        """The folder to put before relative paths, since a cluster's workers start elsewhere."""
        return os.getcwd() if self.scheduler else ""

    def for_each_of(self, items: int) -> "Resources":
        """Return the share of one among ``items`` that are worked on side by side.

        Threads go to separate items first. Only a short list leaves some for work inside each.
        """
        threads = 1 if self.scheduler else max(1, self.threads // max(1, items))
        return Resources(threads=threads)

    def at_most(self, threads: int) -> "Resources":
        """Return these resources with no more threads than a job can keep busy."""
        return replace(self, threads=min(self.threads, threads))

    @property
    def bytes_per_thread(self) -> int:
        """Each thread's share of the memory for kernel values."""
        return self.memory_megabytes * 2**20 // self.threads

    def workers(
        self, work: Callable[[Item], Result], items: int
    ) -> AbstractContextManager[Workers[Item, Result]]:
        """Start the workers for a list. Threads would queue for the GIL between its short steps."""
        count = min(self.threads, items)
        wants_processes = self.forks and count > 1 and items >= _LEAST_ITEMS_TO_FORK
        if wants_processes and not self.scheduler and parallel.can_fork():
            return parallel.processes(work, count, items=items)
        return parallel.workers(work, count, self.scheduler)

    def map_in_order(self, work: Callable[[Item], Result], items: Items[Item]) -> Iterator[Result]:
        """Yield ``work`` of each item in the items' order, on this machine's threads."""
        threads = min(self.threads, len(items))
        if threads <= 1:
            yield from map(work, items)
            return
        with parallel.workers(work, threads) as pool:
            started = ((item, pool.submit(item)) for item in items)
            for _, future in parallel.in_order(started, pool.window):
                yield future.result()

    def map_as_finished(
        self, work: Callable[[Item], Result], items: Iterable[Item], cancelled: threading.Event
    ) -> Generator[tuple[Item, Result], None, None]:
        """Yield each item with its result as it finishes, on the cluster if there is one.

        ``cancelled`` is set when the generator is closed, to end any work still under way.
        """
        waiting = iter(items)
        if self.threads <= 1 and not self.scheduler:
            yield from ((item, work(item)) for item in waiting)
            return
        pending: dict[Future[Result], Item] = {}
        with parallel.workers(work, self.threads, self.scheduler) as pool:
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

    @contextmanager
    def thread_map(self) -> Iterator[MapFunction]:
        """Yield a ``map`` whose threads last, for a loop that calls it thousands of times.

        BLAS is held to one thread meanwhile, since our threads already fill the processors.
        """
        with threadpool_limits(1), ThreadPoolExecutor(self.threads) as pool:
            yield pool.map if self.threads > 1 else map


ONE_THREAD = Resources()
