"""A dictionary joined to one set of HMMs."""

import logging

from svmhtk.decoding.expansion import expand_network
from svmhtk.decoding.path_finder import PathFinder
from svmhtk.decoding.settings import SearchSettings
from svmhtk.decoding.word_details import WordDetails
from svmhtk.decoding.word_networks import transcript_network
from svmhtk.errors import listing
from svmhtk.formats.arpa import ArpaFile
from svmhtk.formats.config import Config
from svmhtk.formats.dictionary import Dictionary
from svmhtk.formats.slf import Lattice
from svmhtk.hmm.contexts import choose_contexts
from svmhtk.hmm.silence import PAUSE, with_pause
from svmhtk.hmm.state_scores import Scores
from svmhtk.hmm.topology import SHORT_PAUSE, Topology
from svmhtk.lexicon.dictionary_fit import FittedDictionary, with_optional_silence

log = logging.getLogger(__name__)


class Lexicon:
    """Spells words as HMMs, with the contexts that the HMM list and ``config`` call for.

    If ``silence`` names a phone, the lexicon also has the hidden word ``PAUSE``.
    """

    def __init__(
        self, dictionary: Dictionary, topology: Topology, *, config: Config, silence: str | None
    ) -> None:
        self._dictionary = with_pause(dictionary, silence) if silence else dictionary
        self._fitted = dictionary if isinstance(dictionary, FittedDictionary) else None
        self.contexts = choose_contexts(dictionary, topology, config, silence=silence)
        self._silence = silence
        self._edge = self.contexts.edge_context(silence)

    def has(self, word: str) -> bool:
        """Tell whether a network may have this word."""
        if self._fitted:
            return word in self._fitted.for_network(transcript_network([word], word))[1].words
        return word in self._dictionary.words

    def path_finder(
        self,
        words: Lattice,
        settings: SearchSettings,
        *,
        dictionary: Dictionary | None = None,
        is_reused: bool = False,
        adds_pauses: bool = False,
    ) -> PathFinder:
        """Expand a word network into HMMs, in as much detail as ``settings`` will trace.

        A network may bring a ``dictionary`` of its own. ``adds_pauses`` allows silence at its
        ends, and after each word too unless it has a word for silence.
        """
        dictionary = dictionary or self._dictionary
        if self._fitted:
            words, dictionary = self._fitted.for_network(words)
            if self._silence:
                dictionary = with_pause(dictionary, self._silence)
        if adds_pauses and self._silence:
            used = (dictionary.words.get(node.word, ()) for node in words.nodes if node.word)
            has_own = any(entry.phones == (self._silence,) for own in used for entry in own)
            words = with_optional_silence(words, PAUSE, only_at_ends=has_own)
        network = expand_network(
            words, dictionary, self.contexts, keep_phones=settings.detailed, edge=self._edge
        )
        return PathFinder(network, is_reused=is_reused)

    def ngram_path_finder(self, arpa: ArpaFile) -> PathFinder:
        """Prepare a prefix tree of a language model's words, and warn of those that it lacks."""
        # Here, so that a command with a word network does not wait for these modules.
        from svmhtk.recognition.prepared_trees import prepare_tree

        listed = self.contexts.topology.physical_of
        pauses = [phone for phone in (self._silence, SHORT_PAUSE) if phone and phone in listed]
        dictionary = self._dictionary
        if self._fitted and self._fitted.ignores_case:
            dictionary = self._fitted.spelt_as(arpa.vocabulary())
        tree = prepare_tree(arpa, dictionary, self.contexts, pauses=pauses, edge=self._edge)
        log.debug("contexts are %s; pauses: %s", self.contexts.expansion.value, pauses or "none")
        if not pauses:
            log.warning("the HMM list has no sil or sp, so there can be no pauses between words")
        for words, owner, other in (
            (tree.without_pronunciation, arpa.path, self._dictionary.path),
            (tree.without_probability, self._dictionary.path, arpa.path),
        ):
            if words:
                message = "%s lacks %d of the words in %s, which cannot be recognised: %s"
                log.warning(message, other, len(words), owner, listing(words))
                log.debug("all of those: %s", " ".join(words))
        return PathFinder(tree.network)

    def details(self, scores: Scores, settings: SearchSettings) -> WordDetails:
        """Prepare to find the models and states inside one utterance's words."""
        return WordDetails(
            self.contexts, scores, trace_states=settings.trace_states, edge=self._edge
        )
