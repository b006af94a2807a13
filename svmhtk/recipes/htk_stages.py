"""In place of the Gaussian stages, take the states and the alignment from the user's HTK system."""

from dataclasses import replace

import numpy as np

from svmhtk.corpus.feature_view import FeatureView
from svmhtk.decoding.vocabulary import without_final_pause
from svmhtk.formats.dictionary import Dictionary
from svmhtk.frontend.config_keys import flag, lookup
from svmhtk.hmm.contexts import CONTEXT_KEYS, CROSS_WORD_KEYS, choose_contexts
from svmhtk.hmm.silence import listed_silence
from svmhtk.hmm.topology import SHORT_PAUSE
from svmhtk.limits import require_within_limit
from svmhtk.recognition.htk_system import HtkSystem
from svmhtk.storage.digests import digest, file_digest
from svmhtk.training.aligned_corpus import AlignedCorpus
from svmhtk.training.stored_corpus import StoredCorpus, TrainingLexicon


def aligned_by_htk_system(
    corpus: StoredCorpus, hmms: HtkSystem, dictionary: Dictionary
) -> AlignedCorpus:
    """Align the corpus with the user's Gaussians, and keep all else of their system as it is."""
    topology, config = hmms.source.topology, hmms.config
    require_within_limit(topology.width, "classes", hmms.paths[0])
    hmms.read(corpus.store.utterances[0].entry)  # which refuses another kind
    silence = listed_silence(dictionary, topology)
    pauses = {
        phone: topology.hmms[topology.physical_of[phone]]
        for phone in (silence, SHORT_PAUSE)
        if phone in topology.physical_of
    }
    if SHORT_PAUSE in pauses and pauses[SHORT_PAUSE].transitions[0, -1] > 0:
        dictionary = _ending_in_short_pause(dictionary, list(pauses))
    lexicon = TrainingLexicon(dictionary=dictionary, config=config, silence=silence)

    context_keys = {name: flag(config, name) for name in CONTEXT_KEYS if lookup(config, name)}
    if choose_contexts(dictionary, topology, config, silence=silence).cross_words:
        context_keys |= CROSS_WORD_KEYS
    system_key = digest(list(map(file_digest, hmms.paths)), *topology.to_compact_arrays().values())
    alignment = corpus.alignment(
        digest(corpus.store.key, lexicon.key, system_key),
        topology.width,
        lambda: corpus.align(FeatureView.by_utterance(corpus.store), lexicon.aligner(hmms.source)),
    )
    return AlignedCorpus(
        corpus=corpus,
        classes=hmms.state_names,
        topology=topology,
        context_keys=context_keys,
        silent_states=np.array([state for hmm in pauses.values() for state in hmm.columns], int),
        lexicon=lexicon,
        alignment=alignment,
    )


def _ending_in_short_pause(dictionary: Dictionary, pauses: list[str]) -> Dictionary:
    """End every spoken word in the tee model sp, whatever pause the dictionary gave it."""
    words = {}
    for word, variants in dictionary.words.items():
        by_phones = {}
        for variant in variants:
            phones = without_final_pause(variant, pauses).phones
            if set(phones) - set(pauses):
                phones = (*phones, SHORT_PAUSE)
            by_phones[phones] = replace(variant, phones=phones)
        words[word] = list(by_phones.values())
    return replace(dictionary, words=words)
