"""Time whole commands and measure their memory, as a shell script meets them.

BENCHMARK is the folder that make_model.sh filled, and RECIPE the one that from_libsvm.sh did.
"""

import argparse
import re
import shlex
import statistics
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "common"))
from command_runner import median_seconds, run_svmhtk


def time_scoring(work: Path, scratch: Path, *, lengths: tuple[int, ...]) -> None:
    """Time ``score`` on one file, and on a list of each length."""
    files = shlex.split((work / "dev.scp").read_text())
    model = work / "model.svmhtk"
    print(f"  one short file: {median_seconds('score', model, files[0], '-l', scratch):.2f} s")
    for length in lengths:
        lines = (f'"u{number}={files[number % len(files)]}"\n' for number in range(length))
        (scratch / "list").write_text("".join(lines))
        run = run_svmhtk("score", model, "-S", scratch / "list", "-l", scratch / "scores")
        print(f"  {length} files: {run.seconds:.1f} s, {run.megabytes:.0f} MB")


def time_decoding(corpus: Path, recipe: Path, scratch: Path) -> None:
    """Time ``decode`` on score files and on HTK's Gaussians, as its own summary reports."""
    scores = recipe / "scores" / "test"
    common = ["--threads", 1, "-w", recipe / "loop.slf", "-i", scratch / "out.mlf"]
    for title, arguments in (
        ("score files", ["-H", scores / "hmmdefs", "-S", scores / "scores.scp"]),
        ("gmm16.mmf", ["-H", corpus / "htk" / "gmm16.mmf", "-S", recipe / "test.scp"]),
    ):
        speeds = []
        for _ in range(5):
            run = run_svmhtk("decode", *common, *arguments, corpus / "dict", corpus / "hmmlist")
            speech, spent = re.findall(r"([\d.]+) s of speech in ([\d.]+) s", run.messages)[0]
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
        time_scoring(args.benchmark, Path(scratch), lengths=(100, 10_000))
        print("score, recipe model")
        time_scoring(args.recipe, Path(scratch), lengths=(100, 1000))
        print("decode of AN4 test on one thread, start-up aside")
        time_decoding(args.corpus, args.recipe, Path(scratch))


if __name__ == "__main__":
    main()
