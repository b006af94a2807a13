"""Run a task over a list so that nothing is lost: in order, past any bad item, and resumably."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import NamedTuple

from threadpoolctl import threadpool_limits

from svmhtk.batch.jobs import Done, Job, JobList, Task
from svmhtk.batch.journal import Journal
from svmhtk.batch.planning import Plan
from svmhtk.batch.signatures import signing
from svmhtk.errors import SvmhtkError, WorkerLost, describe
from svmhtk.runtime.parallel import Finished, Workers, in_order
from svmhtk.runtime.resources import Resources
from svmhtk.storage.digests import digest, stamp
from svmhtk.storage.locks import sole_writer
from svmhtk.storage.output import growing_output, remove_partials, set_aside

log = logging.getLogger(__name__)

_JOBS_WORTH_A_LISTING = 16  # of their folders, which a script's many short runs may fill

Outcome = Done | str  # a failure is its message


@dataclass
class Summary:
    """The counts of a run, which print as its closing line."""

    done: int = 0
    done_earlier: int = 0  # those of the done that the journal had
    failed: int = 0
    fallbacks: int = 0  # frames left to cvxpy
    speech_seconds: float = 0.0
    wall_seconds: float = 0.0

    def count(self, done: Done, *, earlier: bool) -> None:
        """Count one success. Speech that an earlier run did is no part of this run's speed."""
        self.done += 1
        self.fallbacks += done.fallbacks
        if earlier:
            self.done_earlier += 1
        else:
            self.speech_seconds += done.seconds

    def __str__(self) -> str:
        earlier = f" ({self.done_earlier} of them earlier)" if self.done_earlier else ""
        counts = f"{self.done} done{earlier}, {self.failed} failed"
        if not self.speech_seconds:
            return counts
        factor = self.wall_seconds / self.speech_seconds
        return (
            f"{counts}; {self.speech_seconds:.1f} s of speech in {self.wall_seconds:.2f} s "
            f"(real-time factor {factor:.2g})"
        )


class _Started(NamedTuple):
    job: Job
    journal_key: str
    done_earlier: bool


def run_batch(
    task: Task,
    jobs: JobList,
    plan: Plan,
    resources: Resources,
    *,
    on_first_success: Callable[[], None] | None = None,
    trace: Callable[[str], None] | None = None,
    recall: Callable[[Job], Done | None] | None = None,
    collect: Callable[[Job, Outcome], Outcome] | None = None,
) -> Summary:
    """Run every job. One whose input or output is bad is logged and counted, and the rest go on.

    An earlier run's output that this one fails to make again is set aside. A run with no success
    writes no listing, unless it is a shard, whose files ``merge`` will look for. ``trace`` takes
    each success's line, in place of the log.

    A caller that keeps results itself gives them by ``recall``, in place of the plan's journal.
    ``collect`` is given every outcome in order, and returns it with any failures of its own.
    """
    summary, began = Summary(), time.perf_counter()
    with ExitStack() as stack:
        if plan.locked_path:
            stack.enter_context(sole_writer(plan.locked_path))
        if jobs.shard:
            stack.enter_context(
                signing([listing.path for listing in plan.listings], jobs, plan.settings_key)
            )
        journal = None
        if plan.locked_path or len(jobs) >= _JOBS_WORTH_A_LISTING:
            _remove_leftovers(task, jobs, plan)
        if plan.journal_path:
            journal = stack.enter_context(closing(Journal(plan.journal_path, plan.shard_journals)))
        appenders = [stack.enter_context(listing.opened()) for listing in plan.listings]
        append_failure = None
        if plan.failed_path:
            append_failure = stack.enter_context(growing_output(plan.failed_path))
            append_failure([])  # a clean run leaves it empty
        if jobs.shard:
            for append in appenders:
                append([])
        stack.enter_context(threadpool_limits(1))  # our threads already fill the processors
        pool = stack.enter_context(resources.workers(partial(_attempt, task), len(jobs)))
        advance = stack.enter_context(resources.progress(len(jobs), "files"))

        under_way = _start(task, jobs, plan, pool, journal, recall)
        for started, future in in_order(under_way, pool.window):
            advance()
            outcome = _outcome(started.job, future)
            if collect:
                outcome = collect(started.job, outcome)
            if isinstance(outcome, str) or outcome.failures:
                note = _setting_aside(task.files(started.job).values())
                for message in [outcome] if isinstance(outcome, str) else outcome.failures:
                    log.error("%s%s", message, note)
                summary.failed += 1
                if append_failure:
                    append_failure([_on_one_line(task.list_line(started.job))])
                continue
            if on_first_success and summary.done == 0:
                on_first_success()
            for append, lines in zip(appenders, outcome.lines, strict=True):
                append(lines)
            if journal and not started.done_earlier:
                files = list(task.files(started.job).values())
                journal.add(started.journal_key, outcome._replace(files=files))
            if trace:
                trace(outcome.trace)
            else:
                log.debug("%s", outcome.trace)
            summary.count(outcome, earlier=started.done_earlier)
        has_no_listings = plan.locked_path and not summary.done and not jobs.shard
        if has_no_listings and (note := _setting_aside(listing.path for listing in plan.listings)):
            log.warning("nothing succeeded%s", note)
    if resources.scheduler:  # workers may have died while they wrote
        _remove_leftovers(task, jobs, plan)
    summary.wall_seconds = time.perf_counter() - began
    return summary


def _start(
    task: Task,
    jobs: JobList,
    plan: Plan,
    pool: Workers[Job, Outcome],
    journal: Journal | None,
    recall: Callable[[Job], Done | None] | None,
) -> Iterator[tuple[_Started, Future[Outcome]]]:
    """Submit each job in turn, unless an earlier run has its result."""
    for job in jobs:
        key, done = "", recall(job) if recall else None
        if journal:
            key = digest(plan.settings_key, job, stamp(job.entry.path), task.needs(job))
            done = journal.finished(key)
        if done:
            yield _Started(job, key, done_earlier=True), Finished(done)
        else:
            yield _Started(job, key, done_earlier=False), pool.submit(job)


def _attempt(task: Task, job: Job) -> Outcome:
    try:
        return task(job)
    except (SvmhtkError, OSError) as error:
        return describe(error)
    except MemoryError:
        return f"{job.entry.name}: out of memory"


def _outcome(job: Job, future: Future[Outcome]) -> Outcome:
    try:
        return future.result()
    except WorkerLost as error:
        return f"{job.entry.name}: {error}"


def _on_one_line(name: str) -> str:
    """Show a line break as HTK's octal escape, so that one failure never reads as two files."""
    return name.replace("\n", "\\012").replace("\r", "\\015")


def _setting_aside(paths: Iterable[str]) -> str:
    """Set an earlier run's outputs aside, and return the end of a message that says so."""
    renamed = [name for name in map(set_aside, paths) if name]
    return f"; an earlier run's output is now {' and '.join(renamed)}" if renamed else ""


def _remove_leftovers(task: Task, jobs: JobList, plan: Plan) -> None:
    """Remove the part-files that killed processes left of this batch's outputs."""
    shared = [listing.path for listing in plan.listings]
    if plan.failed_path:
        shared.append(plan.failed_path)
    remove_partials(chain((path for job in jobs for path in task.files(job).values()), shared))
