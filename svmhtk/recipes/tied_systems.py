"""The tied states that a kernel machine is trained on, and how an HTK system gives them."""

from dataclasses import dataclass, replace

import numpy as np

from svmhtk.batch.journal import content_digests
from svmhtk.corpus.feature_view import FeatureView
from svmhtk.corpus.stored_alignment import StoredAlignment
from svmhtk.decoding.vocabulary import without_final_pause
from svmhtk.formats.config import Config
from svmhtk.formats.dictionary import Dictionary
from svmhtk.frontend.config_keys import flag, lookup
from svmhtk.hmm.contexts import CONTEXT_KEYS, CROSS_WORD_KEYS, choose_contexts
from svmhtk.hmm.silence import listed_silence
from svmhtk.hmm.topology import SHORT_PAUSE, Topology
from svmhtk.limits import require_within_limit
from svmhtk.recognition.aligner import STATE_ALIGNMENT, Aligner
from svmhtk.recognition.hmm_files import HmmFiles
from svmhtk.recognition.score_sources import ScoreSource
from svmhtk.training.checkpoint import digest
from svmhtk.training.stored_passes import StoredCorpus

_BEAM = 20.0  # times the scores' usual grammar scale
_RETRIES = 3  # each with twice the beam


@dataclass(frozen=True, kw_only=True)
class Spelling:
    """How transcripts become HMMs in training: with an optional silence around each word."""

    dictionary: Dictionary
    config: Config
    silence: str | None

    @property
    def key(self) -> str:
        """A digest of all that can change an alignment."""
        entries = self.dictionary.pronunciations()
        return digest([(one.word, one.probability, one.phones) for one in entries], self.silence)

    def aligner(self, source: ScoreSource) -> Aligner:
        """Return an aligner with a beam that suits the source."""
        beam = _BEAM * source.usual_grammar_scale
        return Aligner(
            source,
            self.dictionary,
            settings=replace(STATE_ALIGNMENT, beam=beam, retries=_RETRIES),
            config=self.config,
            silence=self.silence,
        )


@dataclass(frozen=True, kw_only=True)
class TiedSystem:
    """HMMs without their output distributions, and a corpus's alignment to them."""

    classes: tuple[str, ...]
    topology: Topology
    context_keys: dict[str, bool]
    silent_states: np.ndarray
    spelling: Spelling
    alignment: StoredAlignment


def aligned_by_htk_system(
    corpus: StoredCorpus, hmms: HmmFiles, dictionary: Dictionary, config: Config
) -> TiedSystem:
    """Align the corpus with the user's Gaussians, and keep all else of their system as it is."""
    topology = hmms.source.topology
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
    spelling = Spelling(dictionary=dictionary, config=config, silence=silence)

    context_keys = {name: flag(config, name) for name in CONTEXT_KEYS if lookup(config, name)}
    if choose_contexts(dictionary, topology, config, silence=silence).cross_words:
        context_keys |= CROSS_WORD_KEYS
    system_key = digest(content_digests(hmms.paths), *topology.to_compact_arrays().values())
    alignment = corpus.alignment(
        digest(corpus.store.key, spelling.key, system_key),
        topology.width,
        lambda: corpus.align(FeatureView.by_utterance(corpus.store), spelling.aligner(hmms.source)),
    )
    return TiedSystem(
        classes=hmms.state_names,
        topology=topology,
        context_keys=context_keys,
        silent_states=np.array([state for own in pauses.values() for state in own.columns], int),
        spelling=spelling,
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
