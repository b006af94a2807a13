"""Align long recordings of libri5 whose texts have faults, and compare with the exact texts."""

import argparse
import csv
import json
import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from dataclasses import dataclass, field
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
import soxr
from libri5_folders import RATE, Run, Utterance, print_table, run_svmhtk, utterances_of, write_pair
from music import music

from svmhtk.formats.alignments import DOUBTFUL_BELOW

PREAMBLE_SECONDS = 20
NEAR_SECONDS = 0.2
Alteration = Callable[[np.ndarray, np.random.Generator], np.ndarray]


def _in_noise(decibels: float) -> Alteration:
    def alter(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        noise = np.convolve(rng.normal(size=len(samples)), 0.8 ** np.arange(20), "same")
        return np.asarray(samples + noise / noise.std() * samples.std() * 10 ** (-decibels / 20))

    return alter


CONDITIONS: dict[str, Alteration] = {
    "clean": lambda samples, rng: samples,
    "noise": _in_noise(10),
    "loud-noise": _in_noise(3),
    "telephone": lambda samples, rng: soxr.resample(soxr.resample(samples, RATE, 7000), 7000, RATE),
    "child": lambda samples, rng: soxr.resample(samples, RATE, 0.78 * RATE),  # higher and faster
}


@dataclass
class Spliced:
    """A recording as it grows, with its text and the truth about both."""

    pieces: list[np.ndarray] = field(default_factory=list)
    seconds: float = 0.0
    sentences: list[str] = field(default_factory=list)
    starts: list[float | None] = field(default_factory=list)  # of each word; None if it is unread
    untranscribed: list[tuple[float, float]] = field(default_factory=list)

    def add_sound(self, samples: np.ndarray, *, is_transcribed: bool = False) -> None:
        end = self.seconds + len(samples) / RATE
        if not is_transcribed:
            self.untranscribed.append((self.seconds, end))
        self.pieces.append(samples)
        self.seconds = end

    def add_text(self, text: str, starts: list[float | None] | None = None) -> None:
        self.sentences.append(text)
        self.starts += starts or [None] * len(text.split())

    def write(self, path: Path) -> None:
        write_pair(path, np.concatenate(self.pieces), " ".join(self.sentences))


def groups_of(
    said: list[tuple[Utterance, np.ndarray]], seconds: float, count: int
) -> Iterator[list[tuple[Utterance, np.ndarray]]]:
    """Yield runs of utterances that last at least ``seconds``, starting again if need be."""
    utterances = cycle(said)
    for _ in range(count):
        group, length = [], 0
        while length < seconds * RATE:
            group.append(next(utterances))
            length += len(group[-1][1])
        yield group


def with_faults(
    group: list[tuple[Utterance, np.ndarray]],
    exact_starts: list[float],
    other_sound: Callable[[], np.ndarray],
    other_text: Callable[[], str],
    rng: np.random.Generator,
) -> Spliced:
    """Add a preamble, drop a tenth of the sentences, and add as many unread ones and some music."""
    spliced, reached, starts = Spliced(), 0.0, iter(exact_starts)
    preamble = np.concatenate([other_sound() for _ in range(10)])
    spliced.add_sound(preamble[: PREAMBLE_SECONDS * RATE])
    missing, unread, played = (
        rng.choice(len(group), max(1, round(share * len(group))), replace=False)
        for share in (0.1, 0.1, 0.08)
    )
    for number, (utterance, samples) in enumerate(group):
        if number in played:
            spliced.add_sound(
                music(rng.uniform(3, 20), rng) * samples.std() * rng.uniform(0.4, 1.5)
            )
        if number in unread:
            spliced.add_text(other_text())
        shift = spliced.seconds - reached
        own = [next(starts) + shift for _ in utterance.text.split()]
        if number not in missing:
            spliced.add_text(utterance.text, [*own])
        spliced.add_sound(samples, is_transcribed=number not in missing)
        reached += len(samples) / RATE
    return spliced


def aligned_words(corpus: Path, number: int) -> list[dict[str, Any]]:
    """Return a recording's words. If it failed, none has times."""
    if (path := corpus.with_name(f"{corpus.name}-out") / f"{number}.json").exists():
        return list(json.loads(path.read_text())["words"])
    return [{"start": None} for _ in (corpus / f"{number}.txt").read_text().split()]


def is_marked(word: dict[str, Any]) -> bool:
    return word["start"] is None or bool(word["confidence"] < DOUBTFUL_BELOW)


def marked_seconds(out: Path, name: str, stretches: list[tuple[float, float]]) -> float:
    """Return how much of some stretches is listed as untranscribed."""
    with (out / "doubts.tsv").open() as table:
        rows = [row for row in csv.DictReader(table, delimiter="\t") if row["file"] == name]
    return sum(
        max(0.0, min(end, float(row["end"])) - max(start, float(row["start"])))
        for row in rows
        if row["kind"] == "untranscribed"
        for start, end in stretches
    )


def measure(args: argparse.Namespace, condition: str, launcher: Executor) -> list[object]:
    """Return one row of the table."""
    rng, work = np.random.default_rng(args.seed), args.work / condition
    shutil.rmtree(work, ignore_errors=True)
    alter, others = CONDITIONS[condition], utterances_of(args.libri5, "train")
    said = [(one, alter(one.samples(), rng)) for one in utterances_of(args.libri5, args.set)]
    total = sum(len(samples) for _, samples in said) / RATE
    groups = list(groups_of(said, args.seconds, max(1, int(total / (args.seconds + 5)))))
    for number, group in enumerate(groups):
        text = " ".join(utterance.text for utterance, _ in group)
        write_pair(work / f"exact/{number}.wav", np.concatenate([one for _, one in group]), text)

    def align(name: str) -> Run:
        command = ["align", work / name, work / f"{name}-out", "--format", "json", "--threads", 1]
        return launcher.submit(run_svmhtk, *command, *args.flags, may_fail=True).result()

    exact_run = align("exact")
    exact = [aligned_words(work / "exact", number) for number in range(len(groups))]

    def other() -> Utterance:
        return others[rng.integers(len(others))]

    faulty = []
    for number, (group, words) in enumerate(zip(groups, exact, strict=True)):
        starts = [np.nan if word["start"] is None else word["start"] for word in words]
        sound, sentence = lambda: alter(other().samples(), rng), lambda: other().text
        faulty.append(with_faults(group, starts, sound, sentence, rng))
        faulty[-1].write(work / f"faulty/{number}.wav")
    out, faulty_run = work / "faulty-out", align("faulty")

    in_place, unread, untimed, marked, untranscribed = [], [], [], 0.0, 0.0
    for number, spliced in enumerate(faulty):
        for word, start in zip(aligned_words(work / "faulty", number), spliced.starts, strict=True):
            if start is None:
                unread.append(is_marked(word))
                untimed.append(word["start"] is None)
            else:
                found = np.inf if word["start"] is None else word["start"]
                in_place.append(abs(found - start) <= NEAR_SECONDS)
        marked += marked_seconds(out, f"{number}.wav", spliced.untranscribed)
        untranscribed += sum(end - start for start, end in spliced.untranscribed)
    exact_seconds = sum(len(one) for group in groups for _, one in group) / RATE
    shares = [
        np.mean(in_place),
        marked / untranscribed,
        np.mean(unread),
        np.mean(untimed),
        np.mean([is_marked(word) for words in exact for word in words]),
    ]
    return [
        condition,
        *(f"{share:.1%}" for share in shares),
        f"{exact_seconds / exact_run.seconds:.0f}",
        f"{sum(spliced.seconds for spliced in faulty) / faulty_run.seconds:.0f}",
        f"{faulty_run.megabytes:.0f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("libri5", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--set", default="dev")
    parser.add_argument("--seconds", type=float, default=180, help="the least for a recording")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--conditions", nargs="+", choices=CONDITIONS, default=list(CONDITIONS))
    parser.add_argument("--flags", nargs=argparse.REMAINDER, default=[], help="more for align")
    args = parser.parse_args()
    heading: list[object] = [
        "Speech",
        "Words in place",
        "Untranscribed time marked",
        "Unread words marked",
        "Unread words with no times",
        "Exact text's words marked",
        "Times real time, exact",
        "With faults",
        "Peak MB",
    ]
    with ProcessPoolExecutor(1) as launcher:  # since a child's peak memory starts at its parent's
        launcher.submit(int).result()
        print_table(heading, *(measure(args, one, launcher) for one in args.conditions))


if __name__ == "__main__":
    main()
