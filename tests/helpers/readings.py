"""Real read speech, and an aligner whose dictionary has just its words."""

from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

import svmhtk as api

RATE = 16_000


@pytest.fixture(scope="session")
def readings(libri5, tmp_path_factory):
    """``ana`` and ``bo`` are each six sentences of dev, with their ``samples`` and ``text``."""
    labels = {name[2:-4]: own for name, own in api.read_mlf(libri5 / "dev.mlf").items()}
    lines = (libri5 / "dict").read_text().splitlines()
    known = {line.split()[0] for line in lines}

    def sentences(chapter):
        found = []
        for path in sorted(libri5 / name for name in (libri5 / "dev.scp").read_text().split()):
            words = [label.text for label in labels[path.stem]]
            if path.stem.startswith(chapter) and 9 < len(words) < 30 and known.issuperset(words):
                samples = soundfile.read(path, dtype="float32")[0]
                found.append(SimpleNamespace(samples=samples, text=" ".join(words)))
        assert len(found) >= 6
        return found[:6]

    ana, bo = sentences("4446-"), sentences("7176-")
    words = {word for sentence in ana + bo for word in sentence.text.split()}
    dictionary = tmp_path_factory.mktemp("readings") / "dict"
    dictionary.write_text("".join(f"{line}\n" for line in lines if line.split()[0] in words))
    aligner = api.load("english").aligner(dictionary)
    return SimpleNamespace(ana=ana, bo=bo, dictionary=dictionary, aligner=aligner)


def joined(sentences):
    """Return the samples and the text."""
    return np.concatenate([one.samples for one in sentences]), " ".join(
        one.text for one in sentences
    )


def starts_of(words):
    """NaN stands for a word that was not spoken."""
    return np.array([word.start for word in words], float)


def chords(seconds, level=0.05):
    time = np.arange(int(seconds * RATE)) / RATE
    root = 130 * 2 ** (np.array([0, 5, 7, 2])[(time // 0.7).astype(int) % 4] / 12)
    phase = 2 * np.pi * np.cumsum(root) / RATE
    tones = sum(np.sin(n * step * phase) / n for step in (1, 1.25, 1.5) for n in range(1, 7))
    return (level * tones / tones.std()).astype(np.float32)
