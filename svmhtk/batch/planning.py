"""Decide where a batch's shared outputs and journal go, and check them before any work."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from svmhtk.batch.jobs import JobList
from svmhtk.batch.journal import content_digests, key_of
from svmhtk.errors import UsageError
from svmhtk.formats.output import is_stream, require_distinct, require_writable


@dataclass(frozen=True, kw_only=True)
class BatchOptions:
    """What a user may ask of any batch."""

    failed_path: str | None = None  # for a script file of the failures
    resume: bool = False  # keep a journal, and skip the jobs that it has
    protected: Sequence[str] = ()  # lists, configs and labels, which no output may replace
    settings: object = None  # for the journal: the flags and config that decide the results


class Listing(NamedTuple):
    """A file to which each success adds lines, such as an MLF."""

    path: str
    header: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Plan:
    """The files of one run that cover its whole list, under the names that its shard uses."""

    listings: Sequence[Listing] = ()
    failed_path: str | None = None
    journal_path: str | None = None
    settings_key: str = ""  # a digest of whatever decides every job's result


def plan_batch(
    jobs: JobList,
    options: BatchOptions,
    *,
    task_name: str,
    listings: Sequence[Listing] = (),
    sources: Sequence[str] = (),
) -> Plan:
    """Plan a run over ``jobs``.

    ``sources`` are the files that every job depends on, such as the model. ``task_name`` names
    the journal of a task that has no listing.
    """
    listings = [Listing(_own_name(jobs, path), header) for path, header in listings]
    listed_paths = [listing.path for listing in listings]
    failed_path = _own_name(jobs, options.failed_path) if options.failed_path else None

    taken = [*sources, *options.protected]
    for path in filter(None, [*listed_paths, failed_path]):
        require_writable(path)
        require_distinct(path, taken)
        taken.append(path)
    if not options.resume or not jobs:
        return Plan(listings=listings, failed_path=failed_path)

    for path in [*listed_paths, *sources]:
        if is_stream(path):
            raise UsageError(f"--resume needs files, and {path} is a stream")
    if listed_paths:
        beside = listed_paths[0]
    else:
        first_job = next(iter(jobs))
        beside = _own_name(jobs, os.path.join(os.path.dirname(first_job.output), task_name))
    folder, name = os.path.split(beside)
    return Plan(
        listings=listings,
        failed_path=failed_path,
        journal_path=os.path.join(folder, f".{name}.journal"),
        settings_key=key_of(options.settings, content_digests(sources)),
    )


def _own_name(jobs: JobList, path: str) -> str:
    """Return the name under which this run writes a file that covers the whole list."""
    if jobs.shard and not is_stream(path):
        return jobs.shard.own(path)
    return path
