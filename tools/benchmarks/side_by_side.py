"""Time two jobs in alternating runs, so that a busy spell on the machine slows both."""

import os
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple


class Cost(NamedTuple):
    """The seconds of one job, on the clock and on the processors."""

    wall: float
    processor: float


Job = Callable[[], Cost]


def commands(*lines: Sequence[object], out: Path) -> Job:
    """Return the job of running some commands in turn, each time with an empty folder ``out``."""

    def run() -> Cost:
        shutil.rmtree(out, ignore_errors=True)
        out.mkdir(parents=True)
        started, before = time.perf_counter(), os.times()
        for line in lines:
            done = subprocess.run(list(map(str, line)), capture_output=True, text=True)
            if done.returncode:
                raise SystemExit(f"{line[0]} failed:\n{done.stdout}{done.stderr}")
        after = os.times()
        used = after.children_user + after.children_system
        used -= before.children_user + before.children_system
        return Cost(time.perf_counter() - started, used)

    return run


def medians(jobs: Sequence[Job], runs: int) -> list[Cost]:
    """Return the median cost of each job."""
    costs: list[list[Cost]] = [[] for _ in jobs]
    for turn in range(runs):
        for number in sorted(range(len(jobs)), reverse=turn % 2 == 1):
            costs[number].append(jobs[number]())
    return [Cost(*map(statistics.median, zip(*runs, strict=True))) for runs in costs]


def print_ratio(title: str, peer: str, theirs: float, ours: float) -> None:
    """Print one row of the table."""
    print(f"| {title} | {peer} | {theirs:.2f} | {ours:.2f} | {theirs / ours:.2f} |", flush=True)
