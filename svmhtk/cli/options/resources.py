"""The flags that say what a run may use."""

import argparse
from dataclasses import replace

from svmhtk.cli.options.declaration import Options
from svmhtk.cli.options.values import positive_int
from svmhtk.runtime.processors import available_threads
from svmhtk.runtime.resources import Resources


def add_threads_option(add: Options) -> None:
    """Add --threads."""
    add.value("--threads N", positive_int, "number of threads (one for each processor)")


def add_scheduler_option(add: Options) -> None:
    """Add --scheduler."""
    add.text("--scheduler ADDRESS", "run on the Dask cluster that has this scheduler")


def chosen_resources(args: argparse.Namespace, work_path: str | None = None) -> Resources:
    """Return what --threads allows, and --scheduler and --memory if the verb has them."""
    return Resources(
        threads=args.threads or available_threads(),
        scheduler=getattr(args, "scheduler", None),
        memory_megabytes=getattr(args, "memory", None) or Resources.memory_megabytes,
        work_path=work_path,
    )


def chosen_list_resources(args: argparse.Namespace) -> Resources:
    """Return the same for a verb that works through a list, and so may fork."""
    return replace(chosen_resources(args), forks=True)
