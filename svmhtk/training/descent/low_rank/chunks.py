"""Draw short stretches of a frame store, each with its states and a perturbation of its own.

A chunk is one sequential read, so the store need not be in memory.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from svmhtk.corpus.feature_view import FeatureView
from svmhtk.corpus.stored_alignment import StoredAlignment
from svmhtk.training.descent.low_rank.settings import SEQUENCE_ROWS, Perturbation
from svmhtk.training.descent.splicing import SplicedFrames

_TOLERANCE = 3  # frames by which a right path may lead or lag the alignment


class Chunks(NamedTuple):
    """Some stretches of speech. Each has ``step`` frames for each of the layers' rows."""

    spliced: np.ndarray  # (chunks, rows, spliced features)
    states: np.ndarray  # (chunks, frames), with _TOLERANCE more at each end
    step: int

    def inputs(self, discriminants: np.ndarray) -> np.ndarray:
        """Return the discriminants in columns, all the chunks' first rows first."""
        by_time = self.spliced.transpose(1, 0, 2).reshape(-1, self.spliced.shape[2])
        return np.asarray(discriminants @ by_time.T)

    def labelled(self) -> SplicedFrames:
        """Return each row with its own frame's state."""
        states = self.states[:, _TOLERANCE : -_TOLERANCE : self.step]
        return SplicedFrames.of(self.spliced.reshape(states.size, -1), list(states), (0,))

    def states_near(self, phase: int) -> np.ndarray:
        """Return the states about the frames ``phase`` after those columns, by their lag."""
        frames = np.arange(2 * _TOLERANCE + 1)[:, None] + self.step * np.arange(SEQUENCE_ROWS)
        return np.reshape(self.states.T[frames + phase], (len(frames), -1))


@dataclass(frozen=True, kw_only=True)
class ChunkSource:
    """An endless sequence of chunks, which covers every recording once before it repeats."""

    plain: FeatureView  # standardised
    adapted: FeatureView | None  # to each speaker, and then standardised in the same way
    alignment: StoredAlignment
    offsets: tuple[int, ...]
    step: int
    perturbation: Perturbation
    seed: int

    def chunks(self, first: int, count: int) -> Chunks:
        """Return a part of the sequence. It depends on nothing but the arguments and the seed.

        A chunk that passes the end of its recording goes on at the start.
        """
        store, rng = self.plain.store, np.random.default_rng([self.seed, first])
        recordings, nominal_starts = self._grid
        laps, places = np.divmod(np.arange(first, first + count), len(recordings))
        for lap in np.unique(laps).tolist():
            places[laps == lap] = _shuffled(len(recordings), self.seed, lap)[places[laps == lap]]
        recordings = recordings[places]
        lengths = (store.starts[recordings + 1] - store.starts[recordings])[:, None]

        starts = (nominal_starts[places] + rng.integers(self._length, size=count))[:, None]
        neighbours = np.add.outer(np.arange(0, self._length, self.step), self.offsets).ravel()
        rows = store.starts[recordings, None] + (starts + neighbours) % lengths
        transforms = self._transforms(recordings, rng)
        frames = store.mapped.rows.take(rows, 0) @ transforms[:, :, :-1].transpose(0, 2, 1)
        frames += transforms[:, None, :, -1]
        spliced = frames.reshape(count, SEQUENCE_ROWS, -1)

        # A copy at another speed has its utterance's states, stretched.
        utterances = recordings // store.versions
        times = (starts + np.arange(-_TOLERANCE, self._length + _TOLERANCE)) % lengths
        times = (2 * times + 1) * store.lengths[utterances, None] // (2 * lengths)
        states = self.alignment.mapped.rows[self.alignment.starts[utterances, None] + times]
        return Chunks(spliced, states.astype(np.intp), self.step)

    @property
    def _length(self) -> int:
        return self.step * SEQUENCE_ROWS

    @cached_property
    def _grid(self) -> tuple[np.ndarray, np.ndarray]:
        """The recording and the first frame of each chunk, before any jitter."""
        store = self.plain.store
        recordings = store.recordings_of(self.alignment.utterances)
        counts = -(-np.diff(store.starts)[recordings] // self._length)
        firsts = np.repeat(np.cumsum(counts) - counts, counts)
        return np.repeat(recordings, counts), (np.arange(len(firsts)) - firsts) * self._length

    def _transforms(self, recordings: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Return an affine transform for each chunk."""
        store, wanted, count = self.plain.store, self.perturbation, len(recordings)
        transforms = self.plain.transforms_of(recordings)
        if self.adapted:
            is_adapted = rng.random(count) < wanted.adapted_share
            transforms[is_adapted] = self.adapted.transforms_of(recordings[is_adapted])

        # Differences are mixed as their statics are. A kind with _N has blocks of unequal width.
        blocks = 1 if "N" in store.kind else 1 + store.kind.differences
        statics = store.dimension // blocks
        mixing = rng.standard_normal((count, 1, statics, statics), np.float32)
        mixing *= wanted.mixing / statics**0.5
        by_block = transforms.reshape(count, blocks, statics, -1)
        by_block += mixing @ by_block
        by_block[:, 0, :, -1] += wanted.shift * rng.standard_normal((count, statics), np.float32)
        return transforms


@lru_cache(maxsize=2)
def _shuffled(count: int, seed: int, lap: int) -> np.ndarray:
    return np.random.default_rng([seed, count, lap]).permutation(count)
