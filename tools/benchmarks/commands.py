"""Time whole commands and measure their memory, as a shell script meets them.

BENCHMARK is the folder that make_model.sh filled, and RECIPE the one that from_libsvm.sh did.
"""

import argparse
import os
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def run(*arguments: object) -> tuple[float, float, str]:
    """Return the seconds, the peak megabytes and the messages of one svmhtk command."""
    command = ["svmhtk", *map(str, arguments)]
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        assert process.stderr
        messages = process.stderr.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{shlex.join(command)} failed:\n{messages}")
    unit = 1 if sys.platform == "darwin" else 1024
    return time.perf_counter() - started, usage.ru_maxrss * unit / 1e6, messages


def median_seconds(*arguments: object) -> float:
    return statistics.median(run(*arguments)[0] for _ in range(9))


def time_scoring(work: Path, scratch: Path, lengths: tuple[int, ...]) -> None:
    files = shlex.split((work / "dev.scp").read_text())
    model = work / "model.svmhtk"
    print(f"  one short file: {median_seconds('score', model, files[0], '-l', scratch):.2f} s")
    for length in lengths:
        lines = (f'"u{number}={files[number % len(files)]}"\n' for number in range(length))
        (scratch / "list").write_text("".join(lines))
        seconds, peak, _ = run("score", model, "-S", scratch / "list", "-l", scratch / "scores")
        print(f"  {length} files: {seconds:.1f} s, {peak:.0f} MB")


def time_decoding(corpus: Path, recipe: Path, scratch: Path) -> None:
    scores = recipe / "scores" / "test"
    common = ["--threads", 1, "-w", recipe / "loop.slf", "-i", scratch / "out.mlf"]
    for title, arguments in (
        ("score files", ["-H", scores / "hmmdefs", "-S", scores / "scores.scp"]),
        ("gmm16.mmf", ["-H", corpus / "htk" / "gmm16.mmf", "-S", recipe / "test.scp"]),
    ):
        speeds = []
        for _ in range(5):
            summary = run("decode", *common, *arguments, corpus / "dict", corpus / "hmmlist")[2]
            speech, spent = re.findall(r"([\d.]+) s of speech in ([\d.]+) s", summary)[0]
            speeds.append(float(speech) / float(spent))
        print(f"  {title}: {statistics.median(speeds):.0f} times real time")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("corpus", "benchmark", "recipe"):
        parser.add_argument(name, type=Path, metavar=name.upper())
    args = parser.parse_args()
    print(f"svmhtk --help: {median_seconds('--help'):.3f} s")
    with tempfile.TemporaryDirectory() as scratch:
        print("score, benchmark model")
        time_scoring(args.benchmark, Path(scratch), (100, 10_000))
        print("score, recipe model")
        time_scoring(args.recipe, Path(scratch), (100, 1000))
        print("decode of AN4 test on one thread, start-up aside")
        time_decoding(args.corpus, args.recipe, Path(scratch))


if __name__ == "__main__":
    main()
