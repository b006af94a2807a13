"""What the verbs print."""

import logging
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

from svmhtk.storage.output import encode_lines

if TYPE_CHECKING:
    from svmhtk.acoustic.posteriors.options import ScoringOptions
    from svmhtk.batch.runner import Summary

log = logging.getLogger("svmhtk")


def print_lines(lines: Iterable[str]) -> None:
    """Write to stdout in the files' own bytes, whatever the locale."""
    sys.stdout.flush()
    sys.stdout.buffer.write(encode_lines(lines))
    sys.stdout.buffer.flush()


def conclude(summary: "Summary", scoring: "ScoringOptions | None" = None) -> int:
    """Log a batch's closing line, and return the exit status."""
    line = str(summary)
    if scoring and scoring.solves_qp and scoring.solver == "exact":
        line += f"; {summary.fallbacks} frames handed to cvxpy"
    lone_failure = summary.done == 0 and summary.failed == 1  # whose error says it all
    if not lone_failure:
        log.info("%s", line)
    return 1 if summary.failed else 0
