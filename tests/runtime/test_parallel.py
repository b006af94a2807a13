"""Work that is spread over threads."""

import threading

from svmhtk.runtime.resources import Resources


def test_threads_run_together_but_never_far_ahead():
    both_running, started = threading.Barrier(2), []

    def work(item):
        started.append(item)
        if item < 2:
            both_running.wait(timeout=30)
        return -item

    for item, result in zip(
        range(500), Resources(threads=2).map_in_order(work, range(500)), strict=True
    ):
        assert result == -item
        assert max(started) < item + 50
