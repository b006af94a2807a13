"""Hold out some training utterances, and choose decoder settings on them."""

import logging
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from svmhtk.acoustic.model import AcousticModel
from svmhtk.acoustic.scorer import Scorer
from svmhtk.corpus.utterances import TranscribedUtterance
from svmhtk.decoding.word_networks import loop_network
from svmhtk.hmm.silence import PAUSE
from svmhtk.recognition.recogniser import Recogniser
from svmhtk.recognition.score_sources import ModelSource
from svmhtk.runtime.resources import Resources
from svmhtk.training.aligned_corpus import AlignedCorpus
from svmhtk.training.tuning.tuner import Tuner, open_development_set, tunable

log = logging.getLogger(__name__)

_FALLBACK_PENALTY = -6.0


def hold_out(
    utterances: Sequence[TranscribedUtterance], *, share: float, most: int, seed: int
) -> list[TranscribedUtterance]:
    """Choose some utterances at random, but leave at least half of each word's examples."""
    examples = Counter(word for utterance in utterances for word in utterance.labels)
    spare = Counter({word: count // 2 for word, count in examples.items()})
    wanted = min(share * len(utterances), most, len(utterances) - 2)
    chosen: list[int] = []
    for number in np.random.default_rng(seed).permutation(len(utterances)).tolist():
        words = Counter(utterances[number].labels)
        if len(chosen) < wanted and words and words <= spare:
            chosen.append(number)
            spare -= words
    return [utterances[number] for number in sorted(chosen)]


def tune_on_held_out(
    model: AcousticModel,
    corpus: AlignedCorpus,
    held_out: Sequence[TranscribedUtterance],
    resources: Resources,
    *,
    thorough: bool,
) -> AcousticModel:
    """Choose the penalty for a free loop of the corpus's words.

    Scarce, unbalanced classes also need another slope and prior weight, which a ``thorough`` search
    tries. Few words are held out, so those change only if that saves more errors than their
    standard deviation.
    """
    if not held_out:
        log.warning("no utterance can be held out, so -p %g is a guess", _FALLBACK_PENALTY)
        return replace(model, penalty=_FALLBACK_PENALTY)
    recogniser = _loop_recogniser(model, corpus)
    free = tunable(recogniser) - {"acoustic_scale"} if thorough else {"penalty"}
    with open_development_set(recogniser, held_out, resources, free=free) as development:
        penalty_alone = Tuner(development, free=["penalty"]).search()
        everything = Tuner(development, free=free).search() if thorough else penalty_alone
    best = penalty_alone
    if everything.errors < penalty_alone.errors - math.sqrt(penalty_alone.errors):
        best = everything
    log.info("chosen on those held out: %s", best)
    return best.applied_to(model)


def _loop_recogniser(model: AcousticModel, corpus: AlignedCorpus) -> Recogniser[ModelSource]:
    phone_set = corpus.phone_set
    vocabulary = sorted({word for utterance in corpus.utterances for word in utterance.labels})
    # Words are compared as transcribed, and may not be passed through in silence.
    pronunciations = {
        word: [replace(entry, output=word) for entry in phone_set.spoken_variants(word)]
        for word in vocabulary
    }
    return Recogniser(
        ModelSource(Scorer(model)),
        replace(phone_set.dictionary, words=pronunciations),
        loop_network(vocabulary, PAUSE),
        silence=phone_set.silence,
    )
