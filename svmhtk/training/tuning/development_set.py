"""Decode a development set under many settings, evaluating the kernels only once."""

import functools
import logging
import tempfile
import threading
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from svmhtk.acoustic.machines.expansion_scorer import ExpansionScorer
from svmhtk.acoustic.machines.packing import PackedMachine
from svmhtk.acoustic.machines.weighting import Weighting
from svmhtk.acoustic.model import AnyModel, ExpansionModel
from svmhtk.acoustic.posteriors.options import ScoringOptions
from svmhtk.decoding.path_finder import NoPathError
from svmhtk.decoding.settings import SearchSettings
from svmhtk.errors import mismatch
from svmhtk.hmm.state_scores import UtteranceScores
from svmhtk.hmm.word_weights import score_range
from svmhtk.recognition.recogniser import Recogniser
from svmhtk.runtime.resources import ONE_THREAD, Resources
from svmhtk.training.sampling import thinned
from svmhtk.training.tuning.trials import References, Trial

log = logging.getLogger(__name__)

_BLOCK_FRAMES = 192
_SPREAD_FRAMES = 4096


class DevelopmentSet:
    """Utterances whose words are known, and a recogniser to try settings on.

    Options that change the posteriors, such as the slope, need the margins again. If any is
    ``free`` they are kept in a temporary file, since those of an hour are too large for memory.
    """

    def __init__(
        self,
        model: AnyModel,
        recogniser: Recogniser,
        references: References,
        resources: Resources,
        *,
        free: Collection[str] = (),
    ) -> None:
        self.model = model
        self.settings = recogniser.settings
        self._recogniser = recogniser
        self._references, self._utterances = references, references.utterances
        self._resources = resources
        projected = [model.projected(utterance.features.frames) for utterance in self._utterances]
        self._frames = np.vstack(projected)
        self._starts = np.cumsum([0, *map(len, projected)])
        self._spool = _MarginSpool(outputs=len(self._packed.bias)) if "slope" in free else None
        self._logs = functools.lru_cache(maxsize=2)(self._compute_logs)
        self._scores = functools.lru_cache(maxsize=1)(self._compute_scores)

    def close(self) -> None:
        """Delete any temporary file."""
        if self._spool:
            self._spool.file.close()

    @property
    def _expansion_model(self) -> ExpansionModel:
        return self.model.require_expansion("the model", purpose="tuning its margins")

    @functools.cached_property
    def _packed(self) -> PackedMachine:
        return ExpansionScorer(self._expansion_model).packed

    def spread(self, options: ScoringOptions) -> float:
        """Return how far a frame's best score typically lies above its median."""
        return score_range(thinned(self._scores(options), _SPREAD_FRAMES))

    def trial(self, options: ScoringOptions, penalty: float, grammar_scale: float) -> Trial:
        """Recognise every utterance and count the errors. One with no path counts as deleted."""
        scores = np.split(self._scores(options), self._starts[1:-1])
        settings = SearchSettings(grammar_scale=grammar_scale, penalty=penalty)

        def recognise(values: np.ndarray) -> list[str]:
            try:
                found = self._recogniser.search(UtteranceScores(values), "", settings=settings)
            except NoPathError:
                return []
            return found.best.written_words()

        tally = self._references.tally(list(self._resources.map_in_order(recognise, scores)))
        trial = Trial(scoring=options, penalty=penalty, grammar_scale=grammar_scale, tally=tally)
        log.debug("%s", trial)
        return trial

    def _compute_scores(self, options: ScoringOptions) -> np.ndarray:
        if not self.model.machine.has_expansion:  # so there are no kernel values to spare
            compact = functools.partial(self.model.scorer(options).compact, resources=ONE_THREAD)
            parts = (compact(one.features.frames, one.entry.path) for one in self._utterances)
            return np.vstack([part.values for part in parts])
        unscaled = replace(options, acoustic_scale=1.0, prior_weight=0.0)
        return Weighting(self.model, options).apply(self._logs(unscaled), shifted=True)

    def _compute_logs(self, options: ScoringOptions) -> np.ndarray:
        rule = self._expansion_model.machine.rule(options)
        firsts = range(0, len(self._frames), _BLOCK_FRAMES)
        blocks = self._resources.map_in_order(lambda first: rule.logs(self._margins(first)), firsts)
        logs = np.vstack(list(blocks))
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

    def __init__(self, outputs: int) -> None:
        self.is_complete = False
        self.file = tempfile.TemporaryFile()  # noqa: SIM115
        self._row_bytes = 4 * outputs
        self._lock = threading.Lock()

    def write(self, first: int, margins: np.ndarray) -> None:
        with self._lock:
            self.file.seek(first * self._row_bytes)
            self.file.write(margins.data)

    def read(self, first: int, count: int) -> np.ndarray:
        with self._lock:
            self.file.seek(first * self._row_bytes)
            stored = self.file.read(count * self._row_bytes)
        return np.frombuffer(stored, np.float32).reshape(count, -1)
