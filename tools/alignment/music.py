"""Synthetic music, of kinds that an aligner may take for speech."""

import numpy as np
from libri5_folders import RATE

_SCALE = np.array([0, 2, 4, 7, 9, 12, 14, 16])  # pentatonic, in semitones


def music(seconds: float, rng: np.random.Generator) -> np.ndarray:
    """Return a piece with a deviation of 1: held chords, a tune, drums, or some of them."""
    length = int(seconds * RATE)
    key, beat = rng.uniform(110, 260), rng.uniform(0.2, 0.6)
    parts = [
        np.sum([_voice(length, key * step, 4 * beat, 0.2, rng) for step in (0.5, 0.75, 1.25)], 0),
        2 * _voice(length, key, beat, rng.uniform(0.5, 6), rng),
        _drums(length, beat, rng),
    ]
    playing = rng.permutation([True, rng.random() < 0.7, rng.random() < 0.5])
    piece = np.sum([part for part, plays in zip(parts, playing, strict=True) if plays], axis=0)
    return np.asarray(piece / piece.std(), np.float32)


def _voice(
    length: int, key: float, note_seconds: float, decay: float, rng: np.random.Generator
) -> np.ndarray:
    notes, age = np.divmod(np.arange(length) / RATE, note_seconds)
    pitches = key * 2 ** (rng.choice(_SCALE, int(notes[-1]) + 1) / 12)
    vibrato = 1 + 0.006 * np.sin(2 * np.pi * 5.5 * np.arange(length) / RATE)
    phase = 2 * np.pi * np.cumsum(pitches[notes.astype(int)] * vibrato) / RATE
    slope = rng.uniform(0.7, 2)
    tone = sum(rng.uniform(0.3, 1) * np.sin(n * phase) / n**slope for n in range(1, 10))
    return np.asarray(tone * np.minimum(1, age / 0.02) * np.exp(-decay * age))


def _drums(length: int, beat: float, rng: np.random.Generator) -> np.ndarray:
    beats, age = np.divmod(np.arange(length) / RATE, beat)
    kick = 3 * np.sin(2 * np.pi * 70 * age) * np.exp(-18 * age)
    return np.asarray(np.where(beats % 2, rng.normal(size=length) * np.exp(-20 * age), kick))
