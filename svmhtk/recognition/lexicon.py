"""A dictionary joined to one set of HMMs."""

from svmhtk.decoding.path_finder import PathFinder
from svmhtk.decoding.search import SearchSettings
from svmhtk.decoding.search_network import build_network
from svmhtk.formats.config import Config
from svmhtk.formats.dictionary import Dictionary
from svmhtk.formats.slf import Lattice
from svmhtk.hmm.contexts import expand_contexts
from svmhtk.hmm.silence import with_pause
from svmhtk.hmm.topology import Topology


class Lexicon:
    """Spells words as HMMs, with the contexts that the HMM list and ``config`` call for.

    If ``silence`` names a phone, the lexicon also has the hidden word ``PAUSE``.
    """

    def __init__(
        self, dictionary: Dictionary, topology: Topology, *, config: Config, silence: str | None
    ) -> None:
        self.dictionary = expand_contexts(dictionary, topology.physical_of, config)
        if silence:
            self.dictionary = with_pause(self.dictionary, silence)
        self._topology = topology

    def path_finder(self, words: Lattice, settings: SearchSettings) -> PathFinder:
        """Expand a word network into HMMs, in as much detail as ``settings`` will trace."""
        return PathFinder(
            build_network(words, self.dictionary, self._topology, keep_phones=settings.detailed)
        )
