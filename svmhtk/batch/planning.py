"""Decide where a batch's shared outputs and journal go, and check them before any work."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from svmhtk.batch.jobs import JobList, Shard, Task
from svmhtk.errors import UsageError
from svmhtk.storage.digests import digest, file_digest
from svmhtk.storage.locks import hidden_beside
from svmhtk.storage.output import growing_output, is_stream, sorted_output
from svmhtk.storage.run_files import RunFiles


@dataclass(frozen=True, kw_only=True)
class BatchOptions:
    """What a user may ask of any batch."""

    failed_path: str | None = None  # for a script file of the failures
    resume: bool = False  # keep a journal, and skip the jobs that it has
    files: RunFiles = field(default_factory=RunFiles)  # those that are known so far
    is_exclusive: bool = True  # no other run may write its listings meanwhile
    settings: object = None  # for the journal: the flags and config that decide the results


class Listing(NamedTuple):
    """A file to which each success adds lines, such as an MLF."""

    path: str
    role: str  # such as the flag that names it
    header: tuple[str, ...] = ()
    order: Callable[[str], bytes] | None = None  # by a key of their lines, and not as in the list

    def opened(self) -> AbstractContextManager[Callable[[Iterable[str]], None]]:
        """Yield the function that adds one utterance's lines."""
        if self.order:
            return sorted_output(self.path, self.order)
        return growing_output(self.path, self.header)


@dataclass(frozen=True, kw_only=True)
class Plan:
    """The files of one run that cover its whole list, under the names that its shard uses."""

    listings: Sequence[Listing] = ()
    failed_path: str | None = None
    journal_path: str | None = None
    shard_journals: Sequence[str] = ()  # whose work a run over the whole list takes up
    locked_path: str | None = None  # the output that stands for the run, against a second one
    settings_key: str = ""  # a digest of whatever decides every job's result


def plan_batch(
    task: Task,
    jobs: JobList,
    options: BatchOptions,
    *,
    task_name: str,
    listings: Sequence[Listing] = (),
    sources: Sequence[str] = (),
) -> Plan:
    """Plan a run over ``jobs``, and declare all its files.

    ``sources`` are the files that every job depends on, such as the model. ``task_name`` names
    the journal of a task that has no listing. That lies beside the first output.
    """
    whole_run_paths = [listing.path for listing in listings]
    listings = [listing._replace(path=_own_name(jobs, listing.path)) for listing in listings]
    listed_paths = [listing.path for listing in listings]
    failed_path = _own_name(jobs, options.failed_path) if options.failed_path else None
    files = options.files
    files.reads(*sources)
    for listing in listings:
        files.will_write(listing.path, listing.role)
    if failed_path:
        files.will_write(failed_path, role="--failed")
    for job in jobs.of_all_shards():  # since one shard could destroy the input of another
        files.reads(job.entry.path, *task.other_inputs(job))
        for role, path in task.files(job).items():
            files.writes([path], role)

    plan = Plan(listings=listings, failed_path=failed_path)
    if options.resume or jobs.shard:
        digests = [file_digest(path) for path in sources if not is_stream(path)]
        plan = replace(plan, settings_key=digest(options.settings, digests))
    if listed_paths and (options.is_exclusive or jobs.shard):
        plan = replace(plan, locked_path=listed_paths[0])
    if not options.resume or not jobs:
        return plan

    for path in [*listed_paths, *sources]:
        if is_stream(path):
            raise UsageError(f"--resume needs files, and {path} is a stream")
    if whole_run_paths:
        beside = whole_run_paths[0]
    else:
        beside = os.path.join(os.path.dirname(next(iter(jobs)).output), task_name)
    whole_journal = hidden_beside(beside, "journal")
    journal_path = _own_name(jobs, whole_journal)
    files.writes([journal_path], role="the journal")
    return replace(
        plan,
        journal_path=journal_path,
        shard_journals=[] if jobs.shard else list(Shard.files_for(whole_journal)),
        locked_path=_own_name(jobs, beside),
    )


def _own_name(jobs: JobList, path: str) -> str:
    """Return the name under which this run writes a file that covers the whole list."""
    if jobs.shard and not is_stream(path):
        return jobs.shard.own(path)
    return path
