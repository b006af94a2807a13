"""Hold out some training utterances, and choose decoder settings on them."""

import logging
from collections import Counter
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from svmhtk.acoustic.model import ExpansionModel
from svmhtk.acoustic.posteriors.options import ScoringOptions
from svmhtk.decoding.word_networks import loop_network
from svmhtk.evaluation.significance import paired_p_value
from svmhtk.formats.dictionary import Dictionary
from svmhtk.hmm.silence import PAUSE, spoken_variants
from svmhtk.hmm.word_weights import ChosenWeights
from svmhtk.recognition.recogniser import Recogniser
from svmhtk.recognition.score_sources import ModelSource
from svmhtk.training.aligned_corpus import AlignedCorpus
from svmhtk.training.tuning.development_set import DevelopmentSet
from svmhtk.training.tuning.trials import References, Trial
from svmhtk.training.tuning.tuner import Tuner, tunable

log = logging.getLogger(__name__)

_HELD_OUT_SHARE = 0.15
_MOST_HELD_OUT = 200
_SIGNIFICANCE = 0.01  # low, since the best of many trials is tested
_FURTHEST_POINT = 2  # of the tuner's grids: 0.5 in the prior weight, and twice or half the slope


class HeldOutChoice(NamedTuple):
    """The settings that beat a model's defaults on held-out utterances, if any did."""

    penalty: float | None = None
    scoring: ScoringOptions | None = None

    def applied_to(self, model: ExpansionModel) -> ExpansionModel:
        """Give them to the final model, which keeps its own calibration."""
        if self.scoring:
            slope, prior_weight = self.scoring.slope, self.scoring.prior_weight
            model = replace(
                model, scoring=replace(model.scoring, slope=slope, prior_weight=prior_weight)
            )
        if self.penalty is None:
            return model
        return model.with_weights("loop", ChosenWeights(penalty=self.penalty))


def hold_out(aligned: AlignedCorpus, seed: int) -> np.ndarray:
    """Choose some utterances at random, but leave at least half of each word's examples."""
    numbers, utterances = aligned.alignment.utterances, aligned.corpus.store.utterances
    examples = Counter(word for number in numbers for word in utterances[number].words)
    spare = Counter({word: count // 2 for word, count in examples.items()})
    wanted = min(_HELD_OUT_SHARE * len(numbers), _MOST_HELD_OUT, len(numbers) - 2)
    chosen: list[int] = []
    for number in np.random.default_rng(seed).permutation(numbers).tolist():
        words = Counter(utterances[number].words)
        if len(chosen) < wanted and words and words <= spare:
            chosen.append(number)
            spare -= words
    return np.array(sorted(chosen), int)


def tune_on_held_out(
    model: ExpansionModel, aligned: AlignedCorpus, held_out: np.ndarray, *, thorough: bool
) -> HeldOutChoice:
    """Try other penalties for a free loop of the corpus's words, and if ``thorough`` other scoring.

    The held-out words are few, and share their speakers and their noise with the training data.
    So a default gives way only to a significant gain, and the scoring stays near its default.
    """
    if not len(held_out):
        return HeldOutChoice()
    recogniser, resources = _loop_recogniser(model, aligned), aligned.corpus.resources
    references = References(list(map(aligned.corpus.store.labelled, held_out)))
    free = tunable(model, recogniser) - {"acoustic_scale"} if thorough else {"penalty"}
    with closing(DevelopmentSet(model, recogniser, references, resources, free=free)) as dev:
        penalty_tuner = Tuner(dev, free=["penalty"])
        best = default = penalty_tuner.as_given()
        trials = [penalty_tuner.search()]
        if thorough:
            trials.append(Tuner(dev, free=free, furthest_point=_FURTHEST_POINT).search())
    for trial in trials:
        if _is_clearly_better(trial, best):
            best = trial
    if best is default:
        log.info("those held out show nothing clearly better than the defaults: %s", best)
        return HeldOutChoice()
    log.info("chosen on those held out: %s", best)
    return HeldOutChoice(best.penalty, None if best.scoring == model.scoring else best.scoring)


def _is_clearly_better(trial: Trial, other: Trial) -> bool:
    sentences = zip(other.tally.sentences, trial.tally.sentences, strict=True)
    saved = [theirs.errors - ours.errors for theirs, ours in sentences]
    return sum(saved) > 0 and paired_p_value(saved) < _SIGNIFICANCE


def _loop_recogniser(model: ExpansionModel, aligned: AlignedCorpus) -> Recogniser:
    dictionary, silence = aligned.lexicon.dictionary, aligned.lexicon.silence
    utterances = aligned.corpus.store.utterances
    vocabulary = sorted(
        {word for n in aligned.alignment.utterances for word in utterances[n].words}
    )
    # Words are compared as transcribed, and may not be passed through in silence.
    pronunciations = {
        word: [replace(entry, output=word) for entry in spoken_variants(dictionary, word, silence)]
        for word in vocabulary
    }
    return Recogniser(
        ModelSource(model.scorer()),
        Dictionary(dictionary.path, pronunciations),
        loop_network(vocabulary, PAUSE),
        silence=silence,
    )
