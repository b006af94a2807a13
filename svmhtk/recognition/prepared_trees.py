"""The prefix tree of a language model and a dictionary, built once and then read from the cache."""

from dataclasses import fields
from typing import NamedTuple

import numpy as np

from svmhtk.decoding.hmm_tables import HmmTables
from svmhtk.decoding.ngram_tables import NgramTables, TreeTables
from svmhtk.decoding.paths import pause_between_words
from svmhtk.decoding.prefix_tree import build_prefix_tree
from svmhtk.decoding.search_network import SearchNetwork
from svmhtk.decoding.vocabulary import common_vocabulary, without_final_pause
from svmhtk.formats.arpa import ArpaFile
from svmhtk.formats.dictionary import Dictionary
from svmhtk.hmm.contexts import PhoneContexts
from svmhtk.storage.cache import cached, pack_names, unpack_names
from svmhtk.storage.store import Arrays


class PreparedTree(NamedTuple):
    """A tree, and the words that could not be in it."""

    network: SearchNetwork
    without_pronunciation: list[str]
    without_probability: list[str]


def prepare_tree(
    arpa: ArpaFile, dictionary: Dictionary, contexts: PhoneContexts, *, pauses: list[str], edge: str
) -> PreparedTree:
    """Return the tree that ``build_prefix_tree`` makes."""
    # The cache names a pronunciation by its number among these.
    sayable = [without_final_pause(entry, pauses) for entry in dictionary.pronunciations()]
    sayable += map(pause_between_words, pauses)

    def build() -> Arrays:
        model = arpa.parse()
        vocabulary = common_vocabulary(dictionary, model, pauses)
        network = build_prefix_tree(model, vocabulary, contexts, pauses=pauses, edge=edge)
        assert network.ngrams and network.tree
        number_of = {entry: number for number, entry in enumerate(sayable)}
        return {
            **vars(network.hmms),
            **vars(network.tree),
            "nodes": network.nodes,
            "links": network.links,
            "node_words": network.node_words,
            "word_scores": network.word_scores,
            "pronunciations": np.array([number_of[entry] for entry in network.pronunciations]),
            "terminals": np.array([network.start, network.end, network.ngrams.start_state]),
            "histories": network.ngrams.histories,
            "successors": network.ngrams.successors,
            "without_pronunciation": pack_names(vocabulary.without_pronunciation),
            "without_probability": pack_names(vocabulary.without_probability),
        }

    context_rule = (contexts.expansion, contexts.free_phones_are_boundaries, pauses, edge)
    causes = [arpa.data, dictionary.contents(), context_rule]
    arrays = cached("tree", [*causes, *contexts.topology.to_arrays().values()], build)
    start, end, start_state = arrays["terminals"].tolist()
    network = SearchNetwork(
        hmms=HmmTables(**{table.name: arrays[table.name] for table in fields(HmmTables)}),
        phones=None,
        width=contexts.topology.width,
        nodes=arrays["nodes"],
        links=arrays["links"],
        node_words=arrays["node_words"],
        word_scores=arrays["word_scores"],
        pronunciations=[sayable[number] for number in arrays["pronunciations"].tolist()],
        start=start,
        end=end,
        ngrams=NgramTables(
            histories=arrays["histories"],
            successors=arrays["successors"],
            start_state=start_state,
        ),
        tree=TreeTables(**{table.name: arrays[table.name] for table in fields(TreeTables)}),
    )
    return PreparedTree(
        network,
        without_pronunciation=unpack_names(arrays["without_pronunciation"]),
        without_probability=unpack_names(arrays["without_probability"]),
    )
