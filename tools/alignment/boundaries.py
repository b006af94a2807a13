"""Measure aligners on speech from flite, which says where each of its phones ends.

Three voices read the sentences of libri5's dev set. It needs flite on PATH, and measures
pocketsphinx too if that is installed. That aligner cannot guess, so it gets our guesses.
"""

import csv
import subprocess
import time
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import soundfile
from libri5_folders import (
    distances,
    folder_arguments,
    phone_boundaries,
    print_table,
    run_svmhtk,
    utterances_of,
)

VOICES = ("awb", "rms", "slt")
WITHIN = (10, 25, 50)  # ms
# pocketsphinx's frames are 10 ms apart and 25.625 ms long. They get the same credit as ours.
SPHINX_STEP, SPHINX_OFFSET = 0.01, 0.0078

Boundaries = dict[Path, np.ndarray]  # of each recording, in seconds


def synthesise(libri5: Path, corpus: Path) -> Boundaries:
    """Give each sentence to one of the voices in turn, and return the true boundaries."""
    truth = {}
    for number, utterance in enumerate(utterances_of(libri5)):
        voice = VOICES[number % len(VOICES)]
        path = corpus / voice / f"{utterance.path.stem}.wav"
        ends_path = path.with_suffix(".ends")
        if not ends_path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.with_suffix(".txt").write_text(utterance.text.lower() + "\n")
            command = ["flite", "-voice", voice, "-psdur", "-t", utterance.text.lower(), "-o", path]
            ends_path.write_bytes(subprocess.check_output(list(map(str, command))))
        ends = [float(field.rpartition(":")[2]) for field in ends_path.read_text().split()]
        truth[path] = np.array(ends[:-1])
    return truth


def ours(corpus: Path, out: Path, *options: object) -> tuple[Boundaries, float]:
    """Return the boundaries that align finds, and the seconds that it takes on one thread."""
    run = run_svmhtk("align", corpus, out, "--format", "json", "--threads", 1, *options)
    found = {
        path: phone_boundaries(out / path.relative_to(corpus).with_suffix(".json"))
        for path in corpus.rglob("*.wav")
    }
    return found, run.seconds


def with_pocketsphinx(corpus: Path, guesses: Path) -> tuple[Boundaries, float]:
    """Do the same by its two passes, for words and for phones. Files that it fails are left out."""
    from pocketsphinx import Decoder

    started, found = time.perf_counter(), {}
    decoder = Decoder(lm=None, bestpath=False, loglevel="FATAL")
    with guesses.open() as table:
        for row in csv.DictReader(table, delimiter="\t"):
            if decoder.lookup_word(row["word"]) is None:
                decoder.add_word(row["word"], "".join(c for c in row["phones"] if not c.isdigit()))
    for path in sorted(corpus.rglob("*.wav")):
        samples = soundfile.read(path, dtype="int16")[0].tobytes()
        try:
            for is_second_pass in (False, True):
                if is_second_pass:
                    decoder.set_alignment()
                else:
                    decoder.set_align_text(path.with_suffix(".txt").read_text().strip())
                decoder.start_utt()
                decoder.process_raw(samples, full_utt=True)
                decoder.end_utt()
        except RuntimeError:
            continue
        starts = [phone.start for word in decoder.get_alignment() for phone in word]
        found[path] = np.array(starts[1:]) * SPHINX_STEP + SPHINX_OFFSET
    return found, time.perf_counter() - started


def figures(truth: Boundaries, found: Boundaries, seconds: float) -> list[object]:
    """Return one aligner's cells."""
    to_found = np.concatenate([distances(truth[path], found[path]) for path in found])
    to_true = np.concatenate([distances(found[path], truth[path]) for path in found])
    speech = sum(soundfile.info(path).duration for path in truth)
    return [
        f"{len(found)} of {len(truth)}",
        f"{len(to_true) / len(to_found):.3f}",
        f"{to_found.mean():.1f}",
        f"{to_true.mean():.1f}",
        *(f"{np.mean(to_found <= limit):.1%}" for limit in WITHIN),
        f"{speech / seconds:.0f}",
    ]


def main() -> None:
    libri5, work = folder_arguments(__doc__, "LIBRI5", "WORK")
    corpus = work / "synthetic"
    truth = synthesise(libri5, corpus)
    gaussians = ["-H", libri5 / "htk/triphones.mmf", "--hmmlist", libri5 / "htk/tiedlist"]
    gaussians += ["-C", libri5 / "mfcc.conf", "--sample-rate", 16000, "--dict", libri5 / "dict"]
    results = {
        "`english`": ours(corpus, work / "english"),
        "libri5's HTK system, by `align -H`": ours(corpus, work / "gaussians", *gaussians),
    }
    if find_spec("pocketsphinx"):
        results["pocketsphinx"] = with_pocketsphinx(corpus, work / "english/unknown_words.tsv")
    heading: list[object] = ["Aligner", "Files", "Found for each true", "True to found, ms"]
    heading += ["Found to true, ms", *(f"Within {limit} ms" for limit in WITHIN), "Times real time"]
    print_table(heading, *([name, *figures(truth, *result)] for name, result in results.items()))


if __name__ == "__main__":
    main()
