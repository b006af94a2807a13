"""Alignment of a whole frame store, on threads or on a cluster."""

import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from svmhtk.batch.passes import run_pass
from svmhtk.corpus.feature_view import FeatureView
from svmhtk.corpus.frame_store import FrameStore
from svmhtk.corpus.stored_alignment import NOT_ALIGNED, STATE_TYPE, StoredAlignment
from svmhtk.corpus.work_folder import MappedArray, WorkFolder
from svmhtk.decoding.path_finder import NoPathError
from svmhtk.errors import listing, mismatch
from svmhtk.recognition.aligner import Aligner
from svmhtk.runtime.resources import Resources

log = logging.getLogger(__name__)

Aligned = Iterable[tuple[int, np.ndarray]]  # rising utterance numbers, each with its states


@dataclass(frozen=True, kw_only=True)
class StoredCorpus:
    """A frame store, with the place for its stages' results and the means to compute them."""

    store: FrameStore
    folder: WorkFolder
    resources: Resources

    def alignment(self, key: str, states: int, compute: Callable[[], Aligned]) -> StoredAlignment:
        """Keep the alignment that ``compute`` yields, unless an earlier run has done that."""
        lengths, name = self.store.lengths, f"alignment-{key}"
        starts = np.append(0, np.cumsum(lengths))

        def rows() -> Iterator[np.ndarray]:
            written = 0
            for number, own in compute():
                yield np.full(starts[number] - written, NOT_ALIGNED, STATE_TYPE)
                yield own.astype(STATE_TYPE)
                written = starts[number + 1]
            yield np.full(starts[-1] - written, NOT_ALIGNED, STATE_TYPE)

        if not self.folder.has_rows(name):
            self.folder.write_rows(name, rows())
        mapped = MappedArray(self.folder.file(name), STATE_TYPE)
        return StoredAlignment(key=key, mapped=mapped, starts=starts, states=states)

    def align(
        self, view: FeatureView, aligner: Aligner, utterances: np.ndarray | None = None
    ) -> Iterator[tuple[int, np.ndarray]]:
        """Align some utterances, or all. Those with no path are named and left out."""
        numbers = np.arange(len(self.store.utterances)) if utterances is None else utterances
        parts, failures = self.store.parts(numbers), []
        outcomes = run_pass(_PartAligner(view, aligner), parts, self.resources, "parts aligned")
        for part, outcome in zip(parts, outcomes, strict=True):
            for number, states in zip(part.tolist(), outcome, strict=True):
                if states is None:
                    failures.append(self.store.utterances[number].entry.name)
                else:
                    yield number, states
        if len(failures) == len(numbers):
            found = "none, as in every utterance (are they too short for their words?)"
            raise mismatch(failures[0], "a path through the HMMs of its words", found)
        if failures:
            level = logging.WARNING if utterances is None else logging.DEBUG
            message = "left out, with no path through their words: %d (%s)"
            log.log(level, message, len(failures), listing(failures))


@dataclass(frozen=True)
class _PartAligner:
    view: FeatureView
    aligner: Aligner

    def __call__(self, part: np.ndarray) -> list[np.ndarray | None]:
        return [self._align(number) for number in part.tolist()]

    def _align(self, number: int) -> np.ndarray | None:
        entry, words, _ = self.view.store.utterances[number]
        try:
            path = self.aligner.align(self.view.utterance(number), words, entry.name)
        except NoPathError:
            return None
        return self.aligner.frame_columns(path)
