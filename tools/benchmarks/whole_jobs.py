"""Time whole commands beside their peers, and print every ratio.

BENCHMARK is the folder that make_model.sh filled, and RUN the one that tools/an4/run.sh did.
HCopy, HVite and svm-predict must be on PATH. Set SVMHTK_SIMD=avx2 to see what most laptops get.
"""

import argparse
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import soundfile
from bench import ONE, Bench, seconds_a_row, training_frames
from hot_loops import print_shares
from side_by_side import Cost, medians, print_ratio
from smallest import smallest

from svmhtk.acoustic.machines.expansion_scorer import ExpansionScorer
from svmhtk.acoustic.storage import load_model
from svmhtk.formats.mlf import read_mlf
from svmhtk.runtime import instruction_sets

COST, GAMMA = 2, 0.025641
LIBSVM_FRAMES = 3000


def features(bench: Bench) -> None:
    config = ["-C", bench.an4 / "mfcc.conf"]
    lists = {
        "AN4 from WAV (2.7 s a file)": bench.an4_wavs,
        "libri5 from WAV (7.7 s a file)": bench.as_wav(bench.libri5, "dev", copies=8),
    }
    for title, wavs in lists.items():
        arguments = [*config, "-S", bench.pairs(wavs)]
        ours = ["svmhtk", "features", *arguments]
        jobs = [bench.job(["HCopy", *arguments]), bench.job([*ours, *ONE]), bench.job(ours)]
        theirs, alone, by_default = medians(jobs, bench.runs)
        print_ratio(f"`features`, {title}", "HCopy", theirs.wall, alone.wall)
        print_ratio("The same by default, on every core", "HCopy", theirs.wall, by_default.wall)
    arguments = [*config, "-S", bench.pairs(bench.as_wav(bench.libri5, "dev"))]
    jobs = [bench.job(["HCopy", *arguments]), bench.job(["svmhtk", "features", *arguments, *ONE])]
    theirs, cost = medians(jobs, bench.runs)
    print_ratio("`features`, libri5 dev, processor time", "HCopy", theirs.processor, cost.processor)


def score(bench: Bench) -> None:
    model, frames = bench.benchmark / "model.svmhtk", training_frames(bench)
    rows = load_model(str(model)).normalisation.apply(frames[:: len(frames) // LIBSVM_FRAMES])
    a_row = seconds_a_row(bench.work, rows, bench.benchmark / "libsvm.model", "-b", 1)
    scorer = ExpansionScorer(load_model(str(model)).require_expansion(str(model), "timing"))

    def kernel_alone() -> Cost:
        started = time.perf_counter()
        scorer.score(frames)
        return Cost(time.perf_counter() - started, processor=0)

    ours = ["svmhtk", "score", model, "-S", bench.benchmark / "train.scp", "-l", bench.out]
    alone, in_memory = medians([bench.job([*ours, *ONE]), kernel_alone], bench.runs)
    title = "`score`, the benchmark model"
    print_ratio(title, "`svm-predict -b 1`", a_row * len(frames), alone.wall)
    print_ratio(title, "Its kernel, on all the frames in one array", in_memory.wall, alone.wall)
    bench.with_a_second_thread("The same", ours, alone)


def table(bench: Bench) -> None:
    from libsvm import svmutil
    from threadpoolctl import threadpool_limits

    problem = svmutil.svm_problem(*svmutil.svm_read_problem(str(bench.benchmark / "table")))

    def solve() -> Cost:
        started = time.perf_counter()
        with threadpool_limits({"openmp": 2}):
            svmutil.svm_train(problem, f"-q -c {COST} -g {GAMMA}")
        return Cost(time.perf_counter() - started, processor=0)

    ours: list[object] = ["svmhtk", "train", "--table", bench.benchmark / "table", "--no-scaling"]
    ours += ["--cost", COST, "--gamma", GAMMA, "--calibrate", "none"]
    ours += ["--threads", 2, "-o", bench.out / "model"]
    theirs, cost = medians([solve, bench.job(ours)], bench.runs)
    print_ratio("`train --table`, two cores", "LIBSVM's solver alone", theirs.wall, cost.wall)


def decode(bench: Bench) -> None:
    run, wavs = bench.run, bench.an4_wavs
    task = ["-w", run / "loop.slf", "-i", bench.out / "words.mlf", run / "dict"]
    audio = ["decode", "--model", bench.model, "-S", bench.listed("wavs", wavs), *task]
    coded = bench.listed("coded", [f'"{bench.out / wav.stem}.mfc"' for wav in wavs])
    hcopy = ["HCopy", "-C", run / "mfcc.conf", "-S", bench.pairs(wavs)]
    hvite = ["HVite", "-H", bench.an4 / "htk/gmm16.mmf", "-p", -40, "-S", coded, *task]
    jobs = [bench.job(["svmhtk", *audio, *ONE]), bench.job(hcopy, [*hvite, bench.an4 / "hmmlist"])]
    ours, htk = medians(jobs, 1)
    print_ratio("`decode`, AN4 from WAV", "HCopy and HVite, with `gmm16.mmf`", htk.wall, ours.wall)
    bench.with_a_second_thread("The same", ["svmhtk", *audio], ours)


def align(bench: Bench) -> None:
    said = {
        Path(entry.name).stem: entry.words() for entry in read_mlf(str(bench.libri5 / "dev.mlf"))
    }
    corpus, seconds = bench.work / "corpus", 0.0
    for wav in bench.as_wav(bench.libri5, "dev", copies=4):
        name, _, copy = wav.stem.partition(".")
        link = corpus / f"{name.split('-')[0]}-{copy}" / f"{name}.wav"
        if not link.exists():
            link.parent.mkdir(parents=True, exist_ok=True)
            link.hardlink_to(wav)
            link.with_suffix(".txt").write_text(" ".join(said[name]))
        seconds += soundfile.info(wav).duration
    ours: list[object] = ["svmhtk", "align", corpus, bench.out]
    (alone,) = medians([bench.job([*ours, *ONE])], 1)
    print_ratio("`align`, a folder for each speaker", "Real time", seconds, alone.wall)
    bench.with_a_second_thread("The same", ours, alone)


def kernel(bench: Bench) -> None:
    print(flush=True)
    script = Path(__file__).with_name("scoring.py")
    subprocess.run([sys.executable, script, bench.benchmark, "--runs", "7"], check=True)


def loops(bench: Bench) -> None:
    print_shares(bench.benchmark / "model.svmhtk", bench.model)


ROWS = (features, score, table, decode, align)  # of the first table
PARTS: dict[str, Callable[[Bench], None]] = {
    part.__name__: part for part in (*ROWS, kernel, loops, smallest)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("an4", "libri5", "benchmark", "run", "work"):
        parser.add_argument(name, type=lambda text: Path(text).absolute(), metavar=name.upper())
    parser.add_argument("--part", action="append", choices=list(PARTS), help="(all)")
    parser.add_argument("--runs", type=int, default=3, help="of the shorter jobs (3)")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    print(f"Kernels: {instruction_sets.chosen()}\n")
    print("| Job | Peer | Its seconds | Ours | Ratio |\n" + "|---" * 5 + "|", flush=True)
    bench = Bench(args)
    for name in args.part or PARTS:
        PARTS[name](bench)


if __name__ == "__main__":
    main()
