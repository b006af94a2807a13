"""Searches that end in a path or in an error that says why there is none."""

import math
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from svmhtk.decoding.durations import least_frames
from svmhtk.decoding.lattices import WordLattice
from svmhtk.decoding.paths import Path
from svmhtk.decoding.search import SearchSettings, best_path
from svmhtk.decoding.search_network import SearchNetwork
from svmhtk.errors import SvmhtkError, mismatch


class NoPathError(SvmhtkError):
    """No path through the network fits an utterance."""


class BeamWidening(NamedTuple):
    """The last two numbers of HVite's ``-t beam step limit``."""

    step: float
    limit: float


class PathFinder:
    """One network, ready for any number of utterances and threads.

    Each search takes an utterance's blocks of log scores. Its ``name`` and its number of
    ``frames`` are for the message of a ``NoPathError``.
    """

    def __init__(self, network: SearchNetwork) -> None:
        self.network = network

    def best_path(
        self,
        blocks: Iterable[np.ndarray],
        settings: SearchSettings,
        *,
        name: str,
        frames: int,
        widening: BeamWidening | None = None,
    ) -> Path:
        """Return the best path. With ``widening``, try wider beams until one survives."""
        if widening:
            blocks = list(blocks)
        path = best_path(self.network, blocks, settings)
        while path is None and widening:
            wider = settings.beam + widening.step
            if not settings.beam < wider <= widening.limit:
                break
            settings = replace(settings, beam=wider)
            path = best_path(self.network, blocks, settings)
        if path is None:
            raise self._no_path(settings, name, frames)
        return path

    def lattice(
        self, blocks: Iterable[np.ndarray], settings: SearchSettings, *, name: str, frames: int
    ) -> WordLattice:
        """Return the lattice of a search with several tokens a state, which has the best path."""
        lattice = WordLattice.search(self.network, blocks, settings)
        if lattice is None:
            raise self._no_path(settings, name, frames)
        return lattice

    @cached_property
    def _least_frames(self) -> float:
        return least_frames(self.network)

    def _no_path(self, settings: SearchSettings, name: str, frames: int) -> NoPathError:
        limits = []
        if math.isfinite(settings.beam):
            limits.append(f"the beam of {settings.beam:g}")
        if math.isfinite(settings.word_beam):
            limits.append(f"the word-end beam of {settings.word_beam:g}")
        if settings.most_models:
            limits.append(f"the limit of {settings.most_models} models")

        if math.isinf(self._least_frames):
            cause = "the network's end cannot be reached"
        elif frames < self._least_frames:
            cause = f"too short: it needs {self._least_frames:.0f} frames and has {frames}"
        elif limits:
            cause = "pruned by " + " or ".join(limits)
        else:
            cause = f"no path of the network takes exactly {frames} frames"
        place, found = f"{name}: frame {frames - 1}", f"none in {frames} frames ({cause})"
        return NoPathError(str(mismatch(place, "a path to the end of the network", found)))
