"""Compress AN4's one-vs-one model to several sizes, and plot word accuracy against size and speed.

docs/results.md describes CORPUS. Each model is tuned on dev as ``svmhtk tune`` would, and is then
tried on test. The table is printed, and kept in WORK with the models and the plot.
"""

import argparse
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

import numpy as np
from matplotlib.figure import Figure
from sklearn.cluster import MiniBatchKMeans
from threadpoolctl import threadpool_limits

from svmhtk.acoustic.machines.expansion import Kernel
from svmhtk.acoustic.model import AcousticModel
from svmhtk.acoustic.scorer import ModelInput, Scorer
from svmhtk.corpus.label_finder import LabelFinder, LabelIndex
from svmhtk.corpus.state_labels import read_aligned
from svmhtk.corpus.transcripts import read_references
from svmhtk.decoding.grammar_compiler import compile_grammar
from svmhtk.decoding.search_network import build_network
from svmhtk.formats.config import read_config
from svmhtk.formats.dictionary import read_dictionary
from svmhtk.formats.grammar import read_grammar
from svmhtk.formats.mlf import read_mlf
from svmhtk.formats.script import Entry, parse_entry, read_script
from svmhtk.runtime import parallel
from svmhtk.training.compression import Compression, compress
from svmhtk.training.options import (
    SPEECH_FRAMES_PER_CLASS,
    UNBIASED_SHARPNESS,
    PrototypeOptions,
    TrainingOptions,
)
from svmhtk.training.prototypes.fitting import train_prototypes
from svmhtk.training.sampling import LabelledFrames, spread_evenly
from svmhtk.training.trainer import train_model
from svmhtk.training.tuning.development_set import DevelopmentSet
from svmhtk.training.tuning.tuner import Tuner, tunable

THREADS = parallel.thread_count(None)
KMCE_EPOCHS, TIMED_FRAMES, TURNS = 8, 3072, 15
SOURCE, ENTROPY, WITH_KMCE = "One-vs-one", "Cross-entropy", "Cross-entropy, then KMCE"
CENTRES, PRUNED = "K-means and a softmax layer", "Pruning alone"
FROM_CENTRES, FROM_LARGEST = "Cross-entropy from k-means", "Cross-entropy from largest weights"
PLOTTED = [ENTROPY, WITH_KMCE, CENTRES, PRUNED]


@dataclass(frozen=True)
class Result:
    method: str
    seed: int
    model: AcousticModel
    seconds: float
    megabytes: float
    accuracies: tuple[float, float]  # dev and test

    @property
    def size(self) -> int:
        return len(self.model.machine.expansion.vectors)


class Experiment:
    def __init__(self, corpus: Path, work: Path, step: int, epochs: int | None) -> None:
        def entries(name: str) -> list[Entry]:
            listed = [*read_script(str(corpus / f"{name}.scp"))][::step]
            return [parse_entry(str(corpus / path), place) for path, place in listed]

        def labels(name: str, extension: str) -> LabelFinder:
            return LabelFinder(LabelIndex(read_mlf(str(corpus / name))), None, (extension, "lab"))

        config, self.work = read_config([str(corpus / "mfcc.conf")]), work
        self.options = TrainingOptions(
            frames_per_class=SPEECH_FRAMES_PER_CLASS,
            prototypes=PrototypeOptions(epochs=epochs),
            threads=THREADS,
        )
        self.data = read_aligned(
            *(entries("train"), labels("htk/train_states.mlf", "rec"), config),
            mmf_paths=[str(corpus / "htk/gmm16.mmf")],
            threads=THREADS,
        )
        started = time.perf_counter()
        source = train_model(self.data, self.options)
        seconds, reader = time.perf_counter() - started, ModelInput(source, config)
        dictionary = read_dictionary(str(corpus / "dict"))
        lattice = compile_grammar(read_grammar(str(corpus / "loop.gram")))
        self.network = build_network(lattice, dictionary, source.topology)
        self.dev, self.test = (
            read_references(
                entries(name), labels(f"{name}.mlf", "lab"), dictionary, reader, THREADS
            )
            for name in ("dev", "test")
        )
        self.source = self.assess(SOURCE, 0, source, seconds)

    def assess(self, method: str, seed: int, model: AcousticModel, seconds: float) -> Result:
        with TemporaryFile() as spool:
            dev = DevelopmentSet(model, self.dev, self.network, THREADS, spool=spool)
            best = Tuner(dev, tunable(model, has_grammar_scores=False)).search()
        test = DevelopmentSet(model, self.test, self.network, THREADS)
        accuracies = best.accuracy, test.tally(best.scoring, best.penalty, 1).accuracy
        model, size = best.applied_to(model), len(model.machine.expansion.vectors)
        model.save(str(path := self.work / f"{method} {size} {seed}.svmhtk"))
        print(f"{method}, {size} vectors, seed {seed}: dev {best}", file=sys.stderr)
        return Result(method, seed, model, seconds, path.stat().st_size / 1e6, accuracies)

    def results(self, size: int, seed: int, methods: list[str]) -> Iterator[Result]:
        """They share a checkpoint, so KMCE goes on from the model of cross-entropy."""
        with TemporaryDirectory() as folder:
            checkpoint = f"{folder}/checkpoint"
            for method in methods:
                started = time.perf_counter()
                model = self.make(method, size, seed, checkpoint)
                yield self.assess(method, seed, model, time.perf_counter() - started)

    def make(self, method: str, size: int, seed: int, checkpoint: str) -> AcousticModel:
        source, wanted = self.source.model, Compression(size)
        prototypes = replace(
            self.options.prototypes, kmce_epochs=KMCE_EPOCHS * (method == WITH_KMCE)
        )
        options = replace(self.options, seed=seed, prototypes=prototypes)
        if method in (CENTRES, FROM_CENTRES):
            prototypes = replace(prototypes, fixed=method == CENTRES)
            return from_centres(source, self.data, size, replace(options, prototypes=prototypes))
        if method == PRUNED:
            wanted = replace(wanted, refit="none")
        if method == FROM_LARGEST:
            wanted = replace(wanted, start="largest")
        return compress(source, "the source", wanted, options, self.data, None, checkpoint)


def from_centres(
    source: AcousticModel, data: LabelledFrames, size: int, options: TrainingOptions
) -> AcousticModel:
    scaling, rng = source.normalisation, np.random.default_rng(options.seed)
    frames = scaling.apply(data.frames[spread_evenly(data.columns, options.frames_per_class, rng)])
    clusters = MiniBatchKMeans(size, batch_size=4096, n_init=1, random_state=options.seed)
    kernel = Kernel("rbf", UNBIASED_SHARPNESS / frames.shape[1])
    start = clusters.fit(frames).cluster_centers_, None
    machine, scoring = train_prototypes(data, None, scaling, kernel, options, start=start)
    return replace(source, machine=machine, scoring=scoring)


def scoring_times(models: list[AcousticModel], frames: np.ndarray) -> np.ndarray:
    """Return (turns, models): microseconds a frame, from features to scores on one thread."""
    scorers = [Scorer(model, model.scoring) for model in models]
    seconds = np.empty((TURNS, len(models)))
    with threadpool_limits(1):
        for turn, number in np.ndindex(seconds.shape):
            started = time.perf_counter()
            scorers[number].score(frames, guarded=False)
            seconds[turn, number] = time.perf_counter() - started
    return 1e6 * seconds / len(frames)


def format_table(results: list[Result], speeds: np.ndarray) -> str:
    lines = ["| Method | Vectors | Seed | Dev | Test | MB | Speed | Seconds |", "|---" * 8 + "|"]
    for result, speed in zip(results, speeds, strict=True):
        dev, test = result.accuracies
        lines.append(
            f"| {result.method} | {result.size} | {result.seed} | {dev:.2f} | {test:.2f} "
            f"| {result.megabytes:.2f} | {speed:.0f} | {result.seconds:.0f} |"
        )
    return "\n".join(lines) + "\n"


def plot(results: list[Result], speeds: np.ndarray, path: Path) -> None:
    figure = Figure((10, 7), layout="constrained")
    grid = figure.subplots(2, 2, sharex="col", sharey="row")
    sizes = np.array([result.size for result in results])
    across = [("Vectors", sizes), ("Scoring speed, times the source's", speeds)]
    for row, column in np.ndindex(2, 2):
        axes, (label, values) = grid[row, column], across[column]
        for method in [SOURCE, *PLOTTED]:
            points = sorted(
                (value, result.accuracies[row])
                for value, result in zip(values, results, strict=True)
                if (result.method, result.seed) == (method, 0)
            )
            axes.plot(*zip(*points, strict=True), "o-", markersize=4, label=method)
        axes.axhline(results[0].accuracies[row], linestyle=":")
        axes.set(xscale="log", xlabel=label, ylabel=f"{('Dev', 'Test')[row]} word accuracy (%)")
        axes.label_outer()
        axes.grid(alpha=0.3)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("corpus", type=Path, metavar="CORPUS")
    add("work", type=Path, metavar="WORK")
    sizes_help = "the first gets more seeds, and the other starts (1300 150 450)"
    add("--sizes", type=int, nargs="+", default=[1300, 150, 450], help=sizes_help)
    add("--seeds", type=int, default=3, metavar="N", help="(3)")
    add("--every", type=int, default=1, metavar="N", help="Nth utterance, for a quick trial")
    add("--epochs", type=int, metavar="N", help="a few, for a quick trial")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    experiment = Experiment(args.corpus, args.work, args.every, args.epochs)
    results, (first, *others) = [experiment.source], args.sizes
    for seed in range(args.seeds):
        results += experiment.results(first, seed, [ENTROPY, WITH_KMCE])
    results += experiment.results(first, 0, [FROM_CENTRES, FROM_LARGEST, CENTRES, PRUNED])
    for size in others:
        results += experiment.results(size, 0, PLOTTED)
    times = scoring_times([r.model for r in results], experiment.data.frames[:TIMED_FRAMES])
    speeds = np.median(times[:, :1] / times, axis=0)
    text = f"The source takes {np.median(times[:, 0]):.1f} microseconds a frame.\n\n"
    (args.work / "table.md").write_text(text := text + format_table(results, speeds))
    print(text, end="")
    plot(results, speeds, args.work / "an4.png")


if __name__ == "__main__":
    main()
