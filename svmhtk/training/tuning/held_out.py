"""Hold out some training utterances, and choose decoder settings on them."""

import logging
import math
import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from svmhtk.acoustic.model import AcousticModel
from svmhtk.decoding.search_network import build_network
from svmhtk.decoding.word_networks import loop_network
from svmhtk.hmm.phone_set import PAUSE, Lexicon
from svmhtk.recognition.aligner import Spoken
from svmhtk.training.tuning.development_set import DevelopmentSet
from svmhtk.training.tuning.tuner import Tuner, tunable

log = logging.getLogger(__name__)

_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.15, 200
_FALLBACK_PENALTY = -6.0


def hold_out(utterances: Sequence[Spoken], seed: int) -> set[int]:
    """Choose some at random, but leave at least half of each word's examples for training."""
    spare = Counter(word for utterance in utterances for word in utterance.labels)
    spare = Counter({word: count // 2 for word, count in spare.items()})
    wanted = min(_HELD_OUT_SHARE * len(utterances), _MOST_HELD_OUT, len(utterances) - 2)
    held_out: set[int] = set()
    for number in np.random.default_rng(seed).permutation(len(utterances)).tolist():
        words = Counter(utterances[number].labels)
        if len(held_out) < wanted and words and words <= spare:
            held_out.add(number)
            spare -= words
    return held_out


def tune_on_held_out(
    model: AcousticModel,
    held_out: Sequence[Spoken],
    everything: Sequence[Spoken],
    lexicon: Lexicon,
    threads: int,
) -> AcousticModel:
    """Choose the penalty for a free loop of the transcripts' words.

    Scarce, unbalanced classes also need another slope and prior weight. Few words are held
    out, so those change only if that saves more errors than their standard deviation.
    """
    if not held_out:
        log.warning("no utterance can be held out, so -p %g is a guess", _FALLBACK_PENALTY)
        return replace(model, penalty=_FALLBACK_PENALTY)
    # Words are compared as transcribed, and may not be passed through in silence.
    words = {
        word: [replace(entry, output=word) for entry in lexicon.spoken_variants(word)]
        for word in sorted({word for utterance in everything for word in utterance.labels})
    }
    dictionary = replace(lexicon.dictionary, words=lexicon.dictionary.words | words)
    network = build_network(loop_network(list(words), PAUSE), dictionary, model.topology)
    free = tunable(model, has_grammar_scores=False) - {"acoustic_scale"}
    held_out = [
        replace(u, features=replace(u.features, frames=model.projected(u.features.frames)))
        for u in held_out
    ]
    with tempfile.TemporaryFile() as spool:
        development = DevelopmentSet(
            model, held_out, network, threads, spool=spool if "slope" in free else None
        )
        plain = Tuner(development, ["penalty"]).search()
        wider = Tuner(development, free).search()
    best = wider if wider.errors < plain.errors - math.sqrt(plain.errors) else plain
    log.info("chosen on those held out: %s", best)
    return best.applied_to(model)
