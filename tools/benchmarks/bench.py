"""The inputs that the parts of whole_jobs.py share."""

import argparse
import shlex
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import soundfile
from side_by_side import Cost, Job, commands, medians, print_ratio

from svmhtk.formats.parameters import read_parameters

ONE = ("--threads", 1)


class Bench:
    """The folders, and the lists that are made from them."""

    def __init__(self, args: argparse.Namespace) -> None:
        self.an4: Path = args.an4
        self.libri5: Path = args.libri5
        self.benchmark: Path = args.benchmark
        self.run: Path = args.run
        self.work: Path = args.work
        self.runs: int = args.runs
        self.out = self.work / "out"
        self.model = self.run / "best/model.svmhtk"

    def job(self, *lines: Sequence[object]) -> Job:
        """Return the job of running some commands, whose outputs go to ``out``."""
        return commands(*lines, out=self.out)

    def listed(self, name: str, lines: Sequence[object]) -> Path:
        """Write a script file."""
        return listed(self.work / name, lines)

    def as_wav(self, corpus: Path, part: str, copies: int = 1) -> list[Path]:
        """Return 16-bit WAV files of a list. Each of the ``copies`` is a link with its own name."""
        paths = []
        for name in (corpus / f"{part}.scp").read_text().split():
            wav = self.work / "wav" / f"{Path(name).stem}.wav"
            if not wav.exists():
                wav.parent.mkdir(parents=True, exist_ok=True)
                soundfile.write(wav, *soundfile.read(corpus / name), "PCM_16")
            paths.append(wav)
        links = [(wav.with_stem(f"{wav.stem}.{n}"), wav) for n in range(1, copies) for wav in paths]
        for link, wav in links:
            if not link.exists():
                link.hardlink_to(wav)
        return paths + [link for link, _ in links]

    def pairs(self, wavs: list[Path]) -> Path:
        """Write the list for HCopy."""
        return self.listed("pairs", [f'"{wav}" "{self.out / wav.stem}.mfc"' for wav in wavs])

    @cached_property
    def an4_wavs(self) -> list[Path]:
        """AN4's training set four times over, which is 2.4 hours."""
        return self.as_wav(self.an4, "train", copies=4)

    def with_a_second_thread(self, title: str, command: list[object], alone: Cost) -> None:
        """Print what two threads gain over one, which took ``alone``."""
        (both,) = medians([self.job([*command, "--threads", 2])], self.runs)
        print_ratio(f"{title}, two threads", "One thread", alone.wall, both.wall)


def listed(path: Path, lines: Sequence[object]) -> Path:
    """Write some lines, and return the file."""
    path.write_text("".join(f"{line}\n" for line in lines))
    return path


def libsvm_lines(rows: np.ndarray) -> list[str]:
    """Return scaled frames as svm-predict reads them."""
    return ["1 " + " ".join(f"{n}:{x:.6g}" for n, x in enumerate(row, start=1)) for row in rows]


def seconds_a_row(work: Path, rows: np.ndarray, libsvm_model: Path, *flags: object) -> float:
    """Time svm-predict on scaled frames. The time that it takes to load its model is left out."""
    lines, out = libsvm_lines(rows), work / "out"
    tables = [listed(work / "rows", lines), listed(work / "row", lines[:1])]
    predict = [["svm-predict", *flags, table, libsvm_model, out / "labels"] for table in tables]
    many, one = medians([commands(line, out=out) for line in predict], 1)
    return (many.wall - one.wall) / (len(rows) - 1)


def training_frames(bench: Bench) -> np.ndarray:
    """Return the features of AN4's training set."""
    paths = shlex.split((bench.benchmark / "train.scp").read_text())
    return np.vstack([read_parameters(path).frames for path in paths])
