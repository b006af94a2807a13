"""Try align on libri5's dev set: wrong transcripts, other sample rates, speed and memory."""

import csv
import random
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle
from pathlib import Path

import numpy as np
import soundfile
import soxr
from libri5_folders import (
    RATE,
    Utterance,
    folder_arguments,
    phone_boundaries,
    print_table,
    run_svmhtk,
    utterances_of,
    write_pair,
)

HOUR = 3600
FRAME_MS = 10.01  # with room for rounding
JOBS = {
    "hour": "WAV files, with a folder for each speaker",
    "flat": "The same in one folder, so with no speakers",
    "long": "The same as one recording",
    "studio": "That recording at 48 kHz, in stereo",
    "short": "One short file",
}
FORMS = {  # the rate, the channels and the extension
    "16 kHz": (RATE, 1, ".wav"),
    "44.1 kHz": (44_100, 1, ".wav"),
    "48 kHz": (48_000, 1, ".wav"),
    "FLAC": (RATE, 1, ".flac"),
    "Stereo, 44.1 kHz": (44_100, 2, ".wav"),
}


def swapped_transcripts(dev: list[Utterance], work: Path) -> None:
    """Pass a twentieth of the transcripts round among themselves, and find them in the table."""
    chosen = random.Random(0).sample(dev, len(dev) // 20)
    texts = {
        utterance: other.text
        for utterance, other in zip(chosen, chosen[1:] + chosen[:1], strict=True)
    }
    for utterance in dev:
        path = work / "swapped" / utterance.speaker / f"{utterance.path.stem}.wav"
        write_pair(path, utterance.samples(), texts.get(utterance, utterance.text))
    run_svmhtk("align", work / "swapped", work / "swapped-out", may_fail=True)
    with (work / "swapped-out/fit.tsv").open() as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    stems = {utterance.path.stem for utterance in chosen}
    wrong = [(rank, row) for rank, row in enumerate(rows, 1) if Path(row["file"]).stem in stems]
    right = [row["fit"] for row in rows if Path(row["file"]).stem not in stems]
    print(
        f"Of {len(rows)} rows, the {len(wrong)} with wrong transcripts are within the first "
        f"{wrong[-1][0]}. {sum(row['fit'] == 'failed' for _, row in wrong)} of them failed, and "
        f"the best fit among them is {wrong[-1][1]['fit']}. The right ones go from {right[0]} to "
        f"{right[-1]}.\n"
    )


def other_forms(dev: list[Utterance], work: Path) -> None:
    """Compare the boundaries in a fifth of dev."""
    found = {}
    for number, (title, (rate, channels, extension)) in enumerate(FORMS.items()):
        corpus, out = work / f"form{number}", work / f"form{number}-out"
        for utterance in dev[::5]:
            samples = soxr.resample(utterance.samples(), RATE, rate)
            if channels == 2:
                samples = np.column_stack([samples, 0.5 * samples])
            write_pair(
                corpus / utterance.speaker / (utterance.path.stem + extension),
                samples,
                utterance.text,
                rate,
            )
        run_svmhtk("align", corpus, out, "--format", "json")
        found[title] = [phone_boundaries(path) for path in sorted(out.rglob("*.json"))]
    rows: list[list[object]] = []
    first, *others = FORMS
    for title in others:
        pairs = zip(found[first], found[title], strict=True)
        moved = np.concatenate([np.abs(one[:, None] - other).min(axis=1) for one, other in pairs])
        rows.append([title, f"{np.mean(1000 * moved <= FRAME_MS):.1%}"])
    print_table(["Form", f"Boundaries within a frame of those at {first}"], *rows)


def write_an_hour(dev: list[Utterance], work: Path) -> None:
    """Write dev, and then dev again, in each of the forms that ``JOBS`` names."""
    pieces, texts = [], []
    for number, utterance in enumerate(cycle(dev)):
        pieces.append(utterance.samples())
        texts.append(utterance.text)
        name = f"{utterance.speaker}-{number // len(dev)}"
        write_pair(work / "hour" / name / f"{utterance.path.stem}.wav", pieces[-1], utterance.text)
        write_pair(work / "flat" / f"{number}.wav", pieces[-1], utterance.text)
        if sum(map(len, pieces)) >= HOUR * RATE:
            break
    whole, text = np.concatenate(pieces), " ".join(texts)
    write_pair(work / "short/one.wav", pieces[0], texts[0])
    write_pair(work / "long/one.wav", whole, text)
    at_48 = soxr.resample(whole, RATE, 48_000)
    write_pair(work / "studio/one.wav", np.column_stack([at_48, at_48]), text, 48_000)


def costs(dev: list[Utterance], work: Path) -> None:
    """Time whole processes on one thread."""
    with ProcessPoolExecutor(1) as other:  # since a child's peak memory starts at its parent's
        other.submit(write_an_hour, dev, work).result()
    rows: list[list[object]] = []
    for name, title in JOBS.items():
        speech = sum(soundfile.info(path).duration for path in (work / name).rglob("*.wav"))
        run = run_svmhtk("align", work / name, work / f"{name}-out", "--threads", 1)
        cells = [f"{speech:.0f}", f"{run.seconds:.1f}", f"{speech / run.seconds:.0f}"]
        rows.append([title, *cells, f"{run.megabytes:.0f}"])
    print_table(["Job", "Speech, s", "Seconds", "Times real time", "Peak MB"], *rows)


def main() -> None:
    libri5, work = folder_arguments(__doc__, "LIBRI5", "WORK")
    dev = utterances_of(libri5)
    swapped_transcripts(dev, work)
    other_forms(dev, work)
    costs(dev, work)


if __name__ == "__main__":
    main()
