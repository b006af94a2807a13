"""Small random recognition systems, and a plain recursion that searches them."""

import math
from functools import cache

import numpy as np
import pytest

from svmhtk.decoding.expansion import expand_network
from svmhtk.formats.dictionary import Dictionary, Pronunciation
from svmhtk.formats.slf import Lattice, Link, Node
from svmhtk.hmm.contexts import PhoneContexts
from svmhtk.hmm.topology import HmmShape, Topology


def build_network(lattice, dictionary, topology, keep_phones=False):
    """Expand a network whose phones have no contexts."""
    return expand_network(lattice, dictionary, PhoneContexts(topology), keep_phones=keep_phones)


def random_system(rng):
    """HMMs with skips, loops back and tees; words with variants or no phones; cycles."""
    hmms = {}
    for name in "abcd":
        size = rng.integers(3, 6)
        matrix = rng.random((size, size)) * (rng.random((size, size)) < 0.4) + np.eye(size, k=1)
        matrix[:, 0] = matrix[-1] = 0
        matrix[0, -1] = name == "d"
        matrix[:-1] /= matrix[:-1].sum(axis=1, keepdims=True)
        hmms[name] = HmmShape(tuple(rng.integers(6, size=size - 2).tolist()), matrix)
    words = {
        word: [
            Pronunciation(word, word, rng.uniform(0.1, 1), tuple(rng.choice([*hmms], length)), "")
            for length in rng.choice(4, rng.integers(1, 3), p=[0.1, 0.4, 0.4, 0.1])
        ]
        for word in "WXYZ"
    }
    count = rng.integers(3, 8)
    nodes = [Node(rng.choice([*words, None])) for _ in range(count)]
    pairs = [(n, n + 1) for n in range(count - 1)]
    pairs += [(rng.integers(count - 1), rng.integers(1, count)) for _ in range(4)]
    lattice = Lattice(nodes, [Link(int(a), int(b), -rng.random()) for a, b in pairs])
    return lattice, Dictionary("dict", words), Topology(hmms, {name: name for name in hmms})


def plain_best_score(lattice, dictionary, topology, scores, settings):
    @cache
    def enter(node, t):
        word = lattice.nodes[node].word
        if word is None:
            return leave(node, t)
        return max(within(node, said, 0, 0, t) for said in dictionary.words[word])

    def leave(node, t):
        if node == len(lattice.nodes) - 1:
            return 0 if t == len(scores) else -math.inf
        onward = [link for link in lattice.links if link.start == node]
        return max(settings.grammar_scale * k.language + enter(k.end, t) for k in onward)

    @cache
    def within(node, said, phone, state, t):
        if phone == len(said.phones):
            word = settings.penalty + settings.pronunciation_scale * math.log(said.probability)
            return word + leave(node, t)
        hmm, options = topology.hmms[said.phones[phone]], [-math.inf]
        for target in np.flatnonzero(hmm.transitions[state]):
            step = math.log(hmm.transitions[state, target])
            if target == len(hmm.columns) + 1:
                options.append(step + within(node, said, phone + 1, 0, t))
            elif t < len(scores):
                step += scores[t, hmm.columns[target - 1]]
                options.append(step + within(node, said, phone, target, t + 1))
        return max(options)

    return enter(0, 0)


def rescore(path, topology, scores, settings):
    """Add up a path again from its states, checking that they tile the frames."""
    total, frame = 0.0, 0
    for word in path.words:
        assert [model.name for model in word.models] == list(word.pronunciation.phones)
        for model in word.models:
            hmm, previous = topology.hmms[model.name], 0
            ends = [*(state.start for state in model.states[1:]), model.end]
            for state, end in zip(model.states, ends, strict=False):
                assert state.start == frame < end
                for t in range(frame, end):
                    total += math.log(hmm.transitions[previous, state.number - 1])
                    total += scores[t, hmm.columns[state.number - 2]]
                    previous = state.number - 1
                frame = end
            total += math.log(hmm.transitions[previous, -1])
        total += settings.penalty + settings.grammar_scale * word.language
        total += settings.pronunciation_scale * math.log(word.pronunciation.probability)
        assert (word.end, word.left_at) == (frame, pytest.approx(total, abs=1e-3))
    return frame
