"""Decode a development set under many settings, evaluating the kernels only once."""

import functools
import threading
from collections.abc import Sequence
from dataclasses import replace
from typing import IO

import numpy as np

from svmhtk.acoustic.machines.expansion_scorer import ExpansionScorer
from svmhtk.acoustic.machines.weighting import Weighting
from svmhtk.acoustic.model import ExpansionModel
from svmhtk.acoustic.posteriors.options import ScoringOptions
from svmhtk.corpus.utterances import TranscribedUtterance
from svmhtk.decoding.path_finder import NoPathError
from svmhtk.decoding.settings import SearchSettings
from svmhtk.errors import mismatch
from svmhtk.evaluation.comparison import Matching
from svmhtk.evaluation.tally import Sentence, Tally
from svmhtk.hmm.state_scores import UtteranceScores
from svmhtk.hmm.word_weights import score_range
from svmhtk.recognition.recogniser import Recogniser
from svmhtk.runtime.resources import Resources
from svmhtk.training.sampling import thinned

_BLOCK_FRAMES = 192
_SPREAD_FRAMES = 4096


class DevelopmentSet:
    """Utterances whose words are known, and a recogniser to try settings on.

    Options that change the posteriors, such as the slope, need the margins again. For those,
    give an empty binary file as ``spool``, since the margins of an hour are too large for memory.
    """

    def __init__(
        self,
        model: ExpansionModel,
        recogniser: Recogniser,
        utterances: Sequence[TranscribedUtterance],
        resources: Resources,
        *,
        equivalences: Sequence[Sequence[str]] = (),
        spool: IO[bytes] | None = None,
    ) -> None:
        self.model = model
        self.settings = recogniser.settings
        self._recogniser = recogniser
        self._packed = ExpansionScorer(model).packed
        self._utterances = utterances
        self._resources = resources
        self._matching = Matching(equivalences=equivalences)
        projected = [self.model.projected(utterance.features.frames) for utterance in utterances]
        self._frames = np.vstack(projected)
        self._starts = np.cumsum([0, *map(len, projected)])
        self._spool = _MarginSpool(spool, outputs=len(self._packed.bias)) if spool else None
        self._logs = functools.lru_cache(maxsize=2)(self._compute_logs)
        self._scores = functools.lru_cache(maxsize=1)(self._compute_scores)
        self._sentence = functools.cache(self._compare)

    def spread(self, options: ScoringOptions) -> float:
        """Return how far a frame's best score typically lies above its median."""
        return score_range(thinned(self._scores(options), _SPREAD_FRAMES))

    def tally(self, options: ScoringOptions, *, penalty: float, grammar_scale: float) -> Tally:
        """Recognise every utterance and count the errors. One with no path counts as deleted."""
        scores = self._scores(options)
        settings = SearchSettings(grammar_scale=grammar_scale, penalty=penalty)

        def recognise(number: int) -> Sentence:
            own = UtteranceScores(scores[self._starts[number] : self._starts[number + 1]])
            name = self._utterances[number].entry.name
            try:
                words = self._recogniser.search(own, name, settings=settings).best.written_words()
            except NoPathError:
                words = []
            return self._sentence(number, tuple(words))

        return Tally.of(list(self._resources.map_in_order(recognise, range(len(self._utterances)))))

    def _compare(self, number: int, recognised: tuple[str, ...]) -> Sentence:
        utterance = self._utterances[number]
        pairs = self._matching.pairs(utterance.labels, recognised)
        return Sentence(
            reference_name=utterance.entry.name, recognised_name=utterance.entry.name, pairs=pairs
        )

    def _compute_scores(self, options: ScoringOptions) -> np.ndarray:
        unscaled = replace(options, acoustic_scale=1.0, prior_weight=0.0)
        return Weighting(self.model, options).apply(self._logs(unscaled), shifted=True)

    def _compute_logs(self, options: ScoringOptions) -> np.ndarray:
        rule = self.model.machine.rule(options)
        firsts = range(0, len(self._frames), _BLOCK_FRAMES)
        logs = np.vstack(
            list(
                self._resources.map_in_order(lambda first: rule.logs(self._margins(first)), firsts)
            )
        )
        if self._spool:
            self._spool.is_complete = True
        return logs

    def _margins(self, first: int) -> np.ndarray:
        frames = self._frames[first : first + _BLOCK_FRAMES]
        if self._spool and self._spool.is_complete:
            return self._spool.read(first, len(frames))
        margins = self._packed.margins(frames)
        finite = np.isfinite(margins).all(axis=1)
        if not finite.all():
            number = np.searchsorted(self._starts, first + finite.argmin(), side="right") - 1
            path = self._utterances[number].entry.path
            raise mismatch(path, "finite margins", "an overflow (are the features scaled?)")
        if self._spool:
            margins = margins.astype(np.float32)  # as every later pass will see them
            self._spool.write(first, margins)
        return margins


class _MarginSpool:
    """Rows of float32 margins in a file, which any thread may write or read."""

    def __init__(self, file: IO[bytes], outputs: int) -> None:
        self.is_complete = False
        self._file = file
        self._row_bytes = 4 * outputs
        self._lock = threading.Lock()

    def write(self, first: int, margins: np.ndarray) -> None:
        with self._lock:
            self._file.seek(first * self._row_bytes)
            self._file.write(margins.data)

    def read(self, first: int, count: int) -> np.ndarray:
        with self._lock:
            self._file.seek(first * self._row_bytes)
            stored = self._file.read(count * self._row_bytes)
        return np.frombuffer(stored, np.float32).reshape(count, -1)
