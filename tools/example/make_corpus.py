"""Write a toy corpus into FOLDER: each word is a whistle of three notes, in noise."""

import argparse
from pathlib import Path

import numpy as np
import soundfile

RATE, FRAME_SAMPLES, FRAME_TIME = 8000, 80, 100_000
NOTES = {  # Hz, one for each HMM state
    "RISE": (500, 800, 1200),
    "FALL": (2600, 2000, 1500),
    "PEAK": (650, 2300, 1000),
    "DIP": (1750, 350, 3000),
    "SIL": (0,),
}


def whistle(words: list[str], rng: np.random.Generator) -> tuple[np.ndarray, list[str]]:
    """Return the samples, and their state alignment as HVite -m -f would write it."""
    pitches: list[float] = []
    alignment = []
    for word in ["SIL", *words, "SIL"]:
        for state, note in enumerate(NOTES[word], 2):
            start = len(pitches) * FRAME_TIME
            pitches += [note * rng.uniform(0.96, 1.04)] * int(rng.integers(6, 14))
            model = f" {word.lower()}" if state == 2 else ""
            alignment.append(f"{start} {len(pitches) * FRAME_TIME} s{state}{model}")
    # The extra 120 samples centre each 25 ms window on its frame.
    hertz = np.pad(np.repeat(pitches, FRAME_SAMPLES), 60)
    tone = np.sin(2 * np.pi * np.cumsum(hertz) / RATE) * (hertz > 0)
    return 0.3 * tone + rng.normal(0, 0.05, len(tone)), alignment


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    folder = parser.parse_args().folder
    for subfolder in ("audio", "htk"):
        (folder / subfolder).mkdir(parents=True, exist_ok=True)
    rng, vocabulary = np.random.default_rng(0), [word for word in NOTES if word != "SIL"]
    files = {
        "dict": ["SIL [] sil", *(f"{word} {word.lower()}" for word in vocabulary)],
        "loop.gram": [f"( SIL < {' | '.join(vocabulary)} > SIL )"],
        "htk/train_states.mlf": ["#!MLF!#"],
        "test.mlf": ["#!MLF!#"],
    }
    for part, mlf in (("train", "htk/train_states.mlf"), ("test", "test.mlf")):
        for name in (f"{part}{number}" for number in range(30)):
            words = rng.choice(vocabulary, 4).tolist()
            samples, alignment = whistle(words, rng)
            soundfile.write(folder / "audio" / f"{name}.wav", samples, RATE)
            files.setdefault(f"{part}.scp", []).append(f"audio/{name}.wav")
            files[mlf] += [f'"*/{name}.lab"', *(alignment if part == "train" else words), "."]
    for name, lines in files.items():
        (folder / name).write_text("".join(line + "\n" for line in lines))


if __name__ == "__main__":
    main()
