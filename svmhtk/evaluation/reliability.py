"""How often a frame's likeliest class is right, at each level of confidence."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from svmhtk.corpus.utterances import TranscribedUtterance
from svmhtk.decoding.path_finder import NoPathError
from svmhtk.errors import mismatch
from svmhtk.formats.dictionary import Dictionary
from svmhtk.hmm.silence import listed_silence
from svmhtk.hmm.state_scores import UtteranceScores
from svmhtk.recognition.aligner import ForcedAligner
from svmhtk.recognition.system import ModelSystem
from svmhtk.runtime.resources import Resources

BINS = 10


@dataclass(frozen=True, kw_only=True)
class Reliability:
    """Sums over the frames whose highest posterior falls in each tenth of [0, 1]."""

    frames: np.ndarray
    confidence: np.ndarray
    correct: np.ndarray

    @classmethod
    def of(cls, posteriors: np.ndarray, true_columns: np.ndarray) -> "Reliability":
        """Sort (frames, classes) posteriors into the bins."""
        highest = posteriors.max(axis=1)
        right = posteriors.argmax(axis=1) == true_columns
        bins = np.minimum(highest * BINS, BINS - 1).astype(int)
        return cls(
            frames=np.bincount(bins, minlength=BINS),
            confidence=np.bincount(bins, weights=highest, minlength=BINS),
            correct=np.bincount(bins, weights=right, minlength=BINS),
        )

    def __add__(self, other: "Reliability") -> "Reliability":
        return Reliability(
            frames=self.frames + other.frames,
            confidence=self.confidence + other.confidence,
            correct=self.correct + other.correct,
        )

    @property
    def calibration_error(self) -> float:
        """The gap between confidence and accuracy, averaged over the frames' bins."""
        return float(np.abs(self.confidence - self.correct).sum() / self.frames.sum())


def measure_reliability(
    system: ModelSystem,
    utterances: Sequence[TranscribedUtterance],
    dictionary: Dictionary,
    *,
    resources: Resources,
) -> Reliability:
    """Compare the system's scores, which must be ln p, with its own alignment to the words.

    Utterances that are too short for their words are left out.
    """
    source, scorer, config = system.source, system.scorer, system.config
    silence = listed_silence(dictionary, source.topology)
    aligner = ForcedAligner(source, dictionary, config=config, silence=silence)

    def of_one(utterance: TranscribedUtterance) -> Reliability | None:
        frames = scorer.model.projected(utterance.features.frames)
        logs = scorer.score(frames, utterance.entry.path).values
        try:
            states = aligner.states(UtteranceScores(logs), utterance.labels, utterance.entry.name)
        except NoPathError:
            return None
        return Reliability.of(np.exp(logs), states)

    parts = [part for part in resources.map_in_order(of_one, utterances) if part]
    if not parts:
        raise mismatch(utterances[0].entry.name, "enough frames for its words", "too few")
    return sum(parts[1:], start=parts[0])
