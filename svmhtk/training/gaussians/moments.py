"""Passes over a frame store that add up each Gaussian's frames, their squares and their number.

A row of *moments* is that number, then the sum of each feature, then the sum of its square.
"""

from dataclasses import dataclass

import numpy as np
from svmhtk_kernels.moments import add_mixture_moments, add_moments

from svmhtk.batch.passes import run_pass
from svmhtk.corpus.feature_view import FeatureView
from svmhtk.corpus.stored_alignment import StoredAlignment
from svmhtk.hmm.mixtures import Mixtures
from svmhtk.hmm.tying import InContext, Tying
from svmhtk.runtime.resources import Resources


def mixture_moments(
    view: FeatureView, alignment: StoredAlignment, mixtures: Mixtures | None, resources: Resources
) -> np.ndarray:
    """Return a row for each Gaussian of the ``mixtures``, or with none for each state."""
    parts = view.store.parts(alignment.utterances)
    sums = run_pass(_MixtureCounter(view, alignment, mixtures), parts, resources, "parts counted")
    return np.asarray(sum(sums))


def context_moments(
    view: FeatureView, alignment: StoredAlignment, tying: Tying, resources: Resources
) -> tuple[InContext, np.ndarray]:
    """Return each monophone state in each context where it occurs, and a row for each of those."""
    parts = view.store.parts(alignment.utterances)
    row_of = np.full(tying.table.size, -1)
    moments, rows = np.zeros((0, 1 + 2 * view.store.dimension)), 0
    for cells, part_moments in run_pass(
        _ContextCounter(view, alignment, tying), parts, resources, "parts"
    ):
        new = cells[row_of[cells] < 0]
        row_of[new] = rows + np.arange(len(new))
        rows += len(new)
        if rows > len(moments):
            moments = np.pad(moments, ((0, rows), (0, 0)))
        moments[row_of[cells]] += part_moments
    seen = np.flatnonzero(row_of >= 0)
    return InContext(*np.unravel_index(seen, tying.table.shape)), moments[row_of[seen]]


def standardising_for(
    view: FeatureView, alignment: StoredAlignment, resources: Resources
) -> np.ndarray:
    """Return the transform that gives all the aligned frames zero mean and unit variance."""
    total = mixture_moments(view, alignment, None, resources).sum(axis=0)
    mean, mean_square = np.split(total[1:] / total[0], 2)
    variance = mean_square - mean**2
    gain = 1 / np.sqrt(np.where(variance > 1e-10 * mean_square, variance, 1))
    return np.column_stack([np.diag(gain), -mean * gain])


@dataclass(frozen=True)
class _MixtureCounter:
    view: FeatureView
    alignment: StoredAlignment
    mixtures: Mixtures | None

    def __call__(self, part: np.ndarray) -> np.ndarray:
        mixtures = self.mixtures
        rows = len(mixtures.constants) if mixtures else self.alignment.states
        moments = np.zeros((rows, 1 + 2 * self.view.store.dimension))
        for number in part.tolist():
            frames, states = self.view.utterance(number), self.alignment.of(number)
            if mixtures:
                layout = (mixtures.starts, mixtures.constants, mixtures.terms)
                add_mixture_moments(frames, states, *layout, moments)
            else:
                add_moments(frames, states, moments)
        return moments


@dataclass(frozen=True)
class _ContextCounter:
    view: FeatureView
    alignment: StoredAlignment
    tying: Tying

    def __call__(self, part: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the cells of the tying's table that occur, and their moments."""
        contexts = np.hstack([self.tying.in_context(self.alignment.of(n)) for n in part.tolist()])
        every_frames = np.ravel_multi_index(tuple(contexts), self.tying.table.shape)
        cells, rows = np.unique(every_frames, return_inverse=True)
        frames = np.vstack([self.view.utterance(number) for number in part.tolist()])
        moments = np.zeros((len(cells), 1 + 2 * frames.shape[1]))
        add_moments(frames, rows.astype(np.int32), moments)
        return cells, moments
