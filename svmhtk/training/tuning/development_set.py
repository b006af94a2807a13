"""Decode a development set under many settings, evaluating the kernels only once."""

import dataclasses
import functools
import threading
from collections.abc import Sequence
from typing import IO

import numpy as np

from svmhtk.acoustic.model import AcousticModel
from svmhtk.acoustic.posteriors.options import ScoringOptions
from svmhtk.acoustic.scorer import Finisher, Scorer, score_spread
from svmhtk.corpus.utterances import Utterance
from svmhtk.decoding.search import SearchSettings, best_path
from svmhtk.decoding.search_network import SearchNetwork
from svmhtk.errors import mismatch
from svmhtk.evaluation.tally import Matching, Sentence, Tally
from svmhtk.evaluation.word_alignment import align
from svmhtk.runtime import parallel

_BLOCK_FRAMES = 192


class DevelopmentSet:
    """Each utterance's labels are its words. One with no path counts as deleted.

    Options that change the posteriors, such as the slope, need the margins again. For those,
    give an empty binary file as ``spool``: the margins of an hour are too large for memory.
    """

    def __init__(
        self,
        model: AcousticModel,
        utterances: Sequence[Utterance[list[str]]],
        network: SearchNetwork,
        threads: int,
        equivalences: Sequence[Sequence[str]] = (),
        spool: IO[bytes] | None = None,
    ) -> None:
        self.model, self.network = model, network
        self._utterances, self._threads = utterances, threads
        self._matching = Matching(equivalences)
        self._frames = np.vstack([utterance.features.frames for utterance in utterances])
        self._starts = np.cumsum([0, *(len(u.features.frames) for u in utterances)])
        self._spool, self._spooled, self._spool_lock = spool, False, threading.Lock()
        self._machine = Scorer(model, model.scoring).machine
        self._logs = functools.lru_cache(2)(self._compute_logs)
        self._scores = functools.lru_cache(1)(self._compute_scores)
        self._sentence = functools.cache(self._compare)

    def spread(self, options: ScoringOptions) -> float:
        return score_spread(self._scores(options)[:: 1 + len(self._frames) // 4096])

    def tally(self, options: ScoringOptions, penalty: float, grammar_scale: float) -> Tally:
        scores, settings = (
            self._scores(options),
            SearchSettings(grammar_scale=grammar_scale, penalty=penalty),
        )

        def recognise(number: int) -> Sentence:
            own = scores[self._starts[number] : self._starts[number + 1]]
            path = best_path(self.network, [own], settings)
            outputs = [word.pronunciation.output for word in path.words] if path else []
            return self._sentence(number, tuple(filter(None, outputs)))

        numbers = range(len(self._utterances))
        return Tally.of(list(parallel.map_in_order(recognise, numbers, self._threads)))

    def _compare(self, number: int, heard: tuple[str, ...]) -> Sentence:
        utterance = self._utterances[number]
        said, recognised = map(self._matching.words, (utterance.labels, heard))
        return Sentence(utterance.entry.name, utterance.entry.name, align(said, recognised))

    def _compute_scores(self, options: ScoringOptions) -> np.ndarray:
        unscaled = dataclasses.replace(options, acoustic_scale=1.0, prior_weight=0.0)
        return Finisher(self.model, options)(self._logs(unscaled), shifted=True)

    def _compute_logs(self, options: ScoringOptions) -> np.ndarray:
        rule, starts = self.model.rule(options), range(0, len(self._frames), _BLOCK_FRAMES)
        blocks = parallel.map_in_order(
            lambda at: rule.logs(self._margins(at)), starts, self._threads
        )
        logs = np.vstack(list(blocks))
        self._spooled = self._spool is not None
        return logs

    def _margins(self, first: int) -> np.ndarray:
        frames, outputs = self._frames[first : first + _BLOCK_FRAMES], len(self._machine.bias)
        if self._spool and self._spooled:
            with self._spool_lock:
                self._spool.seek(4 * outputs * first)
                stored = self._spool.read(4 * outputs * len(frames))
            return np.frombuffer(stored, np.float32).reshape(-1, outputs)
        margins = self._machine.margins(frames)
        if not np.isfinite(margins).all():
            frame = first + np.argmin(np.isfinite(margins).all(axis=1))
            path = self._utterances[int((self._starts <= frame).sum()) - 1].entry.path
            raise mismatch(path, "finite margins", "an overflow (are the features scaled?)")
        if self._spool:
            margins = margins.astype(np.float32)
            with self._spool_lock:
                self._spool.seek(4 * outputs * first)
                self._spool.write(margins.data)
        return margins
