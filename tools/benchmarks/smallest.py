"""AN4's word accuracy against the number of vectors, and each model's speed beside LIBSVM's."""

import re
import sys
from pathlib import Path

from bench import ONE, Bench, seconds_a_row, training_frames
from side_by_side import medians

sys.path.append(str(Path(__file__).parents[1] / "common"))
from command_runner import run_svmhtk

from svmhtk.acoustic.model import ExpansionModel
from svmhtk.acoustic.storage import load_model

SIZES = (250, 68, 34)
LIBSVM_FRAMES = 500


def accuracies(bench: Bench, model: Path) -> list[str]:
    """Return a tuned model's word accuracy on dev and on test."""
    run, words, found = bench.run, bench.work / "words.mlf", []
    for part in ("dev", "test"):
        task = ["-S", run / f"{part}.scp", "-w", run / "loop.slf", "-i", words, run / "dict"]
        run_svmhtk("decode", "--model", model, *task)
        report = run_svmhtk("results", "--strict", "-I", run / f"{part}.mlf", "/dev/null", words)
        found += re.findall(r"Acc=(\S+)", report.output)
    return found


def trained_and_tuned(bench: Bench, name: str, *training: object) -> Path:
    """Make a model, unless WORK has it already."""
    run, untuned, model = bench.run, bench.work / "untuned", bench.work / f"{name}.svmhtk"
    if not model.exists():
        run_svmhtk(*training, "-C", run / "mfcc.conf", "-S", run / "train.scp", "-o", untuned)
        dev = ["-S", run / "dev.scp", "-I", run / "dev.mlf", "--dict", run / "dict"]
        run_svmhtk("tune", untuned, *dev, "-w", run / "loop.slf", "-o", model)
    return model


def expansion_model(path: Path) -> ExpansionModel:
    """Load a model whose vectors can be counted."""
    return load_model(str(path)).require_expansion(str(path), "this table")


def smallest(bench: Bench) -> None:
    """Print the table. LIBSVM is timed on the one-vs-one model."""
    htk, run = bench.an4 / "htk", bench.run
    aligned = ["-I", htk / "train_states.mlf", "-H", htk / "gmm16.mmf", "--calibrate", "none"]
    models = [trained_and_tuned(bench, "one-vs-one", "train", *aligned), bench.model]
    for size in SIZES:
        words = ["-I", run / "train.mlf", "--dict", run / "dict"]
        models.append(trained_and_tuned(bench, str(size), "bootstrap", *words, "--size", size))

    source, frames = expansion_model(models[0]), training_frames(bench)
    run_svmhtk("convert", models[0], "--to", "libsvm", "-o", bench.work / "libsvm.model")
    rows = source.normalisation.apply(frames[:: len(frames) // LIBSVM_FRAMES])
    libsvm = seconds_a_row(bench.work, rows, bench.work / "libsvm.model") * len(frames)
    print(
        "\n| Vectors | Times fewer | Dev | Test | MB | Times `svm-predict` |\n" + "|---" * 6 + "|"
    )
    for model in models:
        vectors = len(expansion_model(model).machine.expansion.vectors)
        score = ["svmhtk", "score", model, "-S", bench.benchmark / "train.scp", "-l", bench.out]
        (cost,) = medians([bench.job([*score, *ONE])], 1)
        cells = [str(vectors), f"{len(source.machine.expansion.vectors) / vectors:.0f}"]
        cells += [*accuracies(bench, model), f"{model.stat().st_size / 1e6:.2f}"]
        print("|", " | ".join([*cells, f"{libsvm / cost.wall:.0f}"]), "|", flush=True)
