"""The recordings, grammars and noises with which live recognition is measured."""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

import svmhtk

RATE = 16_000
DIGITS = ["ZERO", "OH", "ONE", "TWO", "THREE", "FOUR", "FIVE", "SIX", "SEVEN", "EIGHT", "NINE"]


class Utterance(NamedTuple):
    """A recording of a corpus, and its words."""

    path: Path
    words: list[str]

    @property
    def samples(self) -> np.ndarray:
        return np.asarray(soundfile.read(self.path, dtype="int16")[0])

    @property
    def is_digits(self) -> bool:
        return set(self.words) <= set(DIGITS)


def utterances(corpus: Path, part: str, step: int = 1) -> list[Utterance]:
    """Return every ``step``-th utterance of train or dev."""
    labels = svmhtk.read_mlf(corpus / f"{part}.mlf")
    words = {Path(name).stem: [label.text for label in own] for name, own in labels.items()}
    names = (corpus / f"{part}.scp").read_text().split()[::step]
    return [Utterance(corpus / name, words[Path(name).stem]) for name in names]


def parser_for(description: str | None) -> argparse.ArgumentParser:
    """Return a parser of the arguments that both commands take."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("an4", type=Path, metavar="AN4")
    parser.add_argument("--model", default="english", help="(english)")
    parser.add_argument("--step", type=int, default=1, help="take every Nth utterance of AN4 (1)")
    return parser


def with_pause(samples: np.ndarray, seconds: float) -> np.ndarray:
    """Return a recording, followed by its own quietest 0.1 s, forwards and backwards in turn."""
    quiet = min(np.split(samples[: len(samples) // 1600 * 1600], len(samples) // 1600), key=np.std)
    return np.append(samples, np.resize(np.append(quiet, quiet[::-1]), round(seconds * RATE)))


class Task:
    """A model with AN4's dictionary, whose front end is causal in one pass too."""

    def __init__(self, args: argparse.Namespace) -> None:
        self._folder = tempfile.TemporaryDirectory()
        self.scratch = Path(self._folder.name)
        self.an4, self.name = args.an4, args.model
        self.dictionary, self.loop = args.an4 / "dict", args.an4 / "loop.gram"
        self.digits = self.scratch / "digits.gram"
        self.digits.write_text(f"( < {' | '.join(DIGITS)} > )\n")
        self.dev = utterances(args.an4, "dev", args.step)
        (self.scratch / "conf").write_text("CAUSALNORM = T\n")
        self.model = svmhtk.load(args.model, config=self.scratch / "conf")


def finals(stream: svmhtk.Stream, samples: np.ndarray, block: int = 1 << 30) -> list[svmhtk.Result]:
    """Feed a recording in blocks of so many samples, and return its final results."""
    blocks = (samples[first : first + block] for first in range(0, len(samples), block))
    results = [result for some in blocks for result in stream.feed(some)]
    return [result for result in results + stream.finish() if result.final]


def words_of(results: list[svmhtk.Result]) -> list[str]:
    """Return the words of some results in turn."""
    return [word for result in results for word in result.text.split()]


def noises(seconds: int = 3) -> Iterator[tuple[str, np.ndarray]]:
    """Yield sounds that have no speech, each with its name."""
    rng, count = np.random.default_rng(0), seconds * RATE
    times = np.arange(count) / RATE
    yield "digital silence", np.zeros(count)
    sounds = {}
    for slope, colour in enumerate(("white", "pink", "brown")):
        spectrum = np.fft.rfft(rng.standard_normal(count))
        sounds[f"{colour} noise"] = np.fft.irfft(
            spectrum / np.arange(20, len(spectrum) + 20) ** (slope / 2)
        )
    sounds["hum"] = np.sum([np.sin(2 * np.pi * 50 * n * times) / n for n in range(1, 20)], axis=0)
    sounds["tone"] = np.sin(2 * np.pi * 440 * times)
    shapes = {
        "steady": np.ones(count),
        "bursts of": times % 1.5 > 1.1,
        "swelling": 1 + 0.9 * np.sin(2 * np.pi * 0.7 * times),
        "knocks of": np.exp(-40 * (times % 0.9)),
    }
    for name, sound in sounds.items():
        for shape, gains in shapes.items():
            for level in (-60, -40, -20):
                samples = gains * sound / sound.std() * 10 ** (level / 20)
                samples += 1e-4 * rng.standard_normal(count)
                yield f"{shape} {name} at {level} dB", samples.clip(-1, 1)
