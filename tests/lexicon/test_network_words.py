"""The words of a grammar get their pronunciations as those of a transcript do."""

import numpy as np
import pytest
from helpers.ngrams import digit_bigram

from svmhtk.decoding.word_networks import loop_network
from svmhtk.errors import SvmhtkError
from svmhtk.formats.arpa import ArpaFile
from svmhtk.hmm.topology import HmmShape, Topology
from svmhtk.lexicon.network_words import WordSources

PHONES = ["sil", "t", "w", "eh", "n", "iy", "uw", "g", "ow"]
HMMS = {name: HmmShape((column,), np.eye(3, k=1)) for column, name in enumerate(PHONES)}
TOPOLOGY = Topology(HMMS, {name: name for name in HMMS})
DICTIONARY = "TWENTY t w eh n t iy\nTWO t uw\nGO [went] g ow\nGO [went] g uw\n"


def entries(write, network, **sources):
    sources = WordSources(dictionary=write("dict", DICTIONARY), **sources)
    words = sources.dictionary_for(network, TOPOLOGY).words
    return {word: [(e.output, " ".join(e.phones)) for e in own] for word, own in words.items()}


def test_capitals_numbers_phrases_and_additions(write):
    network = loop_network(["GO", "Two", "22", "go_2", "TWENTY"], "SIL")
    found = entries(
        write, network, language="en", additions=[write("more", "twenty T W EH1 N IY0")]
    )
    assert found["GO"] == [("went", "g ow"), ("went", "g uw")]
    assert found["Two"] == [("Two", "t uw")]
    assert found["22"][0] == ("22", "t w eh n iy t uw")
    assert found["go_2"] == [("go_2", "g ow t uw"), ("go_2", "g uw t uw")]
    assert found["TWENTY"] == [("TWENTY", "t w eh n iy")]


def test_a_word_that_cannot_be_said_fails_a_network_but_not_an_ngram(write):
    with pytest.raises(SvmhtkError, match="'stop'"):
        entries(write, loop_network(["GO", "stop"], None))
    found = entries(write, ArpaFile("lm", digit_bigram(["go", "stop"]).encode()))
    assert "go" in found
    assert "stop" not in found
