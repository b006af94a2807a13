"""What the libri5 experiments share: the corpus's files, its dev features, and a way to decode."""

import argparse
import re
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "common"))
from command_runner import Run, run_svmhtk

__all__ = ["GRAMMAR_SCALE", "PENALTY", "Libri5System", "Run", "run_svmhtk"]

# `svmhtk tune` chose these on dev. docs/results/large-vocabularies.md has the command.
GRAMMAR_SCALE = 12
PENALTY = -23


class Libri5System:
    """The triphones of CORPUS, with dev's features in WORK."""

    def __init__(self, corpus: Path, work: Path) -> None:
        self.corpus, self.work = corpus, work
        self.mmf, self.tied_list = corpus / "htk/triphones.mmf", corpus / "htk/tiedlist"
        self.trigram, self.dictionary = corpus / "trigram.arpa.gz", corpus / "dict"
        self.dev, self.fifth = work / "dev.scp", work / "fifth.scp"
        self.recordings = [corpus / name for name in (corpus / "dev.scp").read_text().split()]
        self.features = [work / "features" / f"{path.stem}.mfc" for path in self.recordings]
        if not self.fifth.exists():
            self._make_features()

    @classmethod
    def from_arguments(cls, description: str | None) -> "Libri5System":
        """Take CORPUS and WORK from the command line."""
        parser = argparse.ArgumentParser(description=description)
        for name in ("corpus", "work"):
            parser.add_argument(name, type=lambda text: Path(text).absolute(), metavar=name.upper())
        args = parser.parse_args()
        return cls(args.corpus, args.work)

    def decode(self, files: Path, *options: object) -> Run:
        """Recognise a list with the trigram and the tuned weights, on one thread."""
        weights = ["-s", GRAMMAR_SCALE, "-p", PENALTY]
        task = ["-H", self.mmf, "--lm", self.trigram, "-S", files, "--threads", 1]
        return run_svmhtk("decode", *task, *weights, *options, self.dictionary, self.tied_list)

    def errors(self, mlf: Path) -> tuple[int, int]:
        """Return the errors in some of dev's transcriptions, and the words that were said."""
        report = run_svmhtk("results", "-I", self.corpus / "dev.mlf", "/dev/null", mlf).output
        counts = re.search(r"D=(\d+), S=(\d+), I=(\d+), N=(\d+)", report)
        assert counts
        *errors, words = map(int, counts.groups())
        return sum(errors), words

    def _make_features(self) -> None:
        self.work.mkdir(parents=True, exist_ok=True)
        pairs = zip(self.recordings, self.features, strict=True)
        (self.work / "pairs").write_text("".join(f'"{a}" "{b}"\n' for a, b in pairs))
        run_svmhtk("features", "-C", self.corpus / "mfcc.conf", "-S", self.work / "pairs")
        self.dev.write_text("".join(f'"{path}"\n' for path in self.features))
        self.fifth.write_text("".join(f'"{path}"\n' for path in self.features[::5]))
