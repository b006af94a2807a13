"""Report how far a long job has come."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Protocol

log = logging.getLogger("svmhtk")

SECONDS_BETWEEN_LINES = 10


class ProgressReporter(Protocol):
    """Opens a report on ``total`` things, and gives the function that counts one more done."""

    def __call__(
        self, total: int, things: str, *, in_logs: bool = False
    ) -> AbstractContextManager[Callable[[], object]]: ...


@contextmanager
def report_on_stderr(
    total: int, things: str, *, in_logs: bool = False
) -> Iterator[Callable[[], object]]:
    """Show a bar on a terminal. ``in_logs`` gives any other stderr a line now and then."""
    if total > 1 and sys.stderr.isatty():
        from tqdm import tqdm
        from tqdm.contrib.logging import logging_redirect_tqdm

        # tqdm's monitor would outlive the bar, and a process with a second thread cannot fork.
        unmonitored = type("Bar", (tqdm,), {"monitor_interval": 0})
        bar = unmonitored(total=total, unit=f" {things}", leave=False, delay=1, miniters=1)
        with logging_redirect_tqdm([log]), bar:
            yield bar.update
        return
    done = 0
    line_is_due = PeriodicTimer(SECONDS_BETWEEN_LINES)

    def advance() -> None:
        nonlocal done
        done += 1
        if in_logs and line_is_due():
            log.info("%d of %d %s", done, total, things)

    yield advance


class PeriodicTimer:
    """A timer for things that are done now and then. Calling it says whether one is due."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._last = time.monotonic()

    def __call__(self) -> bool:
        now = time.monotonic()
        if now <= self._last + self._seconds:
            return False
        self._last = now
        return True
