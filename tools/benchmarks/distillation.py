"""Distil a one-vs-one model with no data, and compare word accuracy and speed with its source.

RUN has train.scp, dev.scp, dev.mlf, loop.slf, dict and mfcc.conf, as the recipes leave them. Speed
is that of the whole score command on the training set's features, on one core, against
svm-predict -b 1. That is timed on a sample of the frames, without the loading of its model.
"""

import argparse
import re
import shlex
import sys
from pathlib import Path

import numpy as np
from bench import ONE, listed, seconds_a_row
from side_by_side import commands, medians

from svmhtk.acoustic.storage import load_model
from svmhtk.formats.parameters import read_parameters

sys.path.append(str(Path(__file__).parents[1] / "common"))
from command_runner import run_svmhtk, word_accuracy

LIBSVM_FRAMES = 1000


def compare_accuracy(source: Path, run: Path, work: Path, seeds: list[int]) -> None:
    task = ["-C", run / "mfcc.conf", "-S", run / "dev.scp", "-w", run / "loop.slf", run / "dict"]
    print(f"Source: {word_accuracy(run / 'dev.mlf', '--model', source, *task):.2f}% on dev")
    for seed in seeds:
        small = work / f"{seed}.svmhtk"
        made = run_svmhtk("compress", source, "--seed", seed, "--threads", 2, "-o", small)
        size, agreement = re.findall(r"(\d+) prototypes.*class in (\S+%)", made.messages, re.S)[0]
        accuracy = word_accuracy(run / "dev.mlf", "--model", small, *task)
        figures = f"{accuracy:.2f}% on dev, {agreement} in agreement"
        print(f"Seed {seed}: {size} prototypes in {made.seconds:.0f} s, {figures}", flush=True)


def compare_speed(source: Path, small: Path, run: Path, work: Path) -> None:
    recordings = shlex.split((run / "train.scp").read_text())
    features = [work / "features" / f"{Path(path).stem}.mfc" for path in recordings]
    pairs = [f'"{audio}" "{path}"' for audio, path in zip(recordings, features, strict=True)]
    run_svmhtk("features", "-C", run / "mfcc.conf", "-S", listed(work / "pairs", pairs))
    frames = np.vstack([read_parameters(str(path)).frames for path in features])
    run_svmhtk("convert", source, "--to", "libsvm", "-o", work / "libsvm.model")
    rows = load_model(str(source)).normalisation.apply(frames[:: len(frames) // LIBSVM_FRAMES])
    files = listed(work / "features.scp", [f'"{path}"' for path in features])
    score = ["svmhtk", "score", small, "-S", files, "-l", work / "out", *ONE]
    (ours,) = medians([commands(score, out=work / "out")], runs=5)
    theirs = seconds_a_row(work, rows, work / "libsvm.model", "-b", 1) * len(frames)
    times = f"svm-predict -b 1 {theirs:.0f} s, score {ours.wall:.2f} s"
    print(f"{len(frames)} frames: {times}, {theirs / ours.wall:.0f} times")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("model", "run", "work"):
        parser.add_argument(name, type=lambda text: Path(text).absolute(), metavar=name.upper())
    parser.add_argument("--seeds", type=int, nargs="*", default=[0, 1, 2], help="(0 1 2)")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    if args.seeds:
        compare_accuracy(args.model, args.run, args.work, args.seeds)
    compare_speed(args.model, min(args.work.glob("*.svmhtk")), args.run, args.work)


if __name__ == "__main__":
    main()
