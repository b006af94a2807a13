"""Draw short stretches of a frame store, each with its states and a perturbation of its own.

A chunk is one sequential read, so the store need not be in memory.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from svmhtk.corpus.feature_view import FeatureView
from svmhtk.corpus.stored_alignment import StoredAlignment
from svmhtk.training.descent.low_rank.settings import Perturbation
from svmhtk.training.descent.splicing import SplicedFrames

CHUNK_FRAMES = 64


@dataclass(frozen=True, kw_only=True)
class ChunkSource:
    """An endless sequence of chunks, which covers every recording once before it repeats."""

    plain: FeatureView  # standardised
    adapted: FeatureView | None  # to each speaker, and then standardised in the same way
    alignment: StoredAlignment
    offsets: tuple[int, ...]
    perturbation: Perturbation
    seed: int

    def chunks(self, first: int, count: int) -> SplicedFrames:
        """Return a part of the sequence. It depends on nothing but the arguments and the seed.

        Frame t of chunk c has the number c * CHUNK_FRAMES + t.
        """
        store, rng = self.plain.store, np.random.default_rng([self.seed, first])
        recordings, nominal_starts = self._grid
        laps, places = np.divmod(np.arange(first, first + count), len(recordings))
        for lap in np.unique(laps).tolist():
            places[laps == lap] = _shuffled(len(recordings), self.seed, lap)[places[laps == lap]]
        recordings = recordings[places]
        lengths = (store.starts[recordings + 1] - store.starts[recordings])[:, None]

        jitter = rng.integers(-CHUNK_FRAMES // 2, CHUNK_FRAMES // 2, count)
        starts = (nominal_starts[places] + jitter)[:, None]
        starts = np.maximum(0, np.minimum(starts, lengths - CHUNK_FRAMES))
        padded = np.arange(min(self.offsets), CHUNK_FRAMES + max(self.offsets))
        rows = store.starts[recordings, None] + np.clip(starts + padded, 0, lengths - 1)
        transforms = self._transforms(recordings, rng)
        frames = store.mapped.rows.take(rows, 0) @ transforms[:, :, :-1].transpose(0, 2, 1)
        frames += transforms[:, None, :, -1]

        # A copy at another speed has its utterance's states, stretched.
        utterances = recordings // store.versions
        times = np.minimum(starts + np.arange(CHUNK_FRAMES), lengths - 1)
        times = (2 * times + 1) * store.lengths[utterances, None] // (2 * lengths)
        states = self.alignment.mapped.rows[self.alignment.starts[utterances, None] + times]
        padded_frames = frames.reshape(-1, store.dimension)
        return SplicedFrames.of(padded_frames, list(states.astype(np.intp)), self.offsets)

    @cached_property
    def _grid(self) -> tuple[np.ndarray, np.ndarray]:
        """The recording and the first frame of each chunk, before any jitter."""
        store = self.plain.store
        recordings = store.recordings_of(self.alignment.utterances)
        counts = -(-np.diff(store.starts)[recordings] // CHUNK_FRAMES)
        firsts = np.repeat(np.cumsum(counts) - counts, counts)
        return np.repeat(recordings, counts), (np.arange(len(firsts)) - firsts) * CHUNK_FRAMES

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
