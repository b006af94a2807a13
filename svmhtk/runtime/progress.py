"""Report how far a long job has come."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

log = logging.getLogger("svmhtk")

SECONDS_BETWEEN_LINES = 10


@contextmanager
def progress(total: int, things: str, in_logs: bool = False) -> Iterator[Callable[[], object]]:
    """Yield the function that counts one more done.

    A terminal gets a bar. ``in_logs`` gives any other stderr a line now and then.
    """
    if total > 1 and sys.stderr.isatty():
        from tqdm import tqdm
        from tqdm.contrib.logging import logging_redirect_tqdm

        bar = tqdm(total=total, unit=f" {things}", leave=False, delay=1)
        with logging_redirect_tqdm([log]), bar:
            yield lambda: bar.update()
        return
    done, reported = 0, time.monotonic()

    def advance() -> None:
        nonlocal done, reported
        done += 1
        if in_logs and time.monotonic() > reported + SECONDS_BETWEEN_LINES:
            log.info("%d of %d %s", done, total, things)
            reported = time.monotonic()

    yield advance
