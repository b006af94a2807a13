"""Compare the default penalty with the best one, for unlike models of one corpus.

CORPUS has train and dev lists and words. TASK has dict, loop.gram and mfcc.conf, and is CORPUS
unless it is given. The states are those of CORPUS/htk, or else of bootstrap's alignment.
svm-scale and svm-train must be on PATH. A second run reuses the models in WORK.
"""

import argparse
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import svmhtk

sys.path.append(str(Path(__file__).parents[1] / "common"))
from command_runner import run_svmhtk
from make_table import labelled_frames

RANDOM_FRAMES = 20_000
MULTIPLES = (0, 0.25, 0.4, 0.6, 0.8, 1.25, 1.6, 2, 3)  # of the default penalty
TRAININGS: dict[str, list[object]] = {
    "`train`": [],
    "`train --calibrate none`": ["--calibrate", "none"],
    "`train`, one-vs-rest": ["--machine", "one-vs-rest", "--frames-per-class", 300],
    "`train`, Crammer-Singer": ["--machine", "crammer-singer", "--frames-per-class", 100],
    "`train`, 400 prototypes": ["--machine", "prototypes", "--size", 400, "--epochs", 30],
}
LIBSVM_TRAININGS = {
    "Unbalanced: plain `svm-train`": [],
    "Unbalanced: `svm-train -b 1 -c 8 -g 0.25`": ["-b", "1", "-c", "8", "-g", "0.25"],
}


class Experiment:
    """One corpus's features, alignment and network, in ``work``."""

    def __init__(self, corpus: Path, task: Path, work: Path) -> None:
        self.corpus, self.task, self.work = corpus, task, work
        self.config = ["-C", task / "mfcc.conf"]
        work.mkdir(parents=True, exist_ok=True)
        for part in ("train", "dev"):
            self._extract_features(part)
        run_svmhtk("grammar", task / "loop.gram", work / "loop.slf")
        self.has_htk_system = (corpus / "htk").exists()
        self.states = (
            corpus / "htk/train_states.mlf" if self.has_htk_system else work / "states.mlf"
        )
        self.hmms = ["-H", corpus / "htk/gmm16.mmf"] if self.has_htk_system else []

    def models(self) -> Iterator[tuple[str, Path | str]]:
        """Yield each model with its title."""
        words = ["-I", self.corpus / "train.mlf", "--dict", self.task / "dict"]
        audio = ["-S", self.work / "train.audio", "--alignment", self.work / "states.mlf"]
        yield "`bootstrap`", self._made("bootstrap", "bootstrap", *self.config, *audio, *words)
        aligned = [*self.config, "-S", self.work / "train.scp", "-I", self.states]
        for number, (title, options) in enumerate(TRAININGS.items()):
            yield title, self._made(f"train{number}", "train", *aligned, *self.hmms, *options)
        source = [self.work / "train1.svmhtk", "--size", 400, "--epochs", 30]
        yield "`compress` to 400", self._made("compressed", "compress", *source, *aligned)
        yield from self._unbalanced_models()

    def accuracy(self, model: Path | str, *options: object) -> float:
        """Return the word accuracy on dev."""
        mlf, task = self.work / "out.mlf", ["-w", self.work / "loop.slf", self.task / "dict"]
        files = ["-S", self.work / "dev.scp", "-l", "*", "-i", mlf]
        run_svmhtk("decode", "--model", model, *files, *options, *task, may_fail=True)
        references = ["--strict", "-e", "???", "SIL", "-I", self.corpus / "dev.mlf", "/dev/null"]
        return float(re.findall(r"Acc=(\S+)", run_svmhtk("results", *references, mlf).output)[0])

    def _unbalanced_models(self) -> Iterator[tuple[str, Path]]:
        paths = (self.work / "train.scp").read_text().replace('"', "").splitlines()
        frames, states = labelled_frames(paths, str(self.states))
        names = np.unique(states)
        chosen = np.random.default_rng(0).choice(len(frames), RANDOM_FRAMES, replace=False)
        frames, states = frames[chosen], states[chosen]
        classes, rows, ranges = (self.work / name for name in ("classes", "rows", "range"))
        classes.write_text("".join(f"{name}\n" for name in names))
        layout = " ".join(["%d", *(f"{n}:%.6g" for n in range(1, frames.shape[1] + 1))])
        np.savetxt(rows, np.column_stack([1 + np.searchsorted(names, states), frames]), layout)
        scaled = self.work / "scaled"
        scaled.write_bytes(subprocess.check_output(["svm-scale", "-s", ranges, rows]))

        described = ["--classes", classes, *self.config, *self.hmms]
        table = ["--table", rows, *described]
        yield "Unbalanced: `train --table`", self._made("table", "train", *table)
        for number, (title, options) in enumerate(LIBSVM_TRAININGS.items()):
            if not (svm := self.work / f"libsvm{number}.model").exists():
                subprocess.run(["svm-train", "-q", *options, scaled, svm], check=True)
            yield (
                title,
                self._made(f"libsvm{number}", "convert", svm, "--range", ranges, *described),
            )
        if not (imported := self.work / "sklearn.svmhtk").exists():
            fitted = make_pipeline(StandardScaler(), SVC()).fit(frames, states)
            mmfs = [str(path) for path in self.hmms[1:]]
            svmhtk.import_sklearn(fitted, imported, config=self.task / "mfcc.conf", mmfs=mmfs)
        yield "Unbalanced: scikit-learn's `SVC()`", imported

    def _made(self, name: str, *command: object) -> Path:
        if not (path := self.work / f"{name}.svmhtk").exists():
            run_svmhtk(*command, "-o", path)
        return path

    def _extract_features(self, part: str) -> None:
        audio = [self.corpus / name for name in (self.corpus / f"{part}.scp").read_text().split()]
        features = [self.work / "features" / f"{path.stem}.mfc" for path in audio]
        pairs = self.work / "pairs"
        pairs.write_text("".join(f'"{a}" "{b}"\n' for a, b in zip(audio, features, strict=True)))
        run_svmhtk("features", *self.config, "-S", pairs)
        for extension, paths in (("audio", audio), ("scp", features)):
            (self.work / f"{part}.{extension}").write_text("".join(f'"{p}"\n' for p in paths))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("corpus", "work", "--task"):
        parser.add_argument(name, type=lambda text: Path(text).absolute())
    args = parser.parse_args()
    experiment = Experiment(args.corpus, args.task or args.corpus, args.work)
    print("| Model | Default `-p` | Accuracy | Best `-p` | Its accuracy | `-p 0` | No priors |")
    print("|---|---|---|---|---|---|---|")
    for title, model in experiment.models():
        summary = run_svmhtk("info", model).output
        default = float(re.findall(r"Decoding a loop: +-p (\S+)", summary)[0])
        tried = {default: experiment.accuracy(model)}
        for penalty in (float(f"{default * multiple:.2g}") + 0 for multiple in MULTIPLES):
            tried[penalty] = experiment.accuracy(model, "-p", penalty)
        best = max(tried, key=tried.__getitem__)
        is_corrected = "--prior-weight 0.5" in summary
        plain = f"{experiment.accuracy(model, '--prior-weight', 0):.1f}" if is_corrected else ""
        cells = (
            f"{default:g} | {tried[default]:.1f} | {best:g} | {tried[best]:.1f} | {tried[0]:.1f}"
        )
        print(f"| {title} | {cells} | {plain} |", flush=True)


if __name__ == "__main__":
    main()
