"""A frame store in training: its alignment, on threads or on a cluster, and the keeping of that."""

import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from svmhtk.batch.passes import run_pass
from svmhtk.corpus.augmentation import CopySettings
from svmhtk.corpus.feature_view import FeatureView
from svmhtk.corpus.frame_store import FrameStore, extract_features
from svmhtk.corpus.manifest import Manifest
from svmhtk.corpus.stored_alignment import NOT_ALIGNED, STATE_TYPE, StoredAlignment
from svmhtk.decoding.path_finder import NoPathError
from svmhtk.errors import listing, mismatch
from svmhtk.formats.config import NO_CONFIG, Config
from svmhtk.formats.dictionary import Dictionary
from svmhtk.recognition.aligner import ForcedAligner
from svmhtk.recognition.score_sources import ScoreSource
from svmhtk.runtime.resources import Resources
from svmhtk.storage.digests import digest
from svmhtk.storage.store import Store

log = logging.getLogger(__name__)

Aligned = Iterable[tuple[int, np.ndarray]]  # rising utterance numbers, each with its states


@dataclass(frozen=True, kw_only=True)
class TrainingLexicon:
    """How transcripts become HMMs in training: with an optional silence around each word."""

    dictionary: Dictionary
    config: Config = NO_CONFIG
    silence: str | None

    @property
    def key(self) -> str:
        """A digest of all that can change an alignment."""
        return digest(self.dictionary.contents(), self.silence)

    def aligner(self, source: ScoreSource) -> ForcedAligner:
        """Return an aligner for some scores."""
        return ForcedAligner(source, self.dictionary, config=self.config, silence=self.silence)


@dataclass(frozen=True, kw_only=True)
class StoredCorpus:
    """A frame store, with the place for its stages' results and the means to compute them."""

    store: FrameStore
    work: Store
    resources: Resources
    reported: set[int] = field(default_factory=set)  # the utterances that were named as left out

    @classmethod
    def of(cls, manifest: Manifest, copies: CopySettings, resources: Resources) -> "StoredCorpus":
        """Extract the features into the work folder, which ``resources`` must have."""
        assert resources.work_path
        work = Store(resources.work_path)
        store = extract_features(manifest, copies, work, resources)
        return cls(store=store, work=work, resources=resources)

    def alignment(self, key: str, states: int, compute: Callable[[], Aligned]) -> StoredAlignment:
        """Keep the alignment that ``compute`` yields, unless an earlier run has done that."""
        starts = np.append(0, np.cumsum(self.store.lengths))

        def rows() -> Iterator[np.ndarray]:
            written = 0
            for number, states_of_frames in compute():
                yield np.full(starts[number] - written, NOT_ALIGNED)
                yield states_of_frames
                written = starts[number + 1]
            yield np.full(starts[-1] - written, NOT_ALIGNED)

        mapped = self.work.kept_rows(f"alignment-{key}", rows(), STATE_TYPE)
        return StoredAlignment(key=key, mapped=mapped, starts=starts, states=states)

    def align(
        self, view: FeatureView, aligner: ForcedAligner, utterances: np.ndarray | None = None
    ) -> Iterator[tuple[int, np.ndarray]]:
        """Align some utterances, or all. Those with no path are named and left out."""
        numbers = np.arange(len(self.store.utterances)) if utterances is None else utterances
        parts, failures = self.store.parts(numbers), []
        outcomes = run_pass(_PartAligner(view, aligner), parts, self.resources, "parts aligned")
        for part, outcome in zip(parts, outcomes, strict=True):
            for number, states in zip(part.tolist(), outcome, strict=True):
                if states is None:
                    failures.append(number)
                else:
                    yield number, states
        if len(failures) == len(numbers):
            name = self.store.utterances[failures[0]].entry.name
            found = "too few, as in every utterance (lower --states)"
            raise mismatch(name, "a frame for each HMM state of its words", found)
        if utterances is None and (new := sorted(set(failures) - self.reported)):
            self.reported.update(new)
            names = [self.store.utterances[number].entry.name for number in new]
            message = "left out, with fewer frames than their words have states: %d (%s)"
            log.warning(message, len(names), listing(names))


@dataclass(frozen=True)
class _PartAligner:
    view: FeatureView
    aligner: ForcedAligner

    def __call__(self, part: np.ndarray) -> list[np.ndarray | None]:
        return [self._align(number) for number in part.tolist()]

    def _align(self, number: int) -> np.ndarray | None:
        entry, words, _ = self.view.store.utterances[number]
        scores = self.aligner.source.score(self.view.utterance(number), entry.name)
        try:
            return self.aligner.states(scores, words, entry.name)
        except NoPathError:
            return None
