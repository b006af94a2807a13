"""The flags that say what a run may use."""

import argparse
from dataclasses import replace

from svmhtk.cli.options.values import plain_text, positive_int
from svmhtk.runtime.processors import available_threads
from svmhtk.runtime.resources import Resources


def add_threads_option(parser: argparse.ArgumentParser) -> None:
    """Add --threads."""
    parser.add_argument(
        "--threads", type=positive_int, metavar="N", help="default: one for each processor"
    )


def add_scheduler_option(parser: argparse.ArgumentParser) -> None:
    """Add --scheduler."""
    parser.add_argument(
        "--scheduler", type=plain_text, metavar="ADDRESS", help="work on this Dask cluster"
    )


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
