"""Errors of models on libri5's dev set in adverse conditions, and their accuracy on AN4's.

Each is decoded in one pass with default settings: libri5 with its trigram, AN4 with its word loop.

Clean      the recordings as they are
Telephone  8 kHz mu-law WAV files
Babble     six of AN4's training speakers at once, 10 dB below the speech
Rooms      each recording in one of the impulse responses in ROOMS, in turn

ROOMS is rooms/held-out of prepare_corpora.py. None of training's simulation is used. WORK keeps the
audio, and the decodes by the model's contents: delete WORK/decodes when the decoder changes.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import soundfile
from experiment import (
    RATE,
    by_an4_speaker,
    dev_accuracy,
    folder_parser,
    print_table,
    recordings_of,
    write_list,
)
from scipy import signal

TELEPHONE_RATE = 8000
BABBLE_SNR = 10  # dB, over the whole recording
BABBLE_TALKERS = 6
HIGHEST_PEAK = 0.99

# From a recording's samples and its number in the set, to samples, their rate and their coding.
Degraded = tuple[np.ndarray, int, str]
Degradation = Callable[[np.ndarray, int], Degraded]


def narrowband(speech: np.ndarray, number: int) -> Degraded:
    return signal.resample_poly(speech, TELEPHONE_RATE, RATE), TELEPHONE_RATE, "PCM_16"


def telephone(speech: np.ndarray, number: int) -> Degraded:
    return narrowband(speech, number)[0], TELEPHONE_RATE, "ULAW"


@dataclass(frozen=True)
class Babble:
    """Other talkers for each recording, all equally loud."""

    an4: Path

    @cached_property
    def talkers(self) -> list[np.ndarray]:
        """All that each speaker says, end to end."""
        speakers = by_an4_speaker(recordings_of(self.an4, "train"))
        return [np.concatenate([read(path) for path in paths]) for paths in speakers]

    def __call__(self, speech: np.ndarray, number: int) -> Degraded:
        rng, noise = np.random.default_rng(number), np.zeros(len(speech))
        for chosen in rng.choice(len(self.talkers), BABBLE_TALKERS, replace=False):
            talker = self.talkers[chosen]
            noise += (
                np.resize(np.roll(talker, rng.integers(len(talker))), len(speech)) / talker.std()
            )
        return speech + noise * speech.std() / noise.std() / 10 ** (BABBLE_SNR / 20), RATE, "PCM_16"


@dataclass(frozen=True)
class Rooms:
    """Whole responses as they were measured, at the speech's former level."""

    paths: list[Path]

    def __call__(self, speech: np.ndarray, number: int) -> Degraded:
        response = read(self.paths[number % len(self.paths)])
        heard = signal.fftconvolve(speech, response)[: len(speech) + np.abs(response).argmax()]
        return heard * speech.std() / heard.std(), RATE, "PCM_16"


def read(path: Path) -> np.ndarray:
    samples, rate = soundfile.read(path, dtype="float32")
    if rate != RATE or samples.ndim != 1:
        raise SystemExit(f"{path}: expected one channel at {RATE} Hz")
    return np.asarray(samples - samples.mean())


def dev_files(corpus: Path, every: int, degrade: Degradation | None, folder: Path) -> list[Path]:
    """Return some of dev's recordings, after writing into ``folder`` those that it lacks."""
    files = []
    for number, source in list(enumerate(recordings_of(corpus, "dev")))[::every]:
        files.append(target := folder / f"{source.stem}.wav" if degrade else source)
        if degrade and not target.exists():
            samples, rate, coding = degrade(read(source), number)
            samples = samples / max(1, np.abs(samples).max() / HIGHEST_PEAK)
            folder.mkdir(parents=True, exist_ok=True)
            soundfile.write(partial := folder / "partial.wav", samples, rate, coding)
            partial.rename(target)
    return files


def main() -> None:
    parser = folder_parser(__doc__, "libri5", "an4", "rooms", "work")
    parser.add_argument("models", nargs="+", metavar="MODEL")
    parser.add_argument(
        "--every", type=int, default=1, metavar="N", help="take every Nth utterance of libri5"
    )
    parser.add_argument("--threads", type=int, metavar="N")
    args = parser.parse_args()
    if not (rooms := sorted(args.rooms.glob("*.wav"))):
        parser.error(f"no WAV files in {args.rooms}")
    threads = ["--threads", args.threads] if args.threads else []

    def accuracies(
        corpus: Path, name: str, degrade: Degradation | None, every: int, *task: object
    ) -> list[float]:
        paths = dev_files(corpus, every, degrade, args.work / "audio" / name)
        files = write_list(args.work / "decodes" / f"{name}-{every}.scp", paths)
        return [dev_accuracy(model, corpus, files, *task, *threads) for model in args.models]

    names = [Path(model).stem for model in args.models]
    conditions: dict[str, Degradation | None] = {
        "Clean": None,
        "Telephone": telephone,
        "Babble": Babble(args.an4),
        "Rooms": Rooms(rooms),
    }
    rows: list[list[object]] = []
    trigram = ["--lm", args.libri5 / "trigram.arpa.gz"]
    for title, degrade in conditions.items():
        found = accuracies(args.libri5, f"libri5-{title.lower()}", degrade, args.every, *trigram)
        rows.append([title, *(f"{100 - accuracy:.1f}%" for accuracy in found)])
    print_table(["Word errors on libri5", *names], *rows)

    rows, loop = [], ["-w", args.an4 / "htk/loop.slf"]
    for kilohertz, degrade in ((16, None), (8, narrowband)):
        found = accuracies(args.an4, f"an4-{kilohertz}k", degrade, 1, *loop)
        rows.append([f"{kilohertz} kHz", *(f"{accuracy:.1f}%" for accuracy in found)])
    print_table(["Word accuracy on AN4", *names], *rows)


if __name__ == "__main__":
    main()
