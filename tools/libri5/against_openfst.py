"""Measure the design that svmhtk does not use: one graph, composed and optimised by OpenFst.

This builds C o min(det(L o G)) from libri5's triphones, dictionary and trigram (Mohri, Pereira and
Riley, 2002), and then searches it with svmhtk's own search. It needs the pynini package. The graph
has the optional sil but no sp, which makes it a little smaller than it should be.
"""

import itertools
import resource
import time
from collections import Counter

import numpy as np
import pywrapfst as fst
from htk_system import GRAMMAR_SCALE, PENALTY, Libri5System
from svmhtk_kernels.viterbi import NO_BRANCH, NodeType

from svmhtk.decoding.hmm_tables import tabulate
from svmhtk.decoding.ngram_tables import tabulate_ngrams
from svmhtk.decoding.search import best_path
from svmhtk.decoding.search_network import LINK, NO_COLUMN, NO_WORD, NODE, SearchNetwork
from svmhtk.decoding.settings import SearchSettings
from svmhtk.decoding.vocabulary import Vocabulary, common_vocabulary
from svmhtk.formats.arpa import ArpaFile, BackOffModel
from svmhtk.formats.config import NO_CONFIG
from svmhtk.formats.dictionary import Pronunciation, read_dictionary
from svmhtk.formats.parameters import read_parameters
from svmhtk.hmm.topology import Topology
from svmhtk.recognition.htk_system import HtkSystem

EPSILON = 0
FIRST_MARK = 1000  # of the labels that tell homophones apart; phones have lower ones
BACK_OFF = 1_000_000  # a label above every word's, on both sides of L
FLUSH = 999  # after the last phone, to give it a right context


def new_fst(states: int, start: int = 0) -> fst.VectorFst:
    """Return a transducer that has no arcs yet."""
    graph = fst.VectorFst()
    graph.add_states(states)
    return graph.set_start(start)


def grammar(model: BackOffModel, vocabulary: Vocabulary, words: list[int]) -> fst.VectorFst:
    """Return G, in which the word ``words[n]`` has the label n + 1."""
    positions = np.array([*words, vocabulary.sentence_end])
    tables = tabulate_ngrams(model, positions, start=vocabulary.sentence_start)
    graph = new_fst(len(tables.histories) - 1, start=tables.start_state)
    counts = np.diff(tables.histories["first_successor"])
    sources = np.repeat(np.arange(len(counts)), counts).tolist()
    for source, (position, target, score) in zip(sources, tables.successors.tolist(), strict=True):
        if position == len(words):
            graph.set_final(source, -score)
        else:
            graph.add_arc(source, fst.Arc(position + 1, position + 1, -score, target))
    for state, (_, shorter, back_off, _) in enumerate(tables.histories[1:-1].tolist(), start=1):
        graph.add_arc(state, fst.Arc(BACK_OFF, EPSILON, -back_off, shorter))
    return graph.connect().arcsort("ilabel")


def lexicon(vocabulary: Vocabulary, words: list[int], phones: dict[str, int]) -> fst.VectorFst:
    """Return L. State 0 may have a pause before it, and state 1 starts a word."""
    graph = new_fst(2).set_final(1)
    graph.add_arc(0, fst.Arc(EPSILON, EPSILON, 0, 1))
    graph.add_arc(0, fst.Arc(phones["sil"], EPSILON, 0, 1))
    graph.add_arc(1, fst.Arc(BACK_OFF, BACK_OFF, 0, 1))
    label_of = {word: position + 1 for position, word in enumerate(words)}
    prefixes = {e.phones[:n] for e in vocabulary.numbers for n in range(1, len(e.phones))}
    sounds, seen = Counter(entry.phones for entry in vocabulary.numbers), Counter[object]()
    for entry, word in vocabulary.numbers.items():
        labels = [phones[phone] for phone in entry.phones]
        if sounds[entry.phones] > 1 or entry.phones in prefixes:
            labels.append(FIRST_MARK + seen[entry.phones])
            seen[entry.phones] += 1
        source, output = 1, label_of[word]
        for number, label in enumerate(labels, start=1):
            target = 0 if number == len(labels) else graph.add_state()
            graph.add_arc(source, fst.Arc(label, output, 0, target))
            source, output = target, EPSILON
    return graph.arcsort("olabel")


def context(topology: Topology, phones: dict[str, int]) -> fst.VectorFst:
    """Return C. Each state is the last two phones, and an arc names the model of the latter."""
    label_of = {name: number + 1 for number, name in enumerate(topology.hmms)}
    state_of = {pair: n + 2 for n, pair in enumerate(itertools.product(phones, repeat=2))}
    graph = new_fst(len(state_of) + 2).set_final(1)
    for phone, label in phones.items():
        graph.add_arc(0, fst.Arc(EPSILON, label, 0, state_of["sil", phone]))
    for (left, phone), source in state_of.items():
        for right, label in phones.items():
            model = label_of[topology.physical_of.get(f"{left}-{phone}+{right}", "sil")]
            graph.add_arc(source, fst.Arc(model, label, 0, state_of[phone, right]))
            if right == "sil":
                graph.add_arc(source, fst.Arc(model, FLUSH, 0, 1))
    return graph.arcsort("olabel")


def composed(
    model: BackOffModel, vocabulary: Vocabulary, words: list[int], topology: Topology
) -> fst.MutableFst:
    """Return the whole graph, from HMMs to words."""
    names = sorted({phone for entry in vocabulary.numbers for phone in entry.phones} | {"sil"})
    phones = {name: number + 1 for number, name in enumerate(names)}
    graph = fst.compose(
        lexicon(vocabulary, words, phones).rmepsilon().arcsort("olabel"),
        grammar(model, vocabulary, words),
    )
    graph = fst.determinize(graph)
    encoder = fst.EncodeMapper(encode_labels=True, encode_weights=True)
    graph.encode(encoder).minimize().decode(encoder)
    marks = [*range(FIRST_MARK, 2 * FIRST_MARK), BACK_OFF]
    graph.relabel_pairs(ipairs=[(mark, EPSILON) for mark in marks])
    ending = new_fst(2).set_final(1).add_arc(0, fst.Arc(FLUSH, EPSILON, 0, 1))
    return fst.compose(context(topology, phones), graph.concat(ending).arcsort("ilabel"))


def as_network(
    graph: fst.MutableFst, said: list[Pronunciation], topology: Topology
) -> SearchNetwork:
    """Make a null node of each state, and a node of each distinct label on the way into one."""
    end = graph.num_states()
    rows = [
        (state, arc.nextstate, arc.ilabel, arc.olabel, -float(arc.weight))
        for state in graph.states()
        for arc in graph.arcs(state)
    ]
    rows += [(s, end, EPSILON, EPSILON, -float(graph.final(s))) for s in graph.states()]
    table = np.array([row for row in rows if np.isfinite(row[-1])])
    sources, targets, models, words = table[:, :4].T.astype(np.int64)
    scores, types = table[:, 4], np.full(end + 1, NodeType.NULL_NODE)
    node_words = np.full(end + 1, NO_WORD)
    for labels, are_words in ((words, True), (models, False)):
        arcs = np.flatnonzero(labels)
        keys, numbers = np.unique(targets[arcs] * BACK_OFF + labels[arcs], return_inverse=True)
        added = len(types) + np.arange(len(keys))
        targets[arcs] = added[numbers]
        sources, targets = np.append(sources, added), np.append(targets, keys // BACK_OFF)
        scores = np.append(scores, np.zeros(len(keys)))
        named = keys % BACK_OFF - 1
        types = np.append(types, np.where(are_words, NodeType.WORD_END, named))
        node_words = np.append(node_words, np.where(are_words, named, NO_WORD))

    depths, instant = np.zeros(len(types), np.int64), types[targets] < 0
    while (depths[targets[instant]] <= depths[sources[instant]]).any():
        np.maximum.at(depths, targets[instant], depths[sources[instant]] + 1)
    order = np.argsort(depths, kind="stable")
    position = np.argsort(order)
    by_source = np.argsort(position[sources], kind="stable")
    links = np.zeros(len(sources), LINK)
    links["score"], links["target"] = scores[by_source], position[targets[by_source]]
    links["branch"], links["column"] = NO_BRANCH, NO_COLUMN
    links["merges"] = ((np.bincount(targets, minlength=len(types)) > 1) | (types >= 0))[
        targets[by_source]
    ]
    nodes = np.zeros(len(types) + 1, NODE)
    nodes["type"][:-1] = types[order]
    nodes["first_link"] = np.searchsorted(position[sources[by_source]], np.arange(len(nodes)))
    return SearchNetwork(
        hmms=tabulate([(name,) for name in topology.hmms], topology),
        phones=None,
        width=topology.width,
        nodes=nodes,
        links=links,
        node_words=node_words[order],
        word_scores=np.zeros(len(types)),
        pronunciations=said,
        start=int(position[graph.start()]),
        end=int(position[end]),
    )


def main() -> None:
    system = Libri5System.from_arguments(__doc__)
    source = HtkSystem([str(system.mmf)], str(system.tied_list), config=NO_CONFIG).source
    started = time.perf_counter()
    model = ArpaFile.read(str(system.trigram)).parse()
    vocabulary = common_vocabulary(read_dictionary(str(system.dictionary)), model, pauses=["sil"])
    said = {word: entry for entry, word in vocabulary.numbers.items()}
    graph = composed(model, vocabulary, list(said), source.topology)
    seconds = time.perf_counter() - started
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    arcs = sum(map(graph.num_arcs, graph.states()))
    print(f"{graph.num_states()} states, {arcs} arcs, in {seconds:.0f} s and {megabytes:.0f} MB")

    network = as_network(graph, list(said.values()), source.topology)
    mlf = system.work / "openfst.mlf"
    for beam, cap in ((170, 2500), (200, 6000)):
        settings = SearchSettings(
            grammar_scale=GRAMMAR_SCALE, penalty=PENALTY, beam=beam, most_models=cap, retries=1
        )
        lines, started = ["#!MLF!#"], time.perf_counter()
        for path in system.features[::5]:
            scores = source.score(read_parameters(str(path)).frames, path.name)
            attempts = (best_path(network, scores.values, wider) for wider in settings.attempts())
            best = next(filter(None, attempts), None)
            heard = best.written_words() if best else []
            lines += [f'"*/{path.stem}.rec"', *heard, "."]
        seconds = time.perf_counter() - started
        mlf.write_text("\n".join([*lines, ""]))
        errors, words = system.errors(mlf)
        print(
            f"-t {beam} -u {cap}: {errors} errors ({errors / words:.1%}), {seconds:.1f} s",
            flush=True,
        )


if __name__ == "__main__":
    main()
