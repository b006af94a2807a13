"""The time and memory of large inputs: a trigram, an hour to align, and 10,000 words to score."""

import os
import random
import tempfile
from collections.abc import Sequence
from pathlib import Path

import soundfile
from htk_system import Libri5System, Run, run_svmhtk

from svmhtk.formats.ctm import ctm_name
from svmhtk.formats.mlf import read_mlf


def report(title: str, run: Run) -> None:
    """Print one row of the table."""
    print(f"| {title} | {run.seconds:.2f} | {run.megabytes:.0f} |", flush=True)


def write_words(path: Path, name: str, words: Sequence[str]) -> None:
    """Write an MLF of one utterance."""
    path.write_text("\n".join(["#!MLF!#", f'"*/{name}"', *words, ".", ""]))


def first_word(system: Libri5System) -> None:
    """Decode one second of speech with an empty cache, and again."""
    short = system.work / "short.scp"
    short.write_text(f'"{system.features[0]}[0,99]"\n')
    for title in ("from the ARPA file", "from the cache"):
        report(f"To the first word, {title}", system.decode(short, "-i", system.work / "out.mlf"))


def long_alignments(system: Libri5System) -> list[str]:
    """Align six minutes as one recording, and then ten copies of it. Return the latter's words."""
    said = {
        ctm_name(entry.name): [label.name for label in entry.transcription[0]]
        for entry in read_mlf(str(system.corpus / "dev.mlf"))
    }
    pieces, words, seconds = [], [], 0.0
    for path in system.recordings:
        samples, rate = soundfile.read(path, dtype="int16")
        pieces.append(samples)
        words += said[path.stem]
        seconds += len(samples) / rate
        if seconds >= 360:
            break

    dictionary = system.work / "align.dict"
    entries = [line for line in system.dictionary.read_text().splitlines() if "[]" not in line]
    lines = [f"{entry} {pause}" for entry in entries for pause in ("sp", "sil")]
    known = {entry.split()[0] for entry in entries}
    # A word that the dictionary lacks is given a pause and a vowel, which fit it badly.
    lines += [f"{word} sil {entries[0].split()[1]} sil" for word in sorted(set(words) - known)]
    dictionary.write_text("\n".join([*lines, "SIL [] sil", ""]))

    audio, transcript = system.work / "long.wav", system.work / "long.mlf"
    configs = ["-C", system.corpus / "mfcc.conf", "-C", system.corpus / "htk/xword.conf"]
    command = ["decode", "-a", "-m", "-t", 400, "-b", "SIL", *configs, "-H", system.mmf]
    command += ["-I", transcript, "-i", system.work / "out.mlf", "--threads", 1]
    for copies in (1, 10):
        with soundfile.SoundFile(audio, "w", samplerate=rate, channels=1) as file:
            for samples in pieces * copies:
                file.write(samples)
        write_words(transcript, "long.lab", words * copies)
        run = run_svmhtk(*command, dictionary, system.tied_list, audio)
        report(f"Align {seconds * copies / 60:.0f} minutes, {len(words) * copies} words", run)
    return words * 10


def long_results(system: Libri5System, words: list[str]) -> None:
    """Score 10,000 words, of which a third are replaced."""
    chance = random.Random(0)
    said = (words * 2)[:10_000]
    heard = [chance.choice(words) if chance.random() < 1 / 3 else word for word in said]
    write_words(system.work / "said.mlf", "long.lab", said)
    write_words(system.work / "heard.mlf", "long.rec", heard)
    run = run_svmhtk(
        "results", "-I", system.work / "said.mlf", "/dev/null", system.work / "heard.mlf"
    )
    report(f"`results` on one utterance of {len(said)} words", run)


def main() -> None:
    system = Libri5System.from_arguments(__doc__)
    print("| Job | Seconds | Peak MB |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as cache:
        os.environ["XDG_CACHE_HOME"] = cache
        first_word(system)
        long_results(system, long_alignments(system))


if __name__ == "__main__":
    main()
