"""Run one function in copies of this process, which share its memory but not its GIL."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing.synchronize import Event
from typing import Any

from svmhtk.errors import SvmhtkError

_DEATH = "a worker process died (was memory short? fewer --threads need less)"
_inherited: dict[str, Any] = {}  # by a worker: its function, and the event that cancels it


@contextmanager
def forked_workers(
    work: Callable[[Any], Any], count: int, *, items_a_message: int
) -> Iterator[Callable[[Any], Future[Any]]]:
    """Yield the function that submits an item. Items and results must be fit to pickle."""
    context = multiprocessing.get_context("fork")
    cancelled = context.Event()
    pool = ProcessPoolExecutor(count, context, initializer=_start, initargs=(work, cancelled))
    try:
        pool.submit(int)  # which forks them all now, before anything starts a thread
        yield _Sender(pool, items_a_message).submit
    except BrokenExecutor:
        raise SvmhtkError(_DEATH) from None
    finally:
        cancelled.set()
        pool.shutdown(cancel_futures=True)


class _Sender:
    """Sends several items in one message, which costs as much as a short item's work."""

    def __init__(self, pool: ProcessPoolExecutor, items_a_message: int) -> None:
        self._pool = pool
        self._size = items_a_message
        self._message = _Message(pool)

    def submit(self, item: object) -> Future[Any]:
        if self._message.sent:
            self._message = _Message(self._pool)
        message = self._message
        message.items.append(item)
        if len(message.items) == self._size:
            message.send()
        return _ItemFuture(message, len(message.items) - 1)


class _Message:
    def __init__(self, pool: ProcessPoolExecutor) -> None:
        self.items: list[object] = []
        self.sent: Future[list[object]] | None = None
        self._pool = pool

    def send(self) -> Future[list[object]]:
        self.sent = self.sent or self._pool.submit(_work_on, self.items)
        return self.sent


class _ItemFuture(Future[Any]):
    """One item's part of a message. To wait for it sends the message, full or not."""

    def __init__(self, message: _Message, position: int) -> None:
        super().__init__()
        self._message = message
        self._position = position

    def done(self) -> bool:
        return bool(self._message.sent and self._message.sent.done())

    def result(self, timeout: float | None = None) -> Any:
        return self._message.send().result(timeout)[self._position]


def _start(work: Callable[[Any], Any], cancelled: Event) -> None:
    _inherited.update(work=work, cancelled=cancelled)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C, by cancelling
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # with which a broken pool ends its workers
    threading.Thread(target=_die_with_parent, daemon=True).start()


def _die_with_parent() -> None:
    """Otherwise the workers of a killed run would go on writing beside its successor."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _work_on(items: list[object]) -> list[object]:
    return [_inherited["work"](item) for item in items if not _inherited["cancelled"].is_set()]
