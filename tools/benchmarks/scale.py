"""Speed on one core, and time and memory for a long recording, a long list and a large vocabulary.

RUN is the folder that tools/an4/run.sh filled.
"""

import argparse
import itertools
import os
import random
import shlex
import tempfile
from pathlib import Path

import numpy as np
import soundfile
from commands import median_seconds, run

MODEL = "best/model.svmhtk"


def report(title: str, *arguments: object) -> float:
    seconds, peak, _ = run(*arguments)
    print(f"{title}: {seconds:.1f} s, {peak:.0f} MB", flush=True)
    return seconds


def one_core(folder: Path, files: list[str], scratch: Path) -> None:
    allowed, speech = os.sched_getaffinity(0), sum(soundfile.info(f).duration for f in files)
    os.sched_setaffinity(0, [min(allowed)])
    seconds = median_seconds(
        *("decode", "--model", folder / MODEL, "-w", folder / "loop.slf", folder / "dict"),
        *("-i", scratch / "out.mlf", "-S", _list(scratch, files)),
    )
    os.sched_setaffinity(0, allowed)
    print(f"audio to words on one core: {speech / seconds:.0f} times real time, start-up included")


def long_recording(folder: Path, files: list[str], scratch: Path) -> None:
    model, recording = folder / MODEL, scratch / "long.wav"
    for minutes in (6, 60):
        rate = soundfile.info(files[0]).samplerate
        with soundfile.SoundFile(recording, "w", rate, 1) as out:  # a child inherits our peak
            for path in itertools.cycle(files):
                if (left := 60 * minutes * rate - out.frames) <= 0:
                    break
                out.write(soundfile.read(path, dtype=np.int16)[0][:left])
        report(f"score, {minutes} minutes", "score", model, "-l", scratch, recording)
        report(
            f"decode, {minutes} minutes",
            *("decode", "--model", model, "-w", folder / "loop.slf", "-i", scratch / "out.mlf"),
            *(folder / "dict", "-S", _list(scratch, [str(recording)])),
        )


def long_list(folder: Path, files: list[str], scratch: Path) -> None:
    """Each line is the first 0.4 s of a recording."""
    model, last = folder / MODEL, int(0.4 * soundfile.info(files[0]).samplerate)
    for count in (10_000, 100_000):
        lines = [f"u{n}={files[n % len(files)]}[0,{last}]" for n in range(count)]
        common = ("-S", _list(scratch, lines), "--resume")
        report(f"score, {count} lines", "score", model, "-l", scratch / str(count), *common)
        decode = ("decode", "--model", model, "-w", folder / "loop.slf", folder / "dict", *common)
        report(f"decode, {count} lines", *decode, "-i", scratch / f"{count}.mlf")


def large_vocabulary(folder: Path, files: list[str], scratch: Path) -> None:
    """Made-up words of 3 to 9 phones, searched with no beam."""
    entries = [line.split() for line in (folder / "dict").read_text().splitlines()]
    phones = sorted({phone for entry in entries for phone in entry[2:]} - {"sil"})
    rng, words = random.Random(0), [f"W{number}" for number in range(5000)]
    lines = [" ".join([word, *rng.choices(phones, k=rng.randint(3, 9))]) for word in words]
    (scratch / "dict").write_text("\n".join([*lines, "SIL [] sil"]))
    (scratch / "gram").write_text(f"( SIL < ({' | '.join(words)}) [SIL] > )")
    run("grammar", scratch / "gram", scratch / "net")
    seconds = report(
        "decode, 5000 words, one thread",
        *("decode", "--model", folder / MODEL, "-w", scratch / "net", "--threads", 1),
        *("-i", scratch / "out.mlf", "-S", _list(scratch, files[:40]), scratch / "dict"),
    )
    speech = sum(soundfile.info(path).duration for path in files[:40])
    print(f"  {speech / seconds:.1f} times real time, start-up included")


def _list(scratch: Path, lines: list[str]) -> Path:
    (scratch / "list").write_text("".join(f'"{line}"\n' for line in lines))
    return scratch / "list"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, metavar="RUN")
    folder = parser.parse_args().run
    files = shlex.split((folder / "dev.scp").read_text())
    for measure in (one_core, long_recording, large_vocabulary, long_list):
        with tempfile.TemporaryDirectory() as scratch:
            measure(folder, files, Path(scratch))


if __name__ == "__main__":
    main()
