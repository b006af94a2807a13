"""Synthesise a corpus of Spanish connected digits with espeak-ng, as if by telephone.

CORPUS gets SET.scp and SET.mlf for train, dev and test, and headerless 8 kHz A-law audio.
No voice is in two sets. With --demo, CORPUS is instead the small archive that
``svmhtk demo`` carries, with less noise and GSM-coded audio.
"""

import argparse
import io
import shutil
import subprocess
import zipfile
from collections import deque
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile

RATE = 8000
DIGITS = ("CERO", "UNO", "DOS", "TRES", "CUATRO", "CINCO", "SEIS", "SIETE", "OCHO", "NUEVE")
VOICES = {  # espeak-ng's variants
    "train": """m1 m2 m3 m4 m5 f1 f2 f3 klatt klatt2 adam Alex Alicia Andy antonio aunty belinda
        boris caleb Denis Diogo ed Gene gustave Henrique iven Jacky john Lee linda marcelo Mario
        max michel Mike Nguyen pablo paul quincy rob""",
    "dev": "m6 f4 klatt3 Andrea benjamin Hugo Marco miguel robert shelby",
    "test": """m7 m8 f5 klatt4 Annie anika david edward grandma Michael norbert pedro sandro steph
        travis victor zac""",
}
WORDS = {"train": 6000, "dev": 2000, "test": 6546}  # at least; the paper tested on 6546
DEMO_WORDS = {"train": 1500, "test": 300}
SNR_DB, DEMO_SNR_DB = (0, 18), (15, 30)
TASK = Path(__file__).parents[2] / "htk_configs" / "spanish_digits"


def speak(words: list[str], voice: str, rng: np.random.Generator) -> np.ndarray:
    """Return samples at RATE, of unit power while there is speech."""
    # A comma makes a pause.
    text = " ".join(f"{word}," if rng.random() < 0.2 else word for word in words).lower()
    accent = "es" if rng.random() < 0.7 else "es-419"  # the second says cero with an s
    options = ["-s", str(rng.integers(130, 230)), "-p", str(rng.integers(25, 75)), "-a", "50"]
    command = ["espeak-ng", "-v", f"{accent}+{voice}", *options, "--stdout", text]
    wave = subprocess.run(command, capture_output=True, check=True).stdout
    samples, rate = soundfile.read(io.BytesIO(wave))
    samples = np.pad(samples, rng.integers(rate // 20, rate // 3, 2))
    # Resampling a little off the true ratio lengthens or shortens the vocal tract.
    length = round(len(samples) * RATE / rate * rng.uniform(0.92, 1.08))
    samples = telephone_band(np.fft.irfft(np.fft.rfft(samples), length), rng.uniform(-0.5, 0.5))
    power = np.convolve(samples**2, np.ones(200) / 200)
    return np.asarray(samples / np.sqrt(power[power > 0.01 * power.max()].mean()))


def telephone_band(samples: np.ndarray, tilt: float) -> np.ndarray:
    """Pass 300 to 3400 Hz, with an amplitude that goes as frequency to the power ``tilt``."""
    hertz = np.fft.rfftfreq(len(samples), 1 / RATE).clip(1)
    gain = (hertz / 1000) ** tilt / np.sqrt((1 + (300 / hertz) ** 12) * (1 + (hertz / 3400) ** 48))
    return np.fft.irfft(np.fft.rfft(samples) * gain, len(samples))


def noise(length: int, talkers: deque[np.ndarray], rng: np.random.Generator) -> np.ndarray:
    """Return hiss and a babble of earlier utterances played backwards, at unit power."""
    total = telephone_band(rng.normal(size=length), rng.uniform(-1, 0))
    total /= total.std()
    babble = rng.uniform(0, 0.8)
    for talker in talkers:
        total += babble * np.resize(np.roll(talker[::-1], rng.integers(len(talker))), length)
    return np.asarray(total / total.std())


def make_set(part: str, least_words: float, demo: bool) -> Iterator[tuple[str, bytes]]:
    """Yield the name and contents of each file."""
    rng, voices = np.random.default_rng(list(VOICES).index(part)), VOICES[part].split()
    talkers: deque[np.ndarray] = deque(maxlen=6)
    names: list[str] = []
    mlf, spoken = ["#!MLF!#"], 0
    while spoken < least_words:
        voice, words = voices[len(names) % len(voices)], rng.choice(DIGITS, rng.integers(3, 10))
        speech = speak(words.tolist(), voice, rng)
        lowest_snr, highest_snr = DEMO_SNR_DB if demo else SNR_DB
        level = 10 ** (-rng.uniform(lowest_snr, highest_snr) / 20)
        mixed = speech + level * noise(len(speech), talkers, rng)
        mixed *= rng.uniform(0.2, 0.9) / np.abs(mixed).max()
        talkers.append(speech)
        form, coding, extension = ("WAV", "GSM610", "wav") if demo else ("RAW", "ALAW", "alaw")
        audio = io.BytesIO()
        soundfile.write(audio, mixed, RATE, coding, format=form)
        stem = f"{part}{len(names):04}-{voice}"
        names.append(f"audio/{stem}.{extension}")
        mlf += [f'"*/{stem}.lab"', *words, "."]
        spoken += len(words)
        yield names[-1], audio.getvalue()
    for name, lines in ((f"{part}.mlf", mlf), (f"{part}.scp", names)):
        yield name, "".join(line + "\n" for line in lines).encode()


def require_voices() -> None:
    """Check for every variant, since espeak-ng silently replaces one that it lacks."""
    if not shutil.which("espeak-ng"):
        raise SystemExit("espeak-ng is needed: on Debian, apt-get install espeak-ng")
    listed = subprocess.check_output(["espeak-ng", "--voices=variant"], text=True).split()
    if missing := [v for v in " ".join(VOICES.values()).split() if f"!v/{v}" not in listed]:
        raise SystemExit(f"espeak-ng 1.51 or later is needed; this one lacks {' '.join(missing)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, metavar="CORPUS")
    parser.add_argument("--demo", action="store_true")
    parser.add_argument("--share", type=float, default=1.0, help="of the usual number of words")
    args = parser.parse_args()
    require_voices()
    sizes = DEMO_WORDS if args.demo else WORDS
    files = (file for part in sizes for file in make_set(part, sizes[part] * args.share, args.demo))
    if args.demo:
        task = [(name, (TASK / name).read_bytes()) for name in ("dict", "loop.gram")]
        with zipfile.ZipFile(args.corpus, "w") as archive:
            for name, contents in (*task, *files):
                archive.writestr(zipfile.ZipInfo(name), contents, zipfile.ZIP_DEFLATED)
        return
    if (args.corpus / "test.scp").exists():
        raise SystemExit(f"{args.corpus} already holds a corpus")
    (args.corpus / "audio").mkdir(parents=True, exist_ok=True)
    for name, contents in files:
        (args.corpus / name).write_bytes(contents)


if __name__ == "__main__":
    main()
