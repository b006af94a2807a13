"""Speed on one core, and time and memory for a long recording, a long list and a large vocabulary.

RUN is the folder that tools/an4/run.sh filled.
"""

import argparse
import itertools
import os
import random
import shlex
import sys
import tempfile
from pathlib import Path

import numpy as np
import soundfile

sys.path.append(str(Path(__file__).parents[1] / "common"))
from command_runner import median_seconds, run_svmhtk

MODEL = "best/model.svmhtk"


def report(title: str, *arguments: object) -> float:
    """Run one command, print what it cost, and return its seconds."""
    run = run_svmhtk(*arguments)
    print(f"{title}: {run.seconds:.1f} s, {run.megabytes:.0f} MB", flush=True)
    return run.seconds


def decode_command(folder: Path) -> list[object]:
    """Return the arguments that decode with the run's model, network and dictionary."""
    return ["decode", "--model", folder / MODEL, "-w", folder / "loop.slf", folder / "dict"]


def write_list(scratch: Path, lines: list[str]) -> Path:
    """Write a script file, which replaces the last one."""
    (scratch / "list").write_text("".join(f'"{line}"\n' for line in lines))
    return scratch / "list"


def seconds_of_speech(files: list[str]) -> float:
    """Return the total length of some recordings."""
    return float(sum(soundfile.info(path).duration for path in files))


def one_core(folder: Path, files: list[str], scratch: Path) -> None:
    """Decode the recordings with the whole process held to one processor."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(allowed)])
    listed = write_list(scratch, files)
    seconds = median_seconds(*decode_command(folder), "-i", scratch / "out.mlf", "-S", listed)
    os.sched_setaffinity(0, allowed)
    speed = seconds_of_speech(files) / seconds
    print(f"audio to words on one core: {speed:.0f} times real time, start-up included")


def join_recordings(files: list[str], joined: Path, *, minutes: int) -> None:
    """Write one long recording, a piece at a time, since a child inherits our peak memory."""
    rate = soundfile.info(files[0]).samplerate
    with soundfile.SoundFile(joined, "w", samplerate=rate, channels=1) as out:
        for path in itertools.cycle(files):
            samples_left = 60 * minutes * rate - out.frames
            if samples_left <= 0:
                break
            samples, _ = soundfile.read(path, dtype=np.int16)
            out.write(samples[:samples_left])


def long_recording(folder: Path, files: list[str], scratch: Path) -> None:
    """Score and decode six minutes, and then an hour, as one utterance."""
    recording = scratch / "long.wav"
    listed = write_list(scratch, [str(recording)])
    decode = [*decode_command(folder), "-i", scratch / "out.mlf", "-S", listed]
    for minutes in (6, 60):
        join_recordings(files, recording, minutes=minutes)
        report(f"score, {minutes} minutes", "score", folder / MODEL, "-l", scratch, recording)
        report(f"decode, {minutes} minutes", *decode)


def long_list(folder: Path, files: list[str], scratch: Path) -> None:
    """Score and decode long lists, in which each line is the first 0.4 s of a recording."""
    last_sample = int(0.4 * soundfile.info(files[0]).samplerate)
    for count in (10_000, 100_000):
        lines = [f"u{n}={files[n % len(files)]}[0,{last_sample}]" for n in range(count)]
        batch = ["-S", write_list(scratch, lines), "--resume"]
        report(f"score, {count} lines", "score", folder / MODEL, "-l", scratch / str(count), *batch)
        output = scratch / f"{count}.mlf"
        report(f"decode, {count} lines", *decode_command(folder), *batch, "-i", output)


def large_vocabulary(folder: Path, files: list[str], scratch: Path) -> None:
    """Decode with a loop of made-up words of 3 to 9 phones, and with no beam."""
    entries = [line.split() for line in (folder / "dict").read_text().splitlines()]
    phones = sorted({phone for entry in entries for phone in entry[2:]} - {"sil"})
    rng = random.Random(0)
    words = [f"W{number}" for number in range(5000)]
    lines = [" ".join([word, *rng.choices(phones, k=rng.randint(3, 9))]) for word in words]
    (scratch / "dict").write_text("\n".join([*lines, "SIL [] sil"]))
    (scratch / "gram").write_text(f"( SIL < ({' | '.join(words)}) [SIL] > )")
    run_svmhtk("grammar", scratch / "gram", scratch / "net")

    some_files = files[:40]
    system = ["--model", folder / MODEL, "-w", scratch / "net", scratch / "dict"]
    batch = ["-S", write_list(scratch, some_files), "-i", scratch / "out.mlf", "--threads", 1]
    seconds = report("decode, 5000 words, one thread", "decode", *system, *batch)
    print(f"  {seconds_of_speech(some_files) / seconds:.1f} times real time, start-up included")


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
