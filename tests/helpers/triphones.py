"""Small random cross-word systems, and the score of one string of phones by plain Viterbi."""

import math
from itertools import product

import numpy as np

from svmhtk.formats.dictionary import Dictionary, Pronunciation
from svmhtk.hmm.topology import HmmShape, Topology

COLUMNS = 12
CONTEXTS = ("a", "b", "c", "sil")
FREE = ("sp", "noise")  # never contexts. sp is a tee, and all the others take one frame or more.


def random_triphones(rng, sides=("left", "right")):
    """Every triphone and biphone of a, b and c, tied at random to a few physical HMMs."""

    def hmm(tee=0.0):
        stay = rng.uniform(0.2, 0.8)
        transitions = np.array([[0, 1 - tee, tee], [0, stay, 1 - stay], [0, 0, 0]])
        return HmmShape((int(rng.integers(COLUMNS)),), transitions)

    hmms = {"sil": hmm(), "sp": hmm(tee=0.4), "noise": hmm()}
    physical_of = {name: name for name in hmms}
    lefts, rights = (["", *CONTEXTS] if side in sides else [""] for side in ("left", "right"))
    for left, phone, right in product(lefts, "abc", rights):
        physical = f"{phone}{rng.integers(3)}"
        hmms.setdefault(physical, hmm())
        physical_of[triphone(left, phone, right)] = physical
    return Topology(hmms, physical_of)


def random_words(rng, phones, odds, lengths):
    """Four words of one or two variants. ``lengths`` are the odds of 0, 1, 2 ... phones."""
    words = {}
    for word in "WXYZ":
        words[word] = []
        for variant in range(1, rng.integers(2, 4)):
            said = tuple(rng.choice(phones, rng.choice(len(lengths), p=lengths), p=odds).tolist())
            words[word].append(Pronunciation(word, word, rng.uniform(0.1, 1), said, "", variant))
    return Dictionary("dict", words)


def triphone(left, phone, right):
    return (f"{left}-" if left else "") + phone + (f"+{right}" if right else "")


def models_of(phones, topology, edge):
    """Name each phone of a whole utterance by the nearest contexts on its two sides."""
    has_left, has_right = (any(mark in name for name in topology.physical_of) for mark in "-+")
    names = []
    for position, phone in enumerate(phones):
        left = [edge, *(p for p in phones[:position] if p in CONTEXTS)][-1]
        right = [*(p for p in phones[position + 1 :] if p in CONTEXTS), edge][0]
        if phone in "abc":
            phone = triphone(left if has_left else "", phone, right if has_right else "")
        names.append(topology.physical_of[phone])
    return names


def chain_score(models, topology, scores, may_skip=True):
    """The best score of some HMMs of one state in a row. ``may_skip`` allows their tees."""
    entering = np.full(len(scores) + 1, -math.inf)  # by the number of frames so far
    entering[0] = 0
    for name in models:
        hmm = topology.hmms[name]
        (_, enter, tee), (_, stay, leave), _ = hmm.transitions
        leaving = entering + (math.log(tee) if tee and may_skip else -math.inf)
        inside = -math.inf
        for t, row in enumerate(scores):
            inside = max(inside + math.log(stay), entering[t] + math.log(enter))
            inside += row[hmm.columns[0]]
            leaving[t + 1] = max(leaving[t + 1], inside + math.log(leave))
        entering = leaving
    return entering[-1]
