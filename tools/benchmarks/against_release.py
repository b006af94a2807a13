"""Time the same commands in two installations of svmhtk, and compare what they write.

OTHER is the other installation's ``svmhtk`` program, and ours is the one on PATH. BENCHMARK is the
folder that make_model.sh filled, and RUN the one that tools/an4/run.sh did. The two programs take
turns at going first, so that a busy spell on the machine slows both.
"""

import argparse
import hashlib
import os
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).parents[1] / "common"))
from command_runner import Run, run_svmhtk

OUT = Path("out")  # in a scratch folder, which is the working one


def commands(corpus: Path, benchmark: Path, run: Path) -> dict[str, list[object]]:
    """Return the arguments of each command, by its title."""
    one_vs_one = benchmark / "model.svmhtk"
    prototypes = run / "best/model.svmhtk"
    features = ["-S", benchmark / "dev.scp"]
    audio = ["-S", run / "dev.scp"]
    task = ["-w", run / "loop.slf", "-i", OUT / "words.mlf", run / "dict"]
    gaussians = ["-H", corpus / "htk/gmm16.mmf", "-p", -40]
    references = ["-I", run / "dev.mlf", "-w", run / "loop.slf", "--dict", run / "dict"]
    train = ["train", "--table", benchmark / "table", "--no-scaling", "-o", OUT / "model"]
    short_schedule = ["--epochs", 10, "--kmce-epochs", 2]
    return {
        "info": ["info", prototypes],
        "score, one-vs-one": ["score", one_vs_one, *features, "-l", OUT],
        "score, prototypes": ["score", prototypes, *audio, "-l", OUT],
        "decode, prototypes": ["decode", "--model", prototypes, *audio, *task],
        "decode, Gaussians": ["decode", *gaussians, *features, *task, corpus / "hmmlist"],
        "tune": ["tune", prototypes, *audio, *references, "-o", OUT / "model"],
        "train, one-vs-one": [*train, "--calibrate", "platt"],
        "train, prototypes": [*train, "--machine", "prototypes", *short_schedule],
    }


def run_afresh(program: str, arguments: list[object]) -> tuple[Run, bytes]:
    """Run a command with an empty output folder. Return the run and a digest of its outputs."""
    shutil.rmtree(OUT, ignore_errors=True)
    OUT.mkdir()
    run = run_svmhtk(*arguments, program=[program])
    digest = hashlib.sha256(run.output.encode())
    for path in sorted(OUT.iterdir()):
        digest.update(bytes(path) + path.read_bytes())
    return run, digest.digest()


def compare(title: str, arguments: list[object], *, other: str, turns: int) -> None:
    """Print one row of the table."""
    programs = {"ours": "svmhtk", "other": other}
    seconds: dict[str, list[float]] = {"ours": [], "other": []}
    digests = set()
    for turn in range(turns):
        for side in sorted(programs, reverse=turn % 2 == 1):
            run, digest = run_afresh(programs[side], arguments)
            seconds[side].append(run.seconds)
            digests.add(digest)
    low, median, high = np.percentile(np.divide(seconds["ours"], seconds["other"]), [25, 50, 75])
    cells = [
        title,
        f"{np.median(seconds['other']):.2f}",
        f"{np.median(seconds['ours']):.2f}",
        f"{median:.2f} ({low:.2f} to {high:.2f})",
        "the same" if len(digests) == 1 else "DIFFERENT",
    ]
    print("|", " | ".join(cells), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("other", "corpus", "benchmark", "run"):
        parser.add_argument(name, type=lambda text: Path(text).absolute(), metavar=name.upper())
    parser.add_argument("--turns", type=int, default=9)
    args = parser.parse_args()
    print("| Command | Other, s | Ours, s | Ratio (quartiles) | Outputs |\n" + "|---" * 5 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for title, arguments in commands(args.corpus, args.benchmark, args.run).items():
            compare(title, arguments, other=str(args.other), turns=args.turns)


if __name__ == "__main__":
    main()
