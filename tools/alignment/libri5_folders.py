"""What the alignment experiments share: libri5's dev set as the folder that a user would have."""

import argparse
import json
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

import svmhtk

sys.path.append(str(Path(__file__).parents[1] / "common"))
from command_runner import Run, run_svmhtk

__all__ = ["Run", "run_svmhtk"]

RATE = 16_000


class Utterance(NamedTuple):
    """One recording of libri5."""

    path: Path
    speaker: str
    text: str

    def samples(self) -> np.ndarray:
        """Return the recording, from -1 to 1."""
        return np.asarray(soundfile.read(self.path, dtype="float32")[0])


def folder_arguments(description: str | None, *names: str) -> list[Path]:
    """Return the folders that the command line gives for ``names``."""
    parser = argparse.ArgumentParser(description=description)
    for name in names:
        parser.add_argument(name, type=lambda text: Path(text).absolute())
    return list(vars(parser.parse_args()).values())


def utterances_of(libri5: Path, part: str = "dev") -> list[Utterance]:
    """Return one of the sets in the order of its list."""
    labelled = svmhtk.read_mlf(libri5 / f"{part}.mlf")
    said = {Path(name).stem: labels for name, labels in labelled.items()}
    lines = (libri5 / f"{part}.speakers").read_text().splitlines()
    speaker_of = dict(line.split() for line in lines)
    paths = [libri5 / name for name in (libri5 / f"{part}.scp").read_text().split()]
    return [
        Utterance(path, speaker_of[path.stem], " ".join(word.text for word in said[path.stem]))
        for path in paths
    ]


def write_pair(path: Path, samples: np.ndarray, text: str, rate: int = RATE) -> None:
    """Write a recording in 16 bits, and its transcript beside it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, np.clip(samples, -1, 1), rate, "PCM_16")
    path.with_suffix(".txt").write_text(text + "\n")


def phone_boundaries(json_path: Path) -> np.ndarray:
    """Return the times between the phones and pauses of one of align's JSON files."""
    aligned = json.loads(json_path.read_text())
    phones = [phone for word in aligned["words"] for phone in word["phones"]]
    times = np.unique([phone[edge] for phone in phones for edge in ("start", "end")])
    return np.asarray(times[(times > 0) & (times < aligned["seconds"])])


def print_table(*rows: list[object]) -> None:
    """Print a heading and the rows under it."""
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in rows]
    print(lines[0], "|---" * len(rows[0]) + "|", *lines[1:], "", sep="\n", flush=True)
