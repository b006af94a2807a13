"""A corpus whose words are whistled tunes, which a recogniser learns in a second."""

import re
import shlex

import numpy as np
import pytest
import soundfile

NOTES = {"a": 500, "b": 800, "c": 1200, "d": 1700, "e": 2300}  # Hz
WORDS = {"RISE": "abc", "FALL": "edb", "PEAK": "aec", "DIP": "dae"}
BOOTSTRAP = shlex.split("bootstrap --recipe paper -S train.scp -I words.mlf --dict dict -o model")


def whistle(words, rng, rate, noise, pauses):
    hertz = [0] * 20 * pauses
    for word in words:
        for note in WORDS[word]:  # each a glide, so that its states differ
            hertz += np.linspace(NOTES[note], 1.1 * NOTES[note], rng.integers(6, 12)).tolist()
        hertz += [0] * (20 * pauses * (rng.random() < 0.4))
    hertz = np.repeat(hertz + [0] * 20 * pauses, rate // 100)
    tone = np.sin(2 * np.pi * np.cumsum(hertz) / rate) * (hertz > 0)
    return 0.2 * tone + rng.normal(0, noise, len(tone))


@pytest.fixture
def whistles(svmhtk, write):
    def make(rate=8000, noise=0.02, test_noise=None, pauses=True, extension="wav", **coding):
        rng, mlf = np.random.default_rng(0), ["#!MLF!#"]
        for part, count, level in (("train", 30, noise), ("test", 12, test_noise or noise)):
            names = [f"{part}{number}" for number in range(count)]
            for name in names:
                words = rng.choice(list(WORDS), 3).tolist()
                samples = whistle(words, rng, rate, level, pauses)
                soundfile.write(f"{name}.{extension}", samples, rate, **coding)
                mlf += [f'"*/{name}.lab"', *words, "."]
            write(f"{part}.scp", "".join(f"{name}.{extension}\n" for name in names))
        write("words.mlf", "\n".join(mlf) + "\n")
        write("dict", "".join(f"{w} {' '.join(WORDS[w])}\n" for w in WORDS) + "SIL [] sil\n")
        write("gram", f"( [SIL] < ({'|'.join(WORDS)}) [SIL] > )")
        svmhtk("grammar", "gram", "net")

    return make


def accuracy(svmhtk, model="model", *options):
    svmhtk("decode", "--model", model, "-S", "test.scp", "-w", "net", "-i", "out", "dict", *options)
    return float(
        re.search(r"Acc=(\S+)", svmhtk("results", "-I", "words.mlf", "dict", "out").out)[1]
    )
