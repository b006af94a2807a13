"""Which expansion HVite's keys choose, and the names that it gives."""

import pytest

from svmhtk.formats.config import read_config
from svmhtk.formats.dictionary import Dictionary, Pronunciation
from svmhtk.hmm.contexts import choose_contexts
from svmhtk.hmm.topology import Topology

WORD = Pronunciation("W", "W", 1.0, ("a", "sp", "b", "sp"), "dict:1")
TRIPHONES = ["sil", "sp", "sil-a+b", "a-b+sil"]
ALL = [*TRIPHONES, "a", "b", "a+b", "a-b"]


@pytest.mark.parametrize(
    ("names", "keys", "wanted"),
    [
        (ALL, "", "a sp b sp"),
        (ALL, "ALLOWXWRDEXP=T", "a sp b sp"),
        (ALL, "FORCECXTEXP=T", "a sp b sp"),  # sp ends a word
        (ALL, "FORCECXTEXP=T CFWORDBOUNDARY=F", "a+b sp a-b sp"),
        (ALL, "FORCECXTEXP=T ALLOWXWRDEXP=T", "sil-a+b sp a-b+sil sp"),
        (ALL, "FORCECXTEXP=T ALLOWXWRDEXP=T ALLOWCXTEXP=F", "a sp b sp"),
        (TRIPHONES, "ALLOWXWRDEXP=T", "sil-a+b sp a-b+sil sp"),
        ([*TRIPHONES, "a+b", "a-b"], "ALLOWXWRDEXP=T CFWORDBOUNDARY=F", "a+b sp a-b sp"),
    ],
)
def test_the_keys_choose_the_expansion(write, names, keys, wanted):
    topology = Topology({}, {name: name for name in names})
    config = read_config([write("conf", keys.replace(" ", "\n"))])
    contexts = choose_contexts(Dictionary("dict", {"W": [WORD]}), topology, config)
    edge = contexts.edge_context("sil")
    assert " ".join(contexts.word_models(WORD, left=edge, right=edge)) == wanted
