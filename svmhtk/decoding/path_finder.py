"""Searches that end in a path or in an error that says why there is none."""

import logging
import math
from functools import cached_property

from svmhtk.decoding.dense_network import DenseNetwork, dense_network
from svmhtk.decoding.durations import least_frames
from svmhtk.decoding.search import Found, search, search_densely
from svmhtk.decoding.search_network import SearchNetwork
from svmhtk.decoding.settings import SearchSettings
from svmhtk.errors import SvmhtkError, mismatch
from svmhtk.hmm.state_scores import Scores

log = logging.getLogger(__name__)


class NoPathError(SvmhtkError):
    """No path through the network fits an utterance."""


class PathFinder:
    """One network, ready for any number of utterances and threads.

    One that ``is_reused`` is worth laying out a second time, for the search that prunes nothing.
    """

    def __init__(self, network: SearchNetwork, *, is_reused: bool = False) -> None:
        self.network = network
        self._is_reused = is_reused
        self._weighted: tuple[SearchSettings, DenseNetwork] | None = None  # for the last search

    def search(self, scores: Scores, settings: SearchSettings, *, name: str) -> Found:
        """Search, as often as the settings allow, until a path survives.

        ``name`` is for the message of a ``NoPathError``.
        """
        for attempt in settings.attempts():
            if found := self._search_once(scores, attempt):
                return found
        error = self._no_path(attempt, name, frames=len(scores))
        if settings.forces_output and (
            found := search(self.network, scores, attempt, partial=True)
        ):
            log.warning("%s; FORCEOUT keeps the words so far", error)
            return found
        raise error

    @cached_property
    def least_frames(self) -> float:
        """The length of the shortest path."""
        return least_frames(self.network)

    @cached_property
    def _dense(self) -> DenseNetwork | None:
        return dense_network(self.network) if self._is_reused else None

    def _search_once(self, scores: Scores, settings: SearchSettings) -> Found | None:
        if not (settings.is_plain and self._dense and self._dense.can_search(len(scores))):
            return search(self.network, scores, settings)
        weighted = self._weighted
        if weighted is None or weighted[0] != settings:
            weighted = self._weighted = settings, self._dense.weighted(settings)
        return search_densely(self.network, weighted[1], scores, settings)

    def _no_path(self, settings: SearchSettings, name: str, frames: int) -> NoPathError:
        limits = []
        if math.isfinite(settings.beam):
            limits.append(f"the beam of {settings.beam:g}")
        if math.isfinite(settings.word_beam):
            limits.append(f"the word-end beam of {settings.word_beam:g}")
        if settings.most_models:
            limits.append(f"the limit of {settings.most_models} models")

        if math.isinf(self.least_frames):
            cause = "the network's end cannot be reached"
        elif frames < self.least_frames:
            cause = f"too short: it needs {self.least_frames:.0f} frames and has {frames}"
        elif limits:
            cause = "pruned by " + " or ".join(limits)
        else:
            cause = f"no path of the network takes exactly {frames} frames"
        place, found = f"{name}: frame {frames - 1}", f"none in {frames} frames ({cause})"
        return NoPathError(str(mismatch(place, "a path to the end of the network", found)))
