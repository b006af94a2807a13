"""Run a task over a list so that nothing is lost: in order, past any bad item, and resumably."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import NamedTuple

from threadpoolctl import threadpool_limits

from svmhtk.batch.jobs import Done, Job, JobList, Task
from svmhtk.batch.journal import Journal, key_of, stamp
from svmhtk.errors import SvmhtkError, WorkerLost, describe
from svmhtk.formats.output import growing_output, remove_partials
from svmhtk.formats.script import format_entry
from svmhtk.runtime.parallel import already, in_order, workers
from svmhtk.runtime.progress import progress

log = logging.getLogger(__name__)


class Listing(NamedTuple):
    """A file to which each success adds lines, such as an MLF."""

    path: str
    header: tuple[str, ...] = ()


@dataclass(frozen=True)
class Plan:
    threads: int = 1
    scheduler: str | None = None
    failed: str | None = None  # the script file of failures
    journal: str | None = None
    settings: object = None  # for the journal: whatever decides every job's result


@dataclass
class Summary:
    done: int = 0
    kept: int = 0  # those of the done that an earlier run did
    failed: int = 0
    fallbacks: int = 0
    speech_seconds: float = 0.0
    wall_seconds: float = 0.0

    def __str__(self) -> str:
        kept = f" ({self.kept} of them earlier)" if self.kept else ""
        counts = f"{self.done} done{kept}, {self.failed} failed"
        if not self.speech_seconds:
            return counts
        factor = self.wall_seconds / self.speech_seconds
        return (
            f"{counts}; {self.speech_seconds:.1f} s of speech in {self.wall_seconds:.2f} s "
            f"(real-time factor {factor:.2g})"
        )


def run(
    task: Task,
    jobs: JobList,
    plan: Plan,
    listings: Sequence[Listing] = (),
    *,
    on_first_success: Callable[[], None] = lambda: None,
    as_argument: Callable[[Job], str] = lambda job: format_entry(job[0]),
) -> Summary:
    """A job whose input or output is bad is logged and counted, and the rest go on.

    A run with no success leaves ``listings`` alone, unless it is a shard, which merge expects.
    ``as_argument`` gives a failure's line in ``plan.failed``.
    """
    summary, began = Summary(), time.perf_counter()

    def tidy() -> None:
        own = (path for job in jobs for path in task.files(job))
        remove_partials(chain(own, (listing.path for listing in listings), [plan.failed or ""]))

    with ExitStack() as stack:
        journal = None
        if plan.journal:
            tidy()
            journal = stack.enter_context(closing(Journal(plan.journal)))
        appends = [stack.enter_context(growing_output(at, header)) for at, header in listings]
        add_failure = stack.enter_context(growing_output(plan.failed or ""))
        for append in [add_failure] * bool(plan.failed) + appends * bool(jobs.shard):
            append([])
        stack.enter_context(threadpool_limits(1))  # our threads already fill the processors
        threads, settings = min(plan.threads, len(jobs)), key_of(plan.settings)
        pool = stack.enter_context(workers(partial(_attempt, task), threads, plan.scheduler))
        advance = stack.enter_context(progress(len(jobs), "files"))

        def start() -> Iterator[tuple[tuple[Job, str, bool], Future[Done | str]]]:
            for job in jobs:
                key = key_of(settings, job, stamp(job[0].path), task.needs(job)) if journal else ""
                kept: Done | str | None = journal.finished(key) if journal else None
                yield (job, key, bool(kept)), already(kept) if kept else pool.submit(job)

        for (job, key, kept), future in in_order(start(), pool.window):
            advance()
            if isinstance(outcome := _outcome(job, future), str):
                log.error("%s", outcome)
                summary.failed += 1
                if plan.failed:
                    add_failure([as_argument(job)])
                continue
            if not summary.done:
                on_first_success()
            for append, lines in zip(appends, outcome.lines, strict=True):
                append(lines)
            if journal and not kept:
                journal.add(key, outcome)
            log.debug("%s", outcome.trace)
            summary.done += 1
            summary.kept += kept
            summary.fallbacks += outcome.fallbacks
            summary.speech_seconds += 0 if kept else outcome.seconds
    if plan.scheduler:  # after workers that died
        tidy()
    summary.wall_seconds = time.perf_counter() - began
    return summary


def _attempt(task: Task, job: Job) -> Done | str:
    try:
        return task(job)
    except (SvmhtkError, OSError) as error:
        return describe(error)
    except MemoryError:
        return f"{job[0].name}: out of memory"


def _outcome(job: Job, future: Future[Done | str]) -> Done | str:
    try:
        return future.result()
    except WorkerLost as error:
        return f"{job[0].name}: {error}"
