"""Compress AN4's one-vs-one model to several sizes, and plot word accuracy against size and speed.

docs/results.md describes CORPUS. Each model is tuned on dev as ``svmhtk tune`` would, and is then
tried on test. The table is printed, and kept in WORK with the models and the plot.
"""

import argparse
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from matplotlib.figure import Figure
from sklearn.cluster import MiniBatchKMeans
from threadpoolctl import threadpool_limits

from svmhtk.acoustic.machines.expansion import Kernel
from svmhtk.acoustic.machines.expansion_scorer import ExpansionScorer
from svmhtk.acoustic.model import ExpansionModel
from svmhtk.acoustic.model_input import ModelInput
from svmhtk.acoustic.storage import save_model
from svmhtk.corpus.label_finder import LabelFinder, LabelIndex
from svmhtk.corpus.labelled_frames import LabelledFrames
from svmhtk.corpus.state_labels import read_aligned
from svmhtk.corpus.utterances import TranscribedUtterance, read_references
from svmhtk.decoding.grammar_compiler import compile_grammar
from svmhtk.formats.config import read_config
from svmhtk.formats.dictionary import read_dictionary
from svmhtk.formats.grammar import read_grammar
from svmhtk.formats.mlf import read_mlf
from svmhtk.formats.script import Entry, parse_entry, read_script
from svmhtk.hmm.word_weights import ChosenWeights
from svmhtk.recognition.recogniser import Recogniser
from svmhtk.recognition.score_sources import ModelSource
from svmhtk.runtime.processors import available_threads
from svmhtk.runtime.resources import Resources
from svmhtk.training.compression import Compression, compress
from svmhtk.training.descent.prototypes.fitting import Start, fit_prototypes
from svmhtk.training.options import (
    SPEECH_FRAMES_PER_CLASS,
    UNBIASED_SHARPNESS,
    PrototypeOptions,
    TrainingOptions,
)
from svmhtk.training.sampling import spread_evenly
from svmhtk.training.trainer import train_model
from svmhtk.training.tuning.development_set import DevelopmentSet
from svmhtk.training.tuning.trials import References
from svmhtk.training.tuning.tuner import Tuner, tunable

RESOURCES = Resources(threads=available_threads())
KMCE_EPOCHS = 8
TIMED_FRAMES = 3072
TURNS = 15

# The methods, by their titles in the table.
SOURCE = "One-vs-one"
ENTROPY = "Cross-entropy"
WITH_KMCE = "Cross-entropy, then KMCE"
CENTRES = "K-means and a softmax layer"
PRUNED = "Pruning alone"
FROM_CENTRES = "Cross-entropy from k-means"
FROM_LARGEST = "Cross-entropy from largest weights"
PLOTTED = [ENTROPY, WITH_KMCE, CENTRES, PRUNED]


@dataclass(frozen=True, kw_only=True)
class Result:
    """One tuned model, which is one row of the table."""

    method: str
    seed: int
    model: ExpansionModel
    seconds: float  # that it took to make
    megabytes: float
    accuracies: tuple[float, float]  # dev and test

    @property
    def size(self) -> int:
        """The number of vectors."""
        return len(self.model.machine.expansion.vectors)


class Experiment:
    """The data of every ``step``th utterance, and the one-vs-one model that is compressed."""

    def __init__(self, corpus: Path, work: Path, *, step: int, epochs: int | None) -> None:
        def entries(name: str) -> list[Entry]:
            listed = list(read_script(str(corpus / f"{name}.scp")))[::step]
            return [parse_entry(str(corpus / path), place) for path, place in listed]

        def labels(name: str, extension: str) -> LabelFinder:
            index = LabelIndex(read_mlf(str(corpus / name)))
            return LabelFinder(index, extensions=(extension, "lab"))

        config = read_config([str(corpus / "mfcc.conf")])
        self.work = work
        self.dictionary = read_dictionary(str(corpus / "dict"))
        self.network = compile_grammar(read_grammar(str(corpus / "loop.gram")))
        self.options = TrainingOptions(
            frames_per_class=SPEECH_FRAMES_PER_CLASS, prototypes=PrototypeOptions(epochs=epochs)
        )
        self.data = read_aligned(
            entries("train"),
            labels("htk/train_states.mlf", "rec"),
            config,
            mmf_paths=[str(corpus / "htk/gmm16.mmf")],
            resources=RESOURCES,
        )
        started = time.perf_counter()
        source = train_model(self.data, self.options, RESOURCES)
        seconds = time.perf_counter() - started

        def references(name: str) -> list[TranscribedUtterance]:
            return read_references(
                entries(name),
                labels(f"{name}.mlf", "lab"),
                self.dictionary,
                read_features=ModelInput(source, config).read,
                resources=RESOURCES,
            )

        self.dev = references("dev")
        self.test = references("test")
        self.source = self.assess(source, method=SOURCE, seed=0, seconds=seconds)

    def assess(self, model: ExpansionModel, *, method: str, seed: int, seconds: float) -> Result:
        """Tune a model on dev, try it on test, and save it."""
        recogniser = Recogniser(ModelSource(ExpansionScorer(model)), self.dictionary, self.network)
        free = tunable(model, recogniser)
        dev = DevelopmentSet(model, recogniser, References(self.dev), RESOURCES, free=free)
        with closing(dev):
            best = Tuner(dev, free=free).search()
        test = DevelopmentSet(model, recogniser, References(self.test), RESOURCES)
        scoring = best.scoring or model.scoring
        on_test = test.trial(scoring, best.penalty, grammar_scale=1).tally

        tuned = replace(model, scoring=scoring).with_weights("loop", ChosenWeights(best.penalty))
        size = len(model.machine.expansion.vectors)
        path = self.work / f"{method} {size} {seed}.svmhtk"
        save_model(tuned, str(path))
        print(f"{method}, {size} vectors, seed {seed}: dev {best}", file=sys.stderr)
        return Result(
            method=method,
            seed=seed,
            model=tuned,
            seconds=seconds,
            megabytes=path.stat().st_size / 1e6,
            accuracies=(best.tally.accuracy, on_test.accuracy),
        )

    def results(self, methods: list[str], *, size: int, seed: int) -> Iterator[Result]:
        """Make and assess a model by each method.

        The methods share a checkpoint, so KMCE goes on from the model of cross-entropy.
        """
        with TemporaryDirectory() as folder:
            resources = replace(RESOURCES, work_path=folder)
            for method in methods:
                started = time.perf_counter()
                model = self.make(method, resources, size=size, seed=seed)
                seconds = time.perf_counter() - started
                yield self.assess(model, method=method, seed=seed, seconds=seconds)

    def make(self, method: str, resources: Resources, *, size: int, seed: int) -> ExpansionModel:
        """Compress the source by one method."""
        prototypes = replace(
            self.options.prototypes,
            kmce_epochs=KMCE_EPOCHS if method == WITH_KMCE else 0,
            fixed=method == CENTRES,
        )
        options = replace(self.options, seed=seed, prototypes=prototypes)
        source = self.source.model
        if method in (CENTRES, FROM_CENTRES):
            return from_centres(source, self.data, options, size=size)
        wanted = Compression(size=size)
        if method == PRUNED:
            wanted = replace(wanted, refit="none")
        if method == FROM_LARGEST:
            wanted = replace(wanted, start="largest")
        return compress(source, wanted, options, resources, name="the source", data=self.data)


def from_centres(
    source: ExpansionModel, data: LabelledFrames, options: TrainingOptions, *, size: int
) -> ExpansionModel:
    """Train prototypes that start at the centres that k-means finds."""
    rng = np.random.default_rng(options.seed)
    rows = spread_evenly(data.columns, options.frames_per_class, rng)
    frames = source.normalisation.apply(data.frames[rows])
    clusters = MiniBatchKMeans(size, batch_size=4096, n_init=1, random_state=options.seed)
    machine, scoring = fit_prototypes(
        data,
        valid=None,
        scaling=source.normalisation,
        kernel=Kernel("rbf", gamma=UNBIASED_SHARPNESS / frames.shape[1]),
        options=options,
        resources=RESOURCES,
        start=Start(clusters.fit(frames).cluster_centers_),
    )
    return replace(source, machine=machine, scoring=scoring)


def scoring_times(models: list[ExpansionModel], frames: np.ndarray) -> np.ndarray:
    """Return (turns, models): microseconds a frame, from features to scores on one thread."""
    scorers = [ExpansionScorer(model, model.scoring, guarded=False) for model in models]
    seconds = np.empty((TURNS, len(models)))
    with threadpool_limits(1):
        for turn, number in np.ndindex(seconds.shape):
            started = time.perf_counter()
            scorers[number].score(frames)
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
    parser.add_argument("corpus", type=Path, metavar="CORPUS")
    parser.add_argument("work", type=Path, metavar="WORK")
    sizes_help = "the first gets more seeds, and the other starts (1300 150 450)"
    parser.add_argument("--sizes", type=int, nargs="+", default=[1300, 150, 450], help=sizes_help)
    parser.add_argument("--seeds", type=int, default=3, metavar="N", help="(3)")
    parser.add_argument(
        "--every", type=int, default=1, metavar="N", help="Nth utterance, for a quick trial"
    )
    parser.add_argument("--epochs", type=int, metavar="N", help="a few, for a quick trial")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    experiment = Experiment(args.corpus, args.work, step=args.every, epochs=args.epochs)
    results = [experiment.source]
    first, *others = args.sizes
    for seed in range(args.seeds):
        results += experiment.results([ENTROPY, WITH_KMCE], size=first, seed=seed)
    results += experiment.results([FROM_CENTRES, FROM_LARGEST, CENTRES, PRUNED], size=first, seed=0)
    for size in others:
        results += experiment.results(PLOTTED, size=size, seed=0)
    times = scoring_times([r.model for r in results], experiment.data.frames[:TIMED_FRAMES])
    speeds = np.median(times[:, :1] / times, axis=0)
    text = f"The source takes {np.median(times[:, 0]):.1f} microseconds a frame.\n\n"
    text += format_table(results, speeds)
    (args.work / "table.md").write_text(text)
    print(text, end="")
    plot(results, speeds, args.work / "an4.png")


if __name__ == "__main__":
    main()
