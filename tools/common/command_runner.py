"""Run svmhtk as a shell script would, for the experiments and the benchmarks."""

import os
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass

SVMHTK_ON_PATH = ("svmhtk",)
THIS_PYTHONS_SVMHTK = (sys.executable, "-m", "svmhtk")
_BYTES_PER_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


@dataclass(frozen=True, kw_only=True)
class Run:
    """What one command printed, and what it cost."""

    output: str  # on stdout
    messages: str  # on stderr
    seconds: float
    megabytes: float  # at the peak


def run_svmhtk(
    *arguments: object, program: Sequence[str] = SVMHTK_ON_PATH, may_fail: bool = False
) -> Run:
    """Run one command. If it fails, and may not, exit with its messages."""
    command = [*program, *map(str, arguments)]
    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
        started = time.perf_counter()
        with subprocess.Popen(command, stdout=stdout, stderr=stderr) as process:
            _, status, usage = os.wait4(process.pid, 0)  # which gives this child's own peak
        seconds = time.perf_counter() - started
        stdout.seek(0)
        stderr.seek(0)
        output, messages = stdout.read(), stderr.read()
    if status and not may_fail:
        raise SystemExit(f"{shlex.join(command)} failed:\n{messages}")
    megabytes = usage.ru_maxrss * _BYTES_PER_RSS_UNIT / 1e6
    return Run(output=output, messages=messages, seconds=seconds, megabytes=megabytes)


def median_seconds(*arguments: object) -> float:
    """Return the median time of nine runs of one command."""
    return statistics.median(run_svmhtk(*arguments).seconds for _ in range(9))


def word_accuracy(references: object, *arguments: object) -> float:
    """Run decode with these arguments, and return its word accuracy in percent."""
    with tempfile.NamedTemporaryFile(suffix=".mlf") as mlf:
        run_svmhtk("decode", "-l", "*", "-i", mlf.name, *arguments)
        report = run_svmhtk("results", "-I", references, "/dev/null", mlf.name).output
    return float(re.findall(r"Acc=(\S+)", report)[0])
