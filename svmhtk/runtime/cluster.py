"""Run one function on the workers of a Dask scheduler, sending it to each of them once."""

import logging
import pickle
import threading
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack, contextmanager, suppress
from queue import SimpleQueue
from typing import Any

from threadpoolctl import threadpool_limits

from svmhtk.errors import SvmhtkError, WorkerLost, how_to_install, mismatch
from svmhtk.version import build_id

try:
    import distributed
    from distributed.comm import CommClosedError, get_address_host_port
except ImportError:
    raise SvmhtkError(f"--scheduler needs Dask: {how_to_install('cluster')}") from None

log = logging.getLogger(__name__)


class _Resident(distributed.WorkerPlugin):  # type: ignore[misc]
    """The function, as a plugin that the scheduler gives to every worker, also to a late one."""

    def __init__(self, work: Callable[[Any], Any]) -> None:
        self.version = build_id()
        self.pickled = pickle.dumps(work, pickle.HIGHEST_PROTOCOL)

    def setup(self, worker: Any) -> None:
        if self.version != build_id():
            raise mismatch(worker.address, f"svmhtk {self.version}", build_id())
        self.work = pickle.loads(self.pickled)
        self.pickled = b""  # a large model need not be held twice
        self.limits = threadpool_limits(1)  # the worker's threads already fill its processors

    def teardown(self, worker: Any) -> None:
        if not self.pickled:  # so it was set up, and not refused
            self.limits.restore_original_limits()


def _call(name: str, item: Any) -> Any:
    return distributed.get_worker().plugins[name].work(item)


class _Collector:
    """Passes the results of Dask's futures on to standard ones.

    A fetch that is under way when the client closes never returns. Python would wait at exit for
    Dask's callback thread, so the fetching is done in a daemon thread instead.
    """

    def __init__(self) -> None:
        self._under_way: set[Any] = set()  # Dask drops a task that nothing refers to
        self._finished: SimpleQueue[tuple[Any, Future[Any]] | None] = SimpleQueue()
        threading.Thread(target=self._collect, daemon=True).start()

    def watch(self, remote: Any) -> Future[Any]:
        future: Future[Any] = Future()
        self._under_way.add(remote)
        remote.add_done_callback(lambda _: self._finished.put((remote, future)))
        return future

    def stop(self) -> None:
        self._finished.put(None)
        self._under_way.clear()

    def _collect(self) -> None:
        for remote, future in iter(self._finished.get, None):
            try:
                future.set_result(remote.result())
            except distributed.KilledWorker as error:
                deaths = error.allowed_failures + 1
                future.set_exception(WorkerLost(f"{deaths} workers died on it (out of memory?)"))
            except BaseException as error:
                future.set_exception(error)
            self._under_way.discard(remote)


@contextmanager
def cluster_workers(
    work: Callable[[Any], Any], address: str
) -> Iterator[tuple[Callable[[Any], Future[Any]], int]]:
    """Yield the function that submits an item, and the number of threads in all the workers."""
    name = f"svmhtk-{uuid.uuid4().hex}"
    place = f"--scheduler {address}"
    with ExitStack() as stack:
        for handler in logging.getLogger("distributed").handlers:  # tracebacks of lost connections
            stack.callback(handler.setLevel, handler.level)
            handler.setLevel(logging.CRITICAL)
        try:
            get_address_host_port(address)  # a client that fails on this hangs as it is deleted
            client = stack.enter_context(distributed.Client(address, set_as_default=False))
        except (OSError, ValueError) as error:
            raise mismatch(place, "a Dask scheduler", f"none ({error})") from None

        @stack.callback
        def withdraw() -> None:
            if client.status == "running":
                with suppress(OSError, ValueError):
                    client.unregister_worker_plugin(name)

        if not client.nthreads():
            log.info("waiting for a worker to join %s", address)
            client.wait_for_workers(1)
        try:
            client.register_plugin(_Resident(work), name)
        except ImportError as error:
            raise mismatch(place, "workers that have svmhtk installed", error) from None

        collector = _Collector()
        stack.callback(collector.stop)

        def submit(item: Any) -> Future[Any]:
            return collector.watch(client.submit(_call, name, item, pure=False))

        try:
            yield submit, max(1, sum(client.nthreads().values()))
        except (CancelledError, CommClosedError, distributed.client.ClosedClientError):
            raise SvmhtkError(f"{place}: the connection was lost") from None
